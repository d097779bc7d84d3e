//! What `--chart-to` writes for an archive.

use crate::support::*;

const PROMOTE: &str = "promote HOST/app:run --to HOST/app:1.4.0 --chart app-1.4.0.tgz \
                       --chart-to oci://HOST/charts/app";
const CHART_YAML: &str = r#"
type: application
apiVersion: v2
name: app
version: 1.4.0
appVersion: "1.4.0"
description: |
  Routes <DNS> & more,
  on two lines
home: https://example.com
sources: [https://example.com/app, https://example.com/other]
keywords: []
icon:
kubeVersion: ">=1.30.0-0"
unknownField: 1
maintainers: [{email: team@example.com, name: Team}, {name: Bot, url: https://example.com}]
annotations:
  example.com/changes: "- one\n- two\n"
  org.opencontainers.image.url: https://example.com/own
  org.opencontainers.image.title: other
dependencies: [{name: common, version: 1.0.0, condition: common.enabled, import-values: [data]}]
"#;

fn archive() -> Vec<u8> {
    gzip(&tar(&[file("app/Chart.yaml", CHART_YAML)]))
}

fn provenance(archive: &[u8]) -> String {
    format!("files:\n  app-1.4.0.tgz: {}\n", sha256(archive))
}

fn staged() -> Project {
    let project = new_project();
    project
        .push("app:run", &part("app"))
        .policy("checks: {workload.*: off, objects.*: off}");
    project.sandbox.write("app-1.4.0.tgz", archive());
    project
}

#[test]
#[ignore = "needs docker-registry, crane and helm"]
fn it_has_the_digest_that_helm_push_gives_it() {
    let project = staged();
    let sandbox = &project.sandbox;
    sandbox.write("app-1.4.0.tgz.prov", provenance(&archive()));
    project.run(PROMOTE).clean();

    let real = Registry::start();
    sandbox.tool(&format!(
        "env TZ=UTC helm push app-1.4.0.tgz oci://{}/charts --plain-http",
        real.host
    ));
    let show =
        |what: &str, host: &str| sandbox.tool(&format!("crane {what} {host}/charts/app:1.4.0"));
    for what in ["config", "manifest"] {
        assert_eq!(show(what, &project.registry.host), show(what, &real.host));
    }
}

#[test]
fn the_same_archive_under_another_manifest_is_the_same_chart() {
    let project = staged();
    let mut earlier = Repository::default();
    let config = earlier.add(
        "application/vnd.cncf.helm.config.v1+json",
        br#"{"name":"app","version":"1.4.0"}"#,
    );
    let content = earlier.add(
        "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
        &archive(),
    );
    let manifest = earlier.document(MANIFEST, json!({"config": config, "layers": [content]}));
    earlier.tags.insert(VERSION.into(), manifest);
    let held = project
        .registry
        .storage
        .push("charts/app", VERSION, &earlier);

    let ran = project.run(PROMOTE);
    assert!(ran.clean().report["promotion"].to_string().contains(&held));
    assert_eq!(project.written(), ["app:1.4.0"]);
}

#[test]
fn the_provenance_of_another_archive_is_not_published() {
    let project = staged();
    project
        .sandbox
        .write("app-1.4.0.tgz.prov", provenance(b"an earlier build"));
    project
        .run(PROMOTE)
        .doubts("promote.target", &["made for another archive"]);
}
