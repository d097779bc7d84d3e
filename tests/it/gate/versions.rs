//! A tag that spells a version is given that version alone, and only once.

use super::*;

#[test]
fn a_release_is_promoted_under_its_version_however_that_is_spelt() {
    let releases = [
        ("1.5.0", "1.5.0-ubuntu22.04 1.5-ubuntu22.04"),
        ("8.2.1", "8.2.1-debian-12-r0 8.2.1 8"),
        ("2026.01", "2026.01"),
        ("1.4.0.10", "1.4.0.10 1.4"),
        ("1.4", "v1.4 1"),
        ("1.4.0+b7", "1.4.0 1.4.0_b7 1.4"),
    ];
    for (version, tags) in releases {
        let gate = gate(&built(version, "a"));
        gate.policy("").holds("latest", &built("1.3.0", "a"));
        let ran = gate.promote(&format!("latest {tags}"), "");
        assert_eq!(
            ran.clean().report["policy"]["channel"],
            "release",
            "{version}"
        );
    }
}

#[test]
fn a_short_version_is_held_to_the_release_channel_and_does_not_move() {
    for version in ["2026.01", "1.4"] {
        let gate = gate(&built(version, "a"));
        gate.policy("channels: {release: {git: {branch: main}}}");
        gate.promote(version, "")
            .doubts("git.branch", &["no git repository"]);
        gate.policy("").holds(version, &built(version, "b"));
        gate.promote(version, "")
            .fails("promote.target", &["does not move"]);
    }
}

#[test]
fn a_short_version_has_the_release_channels_chart() {
    let gate = gate(&built("1.6", "a"));
    gate.chart(
        "app.tgz",
        &chart_of(&gate.fill("HOST/app")).set("appVersion", "1.6"),
    );
    let rules = "chart: {reference: app.tgz}\nchannels: {floating: {chart: {reference: none}}}";
    gate.policy(&format!("{NO_HELM}\n{rules}"));
    gate.promote("1", CHART_TO).refuses(&["--chart-to needs"]);
    gate.promote("1.6", CHART_TO).clean();
    assert!(gate.tags().contains_key("charts/app:1.4.0"));
}

#[test]
fn the_version_comes_from_the_label_the_annotation_or_a_tag_whatever_the_policy_says() {
    let is_refused = |gate: &Gate| {
        gate.policy("checks: {labels.*: off}");
        for tag in ["1.5.0", "1.5.0-ubuntu22.04", "1.4.0.10", "1.5"] {
            gate.promote(tag, "")
                .fails("promote.target", &["is version 1.4.0", tag]);
        }
    };
    is_refused(&gate(&built(VERSION, "a")));
    is_refused(&gate(&annotated(VERSION)));
    let unlabelled = gate(&built("", "a"));
    unlabelled
        .holds(VERSION, &built("", "a"))
        .policy("checks: {labels.*: off}");
    unlabelled
        .promote("1.5.0", "")
        .fails("promote.target", &["is version 1.4.0"]);
    unlabelled.promote("1.4", "").clean();
}

#[test]
fn a_version_label_that_is_ubuntus_says_nothing_of_the_release() {
    let inherited = sound("amd64")
        .label(VERSION_LABEL, "24.04")
        .label("org.opencontainers.image.ref.name", "ubuntu");
    let gate = gate(&release(&[inherited]));
    gate.policy("checks: {labels.version: off}")
        .holds("latest", &built("1.5.0", "a"));
    gate.promote("1.4.0 latest", "")
        .fails("promote.target", &["from 1.5.0 to 1.4.0"]);
    gate.promote("1.6.0 latest", "").clean();
}

#[test]
fn a_version_that_exists_is_said_first_and_nothing_advises_a_rebuild() {
    let sandbox = sandbox();
    Gate::unmerged_history(&sandbox);
    let gate = Gate {
        sandbox,
        ..gate(&release(&[sound("amd64"), sound("arm64")]))
    };
    gate.policy("git: {repository: repo}");
    gate.promote("latest 1.4.0", "")
        .fails("labels.revision", &["Build from the merge commit"]);

    let ran = gate
        .holds(VERSION, &built(VERSION, "b"))
        .promote("latest 1.4.0", "");
    ran.fails(
        "promote.target",
        &[
            "app:1.4.0 already holds another digest",
            "Publish a new version",
        ],
    );
    assert_eq!(ran.notable(), [&ran.report["results"][0]]);
    ran.has("skipped", "labels.revision", &["already released"]);
}
