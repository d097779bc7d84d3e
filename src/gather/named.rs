//! What registries say of the images that rendered manifests name.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::{join_all, try_join_all};

use super::image::OpenImage;
use super::platform::platform;
use super::readers::Readers;
use crate::context::Context;
use crate::fault::{Blame, Result};
use crate::memo::Memo;
use crate::oci::{Reference, Source};
use crate::release::{NamedImage, Packages, Use};
use crate::spec::{RenderDepth, Spec};

/// Opens each image once, however many renderings name it.
#[derive(Default)]
pub struct NamedImages(Memo<Reference, Result<OpenImage>>);

impl NamedImages {
    pub async fn look_up(
        &self,
        packages: &Packages,
        spec: &Spec,
        readers: &Readers,
        context: &Context,
    ) -> BTreeMap<Reference, Result<NamedImage>> {
        let look_up = async |reference: Reference| {
            let found =
                async { named_image(&self.open(&reference, readers, context).await?).await }.await;
            (reference, found)
        };
        let mut wanted = references(packages, spec);
        wanted.retain(|reference| is_wanted(reference, spec));
        wanted.extend(
            packages
                .uses_to_inspect(spec)
                .into_iter()
                .map(|used| used.reference),
        );
        join_all(wanted.into_iter().map(look_up))
            .await
            .into_iter()
            .collect()
    }

    pub async fn open(
        &self,
        reference: &Reference,
        readers: &Readers,
        context: &Context,
    ) -> Result<OpenImage> {
        let source = Source::Registry(reference.clone());
        self.0
            .get(reference.clone(), readers.open(&source, context))
            .await
    }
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

fn is_wanted(reference: &Reference, spec: &Spec) -> bool {
    if spec.images.iter().any(|image| image.speaks_for(reference)) {
        return false;
    }
    // An image of the same name in another repository may be a copy of the release's own.
    let mut own_names = spec.images.iter().flat_map(|image| image.own_names());
    let may_be_own = own_names.any(|name| name.last_part() == reference.name.last_part());
    may_be_own || spec.render_depth == RenderDepth::AllImages
}

async fn named_image(image: &OpenImage) -> Result<NamedImage> {
    let mut platforms = Vec::new();
    for leaf in image.tree.leaves.iter().filter(|leaf| leaf.is_image()) {
        match &leaf.manifest {
            Err(fault) if fault.blame == Blame::Unknown => return Err(fault.clone()),
            // A platform that is listed and has been cleaned away is not covered.
            Err(_) => {}
            Ok(_) => platforms.push(platform(&image.reader, leaf)),
        }
    }
    Ok(NamedImage {
        digest: image.root.digest.clone(),
        platforms: try_join_all(platforms).await?,
    })
}
