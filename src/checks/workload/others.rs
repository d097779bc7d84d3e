//! The images in the manifests that are not the release's own.

use std::collections::BTreeMap;

use super::manifests::{malformed_images, names_any_release, with_manifests};
use crate::checks::case::{Case, Whole, unless_any};
use crate::fault::Result;
use crate::oci::{Platform, Reference};
use crate::release::{NamedImage, Use};
use crate::report::Judgement;
use crate::spec::Role;
use crate::text::list;

pub fn other_images(whole: &Whole) -> Vec<Judgement> {
    with_manifests(whole, || {
        let required = required_platforms(whole);
        // An image that several containers run is judged by the one that asks most of it.
        let mut worst: BTreeMap<Reference, Judgement> = BTreeMap::new();
        for used in whole.release.packages.uses() {
            let Some(judgement) = judge_use(whole, &used, &required) else {
                continue;
            };
            let judgement = judgement.only_warn_if(used.is_test);
            if worst
                .get(&used.reference)
                .is_none_or(|known| known.outcome < judgement.outcome)
            {
                worst.insert(used.reference, judgement);
            }
        }
        // With a main image, `workload.image` says this.
        let malformed = whole
            .main()
            .map_or_else(|| malformed_images(whole), |_| Vec::new());
        unless_any(
            worst.into_values().chain(malformed),
            Judgement::skipped("the manifests name no other image"),
        )
    })
}

/// Those that are asked for, or else the main image's.
fn required_platforms(whole: &Whole) -> Vec<Platform> {
    let mut required = whole.spec.required_platforms();
    if let Some(main) = whole.main().filter(|_| required.is_empty()) {
        let own = main.image.platforms.iter().map(|image| &image.platform);
        required.extend(own.filter(|platform| platform.is_linux()).cloned());
    }
    required
}

/// `None` for an image that other checks answer for, or that was not looked up.
fn judge_use(whole: &Whole, used: &Use, required: &[Platform]) -> Option<Judgement> {
    let is_own = |case: &Case| names_any_release(used, case);
    let mut declared = whole
        .images()
        .filter(|case| case.image_spec.role.is_declared());
    if let Some(owner) = declared.find(is_own) {
        return judge_companion(&owner, used, required);
    }
    let named = whole.release.packages.named_images.get(&used.reference)?;
    Some(judge(used, named, required).of_image(&used.reference.name))
}

/// Where no platform is required of a companion, its pod still has to run wherever the main
/// image's does.
fn judge_companion(case: &Case, used: &Use, required: &[Platform]) -> Option<Judgement> {
    let spec = case.image_spec;
    let has_requirement = spec.has_own_platforms || !spec.platforms.is_empty();
    if spec.role == Role::Main || has_requirement || case.image.platforms.is_empty() {
        return None;
    }
    let named = NamedImage {
        digest: case.image.digest()?.clone(),
        platforms: case
            .image
            .platforms
            .iter()
            .map(|image| image.platform.clone())
            .collect(),
    };
    Some(judge(used, &Ok(named), required).of_image(spec.title()))
}

fn judge(used: &Use, named: &Result<NamedImage>, required: &[Platform]) -> Judgement {
    let reference = &used.reference;
    let subject = format!("{reference}, which {} {}", used.place, used.verb());
    let named = match named {
        Ok(named) => named,
        Err(fault) => {
            return Judgement::of_fault(&fault.clone().about(subject)).remedy_if_failed(
                "Name an image that exists. If it is released with this one, list it under \
                 `companions` in the policy, or give it with --with.",
            );
        }
    };
    // Where the image of a mention will run is for the program that is given it to say.
    let may_run_on = |platform: &Platform| {
        used.container()
            .is_some_and(|container| container.may_run_on(platform))
    };
    let is_covered = |platform: &Platform| named.platforms.iter().any(|image| platform.runs(image));
    let missing = list(
        required
            .iter()
            .filter(|platform| may_run_on(platform) && !is_covered(platform)),
    );
    if missing.is_empty() {
        return Judgement::passed(format!("{reference} exists and covers the platforms"));
    }
    Judgement::failed(format!("{subject}, has no image for {missing}"))
        .contrast(list(required), list(&named.platforms))
        .remedy("Use an image that has those platforms, or confine the pod with a nodeSelector.")
}
