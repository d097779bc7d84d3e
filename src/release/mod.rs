//! The facts about one release, as plain data. Whatever could not be read is there as a fault.

mod deployment;
mod history;
mod image;
mod provenance;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use deployment::{Bundle, Chart, NamedImage, Package, Rendering};
pub use history::{CiFacts, GitFacts, GitTag, PullRequest, RunFact, RunState, Trees};
pub use image::{Attachment, Contents, LayerFact, PlatformImage};
pub use provenance::{Dockerfile, Provenance};

use crate::fault::Result;
use crate::oci::{Digest, Document, Platform, Reference, Source};
use crate::policy::{Claim, Rules, Template};
use crate::version::Commit;

#[derive(Debug)]
pub struct Release {
    pub source: Source,
    pub root: Result<Arc<Document>>,
    /// What a pinned tag points to now.
    pub pinned_tag: Option<Result<Digest>>,
    /// The root, if it is an index, and those inside it.
    pub indexes: Vec<Arc<Document>>,
    pub images: Vec<PlatformImage>,
    pub attachments: Vec<Attachment>,
    pub version: Option<Claim<String>>,
    /// The merge commit: from the user, or else from the git tag.
    pub revision: Option<Claim<Commit>>,
    pub git: Option<GitFacts>,
    pub dockerfile: Option<Dockerfile>,
    pub chart: Option<Result<Chart>>,
    pub bundle: Option<Result<Bundle>>,
    pub renderings: Vec<Rendering>,
    /// What the registries say of each image that a rendering names.
    pub named_images: BTreeMap<Reference, Result<NamedImage>>,
    pub ci: Option<Result<CiFacts>>,
    pub signatures: Vec<Attempt>,
    pub anonymous_pulls: Vec<Attempt>,
}

/// Something that was tried on one part of the release.
#[derive(Debug)]
pub struct Attempt {
    pub subject: String,
    pub platform: Option<Platform>,
    pub outcome: Result<()>,
}

impl Release {
    pub fn template<'a>(&'a self, rules: &'a Rules) -> Template<'a> {
        Template {
            version: self.version.as_ref().map(|claim| claim.value.as_str()),
            tag: rules.tag.as_deref(),
            revision: self.revision.as_ref().map(|claim| claim.value.as_str()),
        }
    }

    pub fn digest(&self) -> Option<&Digest> {
        self.root.as_ref().ok().map(|root| &root.digest)
    }

    /// The provenance that the index attaches to one platform.
    pub fn provenance_of<'a>(
        &'a self,
        image: &'a PlatformImage,
    ) -> impl Iterator<Item = &'a Result<Provenance>> {
        self.attachments_of(image)
            .flat_map(|attachment| &attachment.provenance)
    }

    pub fn attachments_of<'a>(
        &'a self,
        image: &'a PlatformImage,
    ) -> impl Iterator<Item = &'a Attachment> {
        self.attachments
            .iter()
            .filter(|attachment| attachment.entry.attested().as_ref() == Some(&image.entry.digest))
    }

    pub fn chart(&self) -> Option<&Chart> {
        self.chart.as_ref()?.as_ref().ok()
    }
}
