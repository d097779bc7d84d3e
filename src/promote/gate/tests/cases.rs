//! One promotion at a time, with the verdict that it must get.

use super::*;

#[test]
fn fixed_tags_are_written_first_and_the_chart_last() {
    let attempt = promoting("1.4.0", &["latest", "edge", "1.4.0", "latest"]).with_chart("0.3.1+b7");
    assert_eq!(
        attempt.writes(),
        ["app:1.4.0", "app:latest", "app:edge", "charts/app:0.3.1_b7"]
    );
}

#[test]
fn no_policy_lets_a_tag_spell_another_version() {
    let cases = [
        ("1.4.0", "1.5.0-ubuntu22.04"),
        ("1.4.0", "1.4.0.10"),
        ("2026.01", "2026.02"),
        ("1.4", "1.5"),
        ("1.4.0-canary.3", "1.4.0"),
        ("1.4.0-9-gabc1234", "1.4.0"),
    ];
    for (label, tag) in cases {
        promoting(label, &[tag])
            .under(LABELS_OFF)
            .is_told(Outcome::Failed, "is never given the tag");
    }
}

#[test]
fn an_image_with_no_label_is_the_version_that_its_tags_say() {
    let released = |tag| Attempt {
        tagged: "1.3.0-rc.1",
        ..promoting("", &[tag])
    };
    released("1.4.0").is_told(Outcome::Failed, "is version 1.3.0-rc.1");
    assert_eq!(released("1.3.0").writes(), ["app:1.3.0"]);
    let described = |tagged| Attempt {
        tagged,
        ..promoting("", &["1.4.0"])
    };
    described("1.4.0-9-gabc1234").is_told(Outcome::Failed, "is version 1.4.0-9-gabc1234");
    assert_eq!(described("1.4.0-rc.1-9-gabc1234").writes(), ["app:1.4.0"]);
    promoting("", &["1.4.0", "1.5.0"]).is_told(Outcome::Failed, "spell different versions");
    promoting("", &["1.4.0", "1.3"]).is_told(Outcome::Failed, "spell different versions");
    promoting("", &["1.4"]).is_told(Outcome::Unknown, "states no version");
    let series =
        promoting("", &["2026.01", "2026.01.3", "2026.01.3-alpine"]).over("2026.01", "2026.01.2");
    assert_eq!(
        series.writes(),
        ["app:2026.01.3", "app:2026.01.3-alpine", "app:2026.01"]
    );
}

#[test]
fn a_releases_tag_never_moves_however_it_is_spelt() {
    for version in ["1.4.0", "1.4", "2026.01", "1.4.0.10", "8.2.1-debian-12-r0"] {
        let attempt = Attempt {
            allows_rollback: true,
            ..promoting(version, &[version]).over(version, version)
        };
        attempt.is_told(Outcome::Failed, "does not move");
    }
}

#[test]
fn a_floating_tag_moves_only_forward_and_an_edge_tag_anywhere() {
    for (older, newer) in [
        ("2025.12", "2026.01"),
        ("1.4.0.9", "1.4.0.10"),
        ("1.5.0-trunk", "1.5.0"),
        ("8.2.1-debian-12-r9", "8.2.1-debian-12-r10"),
    ] {
        assert_eq!(
            promoting(newer, &["latest"]).over("latest", older).writes(),
            ["app:latest"]
        );
        let back = promoting(older, &["latest"]).over("latest", newer);
        back.is_told(Outcome::Failed, "would move back");
        assert_eq!(
            Attempt {
                allows_rollback: true,
                ..back
            }
            .writes(),
            ["app:latest"]
        );
        assert_eq!(
            promoting(older, &["edge"]).over("edge", newer).writes(),
            ["app:edge"]
        );
    }
    promoting("", &["latest"])
        .over("latest", "1.4.0")
        .is_told(Outcome::Unknown, "no version to compare");
    promoting("1.4.0", &["latest"])
        .over("latest", "")
        .is_told(Outcome::Warned, "cannot be told to be newer");
    promoting("1.4.0-canary.3", &["latest"]).is_told(Outcome::Warned, "pre-release");
    promoting("1.4.0", &["edge"])
        .over("edge", "?")
        .is_told(Outcome::Unknown, "503");
}

#[test]
fn a_new_version_tag_does_not_make_an_old_release_newer() {
    let again = |tagged, tag, held| Attempt {
        tagged,
        ..promoting("", &["latest", tag]).over("latest", held)
    };
    for back in [
        again("8.2.1-debian-12-r0", "8.2.1", "8.2.1-debian-12-r1"),
        again("1.4.0", "1.4.0.11", "1.4.0.10"),
    ] {
        back.is_told(Outcome::Failed, "would move back");
    }
    // A release may be the very bytes of its candidate, or of what its series holds.
    assert_eq!(again("1.4.0-rc.1", "1.4.0", "1.4.0-rc.2").writes().len(), 2);
    assert_eq!(again("1.4", "1.4.2", "1.4.1").writes().len(), 2);
    // A rebuild may be staged under the plain version, and a hotfix under its commit's name.
    assert_eq!(again("1.4.0", "1.4.0-r2", "1.4.0-r1").writes().len(), 2);
    assert_eq!(
        again("1.4.0-2-gabc1234", "1.4.0-hotfix.1", "1.4.0")
            .writes()
            .len(),
        2
    );
}

#[test]
fn only_a_chart_that_stands_for_the_newest_build_is_overwritten() {
    let over = |tag, version: &'static str| {
        let rules = format!("channels: {{edge: {{chart: {{version: {version}}}}}}}");
        promoting("1.4.0", &[tag])
            .under(&rules)
            .with_chart(version)
            .over(version, "")
    };
    for released in ["0.3.1", "0.3.1-rc.1"] {
        over("edge", released).is_told(Outcome::Failed, "does not move");
    }
    for rolling in ["0.0.0-edge", "1.5.0-dev"] {
        assert_eq!(over("edge", rolling).writes().len(), 2);
        over("1.4.0", rolling).is_told(Outcome::Failed, "does not move");
    }
}

#[test]
fn a_policy_makes_only_the_chart_version_that_it_spells_movable() {
    promoting("1.4.0", &["edge"])
        .under("checks: {chart.identity: warn}\nchannels: {edge: {chart: {version: 0.0.0-edge}}}")
        .with_chart("1.5.0-beta")
        .over("1.5.0-beta", "")
        .is_told(Outcome::Failed, "does not move");
}

#[test]
fn a_version_that_exists_is_said_first_and_comparisons_with_it_are_set_aside() {
    let attempt = promoting("1.4.0", &["latest", "1.3.0"])
        .under("platforms: [linux/arm64]")
        .over("1.3.0", "1.3.0");
    let results = attempt.decide().results;
    let failed = results
        .iter()
        .filter(|finding| finding.outcome == Outcome::Failed);
    let checks: Vec<CheckId> = failed.map(|finding| finding.check).collect();
    assert_eq!(
        checks,
        [
            CheckId::PromoteTarget,
            CheckId::IndexPlatforms,
            CheckId::PromoteTarget
        ]
    );
    assert!(
        results[0]
            .message
            .contains("1.3.0 already holds another digest")
    );
}

#[test]
fn a_version_that_exists_hides_nothing_about_another() {
    let attempt = promoting("1.4.0", &["1.3.0", "1.5.0"]).over("1.3.0", "1.3.0");
    let results = attempt.decide().results;
    let label = results
        .iter()
        .find(|finding| finding.check == CheckId::LabelsVersion)
        .unwrap();
    assert_eq!(label.outcome, Outcome::Failed);
    assert_eq!(label.targets, ["example.com/app:1.5.0"]);
}

#[test]
fn a_patch_release_does_not_take_the_tag_of_the_release_that_it_follows() {
    let patch = promoting("2026.01.1", &["2026.01"]);
    patch
        .clone()
        .over("2026.01", "2026.01")
        .is_told(Outcome::Failed, "is the release 2026.01 itself");
    assert_eq!(patch.over("2026.01", "2026.01.0").writes(), ["app:2026.01"]);
}

#[test]
fn a_pattern_that_takes_in_every_tag_switches_no_guard_off() {
    let rules = format!("{LABELS_OFF}\nchannels: {{edge: {{tags: ['*']}}}}");
    let older = |tag| promoting("1.4.0", &[tag]).over("latest", "1.5.0");
    older("latest")
        .under(&rules)
        .is_told(Outcome::Failed, "would move back");
    older("1.5.0")
        .under(&rules)
        .is_told(Outcome::Failed, "is never given the tag");
    assert_eq!(older("1.5.0-dev").under(&rules).writes().len(), 1);
    assert_eq!(
        older("latest")
            .under("channels: {edge: {tags: [latest]}}")
            .writes()
            .len(),
        1
    );
}

#[test]
fn a_releases_chart_is_written_only_with_that_release() {
    let rules = "chart: {version: '{version}'}\nchannels: {edge: {chart: {reference: none}}}";
    let to = |tags: &[&'static str]| promoting("1.4.0", tags).under(rules).with_chart("1.4.0");
    to(&["edge"]).is_told(Outcome::Unknown, "no target is that release");
    to(&["edge", "sha-abc1234"]).is_told(Outcome::Unknown, "no target is that release");
    assert_eq!(to(&["edge", "1.4.0"]).writes().len(), 3);
    assert_eq!(to(&["sha-abc1234", "1.4.0"]).writes().len(), 3);

    assert_eq!(to(&["release-1.4.0"]).writes().len(), 2);

    let described = "1.4.0-9-gabc1234";
    let of_one_commit = promoting(described, &["sha-abc1234"]).with_chart(described);
    assert_eq!(of_one_commit.under(rules).writes().len(), 2);
}

#[test]
fn the_edge_chart_moves_beside_a_commits_tag() {
    let attempt = promoting("main", &["edge", "sha-abc1234"]).with_chart("0.0.0-edge");
    assert_eq!(attempt.over("0.0.0-edge", "").writes().len(), 3);
}
