//! What registries say of the images that rendered manifests name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::future::{join_all, try_join_all};

use super::platform::platform;
use super::readers::Readers;
use super::tree::Tree;
use crate::context::Context;
use crate::fault::{Blame, Result};
use crate::oci::{Reference, Source};
use crate::release::{NamedImage, Packages, Use};
use crate::spec::{RenderDepth, Spec};

/// How much of an image is read.
#[derive(Clone, Copy)]
enum Depth {
    /// Someone else's is taken at its index's word, since Docker Hub counts each manifest as a pull.
    Index,
    Manifests,
}

/// `readers` remembers each, however many renderings or releases name it.
pub async fn look_up(
    packages: &Packages,
    spec: &Spec,
    readers: &Readers,
    context: &Context,
) -> BTreeMap<Reference, Result<NamedImage>> {
    let mut wanted = BTreeMap::new();
    for reference in references(packages, spec) {
        if let Some(depth) = depth_for(&reference, spec) {
            wanted.insert(reference, depth);
        }
    }
    for used in packages.uses_to_inspect(spec) {
        wanted.insert(used.reference, Depth::Manifests);
    }
    let lookups = wanted.into_iter().map(async |(reference, depth)| {
        let found = named_image(&reference, depth, readers, context).await;
        (reference, found)
    });
    join_all(lookups).await.into_iter().collect()
}

/// Outside a container, only a mention of the release's own image counts.
fn references(packages: &Packages, spec: &Spec) -> BTreeSet<Reference> {
    let is_own = |used: &Use| {
        spec.images
            .iter()
            .any(|image| image.is_own(&used.reference.name))
    };
    let uses = packages.uses().into_iter();
    uses.filter(|used| used.container().is_some() || is_own(used))
        .map(|used| used.reference)
        .collect()
}

/// `None` for one that is not looked up.
fn depth_for(reference: &Reference, spec: &Spec) -> Option<Depth> {
    if spec.images.iter().any(|image| image.speaks_for(reference)) {
        return None;
    }
    // An image of the same name in another repository may be a copy of the release's own.
    let mut own_names = spec.images.iter().flat_map(|image| image.own_names());
    if own_names.any(|name| name.last_part() == reference.name.last_part()) {
        return Some(Depth::Manifests);
    }
    (spec.render_depth == RenderDepth::AllImages).then_some(Depth::Index)
}

async fn named_image(
    reference: &Reference,
    depth: Depth,
    readers: &Readers,
    context: &Context,
) -> Result<NamedImage> {
    let source = Source::Registry(reference.clone());
    let (reader, root) = readers.root(&source, context).await?;
    let root = Arc::new(root);
    let tree = match depth {
        Depth::Index => Tree::list(&reader, &root).await,
        Depth::Manifests => Tree::read(&reader, &root).await,
    };
    let mut platforms = Vec::new();
    for leaf in tree.leaves.iter().filter(|leaf| leaf.may_be_image()) {
        match &leaf.manifest {
            Err(_) if leaf.is_left_unread => platforms.push(platform(&reader, leaf)),
            Err(fault) if fault.blame == Blame::Unknown => return Err(fault.clone()),
            // A platform that is listed and has been cleaned away is not covered.
            Err(_) => {}
            Ok(_) => platforms.push(platform(&reader, leaf)),
        }
    }
    Ok(NamedImage {
        digest: root.digest.clone(),
        platforms: try_join_all(platforms).await?,
    })
}
