//! Finding a release's chart in a registry by its appVersion.

use super::{chart_for, chart_version, verify_under};
use crate::support::*;

fn charts(versions: &[(&str, &str)]) -> Repository {
    let mut repository = Repository::default();
    for (version, app_version) in versions {
        repository.push_chart(version, &chart_for(version, app_version));
    }
    repository
}

fn verify_among(versions: &[(&str, &str)], rules: &str, options: &str) -> (Ran, Server) {
    let server = registry(charts(versions), |_, answer| answer);
    let ran = verify_under(
        rules,
        &format!("--chart oci://{}/app {options}", server.host),
    );
    (ran, server)
}

#[test]
fn the_chart_of_the_releases_own_version_takes_no_search() {
    let (ran, server) = verify_among(&[("1.4.0", "1.4.0"), ("2.0.0", "1.4.0")], "", "");
    assert_eq!(chart_version(ran.clean()), "1.4.0");
    assert_eq!(server.count("/tags/"), 0);
}

#[test]
fn otherwise_it_is_the_newest_that_carries_the_release() {
    let versions = [
        ("1.4.0", "0.9.0"),
        ("40.9.0", "v1.4.0"),
        ("40.10.0", "v1.4.0"),
        ("40.11.0-rc.1", "v1.4.0"),
        ("41.0.0", "v1.5.0"),
        ("41.0.1", "v1.3.9"),
    ];
    assert_eq!(
        chart_version(verify_among(&versions, "", "").0.clean()),
        "40.10.0"
    );
    let (tied, _) = verify_among(&versions, "chart: {version: '{version}'}", "");
    tied.fails("chart.app-version", &["0.9.0"]);
    let (limited, _) = verify_among(&versions, "", "--limit chart-versions=2");
    limited.doubts("chart.published", &["chart-versions limit"]);
    let (none, _) = verify_among(&versions[4..], "", "");
    none.fails("chart.published", &["appVersion 1.4.0"]);
}

#[test]
fn an_older_chart_is_not_taken_because_a_newer_one_cannot_be_read() {
    let repository = charts(&[("40.0.0", "1.4.0"), ("40.1.0", "1.4.0")]);
    let server = registry(repository, |request, answer| {
        if request.path.ends_with("40.1.0") {
            refusal(403, "DENIED")
        } else {
            answer
        }
    });
    verify_under("", &format!("--chart oci://{}/app", server.host))
        .doubts("chart.published", &["40.1.0"]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_is_told_of_the_apis_that_the_policy_lists() {
    let guard =
        r#"{{ if not (.Capabilities.APIVersions.Has "a.example/v1") }}{{ fail "no" }}{{ end }}"#;
    let mut chart = chart_of("example.com/app");
    chart.files.push(("templates/guard.yaml", guard.into()));
    let under = |apis: &str| {
        sandbox()
            .write("app.tgz", chart.archive())
            .policy(
                "example.com/app",
                &format!("chart: {{reference: app.tgz, apiVersions: {apis}}}"),
            )
            .verify(&release(&[sound("amd64")]), "--policy relproof.yaml")
    };
    under("[b.example/v1, a.example/v1]").clean();
    under("[b.example/v1]").doubts("workload.render", &["chart.apiVersions"]);
}

#[test]
fn nor_because_a_newer_one_is_damaged() {
    let mut repository = charts(&[("40.0.0", "1.4.0"), ("40.1.0", "1.4.0")]);
    let config = digest(&repository.read(&repository.tags["40.1.0"])["config"]);
    repository.blobs.remove(&config);
    let chart = format!(
        "--chart oci://{}/app",
        registry(repository, |_, answer| answer).host
    );
    verify_under("", &chart).doubts("chart.published", &["40.1.0"]);
    sandbox()
        .run(&format!("verify {chart}"))
        .fails("chart.published", &["40.1.0"]);
}
