//! The gate, on a release in memory and tags that stand as each test says.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::decide::{Decision, decide};
use crate::chart::Metadata;
use crate::check_id::CheckId;
use crate::fault::Fault;
use crate::oci::{Digest, VERSION};
use crate::policy::Policy;
use crate::promote::order::Order;
use crate::promote::request;
use crate::promote::standing::{Holder, Rebuilds, Standing};
use crate::release::{Bundle, Chart, Package, Release, fixtures};
use crate::report::{Outcome, Verdict};
use crate::spec::{Options, Spec};
use crate::verify::Verified;
use crate::version::Version;

/// A promotion of one image to example.com/app.
#[derive(Debug, Clone, Default)]
struct Attempt {
    policy: Policy,
    /// The image's version label. Empty for none.
    label: &'static str,
    tags: Vec<&'static str>,
    /// The version of a chart that goes to example.com/charts/app.
    chart: Option<&'static str>,
    /// Tags that hold something else, and its version. Empty for none, and `?` for a failed
    /// look-up.
    held: BTreeMap<&'static str, &'static str>,
    /// A version tag that holds the image already.
    tagged: &'static str,
    allows_rollback: bool,
}

fn promoting(label: &'static str, tags: &[&'static str]) -> Attempt {
    Attempt {
        label,
        tags: tags.to_vec(),
        ..Attempt::default()
    }
}

impl Attempt {
    fn under(self, rules: &str) -> Self {
        Self {
            policy: Policy::with_rules(rules),
            ..self
        }
    }

    fn over(mut self, tag: &'static str, version: &'static str) -> Self {
        self.held.insert(tag, version);
        self
    }

    fn with_chart(self, version: &'static str) -> Self {
        Self {
            chart: Some(version),
            ..self
        }
    }

    fn release(&self) -> Release {
        let mut release = fixtures::release(fixtures::image(&[(VERSION, self.label)]));
        release.packages.chart = self.chart.map(|version| Ok(chart(version, self.label)));
        release
    }

    fn verified(&self) -> Verified {
        let names = self
            .tags
            .iter()
            .map(|tag| format!("example.com/app:{tag}").parse().unwrap());
        let options = Options {
            final_names: names.collect(),
            chart: self.chart.map(|_| "app.tgz".parse().unwrap()),
            ..Options::default()
        };
        let release = self.release();
        let spec =
            Spec::under(self.policy.clone(), &"oci:image".parse().unwrap(), options).unwrap();
        let spec = spec.with_stated_version(release.main_image().statements.version());
        let releases = vec![release; spec.targets.len()];
        Verified::judge(spec, releases, jiff::civil::date(2026, 1, 1))
    }

    fn decide(&self) -> Decision {
        let verified = self.verified();
        let order = Order {
            chart_destinations: vec!["oci://example.com/charts/app".parse().unwrap()],
            allows_rollback: self.allows_rollback,
            ..Order::default()
        };
        let mut requests = request::for_image(&verified, &order);
        for target in &verified.targets {
            if let Some(chart) = target.release.packages.readable_chart() {
                requests.extend(
                    request::for_chart(target, chart, &Digest::of(b"chart"), &order).unwrap(),
                );
            }
        }
        let standing_of = |request: &request::TagRequest| match self.held.get(request.tag()) {
            None => Ok(None),
            Some(&"?") => Err(Fault::unknown("it answered 503")),
            Some(version) => Ok(Some(Holder {
                digest: Digest::of(b"other"),
                is_chart: request.chart.is_some(),
                version: Ok(Version::parse(version)),
                rebuilds: Ok(Rebuilds::default()),
            })),
        };
        let standing = Standing {
            tags: requests
                .iter()
                .map(|request| (request.reference.clone(), standing_of(request)))
                .collect(),
            tagged_version: Ok(Version::parse(self.tagged)),
        };
        decide(&verified, Vec::new(), &requests, &standing)
    }

    fn verdict(&self) -> Verdict {
        Verdict::of(&self.decide().results)
    }

    /// Each tag of the plan, less the registry, in order.
    #[track_caller]
    fn writes(&self) -> Vec<String> {
        let decision = self.decide();
        let plan = decision
            .plan
            .unwrap_or_else(|| panic!("{:#?}", decision.results));
        plan.iter()
            .map(|planned| planned.reference.to_string().replace("example.com/", ""))
            .collect()
    }

    #[track_caller]
    fn is_told(&self, outcome: Outcome, words: &str) {
        let Decision { results, plan } = self.decide();
        let of_gate: Vec<_> = results
            .iter()
            .filter(|finding| finding.check == CheckId::PromoteTarget)
            .collect();
        assert!(
            of_gate
                .iter()
                .any(|finding| finding.outcome == outcome && finding.message.contains(words)),
            "{of_gate:#?}"
        );
        assert_eq!(plan.is_some(), outcome < Outcome::Unknown);
    }
}

fn chart(version: &str, app_version: &str) -> Chart {
    Chart {
        bundle: Bundle {
            location: "app.tgz".into(),
            published: None,
            package: Package::Archive("".into()),
        },
        metadata: Metadata {
            name: "app".into(),
            version: version.into(),
            app_version: Some(app_version.into()),
            kind: None,
        },
        config: None,
    }
}

const LABELS_OFF: &str = "checks: {labels.*: off}";

#[test]
fn fixed_tags_are_written_first_and_each_image_before_its_chart() {
    let attempt = promoting("1.4.0", &["latest", "edge", "1.4.0", "latest"]).with_chart("0.3.1+b7");
    assert_eq!(
        attempt.writes(),
        ["app:1.4.0", "charts/app:0.3.1_b7", "app:latest", "app:edge"]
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
