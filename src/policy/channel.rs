//! Channels, and the sections of a policy that each may replace key by key.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use super::format::{Values, VersionSource};
use super::location::{LocationTemplate, WebAddress};
use super::requirements::RequiredRun;
use super::template::Template;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChannelName {
    Release,
    Floating,
    Edge,
    /// Of every tag that no other channel takes.
    Other,
    Custom(String),
}

impl ChannelName {
    /// Those that a policy may adjust without naming their tags.
    pub(super) const BUILT_IN: [Self; 3] = [Self::Release, Self::Floating, Self::Edge];

    pub(super) fn new(name: &str) -> Self {
        let mut known = Self::BUILT_IN.into_iter().chain([Self::Other]);
        known
            .find(|known| known.as_str() == name)
            .unwrap_or_else(|| Self::Custom(name.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Release => "release",
            Self::Floating => "floating",
            Self::Edge => "edge",
            Self::Other => "other",
            Self::Custom(name) => name,
        }
    }
}

impl fmt::Display for ChannelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// What a policy says about one channel.
#[derive(Debug, Clone, Default)]
pub struct Channel {
    pub tags: Vec<String>,
    pub version: Option<VersionSource>,
    pub moves: Option<bool>,
    pub sections: Sections,
}

/// A key that `none` switches off.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Setting<T> {
    #[default]
    Unset,
    Off,
    Set(T),
}

impl<T: Clone> Setting<T> {
    pub fn value(&self) -> Option<&T> {
        match self {
            Self::Set(value) => Some(value),
            Self::Unset | Self::Off => None,
        }
    }

    pub fn is_off(&self) -> bool {
        matches!(self, Self::Off)
    }

    fn or(&self, inherited: &Self) -> Self {
        match self {
            Self::Unset => inherited.clone(),
            own => own.clone(),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Sections {
    pub git: GitSection,
    pub chart: ChartSection,
    pub bundle: BundleSection,
    pub manifests: Option<Vec<LocationTemplate>>,
    pub ci: CiSection,
}

#[derive(Debug, Clone, Default)]
pub struct GitSection {
    /// A path or a URL.
    pub repository: Setting<String>,
    pub branch: Setting<Template>,
    pub tag: Setting<Template>,
    pub annotated: Option<bool>,
    pub dockerfile: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct ChartSection {
    pub location: Setting<LocationTemplate>,
    pub repository: Option<WebAddress>,
    pub version: Option<Template>,
    pub app_version: Option<Template>,
    pub values: Option<BTreeMap<String, Values>>,
    pub kube_version: Option<String>,
    pub api_versions: Option<Vec<String>>,
}

#[derive(Debug, Clone, Default)]
pub struct BundleSection {
    pub location: Setting<LocationTemplate>,
    pub overlays: Option<Vec<String>>,
}

#[derive(Debug, Clone, Default)]
pub struct CiSection {
    /// `OWNER/NAME`, which is there wherever a run is required.
    pub repository: Option<String>,
    pub commit: Option<Vec<RequiredRun<Template>>>,
    pub pull_request: Option<Vec<RequiredRun<Template>>>,
    pub wait: Option<Duration>,
}

fn either<T: Clone>(own: &Option<T>, inherited: &Option<T>) -> Option<T> {
    own.as_ref().or(inherited.as_ref()).cloned()
}

impl Sections {
    /// These, with each key that they leave out taken from `base`.
    pub fn over(&self, base: &Self) -> Self {
        Self {
            git: self.git.over(&base.git),
            chart: self.chart.over(&base.chart),
            bundle: BundleSection {
                location: self.bundle.location.or(&base.bundle.location),
                overlays: either(&self.bundle.overlays, &base.bundle.overlays),
            },
            manifests: either(&self.manifests, &base.manifests),
            ci: CiSection {
                repository: either(&self.ci.repository, &base.ci.repository),
                commit: either(&self.ci.commit, &base.ci.commit),
                pull_request: either(&self.ci.pull_request, &base.ci.pull_request),
                wait: self.ci.wait.or(base.ci.wait),
            },
        }
    }
}

impl GitSection {
    /// Switching the repository off takes the rules about it along.
    fn over(&self, base: &Self) -> Self {
        let repository = self.repository.or(&base.repository);
        if repository.is_off() {
            return Self {
                repository,
                ..Self::default()
            };
        }
        Self {
            repository,
            branch: self.branch.or(&base.branch),
            tag: self.tag.or(&base.tag),
            annotated: self.annotated.or(base.annotated),
            dockerfile: either(&self.dockerfile, &base.dockerfile),
        }
    }
}

impl ChartSection {
    fn over(&self, base: &Self) -> Self {
        Self {
            location: self.location.or(&base.location),
            repository: either(&self.repository, &base.repository),
            version: either(&self.version, &base.version),
            app_version: either(&self.app_version, &base.app_version),
            values: either(&self.values, &base.values),
            kube_version: either(&self.kube_version, &base.kube_version),
            api_versions: either(&self.api_versions, &base.api_versions),
        }
    }
}
