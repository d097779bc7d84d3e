//! An index and all the manifests under it, each level read in parallel.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};

use super::Reader;
use crate::fault::{Fault, Result};
use crate::limits::Limit;
use crate::oci::{Descriptor, Document, Platform};

#[derive(Debug, Clone)]
pub struct Leaf {
    /// With the platform of the entry above it, if it has none of its own.
    pub entry: Descriptor,
    pub manifest: Result<Arc<Document>>,
}

#[derive(Debug, Clone, Default)]
pub struct Tree {
    /// Outermost first.
    pub indexes: Vec<Arc<Document>>,
    pub leaves: Vec<Leaf>,
}

impl Leaf {
    /// Whether a runtime would take it for a platform's image.
    pub fn is_image(&self) -> bool {
        let is_listed = self.entry.platform.as_ref().map(Platform::is_stated);
        match &self.manifest {
            _ if self.entry.is_attestation() || is_listed == Some(false) => false,
            Ok(document) => document
                .image()
                .is_some_and(|manifest| manifest.is_container_image()),
            Err(_) => is_listed == Some(true),
        }
    }
}

impl Tree {
    pub async fn read(reader: &Reader, root: &Arc<Document>) -> Self {
        descend(
            reader,
            Leaf {
                entry: root.descriptor(),
                manifest: Ok(root.clone()),
            },
            1,
            &AtomicU64::new(0),
        )
        .await
    }

    pub fn blobs(&self) -> impl Iterator<Item = &Descriptor> {
        self.leaves
            .iter()
            .filter_map(|leaf| leaf.manifest.as_ref().ok()?.image())
            .flat_map(|manifest| manifest.blobs())
    }
}

/// `width` counts entries over the whole tree, since nested indexes multiply.
fn descend<'a>(
    reader: &'a Reader,
    mut node: Leaf,
    depth: u64,
    width: &'a AtomicU64,
) -> BoxFuture<'a, Tree> {
    async move {
        let limits = &reader.context.limits;
        node.manifest = node.manifest.and_then(|document| {
            let entries = document.children().len() as u64;
            match document.image() {
                Some(manifest) => limits.check(Limit::Layers, manifest.layers.len() as u64),
                None => limits.check(Limit::IndexDepth, depth).and_then(|()| {
                    limits.check(
                        Limit::IndexWidth,
                        width.fetch_add(entries, Ordering::Relaxed) + entries,
                    )
                }),
            }
            .map(|()| document)
            .map_err(|exceeded| Fault::limit("it", exceeded))
        });
        let Some(index) = node
            .manifest
            .as_ref()
            .ok()
            .filter(|document| document.image().is_none())
        else {
            return Tree {
                indexes: Vec::new(),
                leaves: vec![node],
            };
        };
        let children = index.children().iter().map(|entry| async {
            let platform = entry
                .platform
                .clone()
                .or_else(|| node.entry.platform.clone());
            let child = Leaf {
                entry: Descriptor {
                    platform,
                    ..entry.clone()
                },
                manifest: reader.document(entry).await,
            };
            descend(reader, child, depth + 1, width).await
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
    .boxed()
}
