//! An index and all the manifests under it, each level read in parallel.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};

use super::reader::Reader;
use crate::fault::{Fault, Result};
use crate::limits::{Exceeded, Limit};
use crate::oci::{Descriptor, Document, ImageManifest, Platform};

#[derive(Debug, Clone)]
pub struct Leaf {
    /// With the platform of the entry above it, if it has none of its own.
    pub entry: Descriptor,
    pub manifest: Result<Arc<Document>>,
    /// By [`Tree::list`], so that its fault says nothing about it.
    pub is_left_unread: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Tree {
    /// Outermost first.
    pub indexes: Vec<Arc<Document>>,
    pub leaves: Vec<Leaf>,
}

impl Leaf {
    /// Whether a runtime would take it for a platform's image. Runtimes go by the platform, so
    /// being marked as an attestation does not excuse an entry that holds files.
    pub fn is_image(&self) -> bool {
        let has_real_platform = self.entry.platform.as_ref().map(Platform::is_stated);
        if has_real_platform == Some(false) {
            return false;
        }
        let Ok(document) = &self.manifest else {
            return has_real_platform == Some(true);
        };
        document.image().is_some_and(|manifest| {
            let is_attestation = self.entry.is_attestation() && !manifest.has_file_system();
            manifest.is_container_image() && !is_attestation
        })
    }

    /// Also one that could not be read, and is listed with no platform.
    pub fn may_be_image(&self) -> bool {
        self.is_image() || (self.manifest.is_err() && self.entry.platform.is_none())
    }

    /// For one that [`Tree::list`] may have left unread.
    pub async fn read(&self, reader: &Reader) -> Result<Self> {
        let document = match &self.manifest {
            Ok(document) => document.clone(),
            Err(_) => reader.document(&self.entry).await?,
        };
        let layers = document.image().map_or(0, |manifest| manifest.layers.len());
        reader
            .context
            .limits
            .enforce(Limit::Layers, layers as u64, "it")?;
        Ok(Self {
            entry: self.entry.clone(),
            manifest: Ok(document),
            is_left_unread: false,
        })
    }

    pub fn readable_manifest(&self) -> Option<&ImageManifest> {
        self.manifest.as_ref().ok()?.image()
    }
}

impl Tree {
    pub async fn read(reader: &Reader, root: &Arc<Document>) -> Self {
        Self::walk(reader, root, Reach::AllManifests).await
    }

    /// Leaves each manifest unread whose entry says which platform it is for.
    pub async fn list(reader: &Reader, root: &Arc<Document>) -> Self {
        Self::walk(reader, root, Reach::Platforms).await
    }

    async fn walk(reader: &Reader, root: &Arc<Document>, reach: Reach) -> Self {
        let walk = Walk {
            reader,
            reach,
            entries: AtomicU64::new(0),
        };
        walk.descend(root.descriptor(), Ok(root.clone()), 1).await
    }

    fn of_leaf(leaf: Leaf) -> Self {
        Self {
            indexes: Vec::new(),
            leaves: vec![leaf],
        }
    }

    pub fn blobs(&self) -> impl Iterator<Item = &Descriptor> {
        self.leaves
            .iter()
            .filter_map(Leaf::readable_manifest)
            .flat_map(ImageManifest::blobs)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    AllManifests,
    Platforms,
}

struct Walk<'a> {
    reader: &'a Reader,
    reach: Reach,
    /// Counted over the whole tree, since nested indexes multiply.
    entries: AtomicU64,
}

impl Walk<'_> {
    fn descend(
        &self,
        entry: Descriptor,
        read: Result<Arc<Document>>,
        depth: u64,
    ) -> BoxFuture<'_, Tree> {
        async move {
            let read = read.and_then(|document| match self.check_limits(&document, depth) {
                Ok(()) => Ok(document),
                Err(exceeded) => Err(Fault::limit("it", exceeded)),
            });
            match read {
                Ok(index) if index.image().is_none() => {
                    self.under_index(&index, entry.platform, depth).await
                }
                manifest => Tree::of_leaf(Leaf {
                    entry,
                    manifest,
                    is_left_unread: false,
                }),
            }
        }
        .boxed()
    }

    async fn under_index(
        &self,
        index: &Arc<Document>,
        platform: Option<Platform>,
        depth: u64,
    ) -> Tree {
        let children = index.children().iter().map(|child| async {
            let platform = child.platform.clone().or_else(|| platform.clone());
            let entry = Descriptor {
                platform,
                ..child.clone()
            };
            let is_listed = entry.platform.is_some() && !entry.is_index();
            if self.reach == Reach::Platforms && is_listed {
                return Tree::of_leaf(Leaf {
                    entry,
                    manifest: Err(Fault::unknown("it has not been read")),
                    is_left_unread: true,
                });
            }
            let read = self.reader.document(child).await;
            self.descend(entry, read, depth + 1).await
        });
        let mut tree = Tree {
            indexes: vec![index.clone()],
            leaves: Vec::new(),
        };
        for child in join_all(children).await {
            tree.indexes.extend(child.indexes);
            tree.leaves.extend(child.leaves);
        }
        tree
    }

    fn check_limits(&self, document: &Document, depth: u64) -> Result<(), Exceeded> {
        let limits = &self.reader.context.limits;
        if let Some(manifest) = document.image() {
            return limits.check(Limit::Layers, manifest.layers.len() as u64);
        }
        limits.check(Limit::IndexDepth, depth)?;
        let added = document.children().len() as u64;
        let earlier = self.entries.fetch_add(added, Ordering::Relaxed);
        limits.check(Limit::IndexWidth, earlier + added)
    }
}
