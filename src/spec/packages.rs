//! The chart and the kustomize bundle that a target is deployed with.

use std::collections::BTreeMap;

use super::channel::Channel;
use super::options::{Options, Purpose};
use crate::fault::Result;
use crate::oci::{Name, Source};
use crate::policy::{
    Address, ChartSection, LocationTemplate, Placeholders, Setting, Template, Values,
};

/// A build of helm may default to a version so old that current charts refuse it.
const KUBE_VERSION: &str = "1.34.0";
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

    fn absent(setting: &Setting<LocationTemplate>, has_rules: bool, options: &Options) -> Self {
        if setting.is_off() {
            Self::SwitchedOff
        } else if has_rules && options.purpose == Purpose::Release {
            Self::Unlocated
        } else {
            Self::No
        }
    }
}

#[derive(Debug, Clone)]
pub struct ChartRules {
    pub location: LocationTemplate,
    /// Where the policy says that users get it, wherever `--chart` finds it now.
    pub published: Option<LocationTemplate>,
    pub version: Option<Template>,
    pub app_version: Option<Template>,
    /// Named sets to render it with, besides its defaults.
    pub values: BTreeMap<String, Values>,
    pub kube_version: String,
}

impl ChartRules {
    pub(super) fn resolve(
        section: &ChartSection,
        source: &Source,
        options: &Options,
    ) -> Wanted<Self> {
        let Some(location) = options.chart.as_ref().or(section.location.value()) else {
            let has_values = section.values.as_ref().is_some_and(|sets| !sets.is_empty());
            let has_rules =
                section.version.is_some() || section.app_version.is_some() || has_values;
            return Wanted::absent(&section.location, has_rules, options);
        };
        let mut values = section.values.clone().unwrap_or_default();
        values.extend(options.values.clone());
        values.extend(options.proof_values.clone());
        let mut rules = Self {
            location: location.clone(),
            published: section
                .location
                .value()
                .filter(|location| location.is_in_registry())
                .cloned(),
            version: section.version.clone(),
            app_version: section.app_version.clone(),
            values,
            kube_version: section
                .kube_version
                .clone()
                .unwrap_or_else(|| KUBE_VERSION.into()),
        };
        if options.is_local_build(source) {
            rules.version = None;
            rules.app_version = None;
        }
        Wanted::Yes(rules)
    }

    pub fn address(&self, values: Placeholders) -> Result<Address> {
        let usual_tag = self
            .version
            .clone()
            .unwrap_or_else(|| Template::new("{version}"));
        self.location.address(&usual_tag, values)
    }

    pub fn published_repository(&self) -> Option<Name> {
        self.published.as_ref()?.repository()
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
            .filter(|location| location.is_in_registry())
            .cloned();
        Wanted::Yes(Self {
            location: location.clone(),
            published,
            overlays,
        })
    }

    pub fn address(&self, values: Placeholders) -> Result<Address> {
        self.location.address(&Template::new("{tag}"), values)
    }
}
