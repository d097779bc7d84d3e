//! Proofs of an upgrade.

use super::charts::*;
use super::lab::{EARLIER, Lab, PROVE, UPGRADE};
use crate::support::*;

fn widgets(fields: &[&str]) -> Value {
    crd(fields
        .iter()
        .map(|name| (*name, json!({"type": "string"})))
        .collect())
}

/// It leaves its cluster up, with both images in the node.
pub fn a_sound_upgrade_is_evidence_of_one() -> Lab {
    let mut lab = Lab::new();
    lab.project
        .policy("proofs: {require: [{scenario: scenario.yaml, upgrade: true}]}");
    lab.scenario(
        "  values: {inline: {tuning: {level: 1}}}
beforeUpgrade:
  - apply: {object: widget, with: {spec: {size: small}}}
  - http: {object: front, port: 80, expect: {contains: version 1.3.0}}
  - apply: {file: newer-crd.yaml}
steps:
  - http: {object: front, port: 80, headers: {Host: shop.example}, expect: {contains: shop.example}}
  - http: {object: pods, port: web, expect: {contains: version 1.4.0}}
  - eventually: {object: widget, match: {spec: {size: small}}}",
    );
    // Replacing it ends the watch on widgets, while the previous release is left to settle.
    let newer_crd = widgets(&["size", "colour"]).to_string();
    lab.project.sandbox.write("newer-crd.yaml", newer_crd);
    let old = [server(), front(), widgets(&["size"])];
    let new = [
        &old[..],
        &[
            nightly("0"),
            test_pod("0"),
            hook("pre-upgrade", task("migrate", "0")),
        ],
    ]
    .concat();
    lab.charts(&old, &new);
    let release = "HOST/app:1.4.0 --chart new.tgz --previous old.tgz";
    let proved = lab.project.run(&format!(
        "prove {release} --helm-test --settle 8s --keep --output json=proof.json"
    ));
    let proof = &proved.report["proofs"][0];
    lab.kubeconfig = proof["cluster"]["kubeconfig"]
        .as_str()
        .unwrap_or_default()
        .into();
    proved
        .clean()
        .has("passed", "proof.upgrade", &[EARLIER])
        .has("passed", "proof.ready", &["Job/nightly-relproof"])
        .has("passed", "proof.helm-test", &["1 test"])
        .has("skipped", "proof.permissions", &["no request"])
        .has("passed", "proof.rollback", &[EARLIER]);
    assert!(proved.not_verified().contains("tuning.level"));
    assert_eq!(
        proof["leftAfterUninstall"],
        json!([
            "CustomResourceDefinition widgets.example.com",
            "Job default/migrate",
            "Pod default/test"
        ])
    );

    let promote = format!("promote {release} --to HOST/app:1.4.0 --evidence proof.json");
    lab.project.run(&promote).clean();
    lab.tool("kubectl delete crd/widgets.example.com job/migrate pod/test");
    std::fs::remove_file(lab.project.sandbox.path("relproof.yaml")).unwrap();
    lab.scenario("");
    lab
}

pub fn each_break_fails_its_own_check(lab: &Lab) {
    let failing = |event: &str| [server(), hook(event, task("migrate", "1"))];
    lab.upgrade(&[server()], &failing("pre-upgrade"))
        .fails("proof.upgrade", &["migrate", "last words"]);
    lab.charts(&[server()], &[running("Deployment", &["exit", "1"])])
        .in_cluster(&format!("{UPGRADE} --settle 4s"))
        .fails("proof.restarts", &["exit status 1"]);
    lab.upgrade(&[server()], &[server(), widgets(&[]), widget(json!({}))])
        .fails("proof.upgrade", &["Widget", "crds/"]);
    lab.upgrade(&failing("pre-rollback"), &[server()])
        .fails("proof.rollback", &["migrate", "install.rollback"]);

    lab.scenario("  rollback: false");
    let left = hook("post-install,post-upgrade", webhook());
    let one_way = lab.upgrade(&[server()], &[server(), left]);
    assert!(
        one_way
            .warns("proof.uninstall", &["ValidatingWebhookConfiguration"])
            .not_verified()
            .contains("rolling back")
    );
    lab.scenario("");

    lab.upgrade(&[server()], &failing("pre-delete"))
        .fails("proof.uninstall", &["migrate"]);
}

fn webhook() -> Value {
    object(
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
        "left",
    )
}

pub fn the_previous_releases_faults_are_unknown(lab: &Lab) {
    let of_previous = ["the previous release, 1.3.0"];
    lab.charts(&[running("Deployment", &["exit", "1"])], &[server()])
        .in_cluster(&format!("{UPGRADE} --settle 4s"))
        .doubts("proof.upgrade", &of_previous);
    lab.scenario("beforeUpgrade: [http: {object: front, port: 80, within: 1s}]")
        .upgrade(&[server()], &[server(), front()])
        .doubts("proof.upgrade", &[of_previous[0], "no such object"]);
    lab.scenario("");
    for (previous, why) in [
        ("none", "no previous release"),
        ("1.4.0 --previous new.tgz", "the same image"),
    ] {
        let command = format!(
            "{PROVE} --upgrade --previous {previous} --install --kubeconfig {}",
            lab.kubeconfig
        );
        lab.project.run(&command).doubts("proof.upgrade", &[why]);
    }
}

pub fn manifests_and_pods_that_stay_are_upgraded_too(lab: &Lab) {
    let mut on_delete = running("StatefulSet", &[]);
    on_delete["spec"]["updateStrategy"] = json!({"type": "OnDelete"});
    let manifests = |version| {
        lab.project
            .fill(&on_delete.to_string())
            .replace("{{ .Chart.AppVersion }}", version)
    };
    lab.project
        .sandbox
        .write("old.yaml", manifests(EARLIER))
        .write("new.yaml", manifests(VERSION));
    lab.in_cluster(
        "prove HOST/app:1.4.0 --manifests new.yaml --previous old.yaml --upgrade --settle 0s",
    )
    .clean()
    .has("passed", "proof.uninstall", &["nothing"]);

    let mut pinned = server();
    pinned["spec"]["template"]["spec"]["containers"][0]["image"] = "HOST/app:1.4.0".into();
    lab.charts(&[pinned.clone()], &[pinned, front()])
        .in_cluster(&format!(
            "{PROVE} --upgrade --previous 1.4.0 --previous old.tgz"
        ))
        .exits(0)
        .has("passed", "proof.image", &["app of"]);
}
