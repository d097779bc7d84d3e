//! What a proof needs to know of a release.

use std::collections::BTreeMap;

use crate::check_id::CheckId;
use crate::fault::Result;
use crate::oci::{Digest, Name, Reference, Source};
use crate::release::{Bundle, Chart, Manifests, PlatformImage};
use crate::report::{Finding, Outcome};
use crate::store::Store;
use crate::verify::{Verified, VerifiedTarget};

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
    pub manifests: &'a [Result<Manifests>],
    /// They were given with `--manifests`, and so are installed rather than a chart or a bundle.
    pub prefers_manifests: bool,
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
    pub fn new(verified: &'a Verified) -> Self {
        let VerifiedTarget {
            target,
            release,
            results,
        } = verified.first_target();
        let image = verified.main_image();
        let image_spec = verified.spec.main_image();
        let packages = &release.packages;
        let first_overlay = target
            .bundle
            .rules()
            .and_then(|bundle| bundle.overlays.first());
        let named_images = packages
            .named_images
            .iter()
            .filter_map(|(reference, named)| {
                Some((reference.clone(), named.as_ref().ok()?.digest.clone()))
            });
        let unsound = results.iter().filter(|finding| prevents_start(finding));
        Self {
            digest: image.root.clone().map(|root| root.digest.clone()),
            is_local_build: matches!(
                image_spec.source,
                Source::Daemon(_) | Source::DockerArchive { .. }
            ),
            images: &image.platforms,
            unsound: unsound
                .filter_map(|finding| finding.platform.clone())
                .collect(),
            store: verified
                .images()
                .next()
                .and_then(|main| main.store.cloned()),
            chart: packages.chart.as_ref(),
            bundle: packages.bundle.as_ref(),
            manifests: &packages.manifests,
            prefers_manifests: !verified.spec.options.manifests.is_empty(),
            overlay: first_overlay.map_or(".", String::as_str).to_owned(),
            own_names: image_spec.own_names(),
            aliases: image_spec.aliases.clone(),
            named_images: named_images.collect(),
        }
    }
}

fn prevents_start(finding: &Finding) -> bool {
    let check = finding.check;
    let is_about_bytes = matches!(
        check,
        CheckId::BinaryArchitecture | CheckId::IndexBlobs | CheckId::IndexUnpack
    );
    finding.outcome == Outcome::Failed && (is_about_bytes || check.family() == "start")
}
