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
        channel.sections.manifests.clone().unwrap_or_default()
    } else {
        options.manifests.clone()
    }
}
