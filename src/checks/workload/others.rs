//! The images in the manifests that are not the release's own.

use std::collections::BTreeMap;

use super::manifests::{Placed, Pulls, containers, with_manifests};
use crate::checks::case::{Case, unless_any};
use crate::fault::Result;
use crate::oci::{Platform, Reference};
use crate::release::NamedImage;
use crate::report::Judgement;
use crate::text::list;

pub fn other_images(case: &Case) -> Vec<Judgement> {
    with_manifests(case, |case| {
        let packages = &case.release.packages;
        let required = required_platforms(case);
        // An image that several containers run is judged by the one that asks most of it.
        let mut worst: BTreeMap<Reference, Judgement> = BTreeMap::new();
        for placed in containers(packages) {
            let is_other =
                |case: Case| matches!(Pulls::of(&placed.reference, &case), Pulls::OtherImage);
            let Some(named) = packages.named_images.get(&placed.reference) else {
                continue;
            };
            if !case.for_each_image().all(is_other) {
                continue;
            }
            let judgement = judge(&placed, named, &required);
            if worst
                .get(&placed.reference)
                .is_none_or(|known| known.outcome < judgement.outcome)
            {
                worst.insert(placed.reference, judgement);
            }
        }
        unless_any(
            worst.into_values(),
            Judgement::skipped("the manifests name no other image"),
        )
    })
}

fn required_platforms<'a>(case: &Case<'a>) -> Vec<&'a Platform> {
    if !case.image_spec.platforms.is_empty() {
        return case.image_spec.platforms.iter().collect();
    }
    let own = case.image.platforms.iter().map(|image| &image.platform);
    own.filter(|platform| platform.is_linux()).collect()
}

fn judge(placed: &Placed, named: &Result<NamedImage>, required: &[&Platform]) -> Judgement {
    let Placed {
        container,
        reference,
        place,
    } = placed;
    let named = match named {
        Ok(named) => named,
        Err(fault) => {
            let fault = fault
                .clone()
                .about(format!("{reference}, which {place} runs"));
            return Judgement::of_fault(&fault).remedy_if_failed("Name an image that exists.");
        }
    };
    let is_covered = |platform: &Platform| named.platforms.iter().any(|image| platform.runs(image));
    let missing = list(
        required
            .iter()
            .filter(|platform| container.may_run_on(platform) && !is_covered(platform)),
    );
    if missing.is_empty() {
        return Judgement::passed(format!("{reference} exists and covers the platforms"));
    }
    Judgement::failed(format!(
        "{reference}, which {place} runs, has no image for {missing}"
    ))
    .contrast(list(required), list(&named.platforms))
    .remedy("Use an image that has those platforms, or confine the pod with a nodeSelector.")
}
