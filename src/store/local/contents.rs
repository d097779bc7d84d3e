//! The manifests, blobs and tags that a source on this machine holds.

use std::collections::HashMap;

use bytes::Bytes;

use super::files::Files;
use super::slice::Slice;
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::oci::{self, Annotations, Descriptor, Digest, Document};
use crate::text::list;

/// In a remedy.
pub const MOST_NAMES_SHOWN: usize = 20;
/// Each holds a tag, or a whole reference.
const NAME_ANNOTATIONS: [&str; 2] = [oci::REF_NAME, "io.containerd.image.name"];

pub struct Local {
    pub(super) files: Files,
    /// What the source lists at its top.
    pub(super) entries: Vec<Descriptor>,
    /// Blobs that are not at `blobs/ALGORITHM/HEX`.
    pub(super) paths: HashMap<Digest, String>,
    /// A document that is not a file among the blobs.
    pub(super) top: Option<Document>,
}

pub struct Opened {
    pub local: Local,
    /// The entry that the source names.
    pub root: Descriptor,
}

impl Local {
    pub fn holding(blobs: &[Bytes]) -> Result<Self> {
        let named = blobs
            .iter()
            .map(|blob| (Digest::of(blob).layout_path(), blob));
        Ok(Self {
            files: Files::temporary(named)?,
            entries: Vec::new(),
            paths: HashMap::new(),
            top: None,
        })
    }

    pub fn entries(&self) -> &[Descriptor] {
        &self.entries
    }

    pub fn tags(&self) -> Vec<String> {
        self.entries
            .iter()
            .filter_map(|entry| entry.annotations.get(oci::REF_NAME).cloned())
            .collect()
    }

    /// How the user can pick one of the images.
    pub(super) fn tag_advice(&self) -> String {
        let tags = self.tags();
        if tags.is_empty() {
            return "It has no tags, so name it without one.".into();
        }
        let shown = list(tags.iter().take(MOST_NAMES_SHOWN));
        format!("Add one of its tags after a colon: {shown}.")
    }

    pub fn tagged(&self, tag: &str) -> Result<&Descriptor> {
        let mut with_tag = self
            .entries
            .iter()
            .filter(|entry| has_tag(&entry.annotations, tag));
        let Some(first) = with_tag.next() else {
            return Err(Fault::missing(format!("it has no tag {tag}")).remedy(self.tag_advice()));
        };
        if with_tag.any(|other| other.digest != first.digest) {
            let message = format!("several of its images have the tag {tag}");
            return Err(Fault::unknown(message));
        }
        Ok(first)
    }

    pub fn manifest(&self, digest: &Digest, limits: &Limits) -> Result<Bytes> {
        if let Some(top) = &self.top
            && top.digest == *digest
        {
            return Ok(top.bytes.clone());
        }
        let path = self.path(digest);
        self.files.read(&path, Limit::ManifestSize, limits)
    }

    pub fn blob(&self, digest: &Digest) -> Result<Slice> {
        self.files.slice(&self.path(digest))
    }

    fn path(&self, digest: &Digest) -> String {
        match self.paths.get(digest) {
            Some(path) => path.clone(),
            None => digest.layout_path(),
        }
    }
}

fn has_tag(annotations: &Annotations, tag: &str) -> bool {
    let ends_in_tag = |name: &str| name.rsplit_once(':').is_some_and(|(_, last)| last == tag);
    NAME_ANNOTATIONS
        .iter()
        .filter_map(|key| annotations.get(*key))
        .any(|name| name == tag || ends_in_tag(name))
}
