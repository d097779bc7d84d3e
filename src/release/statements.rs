//! What an image says about itself in its labels or annotations.

use std::sync::Arc;

use crate::fault::{Blame, Fault, Result};
use crate::oci::{Annotations, ImageConfig, REF_NAME, REVISION, URL, VERSION};
use crate::version::{Commit, Version};

const OFFICIAL_ARCHITECTURE: &str = "com.docker.official-images.bashbrew.arch";

#[derive(Debug, Clone, Default)]
pub struct Statements {
    /// Each version that some platform states. A sound image states at most one.
    pub versions: Vec<Version>,
    pub revision: Option<Commit>,
    /// Why a config could not be read, so that it may state more.
    pub unread: Option<Fault>,
}

impl Statements {
    /// Annotations count only where no platform has the label, as when ko builds the image, and
    /// never where they came with an official base.
    pub fn of(configs: &[Result<Arc<ImageConfig>>], annotations: &[&Annotations]) -> Self {
        let read = || configs.iter().flatten();
        let annotated = |name: &str| -> Vec<&str> {
            annotations
                .iter()
                .filter(|all| !are_of_official_image(all))
                .filter_map(|all| all.get(name))
                .map(String::as_str)
                .collect()
        };
        let mut spellings: Vec<&str> = read()
            .filter_map(|config| own_version_label(config))
            .collect();
        if spellings.is_empty() {
            spellings = annotated(VERSION);
        }
        let mut versions: Vec<Version> = spellings.into_iter().filter_map(Version::parse).collect();
        versions.dedup();

        let labelled = read().find_map(|config| config.label(REVISION));
        let revision = labelled.or_else(|| annotated(REVISION).first().copied());
        let mut faults = configs.iter().filter_map(|config| config.as_ref().err());
        Self {
            versions,
            revision: revision.and_then(|text| text.parse().ok()),
            // A platform that has been cleaned away states nothing.
            unread: faults.find(|fault| fault.blame != Blame::Missing).cloned(),
        }
    }

    /// That the platforms agree on it is a check of its own.
    pub fn version(&self) -> Option<&Version> {
        self.versions.first()
    }
}

/// Ubuntu's base images carry a version label, such as 24.04, which an image built on one inherits.
fn own_version_label(config: &ImageConfig) -> Option<&str> {
    let label = config.label(VERSION)?;
    let is_ubuntu_release =
        matches!(label.split_once('.'), Some((year, "04" | "10")) if year.len() == 2);
    let is_inherited = is_ubuntu_release && config.label(REF_NAME) == Some("ubuntu");
    (!is_inherited).then_some(label)
}

/// Whether these have the marks of one of Docker's official images. buildah, podman, ko and kaniko
/// keep them in whatever they build on one, and there is no telling which a build has replaced.
pub fn are_of_official_image(annotations: &Annotations) -> bool {
    let is_on_hub = |url: &String| url.starts_with("https://hub.docker.com/_/");
    annotations.contains_key(OFFICIAL_ARCHITECTURE) || annotations.get(URL).is_some_and(is_on_hub)
}
