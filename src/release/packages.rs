//! The chart, kustomize bundle and plain manifests, and what they render to.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;

use crate::chart::{Metadata, Source};
use crate::fault::{Fault, Result};
use crate::kubernetes::Objects;
use crate::oci::{Digest, Document, Platform, Reference, media};

#[derive(Debug, Clone, Default)]
pub struct Packages {
    pub chart: Option<Result<Chart>>,
    pub bundle: Option<Result<Bundle>>,
    pub manifests: Vec<Result<Manifests>>,
    pub renderings: Vec<Rendering>,
    /// What the registries say of each image that a rendering names.
    pub named_images: BTreeMap<Reference, Result<NamedImage>>,
}

impl Packages {
    pub fn readable_chart(&self) -> Option<&Chart> {
        self.chart.as_ref()?.as_ref().ok()
    }

    pub fn readable_bundle(&self) -> Option<&Bundle> {
        self.bundle.as_ref()?.as_ref().ok()
    }

    /// Why each package that is wanted could not be read.
    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        let of_chart = self.chart.iter().filter_map(|chart| chart.as_ref().err());
        let of_bundle = self
            .bundle
            .iter()
            .filter_map(|bundle| bundle.as_ref().err());
        let of_manifests = self.manifests.iter().filter_map(|file| file.as_ref().err());
        of_chart.chain(of_bundle).chain(of_manifests)
    }

    /// Why the package of this kind, or one of its files, could not be read.
    pub fn fault_of(&self, kind: PackageKind) -> Option<&Fault> {
        match kind {
            PackageKind::Chart => self.chart.as_ref()?.as_ref().err(),
            PackageKind::Bundle => self.bundle.as_ref()?.as_ref().err(),
            PackageKind::Manifests => self.manifests.iter().find_map(|file| file.as_ref().err()),
        }
    }

    /// Each rendering that gave manifests.
    pub fn rendered(&self) -> impl Iterator<Item = (&Rendering, &Objects)> {
        self.renderings
            .iter()
            .filter_map(|rendering| Some((rendering, rendering.manifests()?)))
    }
}

/// The very bytes that were checked, so that nothing is fetched again to be rendered, installed or
/// promoted.
#[derive(Debug, Clone)]
pub enum Package {
    Archive(Bytes),
    Folder(PathBuf),
}

impl Package {
    pub fn digest(&self) -> Option<Digest> {
        match self {
            Self::Archive(bytes) => Some(Digest::of(bytes)),
            Self::Folder(_) => None,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Bundle {
    pub location: String,
    /// Where it is on this machine.
    pub path: Option<PathBuf>,
    pub published: Option<(Reference, Document)>,
    pub package: Package,
}

impl Bundle {
    /// Whether `flux push` made it, so that Flux is what applies it.
    pub fn is_for_flux(&self) -> bool {
        let manifest = self
            .published
            .as_ref()
            .and_then(|(_, document)| document.image());
        manifest.is_some_and(|manifest| manifest.config.media_type == media::FLUX_CONFIG)
    }
}

#[derive(Debug, Clone)]
pub struct Chart {
    pub bundle: Bundle,
    pub metadata: Metadata,
    pub source: Arc<Source>,
    /// The copy of the metadata in a registry's config, or in a classic repository's index.
    pub listed: Option<Metadata>,
}

/// One file of plain manifests.
#[derive(Debug, Clone)]
pub struct Manifests {
    pub location: String,
    pub digest: Digest,
    pub objects: Arc<Objects>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PackageKind {
    Chart,
    Bundle,
    Manifests,
}

#[derive(Debug, Clone)]
pub struct Rendering {
    /// Such as "the chart with the values ha".
    pub name: String,
    pub kind: PackageKind,
    /// `None` where there is rightly nothing to render.
    pub objects: Result<Option<Arc<Objects>>>,
}

impl Rendering {
    pub fn manifests(&self) -> Option<&Objects> {
        self.objects.as_ref().ok()?.as_deref()
    }
}

#[derive(Debug, Clone)]
pub struct NamedImage {
    pub digest: Digest,
    pub platforms: Vec<Platform>,
}
