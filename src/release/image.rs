//! One image of a release, with all its platforms.

use std::sync::Arc;

use super::platform::PlatformImage;
use super::provenance::Provenance;
use super::statements::Statements;
use crate::fault::{Fault, Result};
use crate::oci::{Descriptor, Digest, Document};

#[derive(Debug)]
pub struct Image {
    /// The index or the manifest that its reference resolved to.
    pub root: Result<Arc<Document>>,
    /// What a pinned tag points to now.
    pub pinned_tag: Option<Result<Digest>>,
    /// The root, if it is an index, and those inside it.
    pub indexes: Vec<Arc<Document>>,
    pub platforms: Vec<PlatformImage>,
    pub attachments: Vec<Attachment>,
    pub statements: Statements,
}

/// An attestation or another artifact, or an entry that could not be read far enough to tell.
#[derive(Debug)]
pub struct Attachment {
    pub entry: Descriptor,
    pub blobs: Vec<Digest>,
    /// Whether it and all its blobs are there and whole.
    pub outcome: Result<()>,
    pub provenance: Vec<Result<Provenance>>,
}

impl Image {
    pub fn unread(fault: Fault) -> Self {
        Self {
            root: Err(fault),
            pinned_tag: None,
            indexes: Vec::new(),
            platforms: Vec::new(),
            attachments: Vec::new(),
            statements: Statements::default(),
        }
    }

    pub fn digest(&self) -> Option<&Digest> {
        self.root.as_ref().ok().map(|root| &root.digest)
    }

    /// With one platform, its manifest is as good as the index around it.
    pub fn has_digest(&self, digest: &Digest) -> bool {
        let is_only_platform =
            matches!(&self.platforms[..], [only] if only.entry.digest == *digest);
        self.digest() == Some(digest) || is_only_platform
    }

    pub fn attachments_of<'a>(
        &'a self,
        platform: &'a PlatformImage,
    ) -> impl Iterator<Item = &'a Attachment> {
        let is_about_it = |attachment: &&Attachment| {
            attachment.entry.attested().as_ref() == Some(&platform.entry.digest)
        };
        self.attachments.iter().filter(is_about_it)
    }

    pub fn provenance_of<'a>(
        &'a self,
        platform: &'a PlatformImage,
    ) -> impl Iterator<Item = &'a Result<Provenance>> {
        self.attachments_of(platform)
            .flat_map(|attachment| &attachment.provenance)
    }
}
