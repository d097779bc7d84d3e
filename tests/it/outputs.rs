//! `--output` never destroys an input.

use crate::support::*;

/// A folder with every kind of input in it.
fn project_folder(name: &str) -> Sandbox {
    let sandbox = sandbox().setting("PATH", "/nowhere");
    release(&[sound("amd64")]).write(&sandbox.path("image"));
    let rules = "checks: {workload.*: off}
chart: {reference: 'dist/app-{version}.tgz', values: {ha: {files: [ha.json]}}}
proofs: {require: [scenario: scenario.yaml]}";
    sandbox
        .policy(name, rules)
        .write("dist/app-1.4.0.tgz", chart_of(name).archive())
        .write(
            "chart/Chart.yaml",
            "name: app\nversion: 1.4.0\nappVersion: 1.4.0",
        )
        .write(
            "scenario.yaml",
            "schema: relproof.scenario/v1\nname: n\nsetup: [file: crds.json]",
        )
        .write(
            "crds.json",
            r#"{"apiVersion": "v1", "kind": "A", "metadata": {"name": "a"}}"#,
        )
        .write("p.json", r#"{"schema": "relproof.report/v1"}"#);
    for file in [
        "ha.json",
        "p.json.sigstore.json",
        "values.json",
        "Containerfile",
        "ca.pem",
        "kubeconfig",
        "chart/dashboards/app.json",
        ".docker/config.json",
        "linked/file.json",
        "linked/folder/app.json",
        "linked/hard.json",
        "overlay/kustomization.yaml",
        "base/pod.yaml",
    ] {
        sandbox.write(file, "{}");
    }
    std::os::unix::fs::symlink("p.json", sandbox.path("symbolic.json")).unwrap();
    std::fs::hard_link(sandbox.path("p.json"), sandbox.path("hard.json")).unwrap();
    for name in ["file.json", "folder"] {
        let link = sandbox.path(&format!("chart/{name}"));
        std::os::unix::fs::symlink(format!("../linked/{name}"), link).unwrap();
    }
    std::fs::hard_link(
        sandbox.path("linked/hard.json"),
        sandbox.path("chart/hard.json"),
    )
    .unwrap();
    sandbox
}

#[test]
fn an_output_that_is_an_input_by_any_name_is_refused_and_no_file_is_touched() {
    let name = format!("{}/app", writable().host);
    let sandbox = project_folder(&name);
    sandbox.write("earlier.md", "an earlier report");
    let verify = format!("verify oci:image --as {name}:{VERSION}");
    let promote = format!("promote oci:image --to {name}:{VERSION} --evidence ./p.json");
    let prove = format!("prove oci:image --as {name}:{VERSION}");
    let cases = [
        (promote.clone(), "p.json"),
        (promote.clone(), "image/../p.json"),
        (promote.clone(), "symbolic.json"),
        (promote.clone(), "hard.json"),
        (promote.clone(), "p.json.sigstore.json"),
        (promote.clone(), "crds.json"),
        (format!("{promote} --policy absent.yaml"), "p.json"),
        (verify.clone(), "relproof.yaml"),
        (verify.clone(), "image/index.json"),
        (verify.clone(), "ha.json"),
        (verify.clone(), "dist/app-1.4.0.tgz"),
        (format!("{verify} --chart chart"), "chart/Chart.yaml"),
        (format!("{verify} --values values.json"), "values.json"),
        (
            format!("{verify} --dockerfile Containerfile"),
            "Containerfile",
        ),
        (format!("{verify} --ca-file ca.pem"), "ca.pem"),
        (
            format!("{verify} --chart chart"),
            "chart/dashboards/app.json",
        ),
        (format!("{verify} --chart chart"), "chart/file.json"),
        (format!("{verify} --chart chart"), "linked/folder/app.json"),
        (format!("{verify} --chart chart"), "linked/hard.json"),
        (format!("{verify} --kustomize overlay"), "base/pod.yaml"),
        (verify.clone(), ".docker/config.json"),
        (format!("{promote} --evidence absent.json"), "crds.json"),
        (prove.clone(), "crds.json"),
        (format!("{prove} --kubeconfig kubeconfig"), "kubeconfig"),
        (format!("audit {name}"), "relproof.yaml"),
    ];
    for (command, output) in cases {
        let before = std::fs::read(sandbox.path(output)).unwrap();
        sandbox
            .run(&format!(
                "{command} --output markdown=earlier.md --output json={output}"
            ))
            .refuses(&[&format!("{output} is an input")]);
        assert_eq!(
            std::fs::read(sandbox.path(output)).unwrap(),
            before,
            "{command} {output}"
        );
        assert_eq!(sandbox.read("earlier.md"), "an earlier report");
    }
}

#[test]
fn what_is_linked_from_a_folder_that_a_placeholder_names_is_kept() {
    let name = format!("{}/app", writable().host);
    let sandbox = project_folder(&name);
    let policy = sandbox.read("relproof.yaml");
    sandbox.write(
        "relproof.yaml",
        policy.replace("dist/app-{version}.tgz", "./charts/{version}"),
    );
    std::fs::create_dir(sandbox.path("charts")).unwrap();
    std::os::unix::fs::symlink("../chart", sandbox.path(&format!("charts/{VERSION}"))).unwrap();
    for output in ["chart/dashboards/app.json", "linked/folder/app.json"] {
        sandbox
            .run(&format!(
                "verify oci:image --as {name}:{VERSION} --output json={output}"
            ))
            .refuses(&[&format!("{output} is an input")]);
        assert_eq!(sandbox.read(output), "{}");
    }
}

#[test]
fn what_a_policy_with_a_mistake_names_is_kept_too_and_an_earlier_report_is_not() {
    let name = format!("{}/app", writable().host);
    let sandbox = project_folder(&name);
    sandbox.write(
        "relproof.yaml",
        sandbox.read("relproof.yaml") + "platfroms: []",
    );
    for output in ["ha.json", "scenario.yaml", "dist/app-1.4.0.tgz"] {
        let ran = sandbox.run(&format!("verify oci:image --output json={output}"));
        ran.refuses(&[&format!("{output} is an input")]);
    }
    assert_eq!(sandbox.read("ha.json"), "{}");
    sandbox.write("report.json", "an earlier report");
    sandbox
        .run("verify oci:image --output json=report.json")
        .refuses(&["platfroms"]);
    assert!(sandbox.read("report.json").contains("command.input"));
}

#[test]
fn an_earlier_report_is_replaced_even_inside_a_folder_that_is_an_input() {
    let name = format!("{}/app", writable().host);
    let sandbox = project_folder(&name);
    let formats = [
        "text", "json", "markdown", "junit", "sarif", "github", "intoto", "html",
    ];
    let outputs = formats
        .map(|format| format!("--output {format}=chart/{format}"))
        .join(" ");
    let verify = format!("verify oci:image --as {name}:{VERSION} --chart chart {outputs}");
    sandbox.run(&verify).clean();
    sandbox
        .run(&format!(
            "{verify} --output text=/dev/null --expect-version 2.0.0"
        ))
        .fails("labels.version", &[]);
    assert!(
        formats
            .iter()
            .all(|format| sandbox.read(&format!("chart/{format}")).contains("2.0.0"))
    );
    sandbox.run(&verify).clean();
}
