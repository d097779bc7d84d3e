//! Proofs of a first installation.

use super::charts::*;
use super::lab::Lab;
use crate::support::*;

pub fn a_workload_counts_only_if_it_is_seen_to_work(lab: &Lab) {
    let vanishing = |status| {
        let mut job = task("migrate", status);
        job["spec"]["ttlSecondsAfterFinished"] = 0.into();
        // helm waits for this, and so returns only once the other is gone.
        [
            server(),
            job,
            hook("post-install", task("first-{{ randAlpha 5 | lower }}", "0")),
            hook("post-install", task("second", "0")),
        ]
    };
    lab.install(&vanishing("1"), "")
        .fails("proof.ready", &["Job/migrate failed"]);
    lab.install(&vanishing("0"), "").clean();
    lab.install(&[server(), nightly("1")], "")
        .fails("proof.ready", &["Job/nightly-relproof"]);

    let mut idle = server();
    idle["spec"]["replicas"] = 0.into();
    lab.install(&[idle, hook("post-install", task("migrate", "0"))], "")
        .doubts("proof.image", &["Deployment/app has no replicas"]);

    lab.install(&[server(), test_pod("1")], "--helm-test")
        .fails("proof.helm-test", &["last words"]);
    lab.install(&[server()], "--helm-test")
        .doubts("proof.helm-test", &["no test"]);

    // The node cannot reach this registry.
    let mut foreign = task("migrate", "0");
    foreign["spec"]["template"]["spec"]["containers"][0]["image"] = "HOST/other:1".into();
    lab.project.push("other:1", &[servant("1")]);
    lab.scenario("  readyWithin: 4s");
    let mut endless = task("migrate", "0");
    endless["spec"]["template"]["spec"] = pod_spec(&[], "Never");
    lab.install(&[server(), hook("pre-install", endless)], "")
        .doubts("proof.install", &["still at work"]);
    lab.install(&[server(), foreign.clone()], "")
        .doubts("proof.ready", &["waited for its image", "other:1"]);
    lab.install(&[server(), hook("pre-install", foreign)], "")
        .doubts("proof.install", &["waited for its image", "other:1"]);
    lab.scenario("");
}

pub fn a_controller_that_cannot_watch_warns(lab: &Lab) {
    let error = "ERROR no matches for kind HTTPRoute";
    let ran = lab.install(&[running("Deployment", &["repeat", error])], "--settle 1s");
    let seconds = &ran.warns("proof.logs", &[error]).report["proofs"][0]["watchedSeconds"];
    assert!(seconds.is_number());
}

pub fn a_request_must_be_answered_by_the_release(lab: &Lab) {
    let ask = |service: Value, keys: &str| {
        lab.scenario(&format!(
            "steps: [http: {{object: front, port: 80, within: 2s, {keys}}}]"
        ))
        .install(&[server(), service], "")
    };
    let busy = "path: /busy, method: POST, body: a, expect: {status: 503}";
    ask(front(), busy).clean();
    ask(front(), "path: /busy").fails("proof.scenario", &["status 2xx", "status 503"]);
    ask(front(), "expect: {contains: version 2}").fails("proof.scenario", &["version 1.4.0"]);
    let mut astray = front();
    astray["spec"]["selector"]["app"] = "other".into();
    ask(astray, busy).fails("proof.scenario", &["no endpoints"]);
    lab.scenario("");
}

pub fn a_hook_does_not_take_the_users_object(lab: &Lab) {
    lab.tool("kubectl create configmap mine --from-literal owner=user");
    let taking = hook("pre-install", object("v1", "ConfigMap", "mine"));
    let in_the_way = ["ConfigMap default/mine"];
    lab.install(&[server(), taking.clone()], "")
        .doubts("proof.overwrite", &in_the_way);

    let mut by_look_up = taking;
    by_look_up["metadata"]["name"] =
        "{{ if lookup `v1` `Namespace` `` `default` }}mine{{ else }}other{{ end }}".into();
    lab.install(&[server(), by_look_up], "")
        .doubts("proof.install", &in_the_way);
    assert_eq!(
        lab.tool("kubectl get configmap mine --output jsonpath={.data.owner}"),
        "user"
    );
}

pub fn only_the_crds_that_helm_would_make_are_made(lab: &Lab) {
    let chart = "{apiVersion: v2, name: app, version: 1.4.0, appVersion: 1.4.0, \
                 dependencies: [{name: extra, version: 1.0.0, condition: extra.enabled}]}";
    let objects = stream(&[server(), widget(json!({}))]);
    let sandbox = &lab.project.sandbox;
    sandbox
        .write("app/Chart.yaml", chart)
        .write("app/templates/all.yaml", lab.project.fill(&objects))
        .write(
            "app/charts/extra/Chart.yaml",
            "{apiVersion: v2, name: extra, version: 1.0.0}",
        )
        .write(
            "app/charts/extra/crds/widgets.yaml",
            crd(json!({})).to_string(),
        );
    let install = |is_enabled: bool| {
        sandbox.write(
            "app/values.yaml",
            format!("extra: {{enabled: {is_enabled}}}"),
        );
        lab.in_cluster("prove HOST/app:1.4.0 --chart app --previous none --settle 0s")
    };
    install(true).has("passed", "proof.ready", &[]);
    install(false).has("unknown", "proof.install", &["no matches for kind"]);
}
