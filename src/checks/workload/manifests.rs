//! What was rendered, and how each image in it stands to the release.

use crate::checks::case::{Case, Whole, unless_any};
use crate::fault::Fault;
use crate::kubernetes::Container;
use crate::oci::{Digest, Reference};
use crate::release::{Packages, Use};
use crate::report::Judgement;
use crate::spec::{ImageSpec, Role};
use crate::text::count;

/// What a reference in the manifests gives, as one image of the release sees it.
pub enum Pulls<'a> {
    ThisImage,
    /// The image's own repository, at something else.
    OtherRelease(&'a Digest),
    /// The image's own repository, at something that could not be read.
    Unread(&'a Fault),
    OtherImage,
}

impl<'a> Pulls<'a> {
    pub fn of(reference: &'a Reference, case: &Case<'a>) -> Self {
        if case.image_spec.aliases.contains(reference) {
            return Self::ThisImage;
        }
        // Two images may have the same digest, and candidates may wait in one repository.
        let is_own_name = case.image_spec.is_own(&reference.name);
        let claims_it = |other: &ImageSpec| {
            other.aliases.contains(reference) || (!is_own_name && other.is_own(&reference.name))
        };
        if case.spec.images.iter().any(claims_it) {
            return Self::OtherImage;
        }
        let resolved = match case.release.packages.named_images.get(reference) {
            Some(looked_up) => Some(looked_up.as_ref().map(|named| &named.digest)),
            None => reference.digest.as_ref().map(Ok),
        };
        // A chart on its own may deploy any number of one repository's versions.
        let is_own = case.image_spec.role != Role::Deployed && is_own_name;
        match resolved {
            Some(Ok(digest)) if case.image.has_digest(digest) => Self::ThisImage,
            Some(Ok(digest)) if is_own => Self::OtherRelease(digest),
            Some(Err(fault)) if is_own => Self::Unread(fault),
            _ => Self::OtherImage,
        }
    }
}

pub fn pulls_this_image(used: &Use, case: &Case) -> bool {
    matches!(Pulls::of(&used.reference, case), Pulls::ThisImage)
}

/// Whether it means this image, at this release or at any other.
pub fn names_any_release(used: &Use, case: &Case) -> bool {
    !matches!(Pulls::of(&used.reference, case), Pulls::OtherImage)
}

pub fn malformed_images(whole: &Whole) -> Vec<Judgement> {
    let rendered = whole.release.packages.rendered();
    rendered
        .flat_map(|(_, objects)| &objects.workloads.containers)
        .filter_map(judge_malformed)
        .collect()
}

fn judge_malformed(container: &Container) -> Option<Judgement> {
    let why = container.image.parse::<Reference>().err()?;
    let judgement = Judgement::failed(format!("{}: {why}", container.place))
        .remedy("Give it an image, with a tag or a digest.");
    Some(judgement.only_warn_if(container.is_test))
}

/// The faults that kept something from being rendered. That a package is missing or broken is for
/// `chart.published` to fail.
fn unrendered(packages: &Packages) -> Vec<Fault> {
    let mut faults: Vec<Fault> = packages.faults().cloned().map(Fault::blameless).collect();
    for rendering in &packages.renderings {
        if let Err(fault) = &rendering.objects {
            faults.push(fault.clone().about(format!("rendering {}", rendering.name)));
        }
    }
    faults
}

/// What `judge` says of the manifests that there are, and unknown for those that there are not.
pub fn with_manifests(whole: &Whole, judge: impl FnOnce() -> Vec<Judgement>) -> Vec<Judgement> {
    let packages = &whole.release.packages;
    let mut judgements: Vec<Judgement> =
        unrendered(packages).iter().map(Judgement::unread).collect();
    let is_read = whole.main().is_none_or(|main| main.image.root.is_ok());
    if packages.rendered().next().is_some() && is_read {
        judgements.extend(judge());
    }
    unless_any(
        judgements,
        Judgement::skipped("there are no manifests to check"),
    )
}

/// As `with_manifests`, for one image. What was not rendered is said once, with the main image.
pub fn with_manifests_of(case: &Case, judge: impl FnOnce() -> Vec<Judgement>) -> Vec<Judgement> {
    if case.image_spec.role == Role::Main {
        return with_manifests(&case.whole(), judge);
    }
    let is_rendered = case.release.packages.rendered().next().is_some();
    if is_rendered && case.image.root.is_ok() {
        judge()
    } else {
        Vec::new()
    }
}

pub fn render(whole: &Whole) -> Vec<Judgement> {
    let packages = &whole.release.packages;
    let failed = unrendered(packages).into_iter().map(|fault| {
        Judgement::of_fault(&fault).remedy_if_failed("Mend it, and publish it under a new version.")
    });
    let passed = packages.rendered().map(|(rendering, objects)| {
        let containers = count(objects.workloads.containers.len(), "container");
        Judgement::passed(format!("{} renders {containers}", rendering.name))
    });
    unless_any(
        failed.chain(passed),
        Judgement::skipped("there is nothing to render"),
    )
}
