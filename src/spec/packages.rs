//! Whether a target has a package, and the rules for a kustomize bundle and plain manifests.

use super::channel::Channel;
use super::options::{Options, Purpose};
use crate::policy::{LocationTemplate, Setting};

const TOP_FOLDER: &str = ".";

/// Whether a target has a package, and if not, why not.
#[derive(Debug, Clone)]
pub enum Wanted<Rules> {
    /// Neither the policy nor an option speaks of one.
    No,
    /// The policy says `none`.
    SwitchedOff,
    /// The policy has rules for one, and nothing says where it is.
    Unlocated,
    Yes(Rules),
}

impl<Rules> Wanted<Rules> {
    pub fn rules(&self) -> Option<&Rules> {
        match self {
            Self::Yes(rules) => Some(rules),
            Self::No | Self::SwitchedOff | Self::Unlocated => None,
        }
    }

    pub(super) fn absent(
        setting: &Setting<LocationTemplate>,
        has_rules: bool,
        options: &Options,
    ) -> Self {
        if setting.is_off() {
            Self::SwitchedOff
        } else if has_rules && !matches!(options.purpose, Purpose::Run | Purpose::Describe) {
            Self::Unlocated
        } else {
            Self::No
        }
    }
}

#[derive(Debug, Clone)]
pub struct BundleRules {
    pub location: LocationTemplate,
    /// Where the policy says that users get it, wherever `--kustomize` finds it now.
    pub published: Option<LocationTemplate>,
    /// The folders to render. There is at least one.
    pub overlays: Vec<String>,
}

impl BundleRules {
    pub(super) fn resolve(channel: &Channel, options: &Options) -> Wanted<Self> {
        let section = &channel.sections.bundle;
        let Some(location) = options.bundle.as_ref().or(section.location.value()) else {
            let has_rules = section
                .overlays
                .as_ref()
                .is_some_and(|overlays| !overlays.is_empty());
            return Wanted::absent(&section.location, has_rules, options);
        };
        if options.bundle.is_none() && is_of_no_past_release(location, options) {
            return Wanted::SwitchedOff;
        }
        // `--overlay` adds to what the policy's bundle is rendered with, even where that is its
        // top.
        let mut overlays = match (&section.overlays, &section.location) {
            (Some(overlays), _) => overlays.clone(),
            (None, Setting::Unset) => Vec::new(),
            (None, Setting::Set(_) | Setting::Off) => vec![TOP_FOLDER.into()],
        };
        overlays.extend(options.overlays.clone());
        if overlays.is_empty() {
            overlays.push(TOP_FOLDER.into());
        }
        let published = section
            .location
            .value()
            .filter(|location| !location.is_on_this_machine())
            .cloned();
        Wanted::Yes(Self {
            location: location.clone(),
            published,
            overlays,
        })
    }
}

pub(super) fn manifests(channel: &Channel, options: &Options) -> Vec<LocationTemplate> {
    if options.manifests.is_empty() {
        let mut listed = channel.sections.manifests.clone().unwrap_or_default();
        listed.retain(|location| !is_of_no_past_release(location, options));
        listed
    } else {
        options.manifests.clone()
    }
}

/// A policy's path with no placeholder holds today's package, which says nothing of a history.
pub(super) fn is_of_no_past_release(location: &LocationTemplate, options: &Options) -> bool {
    options.purpose == Purpose::Audit
        && location.is_on_this_machine()
        && location.template().is_literal()
}

/// Whether an audit passes over any of the policy's packages, for want of an option in its place.
pub(super) fn is_any_left_out(channel: &Channel, options: &Options) -> bool {
    let sections = &channel.sections;
    let chart = sections
        .chart
        .location
        .value()
        .map(|location| location.in_repository(sections.chart.repository.as_ref()));
    let chart = chart.filter(|_| options.chart.is_none() && options.chart_repository.is_none());
    let bundle = sections
        .bundle
        .location
        .value()
        .filter(|_| options.bundle.is_none());
    let manifests = sections
        .manifests
        .iter()
        .flatten()
        .filter(|_| options.manifests.is_empty());
    let mut locations = chart.iter().chain(bundle).chain(manifests);
    locations.any(|location| is_of_no_past_release(location, options))
}
