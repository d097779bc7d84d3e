//! One tag of a release, and the rules that hold for it alone.

use super::channel::{Channel, Mobility};
use super::chart::{AssumedCluster, ChartRules};
use super::claim::{Claim, Origin};
use super::history::{CiRules, GitRules};
use super::options::{Options, Purpose};
use super::packages::{BundleRules, Wanted, manifests};
use super::version::{VersionClues, of_present_tag};
use crate::oci::{Reference, Source};
use crate::policy::{
    ChannelName, LocationTemplate, Placeholder, Placeholders, Policy, VersionSource, Waiver,
};
use crate::text::glob;
use crate::version::{Commit, Version, VersionName};

/// A name given with `--to` or `--as`, or else the reference that is verified.
#[derive(Debug, Clone)]
pub struct Target {
    /// `None` where the image is judged under the name that it has now.
    pub final_name: Option<Reference>,
    pub tag: Option<String>,
    pub channel: ChannelName,
    /// The built-in channel that its tag would be in, unless its own has no versions.
    shape: Option<ChannelName>,
    pub mobility: Mobility,
    /// Whether its channel has versions at all. `edge` has none.
    pub is_versioned: bool,
    pub version: Option<Claim<VersionName>>,
    pub git: GitRules,
    pub ci: Option<CiRules>,
    pub chart: Wanted<ChartRules>,
    pub bundle: Wanted<BundleRules>,
    /// Files of plain manifests.
    pub manifests: Vec<LocationTemplate>,
    /// Those that the policy names, wherever `--manifests` finds them now.
    pub(super) policys_manifests: Vec<LocationTemplate>,
    pub cluster: AssumedCluster,
    /// An audit leaves out a package that is today's, and no release's in particular.
    pub has_package_left_out: bool,
    /// Only those that cover this tag.
    pub waivers: Vec<Waiver>,
    placeholders: PlaceholderValues,
}

/// What `{version}` and `{tag}` stand for.
#[derive(Debug, Clone)]
struct PlaceholderValues {
    version: Option<VersionName>,
    tag: Option<String>,
}

impl Target {
    pub(super) fn resolve(
        final_name: Option<&Reference>,
        source: Option<&Source>,
        clues: &VersionClues,
        policy: &Policy,
        options: &Options,
    ) -> Self {
        let tag = final_name.map_or_else(|| source?.tag(), |name| name.tag.clone());
        let version_for_channel = tag
            .as_deref()
            .and_then(|tag| clues.for_choosing_channel(tag));
        let mut channel = Channel::of(tag.as_deref(), version_for_channel.as_ref(), policy);
        let is_local_build = source.is_some_and(|source| options.is_local_build(source));
        if is_local_build {
            channel.version_source = VersionSource::None;
        }
        let mut version = clues.claim(tag.as_deref(), channel.version_source);
        if version.is_none() && final_name.is_some() && channel.follows_releases() {
            version = source.and_then(of_present_tag);
        }
        let own_version = version.as_ref().map(|claim| &claim.value);
        let git = GitRules::resolve(&channel, own_version, clues.stated(), policy, options);
        let placeholders = PlaceholderValues {
            version: own_version
                .cloned()
                .or_else(|| version_lent_to(final_name, clues)),
            tag: releases_tag(tag.as_deref(), &channel, clues).map(str::to_owned),
        };
        let mut chart = ChartRules::resolve(&channel.sections.chart, options);
        if let Wanted::Yes(rules) = &mut chart {
            rules.stands_alone = source.is_none();
            if is_local_build {
                rules.version = None;
                rules.app_version = None;
            }
        }
        let waivers = policy
            .waivers
            .iter()
            .filter(|waiver| covers(waiver, tag.as_deref()));
        let mut target = Self {
            final_name: final_name.cloned(),
            mobility: channel.mobility,
            is_versioned: channel.version_source != VersionSource::None,
            version,
            git,
            ci: CiRules::resolve(&channel.sections.ci, policy, options),
            chart,
            bundle: BundleRules::resolve(&channel, options),
            manifests: manifests(&channel, options),
            policys_manifests: channel.sections.manifests.clone().unwrap_or_default(),
            cluster: AssumedCluster::resolve(&channel.sections.chart, options),
            has_package_left_out: false,
            waivers: waivers.cloned().collect(),
            placeholders,
            shape: (channel.version_source != VersionSource::None).then_some(channel.kind),
            channel: channel.name,
            tag,
        };
        if options.purpose == Purpose::Audit {
            target.leave_out_todays_packages(options);
        }
        target
    }

    /// A policy's path with no placeholder holds today's package, which says nothing of a history.
    /// What an option names stays.
    fn leave_out_todays_packages(&mut self, options: &Options) {
        let is_todays = |location: &LocationTemplate| {
            location.is_on_this_machine() && location.template().is_literal()
        };
        let wanted = self.package_locations().count();
        if options.chart.is_none()
            && self
                .chart
                .rules()
                .is_some_and(|chart| is_todays(&chart.location))
        {
            self.chart = Wanted::SwitchedOff;
        }
        if options.bundle.is_none()
            && self
                .bundle
                .rules()
                .is_some_and(|bundle| is_todays(&bundle.location))
        {
            self.bundle = Wanted::SwitchedOff;
        }
        if options.manifests.is_empty() {
            self.manifests.retain(|location| !is_todays(location));
        }
        self.has_package_left_out = self.package_locations().count() < wanted;
    }

    /// With `{version}` and `{tag}` standing for another release.
    pub(super) fn at(&self, version: Option<VersionName>, tag: Option<String>) -> Self {
        Self {
            placeholders: PlaceholderValues { version, tag },
            ..self.clone()
        }
    }

    pub fn placeholders<'a>(&'a self, revision: Option<&'a Commit>) -> Placeholders<'a> {
        Placeholders {
            version: self.placeholders.version.as_ref().map(VersionName::as_str),
            tag: self.placeholders.tag.as_deref(),
            revision: revision.map(Commit::as_str),
        }
    }

    pub fn package_locations(&self) -> impl Iterator<Item = &LocationTemplate> {
        let of_chart = self.chart.rules().map(|chart| &chart.location);
        let of_bundle = self.bundle.rules().map(|bundle| &bundle.location);
        of_chart.into_iter().chain(of_bundle).chain(&self.manifests)
    }

    pub fn has_package(&self) -> bool {
        self.package_locations().next().is_some()
    }

    /// Whether a package cannot be found until the merge commit is known.
    pub fn packages_depend_on_commit(&self) -> bool {
        let chart = self.chart.rules().into_iter();
        let versions = chart.flat_map(|chart| chart.version.iter().chain(&chart.app_version));
        let mut templates = self
            .package_locations()
            .map(LocationTemplate::template)
            .chain(versions);
        templates.any(|template| template.mentions(Placeholder::Revision))
    }

    /// A tag that `git describe` wrote names its commit, in place of the git tag that it lacks.
    pub fn described_commit(&self) -> Option<Claim<Commit>> {
        self.git.repository.as_ref()?;
        let claim = self
            .version
            .as_ref()
            .filter(|claim| matches!(claim.origin, Origin::OwnTag(_)))?;
        Some(Claim {
            value: claim.value.numbered()?.described_commit()?,
            origin: claim.origin.clone(),
            is_asserted: claim.is_asserted,
        })
    }

    /// Whether its tag names one release, in whatever channel.
    pub fn is_release(&self) -> bool {
        self.shape == Some(ChannelName::Release)
    }

    pub(super) fn is_floating(&self) -> bool {
        self.shape == Some(ChannelName::Floating)
    }

    pub fn numbered_version(&self) -> Option<&Version> {
        self.version.as_ref()?.value.numbered()
    }
}

/// A release may also be given a tag such as `edge`, whose inherited rules speak of a version. A
/// label alone shows that only if it is final, since `1.5.0-dev` is no release.
fn version_lent_to(final_name: Option<&Reference>, clues: &VersionClues) -> Option<VersionName> {
    final_name?;
    let claim = clues.of_release()?;
    (claim.is_asserted || claim.value.numbered()?.is_final()).then_some(claim.value)
}

/// `{tag}` is the release's tag, which `latest` or `edge` beside it only follows, unless their
/// channel has a bundle of its own to find by that tag.
fn releases_tag<'a>(
    own: Option<&'a str>,
    channel: &Channel,
    clues: &VersionClues<'a>,
) -> Option<&'a str> {
    let has_own_bundle = channel.own.bundle.location.value().is_some();
    if channel.version_source == VersionSource::Tag || has_own_bundle {
        own
    } else {
        clues.releases_tag().or(own)
    }
}

fn covers(waiver: &Waiver, tag: Option<&str>) -> bool {
    let matches = |pattern: &String| tag.is_some_and(|tag| glob(pattern, tag));
    waiver.tags.is_empty() || waiver.tags.iter().any(matches)
}
