//! Classic Helm repositories, and charts by URL.

use super::{chart_for, chart_version, verify_under};
use crate::support::*;

fn charts() -> [Chart; 2] {
    [chart_for("39.0.0", "1.3.0"), chart_for("40.1.0", VERSION)]
}

fn repository(edit: impl Fn(&mut Value)) -> Server {
    serve(classic_repository(&charts(), &edit))
}

fn verify_in(server: &Server, options: &str) -> Ran {
    verify_under(
        "",
        &format!("--chart-repo http://{}/charts {options}", server.host),
    )
}

#[test]
fn a_chart_is_found_by_its_version_or_by_its_app_version() {
    let server = repository(|_| {});
    for name in ["app", "app:40.1.0", "app:v40.1.0"] {
        assert_eq!(
            chart_version(verify_in(&server, &format!("--chart {name}")).clean()),
            "40.1.0"
        );
    }
    verify_in(&server, "--chart app:39.0.0").fails("chart.app-version", &["1.3.0"]);
    verify_in(&server, "--chart app:41.0.0").fails("chart.published", &["41.0.0"]);
    verify_in(&server, "--chart app:latest").doubts("chart.published", &["whole version"]);
    verify_in(&server, "--chart apq").doubts("chart.published", &["Did you mean app?"]);
    verify_in(&server, "--chart app --limit chart-index-size=10")
        .doubts("chart.published", &["chart-index-size"]);
    verify_in(&server, "--chart app.tgz").refuses(&["--chart-repo needs"]);

    let rules = format!(
        "chart: {{reference: app, repository: 'http://{}/charts/'}}",
        server.host
    );
    assert_eq!(chart_version(verify_under(&rules, "").clean()), "40.1.0");
    assert_eq!(
        chart_version(&verify_under(&rules, "--chart app:39.0.0")),
        "39.0.0"
    );
    verify_under(&rules.replace("/charts/", "/other"), "")
        .doubts("chart.published", &["index.yaml", "404"]);
    verify_under(&rules.replace("app", "./app"), "").refuses(&["NAME or NAME:VERSION"]);
}

#[test]
fn the_archive_is_held_against_its_entry_in_the_index() {
    let edited = |key: &'static str, value: Value| {
        verify_in(
            &repository(|listing| listing[key] = value.clone()),
            "--chart app:40.1.0",
        )
    };
    edited("digest", json!(sha256(b"other")[7..]))
        .fails("chart.published", &["but index.yaml lists"]);
    edited("urls", json!(["gone.tgz"])).fails("chart.published", &["gone.tgz", "404"]);
    edited("urls", json!([])).fails("chart.published", &["no URL"]);
    edited("appVersion", json!("1.3.0")).fails("chart.config", &["index entry"]);
    edited("digest", Value::Null).clean();
}

#[test]
fn an_archive_that_is_damaged_on_its_way_once_is_fetched_again() {
    let answer = classic_repository(&charts(), &|_| {});
    let proxy = serve(move |request| {
        if request.path.ends_with(".tgz") && request.visit == 1 {
            return reply(200, "damaged");
        }
        answer(request)
    });
    verify_in(&proxy, "--chart app").clean();
}

#[test]
fn a_login_in_the_url_is_sent_and_never_shown() {
    // As `helm repo index --url` writes them.
    let answer = |request: &Request| {
        let absolute = |listing: &mut Value| {
            let file = listing["urls"][0].as_str().unwrap();
            listing["urls"] = json!([format!("http://{}/charts/{file}", request.header("host"))]);
        };
        classic_repository(&charts(), &absolute)(request)
    };
    let guarded = serve(move |request| match request.header("authorization") {
        "Basic bWU6aHVudGVyMg==" => answer(request),
        _ => reply(401, ""),
    });
    verify_in(&guarded, "--chart app").doubts("chart.published", &["401"]);
    let url = format!("http://me:hunter2@{}/charts", guarded.host);
    for (options, status) in [
        (format!("--chart app --chart-repo {url}"), 0),
        (format!("--chart app:9.9.9 --chart-repo {url}"), 1),
        (format!("--chart {url}/app-40.1.0.tgz"), 0),
        (format!("--chart {url}/absent.tgz"), 1),
        (format!("--chart {url}/{{revision}}.tgz"), 2),
        (format!("--chart {url}/{{verison}}.tgz"), 2),
        (format!("--chart {url}"), 2),
        (format!("--with {url}"), 2),
        (
            format!(
                "--chart app --chart-repo {}",
                url.replace("hunter2", "hunter2/x")
            ),
            2,
        ),
        (format!("--chart {}", url.replace("http", "oci")), 2),
    ] {
        let ran = verify_under("", &options);
        ran.exits(status);
        assert!(!(ran.stdout + &ran.stderr).contains("hunter2"), "{options}");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_link_keeps_a_login_of_its_own() {
    let server = serve(|request| {
        let with_login = |listing: &mut Value| {
            let file = listing["urls"][0].as_str().unwrap();
            listing["urls"] = json!([format!(
                "http://me:hunter2@{}/charts/{file}",
                request.header("host")
            )]);
        };
        if request.path.ends_with(".tgz")
            && request.header("authorization") != "Basic bWU6aHVudGVyMg=="
        {
            return reply(401, "");
        }
        classic_repository(&charts(), &with_login)(request)
    });
    verify_in(&server, "--chart app").clean();
}
