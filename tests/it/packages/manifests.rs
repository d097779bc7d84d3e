//! Plain manifests, such as kubebuilder's `install.yaml`.

use crate::support::*;

/// A registry with 1.3.0 and 1.4.0, and the name of their repository.
pub fn published() -> (WritableRegistry, String) {
    let registry = writable();
    for version in ["1.3.0", VERSION] {
        let image = sound("amd64").label(VERSION_LABEL, version);
        registry.storage.push("app", version, &release(&[image]));
    }
    let name = format!("{}/app", registry.host);
    (registry, name)
}

#[test]
fn they_get_the_checks_that_a_chart_gets() {
    let (_registry, name) = published();
    let with = |manifests: &str| {
        sandbox()
            .write(
                "crds.yaml",
                "{apiVersion: v1, kind: Namespace, metadata: {name: a}}",
            )
            .write("install.yaml", manifests)
            .run(&format!(
                "verify {name}:{VERSION} --manifests crds.yaml --manifests install.yaml"
            ))
    };
    let own = format!("{name}:{VERSION}");
    let ran = with(&pod_of(&own));
    assert_eq!(
        ran.clean().report["subject"]["manifests"][1]["contentDigest"],
        sha256(pod_of(&own).as_bytes())
    );
    with(&pod_of(&format!("{name}:1.3.0"))).fails("workload.image", &["install.yaml", "1.3.0"]);
    with(&pod("app", json!({"image": own, "command": ["/absent"]})))
        .fails("workload.start", &["/absent"]);
    with(&(pod_of(&own) + &pod_of(&format!("{name}-other:7.0.0"))))
        .fails("workload.other-images", &["7.0.0"]);
    with("{apiVersion: v1, kind: Namespace, metadata: {name: a}}")
        .doubts("workload.image", &["no container"]);
    with(&pod_of(&format!("{name}-other:7.0.0"))).fails("workload.image", &["does not deploy"]);
    with("\n").fails("chart.published", &["holds no object"]);
    with("kind: [").doubts("chart.published", &["Mend its YAML"]);
}

#[test]
fn the_policy_names_each_releases_own_and_an_option_looks_elsewhere() {
    let (_registry, name) = published();
    let manifests = pod_of(&format!("{name}:{VERSION}"));
    let assets = serve(move |request| match request.path.as_str() {
        "/v1.4.0/install.yaml" => reply(302, "").header("Location", "/stored"),
        "/stored" => reply(200, &manifests),
        _ => reply(404, "Not Found"),
    });
    let sandbox = sandbox();
    sandbox
        .policy(
            &name,
            &format!(
                "manifests: ['http://{}/v{{version}}/install.yaml']",
                assets.host
            ),
        )
        .write("install.yaml", pod_of(&format!("{name}:1.3.0")));
    sandbox
        .run(&format!("verify {name}:{VERSION}"))
        .clean()
        .has("passed", "workload.image", &[]);
    sandbox
        .run(&format!("verify {name}:1.3.0"))
        .fails("chart.published", &["v1.3.0/install.yaml", "404"]);
    sandbox
        .run(&format!("verify {name}:1.3.0 --manifests install.yaml"))
        .clean();
    sandbox
        .run(&format!(
            "verify {name}:1.3.0 --manifests install.yaml --output json=install.yaml"
        ))
        .refuses(&["is an input"]);
}

#[test]
fn an_audit_leaves_out_a_package_that_is_only_todays_and_says_so() {
    let project = new_project();
    project
        .push("app:1.3.0", &part_of("app", "1.3.0"))
        .push("app:1.4.0", &part("app"));
    project
        .sandbox
        .write("base/pod.yaml", project.fill(&pod_of("HOST/app:1.4.0")))
        .write("base/kustomization.yaml", "resources: [pod.yaml]");
    for rule in [
        "manifests: [base/pod.yaml]",
        "kustomize: {reference: base}",
        "chart: {reference: base}",
    ] {
        let audit = project.policy(rule).run("audit HOST/app");
        assert!(
            !audit.stdout.contains("rejected") && audit.stdout.contains("left out of an audit"),
            "{}",
            audit.stdout
        );
    }
}
