//! Which chart is promoted, what it may replace, and what it may name.

use super::*;

#[test]
fn a_mix_of_channels_reads_the_image_once_and_promotes_each_channels_chart() {
    let gate = gate(&built(VERSION, "a"));
    let chart = chart_of(&gate.fill("HOST/app"));
    gate.chart("app-1.4.0.tgz", &chart).chart(
        "edge.tgz",
        &chart.set("version", "0.0.0-edge").set("appVersion", "edge"),
    );
    gate.policy(&format!(
        "{NO_HELM}\nlabels: {{{VERSION_LABEL}: '{{version}}'}}\nchart: {{reference: 'app-{{version}}.tgz', version: '{{version}}'}}
channels: {{edge: {{chart: {{reference: edge.tgz, version: 0.0.0-edge, appVersion: edge}}}}}}"
    ));
    let tags = "edge latest sha-b229115 1.4 1.4.0";
    gate.promote(tags, &format!("{CHART_TO} --dry-run")).clean();
    let of_candidate = gate
        .registry
        .server
        .requests()
        .into_iter()
        .filter(|request| request.path.contains("/staging/"));
    assert_eq!(of_candidate.map(|request| request.visit).max(), Some(1));

    assert_eq!(
        gate.promote(tags, CHART_TO).clean().report["policy"]["channel"],
        "release"
    );
    let charts: Vec<String> = gate
        .tags()
        .into_keys()
        .filter(|tag| tag.starts_with("charts/"))
        .collect();
    assert_eq!(charts, ["charts/app:0.0.0-edge", "charts/app:1.4.0"]);
}

#[test]
fn a_released_chart_is_never_overwritten_from_any_channel() {
    let gate = gate(&built(VERSION, "a"));
    let chart = chart_of(&gate.fill("HOST/app"));
    let mut released = Repository::default();
    released.push_chart(VERSION, &chart);
    gate.registry.storage.push("charts/app", VERSION, &released);
    gate.chart("app.tgz", &chart.set("description", "another"));
    for edge in ["{reference: none}", "{version: 1.4.0}", "{}"] {
        gate.policy(&format!(
            "{NO_HELM}\nchart: {{version: '{{version}}'}}\nchannels: {{edge: {{chart: {edge}}}}}"
        ));
        for tag in ["edge", "latest", "1.4.0-debug"] {
            gate.promote(
                tag,
                &format!("--chart app.tgz {CHART_TO} --expect-version {VERSION} --allow-rollback"),
            )
            .fails(
                "promote.target",
                &["charts/app:1.4.0 already holds", "never overwritten"],
            );
        }
    }
}

#[test]
fn a_tag_that_holds_a_chart_is_not_given_an_image() {
    let gate = gate(&built(VERSION, "a"));
    let mut chart = Repository::default();
    chart.push_chart(VERSION, &chart_of("example.com/app"));
    gate.holds("edge", &chart)
        .promote("edge", "")
        .doubts("promote.target", &["holds a chart"]);
}

#[test]
#[ignore = "needs helm"]
fn what_the_chart_names_must_be_where_users_pull_from() {
    let deploying = |image: &str, rules: Option<&str>| {
        let gate = gate(&built(VERSION, "a"));
        for name in ["staging", "elsewhere"] {
            gate.registry
                .storage
                .push(name, VERSION, &built(VERSION, "a"));
        }
        if let Some(rules) = rules {
            gate.policy(rules);
        }
        gate.chart(
            "app.tgz",
            &chart(json!({"containers": [{"name": "main", "image": gate.fill(image)}]})),
        );
        gate.promote(VERSION, "--chart app.tgz")
    };
    deploying("HOST/app@DIGEST", Some("")).clean();
    for pinned in ["HOST/mirror@DIGEST", "HOST/mirror:1.4.0@DIGEST"] {
        deploying(pinned, Some("mirrors: [HOST/mirror]"))
            .fails("workload.image", &["does not hold this digest"]);
    }
    for staged in [
        "HOST/staging@DIGEST",
        "HOST/staging:1.4.0",
        "HOST/staging:candidate",
    ] {
        deploying(staged, Some("")).fails("workload.image", &["where it is staged"]);
        deploying(staged, None).warns("workload.image", &["where it is staged"]);
    }
    deploying("HOST/elsewhere:1.4.0", Some("")).warns("workload.image", &["not released to"]);
    deploying("HOST/elsewhere@DIGEST", Some("mirrors: [HOST/elsewhere]")).clean();
}
