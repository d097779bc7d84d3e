//! The shipped scenarios pass the sound controller, and catch each planted defect.

use super::shared::Shared;
use super::{NAME, existing, stand_in};
use crate::support::*;

/// The JSON of the first object of this kind.
fn timeline_of(ran: &Ran, kind: &str) -> String {
    let objects = ran.report["proofs"][0]["timeline"]["objects"].as_array();
    let mut all = objects.into_iter().flatten();
    all.find(|it| it["kind"] == kind).expect(kind).to_string()
}

#[test]
#[ignore = "needs Docker, kind, helm and kubectl"]
fn the_dns_api_scenario_passes_the_sound_controller_and_catches_each_defect() {
    const SCENARIO: &str = "policies/scenarios/dns-api.yaml";
    let (shared, sound) = Shared::start(SCENARIO, &[stand_in(), holding(FOREIGN, elf(NATIVE))]);
    // As in the incident: rejected for the other platform, with this one's proof reported all the
    // same.
    sound
        .fails("binary.architecture", &[FOREIGN])
        .has("passed", "proof.scenario", &[NATIVE])
        .has("passed", "proof.permissions", &["distinct requests"])
        .has("passed", "proof.image", &["manager"]);
    let proof = &sound.report["proofs"][0];
    assert_eq!(
        (&proof["verdict"], &proof["onlyInspected"]),
        (&json!("accepted"), &json!([format!("linux/{FOREIGN}")]))
    );

    shared.prove("--namespace dns-api-system --settle 1s").has(
        "passed",
        "proof.image",
        &["manager"],
    );
    shared
        .prove("--settle 1s")
        .has("failed", "proof.image", &["no container runs"]);
    shared
        .install(&project(SCENARIO), "")
        .has("unknown", "proof.install", &["already has"]);
    shared.tool("kubectl get deployment dns-api --namespace dns-api-system");
    shared.tool("kubectl delete gateways,httproutes --all");
    shared.uninstall("dns-api --namespace dns-api-system");
    shared.install(&project(SCENARIO), "").has(
        "unknown",
        "proof.overwrite",
        &["Secret dns-api-system/dns-api-webhook-server-cert"],
    );
    shared.tool("kubectl delete secret dns-api-webhook-server-cert --namespace dns-api-system");

    // The first wait outlasts a slow lease, and so gets as far as the half fix.
    shared
        .install(
            &project(SCENARIO),
            "{defect: writes-to-terminating, leaseSeconds: 20}",
        )
        .fails(
            "proof.scenario",
            &["a terminating intent is left unwritten", "192.0.2.30"],
        );

    shared.catches(
        SCENARIO,
        &[
            (
                "watches-only-parents",
                "proof.scenario",
                &[
                    "the deletion alone brings the intent back",
                    "no such object",
                ],
            ),
            (
                "touches-parents",
                "proof.scenario",
                &["the parents stay untouched", "example.com/nudged"],
            ),
            (
                "needless-rewrites",
                "proof.scenario",
                &["its resourceVersion stays put", "example.com/synced"],
            ),
            (
                "ignores-new-address",
                "proof.scenario",
                &["a new address reaches it", "192.0.2.20", "192.0.2.10"],
            ),
            (
                "ignores-withdrawal",
                "proof.scenario",
                &["the withdrawal removes it"],
            ),
            (
                "late-crash",
                "proof.restarts",
                &["exit status 101", "the planted late crash"],
            ),
            (
                "crash-at-start",
                "proof.restarts",
                &["exit status 1", "the planted crash at start"],
            ),
        ],
    );

    shared.sandbox.write(
        "other.tar",
        docker_archive(
            &stand_in().label("other", "build"),
            &format!("{NAME}:1.3.0"),
        ),
    );
    shared.sandbox.tool(&format!(
        "kind load image-archive other.tar --name {}",
        shared.cluster
    ));
    // The look-up of that tag would leave loopback.
    shared.sandbox.policy(NAME, "checks: {workload.*: off}");
    shared
        .install(&project(SCENARIO), "image: {tag: 1.3.0}")
        .has(
            "failed",
            "proof.image",
            &["1.3.0", "not the verified image"],
        );
    assert_eq!(
        shared.tool(
            "kubectl get deployments,endpointrecordsets --namespace dns-api-system --output name"
        ),
        ""
    );
}

#[test]
#[ignore = "needs Docker, kind, helm, kubectl and Chromium"]
fn the_network_services_scenario_passes_the_sound_controller_and_catches_each_defect() {
    const SCENARIO: &str = "policies/scenarios/network-services-operator.yaml";
    let (shared, sound) = Shared::start(SCENARIO, &[stand_in()]);
    sound.clean().has("passed", "proof.scenario", &[]);
    assert!(timeline_of(&sound, "Gateway").contains("DNSRecordFailed"));
    assert!(timeline_of(&sound, "Deployment").contains("Available"));
    assert!(timeline_of(&sound, "Pod").contains("Started"));
    let proof = &sound.report["proofs"][0];
    let steps = proof["timeline"]["steps"].as_array().unwrap();
    assert_eq!(proof["totalSteps"], steps.len());
    shared.uninstall("stand-in");
    shared.tool("kubectl delete httpproxies,gateways,domains,dnszones,dnsrecordsets --all");
    shared.catches(
        SCENARIO,
        &[
            (
                "wait-is-failure",
                "proof.scenario",
                &["no DNSRecordFailed while the zone settles"],
            ),
            (
                "pending-warns",
                "proof.scenario",
                &["no DNSRecordFailed while the zone settles"],
            ),
            (
                "customer-wait-is-pending",
                "proof.scenario",
                &["the Gateway says PartialFailure", "False, Pending"],
            ),
            (
                "no-event",
                "proof.scenario",
                &["waiting on a registrar warns once", "0 times"],
            ),
            (
                "pending-hides-failure",
                "proof.scenario",
                &["one pending and one failed"],
            ),
            (
                "stale-condition",
                "proof.scenario",
                &["the condition is absent", "PartialFailure"],
            ),
        ],
    );
    let words = ["Pending at every moment", "PartialFailure"];
    let brief = shared.catches_one(SCENARIO, "brief-false-failure", "proof.scenario", &words);
    assert!(timeline_of(&brief, "Gateway").contains("PartialFailure"));
    assert_shows(
        &shared.sandbox,
        "proof.html",
        ".timeline text",
        "False PartialFailure",
    );
    let words = ["waiting on a registrar warns once", " times"];
    let repeated = shared.catches_one(SCENARIO, "repeats-event", "proof.scenario", &words);
    let notable = repeated.notable();
    let failure = notable
        .iter()
        .find(|result| result["check"] == "proof.scenario");
    assert_eq!(failure.unwrap()["expected"], "1 time");
    existing::plain_and_kustomize_manifests_install_too(&shared);
    existing::a_charts_objects_are_waited_for_whatever_helm_says(&shared);
    existing::nothing_passes_by_accident(&shared);
    existing::what_could_not_fail_is_unknown(&shared);
    existing::nothing_of_the_users_is_replaced_unasked(&shared);
    existing::a_users_helm_release_survives_a_failed_look_up(&shared);
    existing::no_secret_reaches_the_diagnostics(&shared);
    existing::a_broken_watch_resumes_with_no_gap(&shared);
}
