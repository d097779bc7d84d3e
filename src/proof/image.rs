//! Which of a release's images a node runs, and the names and digests that stand for it there.

use std::collections::BTreeSet;

use super::cluster::{Archive, Cluster};
use super::health::VerifiedImage;
use super::input::Input;
use crate::fault::{Fault, Result};
use crate::oci::{Digest, Platform, Reference};
use crate::release::PlatformImage;

/// The most specific image that the node can run, provided that it is sound.
pub fn for_node<'a>(input: &Input<'a>, node: &Platform) -> Result<&'a PlatformImage> {
    let did_not_run = |why: &str| Fault::unknown(format!("the proof did not run: {why}"));
    if input.images.is_empty() {
        return Err(did_not_run("no image was read"));
    }
    let runnable = input
        .images
        .iter()
        .filter(|image| node.runs(&image.platform));
    let Some(image) = runnable.max_by_key(|image| image.platform.level()) else {
        let why = format!("the release has no image for the node's platform, {node}");
        return Err(did_not_run(&why));
    };
    let platform = image.platform.to_string();
    if input.unsound.contains(&platform) || image.readable_contents().is_none() {
        return Err(did_not_run(&format!("the {platform} image is not sound")));
    }
    Ok(image)
}

/// Only names that are known to mean this digest, so that a chart which names another is not
/// rescued.
pub fn names(input: &Input, image: &PlatformImage) -> Vec<Reference> {
    let digests: Vec<&Digest> = input.digest.iter().chain([&image.entry.digest]).collect();
    let mut names: BTreeSet<Reference> = input.aliases.iter().cloned().collect();
    for (reference, digest) in &input.named_images {
        if digests.contains(&digest) {
            names.insert(reference.clone());
        }
    }
    for name in &input.own_names {
        names.extend(digests.iter().map(|digest| name.at(digest)));
    }
    names.into_iter().collect()
}

/// How to tell the image in a pod. `archive` is what was loaded into the node, if anything was.
pub fn as_seen_in_pods(
    input: &Input,
    image: &PlatformImage,
    archive: Option<&Archive>,
    cluster: &Cluster,
) -> VerifiedImage {
    let mut digests: Vec<Digest> = input.digest.iter().cloned().collect();
    for other in input.images {
        // A user's cluster may have nodes of several platforms.
        if other.entry == image.entry || !cluster.is_own {
            digests.push(other.entry.digest.clone());
            digests.extend(other.image_id().cloned());
        }
    }
    digests.extend(archive.map(|archive| archive.index_digest.clone()));

    let names = names(input, image);
    VerifiedImage {
        repositories: names.iter().map(|name| name.name.clone()).collect(),
        loaded_as: if cluster.is_own { names } else { Vec::new() },
        digests,
    }
}
