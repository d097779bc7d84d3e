//! What may not change. `kind::api_server` holds the same rules to a real cluster.

use super::*;

fn changing(object: Value, path: &str, value: impl Into<Value>) -> Ran {
    upgrade(
        std::slice::from_ref(&object),
        &[object.clone().with(path, value)],
    )
}

#[test]
fn a_refusal_names_the_object_the_field_and_both_values() {
    let relabelled = deployment()
        .with("spec.selector.matchLabels.part", "api")
        .with("spec.template.metadata.labels.part", "api");
    upgrade(&[deployment()], std::slice::from_ref(&relabelled)).fails(
        "upgrade.immutable",
        &[
            "Deployment/app",
            "spec.selector",
            r#"part was unset and is "api""#,
        ],
    );
    upgrade(&[deployment()], &[relabelled.with("metadata.name", "api")]).clean();
}

#[test]
fn each_kind_has_its_own_fields() {
    let claim = || object("v1", "PersistentVolumeClaim", "data").with("spec", claim_spec());
    let class = object("storage.k8s.io/v1", "StorageClass", "fast").with("provisioner", "a.io/b");
    let size = "spec.resources.requests.storage";
    for (object, path, value) in [
        (stateful_set(), "spec.podManagementPolicy", "Parallel"),
        (
            stateful_set(),
            "spec.volumeClaimTemplates.0.metadata.labels.a",
            "b",
        ),
        (deployment(), "spec.strategy.type", "Recreate"),
        (job(), &in_container("image"), "example.com/app:2"),
        (service(), "spec.clusterIP", "None"),
        (claim(), size, "1G"),
        (claim(), "spec.selector.matchLabels.disk", "a"),
        (
            job().with("spec.podFailurePolicy.rules", json!([{"action": "Ignore"}])),
            "spec.podFailurePolicy.rules.0.action",
            "Count",
        ),
        (binding("ClusterRole", "view"), "roleRef.name", "edit"),
        (object("v1", "Secret", "app"), "type", "example.com/token"),
        (class, "reclaimPolicy", "Retain"),
        (crd(json!({})), "spec.scope", "Cluster"),
    ] {
        changing(object, path, value)
            .fails("upgrade.immutable", &[path.split('.').next().unwrap()]);
    }
    changing(claim(), "spec.selector", json!({})).exits(1);
    changing(claim(), size, "2Gi").clean();
    changing(deployment(), &in_container("image"), "example.com/app:2").clean();
    let cleared = json!({"type": "Recreate", "rollingUpdate": null});
    changing(deployment(), "spec.strategy", cleared).fails("upgrade.immutable", &["server-side"]);
    let spelt_out = deployment().with("spec.strategy.rollingUpdate.maxSurge", 1);
    changing(spelt_out, "spec.strategy", json!({"type": "Recreate"})).clean();
}

#[test]
fn a_default_that_is_spelt_out_is_no_change() {
    let spelt = stateful_set()
        .with("spec.podManagementPolicy", "OrderedReady")
        .with("spec.volumeClaimTemplates.0.kind", "PersistentVolumeClaim")
        .with("spec.volumeClaimTemplates.0.metadata.labels", json!({}))
        .with("spec.volumeClaimTemplates.0.spec.volumeMode", "Filesystem")
        .with(
            "spec.volumeClaimTemplates.0.spec.resources.requests.storage",
            "1024Mi",
        );
    upgrade(&[stateful_set()], &[spelt]).clean();
    let probed = job().with(&in_container("livenessProbe.httpGet.port"), 80);
    changing(probed, &in_container("livenessProbe.httpGet.path"), "/").clean();
    changing(
        stateful_set(),
        "spec.volumeClaimTemplates.0.apiVersion",
        "core/v1",
    )
    .clean();
    changing(job(), &in_container("imagePullPolicy"), "IfNotPresent").clean();
    changing(job(), &in_container("imagePullPolicy"), "Always").exits(1);
}

#[test]
fn a_job_keeps_an_account_that_it_no_longer_names() {
    const ACCOUNT: &str = "spec.template.spec.serviceAccountName";
    let named = || job().with(ACCOUNT, "app");
    upgrade(&[named()], &[job()]).clean();
    upgrade(&[job()], &[named()]).fails("upgrade.immutable", &["serviceAccountName"]);
    changing(named(), ACCOUNT, "other").exits(1);
    let named_twice = named().with("spec.template.spec.serviceAccount", "app");
    upgrade(&[named_twice], &[job()]).exits(1);
}

#[test]
fn what_is_made_anew_may_change() {
    let migrating = |job: Value| changing(job, &in_container("args"), json!(["2"]));
    for annotations in [
        json!({"helm.sh/hook": "pre-upgrade"}),
        json!({"argocd.argoproj.io/hook": "Sync"}),
    ] {
        migrating(job().with("metadata.annotations", annotations)).clean();
    }
    migrating(job().with("spec.ttlSecondsAfterFinished", 60)).clean();
    migrating(job().with("spec.ttlSecondsAfterFinished", 99_999_999)).exits(1);
    let newly_brief = job()
        .with("spec.ttlSecondsAfterFinished", 60)
        .with(&in_container("args"), json!(["2"]));
    upgrade(&[job()], &[newly_brief]).exits(1);
}

#[test]
fn what_may_be_a_password_is_not_shown() {
    let secret = object("v1", "Secret", "app").with("stringData.token", "hunter2");
    changing(secret.clone(), "stringData.token", "hunter3").clean();
    let reading = job().with(
        &in_container("env"),
        json!([{"name": "A", "value": "hunter2"}]),
    );
    for ran in [
        changing(
            secret.with("immutable", true),
            "stringData.token",
            "hunter3",
        ),
        changing(reading, &in_container("env.0.value"), "hunter3"),
    ] {
        ran.fails("upgrade.immutable", &["differs"]);
        assert!(!ran.stdout.contains("hunter") && !ran.stdout.contains("aHVudGVy"));
    }
}

#[test]
fn a_selector_that_holds_the_version_needs_no_previous_release() {
    let selecting = |value: &str| {
        deployment()
            .with("spec.selector.matchLabels.version", value)
            .with("spec.template.metadata.labels.version", value)
    };
    let alone = |object: Value| crate::objects::judge(&[object]);
    alone(selecting("v1.4.0")).fails("upgrade.selector", &["matchLabels.version", "v1.4.0"]);
    alone(stateful_set().with(
        "spec.volumeClaimTemplates.0.metadata.labels.chart",
        "app-1.4.0",
    ))
    .fails("upgrade.selector", &["volumeClaimTemplates[0]"]);
    alone(selecting("11.4.0")).clean();
    alone(selecting("1.4.0").with("metadata.name", "app-1-4-0")).clean();
    alone(deployment().with("spec.template.metadata.labels.version", "1.4.0")).clean();
    upgrade(&[selecting("1.4.0")], &[selecting("1.4.0")]).clean();
}

#[test]
fn objects_and_permissions_that_are_new_are_listed() {
    let rule = |resources: Value, verbs: Value| json!({"apiGroups": [""], "resources": resources, "verbs": verbs});
    let granting = |kind: &str, rules: Value| [role(kind, "app", rules), binding(kind, "app")];
    let all_of_pods = rule(json!(["pods"]), json!(["*"]));
    let more = rule(json!(["pods", "secrets"]), json!(["get", "list"]));
    let before = granting("ClusterRole", json!([all_of_pods]));

    let after = granting("ClusterRole", json!([more]));
    let ran = upgrade(
        &[&before[..], &[job()]].concat(),
        &[&after[..], &[service()]].concat(),
    );
    assert_eq!(
        [change(ran.clean(), "objects"), change(&ran, "permissions")],
        [
            &json!({"topic": "objects", "added": ["Service/app"], "lost": ["Job/migrate"]}),
            &json!({"topic": "permissions", "of": "app", "added": ["get/list secrets cluster-wide"]}),
        ]
    );

    let narrower = granting("Role", json!([all_of_pods]));
    assert_eq!(
        *change(&upgrade(&before, &narrower), "permissions"),
        Value::Null
    );
    let gained =
        |after: &[Value]| change(&upgrade(&narrower, after), "permissions")["added"].clone();
    assert_eq!(gained(&before), json!(["* pods cluster-wide"]));
    assert_eq!(
        gained(&[binding("ClusterRole", "admin")]),
        json!(["the role admin cluster-wide"])
    );
}
