//! Every name that users pull leads to the release that it should.

use super::case::{Whole, unless_any};
use super::record::{Check, Run};
use crate::check_id::CheckId;
use crate::fault::{Fault, Result};
use crate::oci::{Digest, Name};
use crate::release::{Float, Held};
use crate::report::Judgement;
use crate::spec::{Demand, FloatQuery, MirrorQuery, Purpose};
use crate::text::list;
use crate::version::{TagShape, Version};

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::TagsFloating,
        title: "Floating tags follow the newest stable release",
        about: "Warns where `latest` or a series such as `1.4` holds an older version than the \
                newest stable release that it follows, or where a promotion leaves it so. A tag \
                under the policy's `floats` fails, and must exist. A candidate or a pre-release \
                moves nothing.",
        blind: "Other floating tags, unless the policy names them. A build with no version that \
                no version tag holds.",
        gap: None,
        run: Run::Once(floating),
    },
    Check {
        id: CheckId::TagsMirrors,
        title: "Each mirror holds the published release",
        about: "Warns where a repository under `mirrors` lacks the release's tag, or has another \
                digest under it. One that cannot be read is unknown.",
        blind: "Whether the mirror has every blob. Verify its own name for that.",
        gap: None,
        run: Run::Once(mirrors),
    },
];

fn floating(whole: &Whole) -> Vec<Judgement> {
    let judge = |(query, float): &(FloatQuery, Result<Option<Float>>)| {
        let judgement = match (float, whole.spec.options.purpose) {
            (Err(fault), _) => cannot_tell(query, fault),
            (Ok(None), _) => return None,
            (Ok(Some(float)), Purpose::Promote) => left_out(query, float)?,
            // An audit says it of the release that the tag should hold, and of the tag itself.
            (Ok(Some(float)), Purpose::Audit) if !float.is_led && query.release.is_some() => {
                return None;
            }
            (Ok(Some(float)), _) => judge_float(query, float)?,
        };
        Some(judgement.of_image(whole.spec.images[query.image].title()))
    };
    let floats = &whole.release.other_names.floats;
    unless_any(
        floats.iter().filter_map(judge),
        Judgement::skipped("no floating tag follows this release"),
    )
}

fn cannot_tell(query: &FloatQuery, fault: &Fault) -> Judgement {
    let fault = fault
        .clone()
        .about(format!("the floating tag {}", query.reference()));
    match query.demand {
        Demand::Required => Judgement::unread(&fault),
        Demand::Usual => {
            let remedy = format!("{}; to insist, set `floats`", fault.message);
            Judgement::unverified("floating tags", fault.message).remedy(remedy)
        }
    }
}

/// As `1.4` is for the image 1.4, though it would be the series of 1.4.1.
fn is_a_release_itself(query: &FloatQuery, held: &Version) -> bool {
    TagShape::of(&query.series.tag)
        .release(Some(held))
        .is_some()
}

fn judge_float(query: &FloatQuery, Float { newest, held, .. }: &Float) -> Option<Judgement> {
    let reference = query.reference();
    let is_required = query.demand == Demand::Required;
    let (judgement, found) = match held {
        Held::Newest => return Some(Judgement::passed(format!("{reference} holds {newest}"))),
        Held::Nothing if is_required => (
            Judgement::failed(format!(
                "{reference} does not exist, and should hold {newest}"
            )),
            "nothing".to_owned(),
        ),
        Held::Nothing => return None,
        Held::Other(None) => {
            let fault = Fault::unknown(format!("it is not {newest}, and states no version"));
            return Some(cannot_tell(query, &fault).remedy(how_to_move(query, newest)));
        }
        Held::Other(Some(held)) if is_a_release_itself(query, held) => return None,
        Held::Other(Some(held)) if held.is_older_than(newest) => {
            let message = format!("{reference} still holds {held}, and should follow {newest}");
            (Judgement::failed_if(is_required, message), held.to_string())
        }
        Held::Other(Some(held)) if !query.series.has_numbers_of(held) => {
            let message = format!("{reference} holds {held}, which is of another series");
            (Judgement::failed_if(is_required, message), held.to_string())
        }
        Held::Other(Some(held)) if is_required => {
            let message =
                format!("{reference} holds a build of {held} that is not the release {newest}");
            (Judgement::warned(message), held.to_string())
        }
        Held::Other(Some(held)) => {
            return Some(Judgement::passed(format!("{reference} holds {held}")));
        }
    };
    Some(
        judgement
            .contrast(newest, found)
            .remedy(how_to_move(query, newest)),
    )
}

fn how_to_move(query: &FloatQuery, newest: &Version) -> String {
    format!(
        "Promote {newest} to {}, and have each release do so.",
        query.reference()
    )
}

/// For a floating tag that is not among a promotion's targets.
fn left_out(query: &FloatQuery, float: &Float) -> Option<Judgement> {
    let (reference, newest) = (query.reference(), &float.newest);
    match &float.held {
        _ if !float.is_led => None,
        Held::Nothing | Held::Newest => None,
        Held::Other(None) => Some(
            Judgement::unverified(
                format!("{reference}, which is left as it is"),
                "it states no version",
            )
            .remedy("to move it, add it to --to"),
        ),
        Held::Other(Some(held)) if is_a_release_itself(query, held) => None,
        Held::Other(Some(held)) if held.is_older_than(newest) => Some(
            Judgement::warned(format!("{reference} is left behind on {held}"))
                .contrast(newest, held)
                .remedy("Add it to --to, or to `floats` in the policy."),
        ),
        Held::Other(Some(held)) => (query.demand == Demand::Required).then(|| {
            Judgement::warned(format!(
                "{reference} is left on {held}, which is ahead of {newest}"
            ))
            .remedy("To move it back, add it to --to and give --allow-rollback.")
        }),
    }
}

fn mirrors(whole: &Whole) -> Vec<Judgement> {
    if whole.spec.options.purpose == Purpose::Promote {
        return Vec::from_iter(unwritten_mirrors(whole));
    }
    let mirrors = &whole.release.other_names.mirrors;
    let judgements = mirrors.iter().filter_map(|(query, held)| {
        let title = whole.spec.images[query.image].title();
        Some(judge_mirror(whole, query, held)?.of_image(title))
    });
    unless_any(
        judgements,
        Judgement::skipped("no mirror is to hold this reference"),
    )
}

/// `None` if the image itself was not read.
fn judge_mirror(
    whole: &Whole,
    query: &MirrorQuery,
    held: &Result<Option<Digest>>,
) -> Option<Judgement> {
    let reference = &query.reference;
    let image = &whole.release.images[query.image];
    let own = image.digest()?;
    let judgement = match held {
        Err(fault) => return Some(Judgement::unread(fault)),
        Ok(Some(held)) if image.has_digest(held) => {
            return Some(Judgement::passed(format!(
                "{reference} holds the same digest"
            )));
        }
        Ok(Some(held)) => Judgement::warned(format!("the mirror {reference} holds another digest"))
            .contrast(own, held),
        Ok(None) => Judgement::warned(format!("the mirror {reference} does not exist"))
            .contrast(own, "nothing"),
    };
    Some(judgement.remedy("Copy the release there by digest, as `relproof promote --to` does."))
}

/// Another promotion may be for them.
fn unwritten_mirrors(whole: &Whole) -> Option<Judgement> {
    let mut names = Vec::new();
    for image in &whole.spec.images {
        let is_reached = |name: &Name| {
            image.final_names.iter().any(|target| target.name == *name)
                || image.source.name().as_ref() == Some(name)
        };
        names.extend(
            image
                .published_names
                .iter()
                .filter(|name| !is_reached(name)),
        );
    }
    let is_left_out = whole.target.is_release() && !names.is_empty();
    is_left_out.then(|| {
        Judgement::unverified(
            format!("the release in {}", list(names)),
            "this promotion does not write there",
        )
        .remedy("add it to --to")
    })
}
