//! The chart or kustomize bundle, and what it renders to.

use std::path::PathBuf;

use bytes::Bytes;

use crate::chart::Metadata;
use crate::fault::Result;
use crate::kubernetes::Workloads;
use crate::oci::{Digest, Document, Platform, Reference};

/// The very bytes that were checked, so that nothing is fetched again to be rendered, installed or promoted.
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
    pub published: Option<(Reference, Document)>,
    pub package: Package,
}

#[derive(Debug, Clone)]
pub struct Chart {
    pub bundle: Bundle,
    pub metadata: Metadata,
    /// The copy of the metadata that a registry holds beside the archive.
    pub config: Option<Metadata>,
}

#[derive(Debug)]
pub struct Rendering {
    /// Such as "the chart with its default values".
    pub name: String,
    pub is_chart: bool,
    /// `None` where there is rightly nothing to render.
    pub workloads: Result<Option<Workloads>>,
}

#[derive(Debug, Clone)]
pub struct NamedImage {
    pub digest: Digest,
    pub platforms: Vec<Platform>,
}
