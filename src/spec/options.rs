//! What a command line says about a release.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use super::given_previous::GivenPrevious;
use crate::oci::{Name, Platform, Reference, Source};
use crate::policy::{LocationTemplate, Template, Values, WebAddress};
use crate::version::{Commit, VersionName};

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub purpose: Purpose,
    /// The names that the image will have, from `--as` or `--to`.
    pub final_names: Vec<Reference>,
    /// Names that mean the image, but say nothing of its version.
    pub local_names: Vec<Reference>,
    /// From `--with`.
    pub companions: Vec<GivenImage>,
    pub version: Option<VersionName>,
    pub platforms: Vec<Platform>,
    /// With none, the previous release is looked for.
    pub previous: Vec<GivenPrevious>,
    /// A proof may run it, so it is looked for even where no check would compare it.
    pub runs_previous: bool,

    pub merge_commit: Option<Commit>,
    /// From `--candidate`.
    pub tested_commit: Option<Commit>,
    pub git_repository: Option<String>,
    pub git_branch: Option<Template>,
    pub dockerfile: Option<PathBuf>,
    pub ci_wait: Option<Duration>,

    pub chart: Option<LocationTemplate>,
    pub chart_repository: Option<WebAddress>,
    pub chart_state: ChartState,
    /// The first repository of `--chart-to`, which has the earlier charts.
    pub chart_destination: Option<LocationTemplate>,
    pub kube_version: Option<String>,
    /// From `--values`, by name.
    pub values: BTreeMap<String, Values>,
    /// What proofs will install with, by name. Unlike `values`, these need no chart.
    pub proof_values: BTreeMap<String, Values>,
    pub bundle: Option<LocationTemplate>,
    pub overlays: Vec<String>,
    /// In place of the policy's.
    pub manifests: Vec<LocationTemplate>,
}

/// `[NAME=]REF`.
#[derive(Debug, Clone)]
pub struct GivenImage {
    /// The repository that users pull it from.
    pub name: Name,
    /// The user wrote that name, and it is not just taken from REF.
    pub is_named: bool,
    pub source: Source,
}

impl FromStr for GivenImage {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_path = |before: &str| before.starts_with("oci:") || before.contains("-archive:");
        // The path of an image on disk may itself hold `=`.
        let (name, source) = match text.split_once('=').filter(|(name, _)| !is_path(name)) {
            Some((name, source)) => (Some(name.parse()?), source),
            None => (None, text),
        };
        let is_untagged = Reference::is_bare(source);
        let source: Source = source.parse()?;
        if is_untagged && matches!(source, Source::Registry(_)) {
            return Err("give its tag or its digest too, as HOST/PATH:TAG".into());
        }
        let is_named = name.is_some();
        let name = name.or_else(|| source.name());
        let name = name.ok_or("say which repository users pull it from, as HOST/PATH=REF")?;
        Ok(Self {
            name,
            is_named,
            source,
        })
    }
}

/// Why the image is read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    /// To be judged as a release.
    #[default]
    Release,
    /// The same, before it is given its final names.
    Promote,
    /// The same, as one of a repository's many.
    Audit,
    /// Only to be run, so the policy's rules on how it is published do not apply.
    Run,
    /// To draft a policy from it, so other projects' images are not looked up.
    Describe,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ChartState {
    /// It is where users will get it.
    #[default]
    InPlace,
    /// It is yet to be copied there, and so may be private.
    Staged,
}

impl Options {
    /// An image on this machine that is only to be run has no version.
    pub(super) fn is_local_build(&self, source: &Source) -> bool {
        self.purpose == Purpose::Run && !matches!(source, Source::Registry(_))
    }
}
