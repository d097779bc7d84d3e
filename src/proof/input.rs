//! What a proof needs to know of a release.

use std::collections::BTreeMap;

use crate::check_id::CheckId;
use crate::fault::{Blame, Result};
use crate::oci::{Digest, Name, Reference, Source};
use crate::release::{Bundle, Chart, Manifests, Packages, PlatformImage, Use};
use crate::report::{Finding, Outcome};
use crate::store::Store;
use crate::verify::{Verified, VerifiedImage, VerifiedTarget};

/// Why a proof of an image from Docker is no evidence.
pub const LOCAL_BUILD: &str = "the image is a local build, not the published bytes";

/// What one proof runs.
pub struct Inputs<'a> {
    pub release: Input<'a>,
    /// The release to upgrade from, if the proof is of an upgrade.
    pub previous: Option<Result<Named<Input<'a>>>>,
}

/// The previous release, and what results call it.
pub struct Named<T> {
    pub name: String,
    pub release: T,
}

impl<'a> From<Input<'a>> for Inputs<'a> {
    fn from(release: Input<'a>) -> Self {
        Self {
            release,
            previous: None,
        }
    }
}

/// A release that has been read, as plain data.
pub struct Input<'a> {
    /// The main image first.
    pub images: Vec<InputImage<'a>>,
    /// An image came from Docker, so these are not the published bytes.
    pub is_local_build: bool,
    pub chart: Option<&'a Result<Chart>>,
    pub bundle: Option<&'a Result<Bundle>>,
    pub manifests: &'a [Result<Manifests>],
    /// They were given with `--manifests`, and so are installed rather than a chart or a bundle.
    pub prefers_manifests: bool,
    /// The folder of the bundle to install, unless the scenario names another.
    pub overlay: String,
    /// The digest that a registry gave for each image that the chart or bundle names.
    pub named_images: BTreeMap<Reference, Digest>,
}

#[derive(Clone)]
pub struct InputImage<'a> {
    pub title: String,
    /// The digest of its index or manifest, or why it could not be read.
    pub digest: Result<Digest>,
    pub platforms: &'a [PlatformImage],
    /// Platforms whose image is already known to be unable to start.
    pub unsound: Vec<String>,
    /// Where its blobs are, if the source could be opened.
    pub store: Option<Store>,
    /// The repositories that hold it, or will.
    pub own_names: Vec<Name>,
    /// References that mean it, whatever a registry says of them today.
    pub aliases: Vec<Reference>,
    /// Nobody declared it, so the node may pull it if it could not be read here.
    pub is_optional: bool,
    /// A container that names one of its repositories is meant to run it.
    pub owns_its_repositories: bool,
}

impl<'a> Input<'a> {
    pub fn new(verified: &'a Verified) -> Self {
        let VerifiedTarget {
            target,
            release,
            results,
            ..
        } = verified.first_target();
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
        let is_from_docker = |image: VerifiedImage| {
            matches!(
                image.spec.source,
                Source::Daemon(_) | Source::DockerArchive { .. }
            )
        };
        Self {
            images: verified
                .images()
                .map(|image| InputImage::new(image, results, packages))
                .collect(),
            is_local_build: verified.images().any(is_from_docker),
            chart: packages.chart.as_ref(),
            bundle: packages.bundle.as_ref(),
            manifests: &packages.manifests,
            prefers_manifests: !verified.spec.options.manifests.is_empty(),
            overlay: first_overlay.map_or(".", String::as_str).to_owned(),
            named_images: named_images.collect(),
        }
    }

    /// An earlier release is run whatever the checks make of it, and may have had fewer companions.
    pub fn of_earlier(verified: &'a Verified) -> Self {
        let mut input = Self::new(verified);
        let companions = input.images.split_off(1);
        let is_absent = |image: &InputImage| {
            image
                .digest
                .as_ref()
                .is_err_and(|fault| fault.blame == Blame::Missing)
        };
        input
            .images
            .extend(companions.into_iter().filter(|image| !is_absent(image)));
        for image in &mut input.images {
            image.unsound.clear();
        }
        input
    }
}

impl<'a> InputImage<'a> {
    fn new(
        VerifiedImage { spec, image, store }: VerifiedImage<'a>,
        results: &[Finding],
        packages: &Packages,
    ) -> Self {
        let is_another_tag = |used: &Use| {
            spec.is_own(&used.reference.name) && !spec.aliases.contains(&used.reference)
        };
        let title = spec.title();
        let own = results
            .iter()
            .filter(|finding| finding.image.as_ref() == Some(&title));
        let unsound = own
            .filter(|finding| prevents_start(finding))
            .filter_map(|finding| finding.platform.clone());
        Self {
            unsound: unsound.collect(),
            title,
            digest: image.root.clone().map(|root| root.digest.clone()),
            platforms: &image.platforms,
            store: store.cloned(),
            own_names: spec.own_names(),
            aliases: spec.aliases.clone(),
            is_optional: !spec.role.is_declared(),
            owns_its_repositories: spec.role.is_declared()
                || !packages.uses().iter().any(is_another_tag),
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
