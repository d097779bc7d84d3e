//! One platform's image: its manifest, config, layers and files.

use std::sync::Arc;

use crate::fault::Result;
use crate::oci::{Descriptor, Digest, Document, ImageConfig, Platform};
use crate::rootfs::Rootfs;
use crate::start::{Chain, Link, Stray};

#[derive(Debug)]
pub struct PlatformImage {
    /// As the index lists it, or else as its config states it.
    pub platform: Platform,
    pub entry: Descriptor,
    pub manifest: Result<Arc<Document>>,
    pub config: Result<Arc<ImageConfig>>,
    pub layers: Vec<LayerFact>,
    /// `None` for an operating system whose files are not inspected.
    pub contents: Option<Result<Contents>>,
}

#[derive(Debug)]
pub struct LayerFact {
    pub blob: Descriptor,
    /// The digest of its uncompressed bytes, if it was unpacked.
    pub diff_id: Result<Option<Digest>>,
}

#[derive(Debug)]
pub struct Contents {
    pub rootfs: Rootfs,
    /// From the image's own command, and then from each executable that the policy names.
    pub chains: Vec<Chain>,
    pub strays: Vec<Stray>,
}

impl Contents {
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.chains.iter().flat_map(|chain| &chain.links)
    }
}

impl PlatformImage {
    pub fn label(&self, name: &str) -> Option<&str> {
        self.config.as_ref().ok()?.label(name)
    }

    /// The digest of its config.
    pub fn image_id(&self) -> Option<&Digest> {
        Some(&self.manifest.as_ref().ok()?.image()?.config.digest)
    }

    pub fn layer_digest(&self, place: usize) -> Option<&Digest> {
        self.layers.get(place).map(|layer| &layer.blob.digest)
    }

    pub fn readable_contents(&self) -> Option<&Contents> {
        self.contents.as_ref()?.as_ref().ok()
    }
}
