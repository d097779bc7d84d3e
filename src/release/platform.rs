//! One platform's image: its manifest, config, layers and files.

use std::collections::HashSet;
use std::sync::Arc;

use crate::fault::Result;
use crate::oci::{Descriptor, Digest, Document, ImageConfig, Platform};
use crate::rootfs::Rootfs;
use crate::start::{Chain, Link, Purpose, Stray};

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
    /// A path that it lists twice.
    pub repeated: Option<String>,
}

#[derive(Debug)]
pub struct Contents {
    pub rootfs: Rootfs,
    /// From the image's own command, its health check, and each executable that the policy names.
    pub chains: Vec<Chain>,
    pub strays: Vec<Stray>,
}

impl Contents {
    /// Each once, though several chains may pass through it.
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        let mut seen = HashSet::new();
        let all = self.chains.iter().flat_map(|chain| &chain.links);
        all.filter(move |link| seen.insert((&link.real_path, &link.path)))
    }

    /// Those whose end could not be told, unless the policy makes up for that under `executables`.
    pub fn lost_chains(&self) -> impl Iterator<Item = &Chain> {
        let lost = self.chains.iter().filter(|chain| chain.lost.is_some());
        lost.filter(|chain| !self.is_end_named(chain))
    }

    /// Where the image does not hint at the program, any that the policy names is taken for it.
    fn is_end_named(&self, lost: &Chain) -> bool {
        let mut named = self
            .chains
            .iter()
            .filter(|chain| chain.purpose == Purpose::Executable);
        match (lost.purpose, &lost.likely_program) {
            (Purpose::Executable, _) => false,
            (_, Some(path)) => named.any(|chain| chain.has_link(path)),
            (_, None) => named.next().is_some(),
        }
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
