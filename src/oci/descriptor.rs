//! How one document points to another, or to a blob.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::digest::Digest;
use super::media;
use super::platform::Platform;

pub type Annotations = BTreeMap<String, String>;

/// oci-client's descriptors are not used for reading, because their digest is an unchecked string,
/// their size may be negative, and they refuse an entry that has no media type.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    #[serde(default)]
    pub media_type: String,
    pub digest: Digest,
    pub size: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub artifact_type: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub platform: Option<Platform>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: Annotations,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub urls: Vec<String>,
}

impl Descriptor {
    pub fn new(media_type: &str, digest: Digest, size: u64) -> Self {
        Self {
            media_type: media_type.to_owned(),
            digest,
            size,
            artifact_type: None,
            platform: None,
            annotations: Annotations::new(),
            urls: Vec::new(),
        }
    }

    /// Describes these bytes.
    pub fn of(media_type: &str, bytes: &[u8]) -> Self {
        Self::new(media_type, Digest::of(bytes), bytes.len() as u64)
    }

    /// A layer that is meant to come from somewhere other than the registry.
    pub fn is_foreign(&self) -> bool {
        let has_foreign_type =
            self.media_type.contains(".foreign.") || self.media_type.contains(".nondistributable.");
        has_foreign_type && !self.urls.is_empty()
    }

    pub fn is_index(&self) -> bool {
        media::is_index(&self.media_type)
    }

    /// Whether BuildKit marked this entry as an attestation.
    pub fn is_attestation(&self) -> bool {
        self.annotations
            .get("vnd.docker.reference.type")
            .is_some_and(|kind| kind == "attestation-manifest")
    }

    /// The manifest that an attestation entry says it is about.
    pub fn attested(&self) -> Option<Digest> {
        self.annotations
            .get("vnd.docker.reference.digest")?
            .parse()
            .ok()
    }
}
