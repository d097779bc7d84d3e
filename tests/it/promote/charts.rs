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
fn a_chart_that_the_first_release_of_relproof_promoted_is_the_same_chart() {
    const AS_IT_WROTE: &str =
        "sha256:5d40c2f934001c773c34bbd65c1948b98f68006c75db361f5d4dd940e76d9e70";
    let (project, chart) = (staged(), chart_of("example.com/app"));
    project.sandbox.write("app-1.4.0.tgz", chart.archive());
    let mut earlier = Repository::default();
    earlier.push_chart(VERSION, &chart);
    let listed = earlier.read(&earlier.tags[VERSION]);
    let manifest = json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": listed["config"], "layers": listed["layers"]});
    let manifest = earlier.add(MANIFEST, manifest.to_string().as_bytes());
    earlier.tags.insert(VERSION.into(), manifest);
    assert_eq!(
        project
            .registry
            .storage
            .push("charts/app", VERSION, &earlier),
        AS_IT_WROTE
    );

    let ran = project.run(PROMOTE);
    assert!(
        ran.clean().report["promotion"]
            .to_string()
            .contains(AS_IT_WROTE)
    );
    assert_eq!(project.written(), ["app:1.4.0"]);
}

#[test]
fn the_same_chart_is_not_promoted_if_its_blobs_are_gone() {
    let (project, chart) = (staged(), chart_of("example.com/app"));
    project.sandbox.write("app-1.4.0.tgz", chart.archive());
    let mut holed = Repository::default();
    holed.push_chart(VERSION, &chart);
    holed.blobs.remove(&sha256(&chart.archive()));
    project.registry.storage.push("charts/app", VERSION, &holed);
    project
        .run(PROMOTE)
        .doubts("promote.target", &["cannot be pulled"]);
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
