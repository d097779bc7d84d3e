//! What holds for any targets, under any rules.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::*;

const TAGS: [&str; 10] = [
    "1.4.0",
    "1.4.0-debug",
    "1.5.0",
    "1.4",
    "1",
    "2026.01",
    "latest",
    "edge",
    "pr-1",
    "sha-abc1234",
];
const VERSIONS: [&str; 6] = ["1.3.0", "1.4.0", "1.4", "1.4.0+b7", "1.5.0-rc.1", "2026.01"];
/// The image lacks the label `team`, and no git repository is known.
const RULES: [&str; 6] = [
    "",
    LABELS_OFF,
    "labels: {team: a}\nwaivers: [{check: labels.required, reason: r, tags: ['*-debug', edge, \
     '1.4']}]",
    "git: {branch: main}\nchannels: {preview: {tags: [pr-*, '1.*'], git: {repository: none}}}",
    "channels: {floating: {git: {branch: main}}, edge: {moves: false}}",
    "chart: {appVersion: '{version}'}\nchannels: {edge: {chart: {reference: none}}}",
];

static POLICIES: LazyLock<Vec<Policy>> = LazyLock::new(|| RULES.map(Policy::with_rules).into());

fn attempts(labels: Vec<&'static str>) -> impl Strategy<Value = Attempt> {
    let holders = select([&VERSIONS[..], &["", "?"]].concat());
    let parts = (
        select(&POLICIES[..]),
        select(labels),
        subsequence(&TAGS, 2..=4).prop_shuffle(),
        proptest::option::of(select(&["1.4.0", "0.0.0-edge"])),
        proptest::collection::btree_map(
            select([&TAGS[..], &["0.0.0-edge"]].concat()),
            holders,
            0..4,
        ),
        any::<bool>(),
    );
    parts.prop_map(
        |(policy, label, tags, chart, held, allows_rollback)| Attempt {
            policy,
            label,
            tags,
            chart,
            held,
            tagged: "",
            allows_rollback,
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1024))]

    #[test]
    fn the_order_of_targets_never_changes_the_verdict(
        attempt in attempts([&VERSIONS[..], &[""]].concat()),
    ) {
        let mut reordered = attempt.clone();
        reordered.tags.reverse();
        prop_assert_eq!(reordered.verdict(), attempt.verdict());
        reordered.tags.rotate_left(1);
        prop_assert_eq!(reordered.verdict(), attempt.verdict());
    }

    /// An image with no label is left out: a version tag is then what says which version it is.
    #[test]
    fn one_more_target_never_improves_the_verdict(attempt in attempts(VERSIONS.into())) {
        let mut fewer = attempt.clone();
        fewer.tags.pop();
        prop_assert!(attempt.verdict() >= fewer.verdict());
    }

    /// For an image with no label, the version tag is all that one target may supply to another.
    #[test]
    fn beside_a_version_tag_a_target_gets_no_more_than_it_would_after_it(
        attempt in attempts(vec![""]),
    ) {
        let together = Attempt { tags: [&attempt.tags[..], &["1.4.0"]].concat(), ..attempt };
        if together.decide().plan.is_some() {
            for tag in &together.tags {
                let afterwards = Attempt { tags: vec![tag], tagged: "1.4.0", ..together.clone() };
                prop_assert!(afterwards.decide().plan.is_some(), "{tag}");
            }
        }
    }

    #[test]
    fn there_is_a_plan_exactly_when_each_target_would_have_one_alone(
        attempt in attempts(VERSIONS.into()),
    ) {
        let alone = |tag: &&'static str| Attempt { tags: vec![tag], ..attempt.clone() };
        let each_has_one = attempt.tags.iter().all(|tag| alone(tag).decide().plan.is_some());
        prop_assert_eq!(attempt.decide().plan.is_some(), each_has_one);
    }
}
