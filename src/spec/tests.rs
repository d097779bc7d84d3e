//! From a policy and options to the rules of each target.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::*;
use crate::oci::Reference;
use crate::policy::{ChannelName, Policy, Template};
use crate::version::{Version, VersionName};

fn reference(text: &str) -> Reference {
    text.parse().unwrap()
}

fn promoting(tags: &[&str]) -> Options {
    let final_names = tags
        .iter()
        .map(|tag| reference(&format!("example.com/app:{tag}")));
    Options {
        final_names: final_names.collect(),
        ..Options::default()
    }
}

fn resolve(rules: &str, options: Options, label: &str) -> Spec {
    resolve_under(&Policy::with_rules(rules), options, label)
}

fn resolve_under(policy: &Policy, options: Options, label: &str) -> Spec {
    let source = "example.com/staging:candidate".parse().unwrap();
    let spec = Spec::under(policy.clone(), &source, options).unwrap();
    spec.with_stated_version(Version::parse(label).as_ref())
}

fn target(rules: &str, tag: &str, label: &str) -> Target {
    resolve(rules, promoting(&[tag]), label).targets.remove(0)
}

fn version_of(target: &Target) -> Option<&str> {
    target.version.as_ref().map(|claim| claim.value.as_str())
}

#[test]
fn an_image_with_no_label_is_promoted_as_the_release_that_its_tag_names() {
    let version_under = |tag: &str, source: &str, label: &str| {
        let source = format!("example.com/app:{source}").parse().unwrap();
        let spec = Spec::under(Policy::default(), &source, promoting(&[tag])).unwrap();
        let spec = spec.with_stated_version(Version::parse(label).as_ref());
        version_of(spec.first_target()).map(str::to_owned)
    };
    // A staging tag may be a build's number, which no commit's tag is held to.
    assert_eq!(version_under("sha-abc1234", "0.1.457", ""), None);
    let version_from = |source, label| version_under("latest", source, label);
    assert_eq!(version_from("v1.5.0", "").as_deref(), Some("1.5.0"));
    assert_eq!(version_from("1.5.0", "1.4.0").as_deref(), Some("1.4.0"));
    for no_release in ["1.5", "1.5.0-rc.1", "1.5.0-candidate", "0.0.0"] {
        assert_eq!(version_from(no_release, ""), None, "{no_release}");
    }
}

#[test]
fn a_tag_and_the_images_version_choose_the_channel() {
    use ChannelName::{Edge, Floating, Other, Release};
    use Mobility::{Fixed, Forward, Free};
    let cases = [
        ("1.5.0-ubuntu22.04", "1.5.0", Release, Fixed, Some("1.5.0")),
        (
            "8.2.1-debian-12-r0",
            "",
            Release,
            Fixed,
            Some("8.2.1-debian-12-r0"),
        ),
        ("1.4.0.10", "", Release, Fixed, Some("1.4.0.10")),
        (
            "v1.4.0-canary.3",
            "1.4.0",
            Release,
            Fixed,
            Some("1.4.0-canary.3"),
        ),
        ("2026.01", "", Release, Fixed, Some("2026.01")),
        ("2026.01", "2026.01.3", Floating, Forward, Some("2026.01.3")),
        ("1.4", "1.4", Release, Fixed, Some("1.4")),
        ("1.4", "1.4.2", Floating, Forward, Some("1.4.2")),
        ("latest", "", Floating, Forward, None),
        ("edge", "1.4.0", Edge, Free, None),
        ("sha-abc1234", "1.4.0", Other, Fixed, Some("1.4.0")),
    ];
    for (tag, label, channel, mobility, version) in cases {
        let target = target("", tag, label);
        let found = (target.channel.clone(), target.mobility, version_of(&target));
        assert_eq!(
            found,
            (channel, mobility, version),
            "{tag} labelled {label}"
        );
    }
}

#[test]
fn only_moves_true_makes_a_releases_tag_movable() {
    let mobility =
        |channel: &str| target(&format!("channels: {{{channel}}}"), "1.4.0", "1.4.0").mobility;
    assert_eq!(mobility("floating: {tags: ['1.*']}"), Mobility::Fixed);
    assert_eq!(mobility("edge: {tags: ['*']}"), Mobility::Fixed);
    assert_eq!(
        mobility("rebuilt: {tags: ['1.*'], moves: true}"),
        Mobility::Forward
    );
}

#[test]
fn a_channel_replaces_keys_one_by_one_and_none_switches_them_off() {
    let rules = "git: {repository: repo, branch: main, annotated: true}
chart: {reference: 'oci://example.com/charts/app', version: '{version}'}
channels:
  floating: {git: {branch: stable}}
  edge: {git: {repository: none}, chart: {reference: none}}";
    let floating = target(rules, "latest", "1.4.0");
    assert_eq!(floating.git.branches, [Template::new("stable")]);
    assert!(floating.git.must_be_annotated);
    let chart = floating
        .chart
        .rules()
        .unwrap()
        .query(floating.placeholders(None));
    assert_eq!(
        chart.unwrap().to_string(),
        "oci://example.com/charts/app:1.4.0"
    );

    let edge = target(rules, "edge", "");
    assert!(edge.git.repository.is_none() && edge.git.branches.is_empty());
    assert!(matches!(edge.chart, Wanted::SwitchedOff));
}

#[test]
fn rules_for_a_package_that_nothing_locates_are_not_dropped() {
    let unlocated = target(
        "chart: {version: '{version}'}\nkustomize: {overlays: [a]}",
        "1.4.0",
        "",
    );
    assert!(matches!(
        (unlocated.chart, unlocated.bundle),
        (Wanted::Unlocated, Wanted::Unlocated)
    ));
    assert!(matches!(
        target("chart: {kubeVersion: 1.30.0}", "1.4.0", "").chart,
        Wanted::No
    ));
}

#[test]
fn a_git_tag_is_demanded_of_a_floating_tag_and_of_a_channel_that_asks_for_one() {
    let rules =
        "git: {tag: 'v{version}'}\nchannels: {prod: {tags: [prod], git: {annotated: true}}}";
    let rule = |tag: &str| target(rules, tag, "main").git.tag;
    assert_eq!(
        [rule("latest"), rule("prod")],
        [GitTagRule::LacksVersion, GitTagRule::LacksVersion]
    );
    assert_eq!(
        [rule("edge"), rule("sha-abc1234")],
        [GitTagRule::None, GitTagRule::None]
    );
    let usual = target("", "latest", "1.4.0+b7").git.tag;
    assert_eq!(
        usual.names(),
        ["v1.4.0+b7", "1.4.0+b7", "v1.4.0", "1.4.0"].map(Template::new)
    );
}

#[test]
fn a_commit_after_a_tag_has_no_git_tag_and_an_edge_channel_may_demand_one() {
    let rule = |rules: &str, tag: &str| target(rules, tag, "1.4.0-9-gabc1234").git.tag;
    assert_eq!(rule("", "sha-abc1234"), GitTagRule::None);
    assert_eq!(rule("", "latest"), GitTagRule::LacksVersion);
    assert_eq!(
        rule("channels: {edge: {git: {annotated: true}}}", "edge"),
        GitTagRule::LacksVersion
    );
}

#[test]
fn edge_beside_a_pre_release_fills_inherited_rules_with_that_release() {
    let edge = |rules: &str| {
        resolve(rules, promoting(&["edge", "v1.4.0-rc.1"]), "1.4.0-rc.1")
            .targets
            .remove(0)
    };
    let following = edge("");
    let values = following.placeholders(None);
    assert_eq!(
        (values.version, values.tag),
        (Some("1.4.0-rc.1"), Some("v1.4.0-rc.1"))
    );
    let with_own_bundle =
        edge("channels: {edge: {kustomize: {reference: 'oci://example.com/dev'}}}");
    assert_eq!(with_own_bundle.placeholders(None).tag, Some("edge"));
}

#[test]
fn a_version_tag_tells_the_tags_beside_it_which_release_this_is() {
    let latest = |label: &str| {
        resolve("", promoting(&["latest", "v1.4.0-alpine", "v1.4.0"]), label)
            .targets
            .remove(0)
    };
    for label in ["", "1.4.0+b7"] {
        let target = latest(label);
        let values = target.placeholders(None);
        assert_eq!(
            (values.version, values.tag),
            (Some("1.4.0"), Some("v1.4.0"))
        );
    }
    let of_another_version = latest("1.5.0");
    let values = of_another_version.placeholders(None);
    assert_eq!(
        (values.version, values.tag),
        (Some("1.5.0"), Some("latest"))
    );
}

#[test]
fn only_a_repository_that_holds_the_image_or_will_speaks_for_its_digest() {
    let spec = resolve("mirrors: [example.com/mirror]", promoting(&["1.4.0"]), "");
    let image = spec.main_image().unwrap();
    let pinned = |name: &str| reference(&format!("example.com/{name}@sha256:{}", "a".repeat(64)));
    assert!(image.speaks_for(&pinned("app")) && image.speaks_for(&pinned("staging")));
    assert!(!image.speaks_for(&pinned("mirror")) && image.is_own(&pinned("mirror").name));
    assert!(
        image.is_staged_in(&pinned("staging").name) && !image.is_staged_in(&pinned("app").name)
    );
}

#[test]
fn an_option_that_no_target_would_act_on_is_refused() {
    let policy =
        Policy::with_rules("git: {repository: repo}\nchannels: {edge: {git: {repository: none}}}");
    let resolve = |tags: &[&str]| {
        let options = Options {
            git_branch: Some(Template::new("main")),
            ..promoting(tags)
        };
        Spec::under(policy.clone(), &"oci:image".parse().unwrap(), options)
    };
    assert!(
        resolve(&["edge"])
            .unwrap_err()
            .message
            .starts_with("--git-branch needs --git-repo")
    );
    assert_eq!(
        resolve(&["edge", "1.4.0"]).unwrap().targets[1].git.branches,
        [Template::new("main")]
    );
}

const TAGS: [&str; 9] = [
    "1.4.0",
    "1.4.0-debug",
    "1.4.0-rc.1",
    "1.4",
    "2026.01",
    "latest",
    "edge",
    "pr-1",
    "sha-abc1234",
];
const LABELS: [&str; 6] = ["", "1.4.0", "1.4", "1.4.0+b7", "1.4.0-rc.1", "2026.01.3"];
const EVERY_KIND_OF_RULE: &str = "git: {repository: repo, branch: main}
chart: {reference: app.tgz, values: {ha: {inline: {replicas: 3}}}}
kustomize: {reference: config, overlays: [default]}
ci: {repository: o/n, commit: [workflow: ci]}
waivers: [{check: binary.architecture, reason: r, tags: ['*-debug']}, {check: go.dirty, reason: r}]
channels:
  floating: {chart: {values: {}}, kustomize: {overlays: [stable]}, ci: {commit: [workflow: soak]}}
  preview: {tags: [pr-*], moves: true, git: {repository: none}}";

static POLICY: LazyLock<Policy> = LazyLock::new(|| Policy::with_rules(EVERY_KIND_OF_RULE));
static POLICY_WITHOUT_GIT: LazyLock<Policy> =
    LazyLock::new(|| Policy::with_rules("chart: {reference: app.tgz}"));

/// All of a target's rules, less which version the release is.
fn rules_of(target: &Target) -> String {
    let Target {
        channel,
        mobility,
        git,
        ci,
        chart,
        bundle,
        waivers,
        ..
    } = target;
    format!(
        "{:?}",
        (
            channel,
            mobility,
            &git.repository,
            &git.branches,
            ci,
            chart,
            bundle,
            waivers
        )
    )
}

proptest! {
    #[test]
    fn no_other_target_changes_a_targets_rules(
        tags in subsequence(&TAGS, 1..=TAGS.len()).prop_shuffle(),
        label in select(&LABELS),
    ) {
        let together = resolve_under(&POLICY, promoting(&tags), label);
        for (tag, among_others) in tags.iter().zip(&together.targets) {
            let alone = resolve_under(&POLICY, promoting(&[tag]), label);
            prop_assert_eq!(rules_of(among_others), rules_of(alone.first_target()));
        }
    }

    #[test]
    fn a_spec_that_needs_no_label_is_the_same_with_any(
        tags in subsequence(&TAGS, 1..=2),
        expected in proptest::option::of(select(&LABELS[1..])),
        label in select(&LABELS),
        policy in select(vec![&*POLICY, &*POLICY_WITHOUT_GIT]),
    ) {
        let options = Options { version: expected.map(VersionName::new), ..promoting(&tags) };
        let unread = resolve_under(policy, options.clone(), "");
        if !unread.depends_on_stated_version() {
            let read = resolve_under(policy, options, label);
            prop_assert_eq!(format!("{:?}", read.targets), format!("{:?}", unread.targets));
        }
    }
}
