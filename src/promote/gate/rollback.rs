//! Whether a tag that may only move forward would move back.

use super::image_versions::ImageVersions;
use crate::promote::request::TagRequest;
use crate::promote::standing::Holder;
use crate::report::Judgement;
use crate::version::{TagShape, Version};

const ALLOW_ROLLBACK: &str = "If that is meant, give --allow-rollback.";

/// As `2026.01` is for the image 2026.01, though it would be the series of 2026.01.1.
fn is_short_tag_of(tag: &str, held: &Version) -> bool {
    let shape = TagShape::of(tag);
    matches!(shape, TagShape::Short(_)) && shape.release(Some(held)).is_some()
}

/// `all` are the promotion's requests, this one among them.
pub fn rollback(
    request: &TagRequest,
    all: &[&TagRequest],
    versions: &ImageVersions,
    holder: &Holder,
) -> Option<Judgement> {
    by_version(request, versions.for_ordering(), holder)
        .or_else(|| by_earlier_release(request, versions, holder))
        .or_else(|| by_rebuild(request, all, versions, holder))
}

fn moves_back(request: &TagRequest, held: &Version, own: &Version) -> Judgement {
    let reference = &request.reference;
    Judgement::failed(format!("{reference} would move back from {held} to {own}"))
        .remedy(ALLOW_ROLLBACK)
}

/// What was released under one version is no newer for being given another.
fn by_earlier_release(
    request: &TagRequest,
    versions: &ImageVersions,
    holder: &Holder,
) -> Option<Judgement> {
    let released = versions.released_as()?;
    let held = holder.version.as_ref().ok()?.as_ref()?;
    // A rebuild may be staged under the plain version.
    let may_be_rebuild = !released.is_rebuild() && held.is_rebuild_of(released);
    (released.is_older_than(held) && !may_be_rebuild).then(|| moves_back(request, held, released))
}

/// Within one release, whatever numbers the image's rebuild counts: its label, a tag that holds it,
/// or one that it is about to get. If any of them is older than any of the holder's, it moves back.
fn by_rebuild(
    request: &TagRequest,
    all: &[&TagRequest],
    versions: &ImageVersions,
    holder: &Holder,
) -> Option<Judgement> {
    let reference = &request.reference;
    let rebuilds = match &holder.rebuilds {
        Ok(rebuilds) => rebuilds,
        Err(fault) => {
            return Some(Judgement::warned(format!(
                "{reference} holds a build of the same release, and this one cannot be told to be newer: {}",
                fault.message
            )));
        }
    };
    let newest_held = rebuilds.of_holder.first()?;
    let of_targets = all
        .iter()
        .filter(|other| !other.is_for_chart())
        .filter_map(|other| Version::parse(other.tag()));
    let own_numbers: Vec<Version> = of_targets
        .chain(versions.for_ordering().cloned())
        .chain(versions.of_source.clone())
        .chain(rebuilds.of_image.iter().cloned())
        .filter(|own| own.is_rebuild_of(newest_held))
        .collect();
    if own_numbers.is_empty() {
        let message = format!(
            "{reference} holds {newest_held}, and this build of that release cannot be told to be newer"
        );
        return Some(
            Judgement::warned(message).remedy("Add the tag that numbers this rebuild to --to."),
        );
    }
    rebuilds.of_holder.iter().find_map(|held| {
        let older = own_numbers.iter().find(|own| own.is_older_than(held))?;
        Some(moves_back(request, held, older))
    })
}

fn by_version(request: &TagRequest, own: Option<&Version>, holder: &Holder) -> Option<Judgement> {
    let reference = &request.reference;
    match (own, &holder.version) {
        (_, Err(fault)) => {
            let fault = fault
                .clone()
                .about(format!("the version that {reference} holds"));
            let mut remedy =
                "To move it whichever version that is, give --allow-rollback.".to_owned();
            if let Some(of_fault) = &fault.remedy {
                remedy = format!("{of_fault} {remedy}");
            }
            Some(Judgement::unknown(&fault.message).remedy(remedy))
        }
        (_, Ok(Some(held))) if is_short_tag_of(request.tag(), held) => {
            let message = format!("{reference} is the release {held} itself, and not a series");
            Some(
                Judgement::failed(message)
                    .remedy("Leave that tag out. To make it a series, give --allow-rollback once."),
            )
        }
        (Some(own), Ok(Some(held))) if own.is_older_than(held) || own.adds_a_word_to(held) => {
            Some(moves_back(request, held, own))
        }
        (Some(own), Ok(None)) => Some(Judgement::warned(format!(
            "what {reference} holds states no version, so {own} cannot be told to be newer"
        ))),
        (None, Ok(Some(held))) => {
            let message =
                format!("{reference} holds {held}, and this release states no version to compare");
            Some(
                Judgement::unknown(message)
                    .remedy("Give --expect-version, or --allow-rollback to move it anyway."),
            )
        }
        (Some(_), Ok(Some(_))) | (None, Ok(None)) => None,
    }
}
