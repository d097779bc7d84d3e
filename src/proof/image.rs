//! Which of a release's images a node runs, and the names and digests that stand for each there.

use std::collections::BTreeSet;

use super::archive::Archive;
use super::cluster::Cluster;
use super::health::VerifiedImage;
use super::input::{Input, InputImage};
use crate::fault::{Fault, Result};
use crate::oci::{Digest, Document, Platform, Reference};
use crate::release::PlatformImage;
use crate::store::Store;

/// One of the release's images, for the node's platform.
pub struct NodeImage<'a> {
    pub whole: InputImage<'a>,
    pub image: &'a PlatformImage,
    /// Only those that are known to mean this digest, so that a chart which names another is not
    /// rescued.
    pub names: Vec<Reference>,
}

/// The main image first. A companion that has no image for the node is left out.
pub fn for_node<'a>(input: &Input<'a>, node: &Platform) -> Result<Vec<NodeImage<'a>>> {
    let mut chosen = Vec::new();
    for (place, whole) in input.images.iter().enumerate() {
        let is_read = |image: &PlatformImage| image.readable_contents().is_some();
        if whole.is_optional && !most_specific(whole, node).is_some_and(is_read) {
            continue;
        }
        let did_not_run = |why: &str| match place {
            0 => Fault::unknown(format!("the proof did not run: {why}")),
            _ => Fault::unknown(format!("the proof did not run: in {}, {why}", whole.title)),
        };
        if whole.platforms.is_empty() {
            return Err(did_not_run("no image was read"));
        }
        let Some(image) = most_specific(whole, node) else {
            if place > 0 {
                continue;
            }
            return Err(did_not_run(&format!(
                "the release has no image for the node's platform, {node}"
            )));
        };
        let platform = image.platform.to_string();
        if whole.unsound.contains(&platform) || !is_read(image) {
            return Err(did_not_run(&format!("the {platform} image is not sound")));
        }
        chosen.push(NodeImage {
            whole: whole.clone(),
            image,
            names: names(input, whole, image),
        });
    }
    Ok(chosen)
}

fn most_specific<'a>(whole: &InputImage<'a>, node: &Platform) -> Option<&'a PlatformImage> {
    let runnable = whole
        .platforms
        .iter()
        .filter(|image| node.runs(&image.platform));
    runnable.max_by_key(|image| image.platform.level())
}

fn names(input: &Input, whole: &InputImage, image: &PlatformImage) -> Vec<Reference> {
    let digests: Vec<&Digest> = whole.digest.iter().chain([&image.entry.digest]).collect();
    let mut names: BTreeSet<Reference> = whole.aliases.iter().cloned().collect();
    for (reference, digest) in &input.named_images {
        if digests.contains(&digest) {
            names.insert(reference.clone());
        }
    }
    for name in &whole.own_names {
        names.extend(digests.iter().map(|digest| name.at(digest)));
    }
    names.into_iter().collect()
}

impl NodeImage<'_> {
    pub async fn pack(&self) -> Result<Archive> {
        let (store, manifest) = self.source()?;
        let archive = Archive::for_node(store, manifest, &self.image.platform, &self.names).await;
        archive.map_err(Fault::blameless)
    }

    /// Under this name alone.
    pub async fn pack_as(&self, name: String) -> Result<Archive> {
        let (store, manifest) = self.source()?;
        let archive = Archive::write(store, manifest, &self.image.platform, &[name]).await;
        archive.map_err(Fault::blameless)
    }

    fn source(&self) -> Result<(&Store, &Document)> {
        let store = self.whole.store.as_ref();
        let store = store.ok_or_else(|| Fault::unknown("no image was read"))?;
        Ok((store, self.image.manifest.as_ref().map_err(Clone::clone)?))
    }

    /// How to tell it in a pod. `archive` is what was loaded into the node, if anything was.
    pub fn as_seen_in_pods(&self, archive: Option<&Archive>, cluster: &Cluster) -> VerifiedImage {
        let mut digests: Vec<Digest> = self.whole.digest.iter().cloned().collect();
        for other in self.whole.platforms {
            // A user's cluster may have nodes of several platforms.
            if other.entry == self.image.entry || !cluster.is_own {
                digests.push(other.entry.digest.clone());
                digests.extend(other.image_id().cloned());
            }
        }
        digests.extend(archive.map(|archive| archive.index_digest.clone()));
        let owned = self
            .names
            .iter()
            .filter(|_| self.whole.owns_its_repositories);
        VerifiedImage {
            repositories: owned.map(|name| name.name.clone()).collect(),
            loaded_as: if cluster.is_own {
                self.names.clone()
            } else {
                Vec::new()
            },
            digests,
        }
    }
}
