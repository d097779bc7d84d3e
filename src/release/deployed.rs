//! Which of the images that the packages name are read in full.

use std::collections::{BTreeMap, HashSet};

use super::packages::Packages;
use super::uses::Use;
use crate::oci::{Digest, Name};
use crate::spec::{DeployedImage, RenderDepth, Spec};

impl Packages {
    /// The uses of images that are to be read, though nobody declared them.
    pub fn uses_to_inspect(&self, spec: &Spec) -> Vec<Use<'_>> {
        let mut uses = self.uses();
        if spec.main_image().is_some() {
            uses.retain(|used| spec.takes_for_companion(&used.reference));
            return uses;
        }
        if spec.render_depth != RenderDepth::AllImages {
            return Vec::new();
        }
        // Outside a container, only what is released with a container's image is surely an image.
        let released_as = |used: &Use| {
            let reference = &used.reference;
            (reference.name.registry.clone(), reference.tag.clone())
        };
        let containers = || uses.iter().filter(|used| used.container().is_some());
        let names: HashSet<Name> = containers().map(|it| it.reference.name.clone()).collect();
        let releases: HashSet<_> = containers().map(released_as).collect();
        uses.retain(|used| {
            names.contains(&used.reference.name) || releases.contains(&released_as(used))
        });
        uses
    }
}

/// Those that exist, each once. A copy of one that is declared is not among them.
pub fn deployed_images(
    packages: &[&Packages],
    spec: &Spec,
    declared: &[&Digest],
) -> Vec<DeployedImage> {
    let mut images: BTreeMap<(Name, &Digest), DeployedImage> = BTreeMap::new();
    for packages in packages {
        for used in packages.uses_to_inspect(spec) {
            let Some(Ok(named)) = packages.named_images.get(&used.reference) else {
                continue;
            };
            if declared.contains(&&named.digest) {
                continue;
            }
            let new = DeployedImage {
                references: Vec::new(),
                is_only_for_tests: true,
            };
            let image = images
                .entry((used.reference.name.clone(), &named.digest))
                .or_insert(new);
            image.is_only_for_tests &= used.is_test;
            if !image.references.contains(&used.reference) {
                image.references.push(used.reference);
            }
        }
    }
    images.into_values().collect()
}
