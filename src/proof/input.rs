//! What a proof needs to know of a release.

use std::collections::BTreeMap;

use crate::fault::Result;
use crate::oci::{Digest, Name, Reference, Source};
use crate::policy::Rules;
use crate::release::{Bundle, Chart, PlatformImage, Release};
use crate::store::Store;

/// A release that has been read, as plain data.
pub struct Input<'a> {
    /// The digest of the release's index or manifest, or why it could not be read.
    pub digest: Result<Digest>,
    /// The image came from Docker, so these are not the published bytes.
    pub is_local_build: bool,
    pub images: &'a [PlatformImage],
    /// Platforms whose image is already known to be unable to start.
    pub unsound: Vec<String>,
    /// Where the images' blobs are, if the source could be opened.
    pub store: Option<Store>,
    pub chart: Option<&'a Result<Chart>>,
    pub bundle: Option<&'a Result<Bundle>>,
    /// The folder of the bundle to install, unless the scenario names another.
    pub overlay: String,
    /// The repositories that hold this image, or will.
    pub own_names: Vec<Name>,
    /// References that mean this image, whatever a registry says of them today.
    pub aliases: Vec<Reference>,
    /// The digest that a registry gave for each image that the chart or bundle names.
    pub named_images: BTreeMap<Reference, Digest>,
}

impl<'a> Input<'a> {
    pub fn new(
        release: &'a Release,
        rules: &Rules,
        store: Option<Store>,
        unsound: Vec<String>,
    ) -> Self {
        let first_overlay = rules.channel.kustomize.overlays.iter().flatten().next();
        let named_images = release
            .named_images
            .iter()
            .filter_map(|(reference, named)| {
                let named = named.as_ref().ok()?;
                Some((reference.clone(), named.digest.clone()))
            })
            .collect();
        Self {
            digest: release.root.clone().map(|root| root.digest.clone()),
            is_local_build: matches!(
                release.source,
                Source::Daemon(_) | Source::DockerArchive { .. }
            ),
            images: &release.images,
            unsound,
            store,
            chart: release.chart.as_ref(),
            bundle: release.bundle.as_ref(),
            overlay: first_overlay.map_or(".", String::as_str).to_owned(),
            own_names: rules.own_names.clone(),
            aliases: rules.aliases.clone(),
            named_images,
        }
    }
}
