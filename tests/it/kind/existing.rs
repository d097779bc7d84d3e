//! Installing, watching and cleaning up in a cluster that is already there.

use std::time::Duration;

use super::NAME;
use super::shared::Shared;
use crate::support::*;

fn scenario(shared: &Shared, body: &str) -> &'static str {
    let objects = "objects:
  map: {apiVersion: v1, kind: ConfigMap, name: probe}
  elsewhere: {apiVersion: v1, kind: ConfigMap, namespace: nowhere}
  new: {apiVersion: v1, kind: ConfigMap, name: new}
  app: {apiVersion: apps/v1, kind: Deployment, name: stand-in}
  typo: {apiVersion: v1, kind: ConfigMapp}
  key: {apiVersion: v1, kind: Secret, name: key}";
    shared.sandbox.write(
        "scenario.yaml",
        format!("schema: relproof.scenario/v1\nname: test\nwithin: 1s\n{objects}\n{body}"),
    );
    "scenario.yaml"
}

pub fn plain_and_kustomize_manifests_install_too(shared: &Shared) {
    let manifests = shared.sandbox.tool(&format!(
        "helm template plain {}",
        project("tests/stand-in/chart")
    ));
    shared
        .sandbox
        .write("bundle/base/all.yaml", manifests)
        .write("bundle/base/kustomization.yaml", "resources: [all.yaml]");
    let command = format!(
        "prove oci:image --as {NAME}:{VERSION} --previous none --kubeconfig {} --install",
        shared.kubeconfig
    );
    for source in [
        "--manifests bundle/base/all.yaml",
        "--kustomize bundle --overlay base",
    ] {
        shared
            .sandbox
            .run(&format!("{command} {source} --settle 0s"))
            .clean()
            .has("passed", "proof.ready", &["Deployment/plain"]);
    }
    let late = shared.sandbox.run(&format!(
        "{command} --manifests bundle/base/all.yaml --settle 5m --timeout 8s"
    ));
    assert!(
        late.exits(2)
            .has("passed", "proof.cleanup", &[])
            .stdout
            .contains("timed out after 8s")
    );
    assert_eq!(shared.tool("kubectl get deployments --output name"), "");
}

pub fn a_charts_objects_are_waited_for_whatever_helm_says(shared: &Shared) {
    let real_helm = shared.sandbox.tool("sh -c 'command -v helm'");
    let helm_whose_wait_ends_early = format!(
        r#"case "$*" in
  *uninstall*--wait*) {real_helm} $(echo "$@" | sed 's/--wait//'); echo 'Error: still exists' >&2; exit 1 ;;
  *) exec {real_helm} "$@" ;;
esac"#
    );
    let map = |metadata: &str| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {metadata}");
    shared
        .sandbox
        .script("bin/helm", &helm_whose_wait_ends_early)
        .write(
            "slow/Chart.yaml",
            "{apiVersion: v2, name: slow, version: 1.0.0}",
        )
        .write(
            "slow/templates/held.yaml",
            map("{name: held, finalizers: [example.com/hold]}"),
        )
        .write(
            "slow/templates/kept.yaml",
            map("{name: kept, annotations: {helm.sh/resource-policy: keep}}"),
        );
    let scenario = scenario(
        shared,
        "setup: [chart: {reference: slow}]\ninstall: {settle: 0s}",
    );
    let deleted_at = "kubectl get configmap held --ignore-not-found \
                      --output jsonpath={.metadata.deletionTimestamp}";

    std::thread::scope(|scope| {
        let proving = scope.spawn(|| shared.install(scenario, ""));
        while shared.tool(deleted_at).is_empty() && !proving.is_finished() {
            std::thread::sleep(Duration::from_millis(200));
        }
        std::thread::sleep(Duration::from_secs(3));
        assert!(
            !proving.is_finished(),
            "{}",
            proving.join().unwrap().summary()
        );
        shared.tool(r#"kubectl patch configmap held --patch '{"metadata":{"finalizers":null}}'"#);
        let ran = proving.join().unwrap();
        ran.clean().has("passed", "proof.cleanup", &[]);
    });
    shared.tool("kubectl delete configmap kept");
    std::fs::remove_file(shared.sandbox.path("bin/helm")).unwrap();
}

pub fn nothing_passes_by_accident(shared: &Shared) {
    shared
        .install(
            scenario(shared, "install: {readyWithin: 4s}"),
            "defect: never-ready",
        )
        .fails("proof.ready", &["Deployment/stand-in"]);
    shared.tool(&format!(
        "helm install stand-in {} --wait",
        project("tests/stand-in/chart")
    ));
    let check = |steps: &str| {
        shared.prove(&format!(
            "--settle 0s --scenario {}",
            scenario(shared, &format!("steps:\n{steps}"))
        ))
    };
    check("- never: {object: typo, match: {data: {a: b}}, for: 10ms}")
        .doubts("proof.scenario", &["did you mean `ConfigMap`"]);
    check("- never: {object: map, match: {data: {a: b}}, for: 10ms}")
        .doubts("proof.scenario", &["selects nothing"]);
    check("- never: {object: map, event: {reason: Any}, for: 10ms}")
        .doubts("proof.scenario", &["selects nothing"]);
    check("- gone: {object: map}").doubts("proof.scenario", &["selects nothing"]);
    check("- always: {object: map, noCondition: Any, for: 10ms}")
        .fails("proof.scenario", &["no such object"]);
    let stale = "- apply: {object: map, with: {data: {a: old}}}\n\
        - patch: {object: map, with: {data: {a: new}}}\n\
        - eventually: {object: map, match: {data: {a: old}}}";
    check(stale).fails("proof.scenario", &["step 3"]);
    check("- run: {command: [kubectl, get, configmap, probe]}")
        .fails("proof.scenario", &["NotFound"]);
    check(
        "- apply: {object: map}\n- run: {command: [kubectl, get, configmap, probe]}\n\
         - delete: {object: map}\n- gone: {object: map}",
    )
    .clean();
}

fn run_steps(shared: &Shared, steps: &str, options: &str) -> Ran {
    let scenario = scenario(shared, &format!("steps: {steps}"));
    shared.prove(&format!("--settle 0s --scenario {scenario} {options}"))
}

/// The Helm release `stand-in` must be installed.
pub fn what_could_not_fail_is_unknown(shared: &Shared) {
    let never = |keys: &str| format!("never: {{{keys}, for: 10ms}}");
    let degraded = "contains: {status: {conditions: [{type: Available, status: 'False'}]}}";
    for (step, words) in [
        (
            never("object: map, match: {data: {unseen: true}}"),
            ["`data.unseen`", "in quotes"],
        ),
        (
            never("object: app, match: {spec: {replica: 0}}"),
            ["`spec.replica`", "`replicas`?"],
        ),
        (
            never("object: app, condition: {type: Available, current: true}"),
            ["`current`", "Leave it out"],
        ),
        (
            never(&format!(
                "object: app, {}",
                degraded.replace("contains", "match")
            )),
            ["`status.conditions`", "`contains`"],
        ),
        (
            never("object: app, match: {status: {readyReplicas: 0}}"),
            ["`status.readyReplicas`", "`null`"],
        ),
        (
            never("object: app, event: {type: Error}"),
            ["`type`", "Warning"],
        ),
        (
            "always: {object: elsewhere, count: 0, for: 10ms}".into(),
            ["nowhere", "does not exist"],
        ),
        (
            "unchanged: {objects: [map], for: 0s}".into(),
            ["`for`", "Give it a time"],
        ),
    ] {
        run_steps(shared, &format!("[apply: {{object: map}}, {step}]"), "")
            .doubts("proof.scenario", &words);
    }
    let sound = [degraded, "match: {spec: {replicas: 0}}"]
        .map(|keys| never(&format!("object: app, {keys}")))
        .join(", ");
    run_steps(
        shared,
        &format!("[{sound}, always: {{object: new, count: 0, for: 10ms}}]"),
        "",
    )
    .clean();
}

/// The Helm release `stand-in` must be installed.
pub fn nothing_of_the_users_is_replaced_unasked(shared: &Shared) {
    shared.tool("kubectl create configmap probe --from-literal owner=user");
    let owner = || shared.tool("kubectl get configmap probe --output jsonpath={.data.owner}");
    let nested =
        "always: {object: app, during: [apply: {object: map, with: {data: {owner: proof}}}]}";
    let steps = format!("[run: {{command: [touch, began]}}, apply: {{object: new}}, {nested}]");
    run_steps(shared, &steps, "").doubts(
        "proof.overwrite",
        &["ConfigMap default/probe", "--overwrite"],
    );
    assert_eq!(owner(), "user");
    assert!(!shared.sandbox.path("began").exists());

    let appears_later = "[run: {command: [kubectl, create, configmap, new]}, apply: {object: new}]";
    run_steps(shared, appears_later, "").doubts("proof.scenario", &["ConfigMap default/new"]);
    shared.tool("kubectl delete configmap new");

    let changed = |ran: Ran| ran.clean().report["proofs"][0]["changedObjects"].clone();
    let probe = json!(["ConfigMap default/probe"]);
    assert_eq!(changed(run_steps(shared, &steps, "--overwrite")), probe);
    assert_eq!(owner(), "proof");
    let labels = "[run: {command: [kubectl, label, configmap, probe, a=b]}]";
    assert_eq!(changed(run_steps(shared, labels, "")), probe);
    let patches =
        "[apply: {object: new}, patch: {object: new, with: {data: {a: b}}}, delete: {object: map}]";
    assert_eq!(changed(run_steps(shared, patches, "")), probe);
}

/// The Helm release `stand-in` must be installed.
pub fn a_users_helm_release_survives_a_failed_look_up(shared: &Shared) {
    let scenario = scenario(shared, "install: {settle: 0s}");
    shared
        .install(scenario, "")
        .doubts("proof.install", &["already has a Helm release stand-in"]);

    let real_helm = shared.sandbox.tool("sh -c 'command -v helm'");
    let helm_that_cannot_look = format!(
        r#"case "$1" in
  status | list) echo 'Error: etcdserver: request timed out' >&2; exit 1 ;;
  *) exec {real_helm} "$@" ;;
esac"#
    );
    shared.sandbox.script("bin/helm", &helm_that_cannot_look);
    let ran = shared.install(scenario, "");
    std::fs::remove_file(shared.sandbox.path("bin/helm")).unwrap();
    assert_eq!(shared.tool("helm list --short"), "stand-in");
    ran.doubts("proof.install", &["request timed out"]);
}

pub fn a_broken_watch_resumes_with_no_gap(shared: &Shared) {
    // Writes a brief state straight to the API server while relproof's own connections, through a
    // relay, are cut.
    let relay = crate::relay::Relay::to(&shared.kubeconfig, &shared.sandbox);
    let direct = format!("kubectl --kubeconfig {}", shared.kubeconfig);
    let blip = format!(
        "touch cut; sleep 1; {direct} label configmap probe bad=yes; \
         {direct} label configmap probe bad-; rm cut"
    );
    let steps = format!(
        "steps:
- apply: {{object: map}}
- never:
    object: map
    match: {{metadata: {{labels: {{bad: 'yes'}}}}}}
    during: [run: {{command: [sh, -c, '{blip}']}}]"
    );
    let ran = shared.sandbox.run(&format!(
        "{} --kubeconfig relayed --settle 0s --scenario {}",
        shared.command,
        scenario(shared, &steps)
    ));
    assert!(relay.has_cut());
    ran.fails("proof.scenario", &["must never be in"]);
}

pub fn no_secret_reaches_the_diagnostics(shared: &Shared) {
    shared.uninstall("stand-in");
    shared.sandbox.write(
        "secret.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: key}, \
         stringData: {password: hunter2-first}}",
    );
    let body = "setup: [file: secret.yaml]\nsteps:\n\
        - patch: {object: key, with: {stringData: {password: hunter2-second}}}\n\
        - eventually: {object: key, match: {data: {password: b3RoZXI=}}}";
    let ran = shared.install(scenario(shared, body), "defect: logs-secrets");
    let diagnostics =
        &ran.fails("proof.scenario", &["(hidden)"]).report["proofs"][0]["diagnostics"];
    let files = shared.sandbox.tool(&format!(
        "sh -c 'cat {}/*'",
        diagnostics["folder"].as_str().unwrap()
    ));
    for text in [&ran.stdout, &files] {
        assert!(
            text.contains("the stand-in has started") && text.contains("Secret/key"),
            "{text}"
        );
        assert!(
            !text.contains("hunter2") && !text.contains("aHVudGVyMi"),
            "{text}"
        );
    }
    shared.tool(&format!(
        "helm install stand-in {} --wait",
        project("tests/stand-in/chart")
    ));
}
