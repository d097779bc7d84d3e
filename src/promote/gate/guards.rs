//! The rules that every tag is held to, whatever a policy makes of the checks.

use super::image_versions::ImageVersions;
use super::rollback::rollback;
use crate::fault::Fault;
use crate::policy::{ChannelName, Placeholder};
use crate::promote::request::{Offered, TagRequest, own_tag};
use crate::promote::standing::{Holder, Standing};
use crate::release::Chart;
use crate::report::Judgement;
use crate::spec::{Mobility, Target};
use crate::verify::Verified;
use crate::version::{Fit, TagShape, Version, fit};

#[derive(Default)]
pub struct Objections {
    /// That the tag does not move, and holds something else.
    pub taken: Option<Judgement>,
    pub others: Vec<Judgement>,
}

impl Objections {
    pub fn are_none(&self) -> bool {
        self.taken.is_none() && self.others.is_empty()
    }
}

/// `all` are the promotion's requests, this one among them.
pub fn objections(
    request: &TagRequest,
    all: &[&TagRequest],
    verified: &Verified,
    standing: &Standing,
) -> Objections {
    let versions = request
        .image()
        .map(|image| ImageVersions::of(request, image, verified, standing));
    let mut objections = Objections::default();
    if let Some(versions) = &versions {
        objections
            .others
            .extend(to_the_images_name(request, all, versions));
    }
    if let Offered::Chart(chart) = request.offered {
        objections
            .others
            .extend(to_the_charts_name(request, chart, all));
    }
    match standing.holder(&request.reference) {
        Err(fault) => objections.others.push(Judgement::unread(&fault)),
        Ok(Some(holder)) if holder.digest != request.digest => match request.mobility {
            Mobility::Fixed => objections.taken = Some(taken(request, holder)),
            _ if holder.is_chart != request.is_for_chart() => {
                objections.others.push(other_kind(request, holder))
            }
            Mobility::Forward => {
                let moves_back =
                    versions.and_then(|versions| rollback(request, all, &versions, holder));
                objections.others.extend(moves_back);
            }
            Mobility::Free => {}
        },
        Ok(_) => {}
    }
    objections
}

fn to_the_charts_name(
    request: &TagRequest,
    chart: &Chart,
    all: &[&TagRequest],
) -> Option<Judgement> {
    misplaced_chart(request, chart)
        .or_else(|| contested(request, all))
        .or_else(|| chart_without_its_release(request, chart, all))
}

/// What is wrong with giving the image this tag, whatever the tag holds now.
fn to_the_images_name(
    request: &TagRequest,
    all: &[&TagRequest],
    versions: &ImageVersions,
) -> Option<Judgement> {
    // A channel with no versions may have tags such as `1.5.0-dev`, and never a release's.
    let is_plain_version = Version::parse(request.tag()).is_some_and(|spelt| spelt.is_plain());
    if !request.verified.target.is_versioned && !is_plain_version {
        return None;
    }
    let objections = [
        wrong_version(request, versions),
        second_version(request, all, versions),
        unfit_to_float(request, versions),
    ];
    // Of equally serious ones, `max_by_key` takes the last.
    objections
        .into_iter()
        .flatten()
        .rev()
        .max_by_key(|judgement| judgement.outcome)
}

fn wrong_version(request: &TagRequest, versions: &ImageVersions) -> Option<Judgement> {
    let tag = request.tag();
    let refuse = |version: &Version| {
        Judgement::failed(format!(
            "the image is version {version}, and is never given the tag {tag}"
        ))
        .remedy(
            "Promote it to a tag of its own version. If that label is the base image's, set \
                 your own.",
        )
    };
    let mut known = versions.stated.iter().chain(versions.expected);
    if let Some(version) = known.find(|version| fit(tag, version) == Fit::Wrong) {
        return Some(refuse(version));
    }
    let (TagShape::Full(spelt) | TagShape::Short(spelt)) = TagShape::of(tag) else {
        return None;
    };
    let cannot_tell = |fault: &Fault| {
        fault.clone().about(format!(
            "cannot tell whether the image belongs under the tag {tag}"
        ))
    };
    if let Some(fault) = versions.unread {
        return Some(Judgement::unread(&cannot_tell(fault)));
    }
    match versions.tagged {
        Ok(Some(tagged)) if rules_out(tagged, tag, &spelt) => Some(refuse(tagged)),
        Ok(_) => None,
        Err(fault) => Some(
            Judgement::warned(cannot_tell(fault).message).remedy("Give the image a version label."),
        ),
    }
}

/// A release may be the very bytes of its `-rc.1`. Only its hotfix may be those of a later commit.
fn rules_out(tagged: &Version, tag: &str, spelt: &Version) -> bool {
    let came_after = tagged.is_after_a_tag() && spelt.is_older_than(tagged);
    let is_plain_release = !spelt.is_rebuild() && fit(tag, tagged) != Fit::Series;
    (came_after && is_plain_release) || !tagged.shares_numbers_with(spelt)
}

/// An image that states no version is still not two releases at once.
fn second_version(
    request: &TagRequest,
    all: &[&TagRequest],
    versions: &ImageVersions,
) -> Option<Judgement> {
    if !versions.stated.is_empty() || versions.expected.is_some() {
        return None;
    }
    let tag = request.tag();
    let spelt = Version::parse(tag)?;
    let contradicts = |other: &&str| match TagShape::of(other).release(None) {
        Some(release) => fit(tag, release) == Fit::Wrong && !is_same_or_within(&spelt, release),
        None => false,
    };
    let of_image = all
        .iter()
        .filter(|other| !other.is_for_chart() && other.verified.target.is_versioned);
    let other = of_image
        .map(|other| other.tag())
        .filter(contradicts)
        .min()?;
    let message = format!("the tags {tag} and {other} spell different versions of one image");
    Some(Judgement::failed(message).remedy("Promote it to tags of one version."))
}

/// `2026.01` may be the series of `2026.01.3`, and flavours of one release may share an image.
fn is_same_or_within(spelt: &Version, release: &Version) -> bool {
    spelt.is_same_release(release) || fit(release.as_str(), spelt) == Fit::Series
}

fn unfit_to_float(request: &TagRequest, versions: &ImageVersions) -> Option<Judgement> {
    let tag = request.tag();
    if request.verified.target.channel != ChannelName::Floating {
        return None;
    }
    match versions.for_ordering() {
        None if matches!(TagShape::of(tag), TagShape::Short(_)) => {
            let message = format!(
                "the image states no version, so it cannot be told to belong under the tag {tag}"
            );
            Some(Judgement::unknown(message).remedy("Give --expect-version."))
        }
        Some(version) if !version.is_final() => {
            let message = format!("the tag {tag} is given to the pre-release {version}");
            Some(Judgement::warned(message).remedy("Leave floating tags to final releases."))
        }
        _ => None,
    }
}

fn misplaced_chart(request: &TagRequest, chart: &Chart) -> Option<Judgement> {
    let name = &chart.metadata.name;
    let tag = own_tag(chart);
    if request.reference.name.last_part() == name && request.tag() == tag {
        return None;
    }
    let message = format!(
        "the chart is {name} {tag}, and helm would not find it as {}",
        request.reference
    );
    Some(
        Judgement::unknown(message)
            .remedy(format!("Give a path that ends in /{name}, and no version.")),
    )
}

fn contested(request: &TagRequest, all: &[&TagRequest]) -> Option<Judgement> {
    let is_rival = |other: &&TagRequest| {
        other.reference == request.reference && other.digest != request.digest
    };
    let message = format!(
        "two channels have different charts that would both be {}",
        request.reference
    );
    all.iter().any(is_rival).then(|| {
        Judgement::unknown(message).remedy("Give each channel's chart a version of its own.")
    })
}

/// Where the policy ties the chart's version to the release's, a build for `edge` must not take
/// that version, which the release could then never have.
fn chart_without_its_release(
    request: &TagRequest,
    chart: &Chart,
    all: &[&TagRequest],
) -> Option<Judgement> {
    let rules = request.verified.target.chart.rules()?;
    let is_tied = rules.version.as_ref()?.mentions(Placeholder::Version);
    let is_its_release = |other: &&TagRequest| {
        other.reference == request.reference && stands_for_its_version(&other.verified.target)
    };
    if !is_tied || all.iter().any(is_its_release) {
        return None;
    }
    let message = format!(
        "the chart {} belongs to a release, and no target is that release",
        chart.metadata.version
    );
    Some(
        Judgement::unknown(message)
            .remedy("Add the release's tag to --to, or leave out --chart-to."),
    )
}

/// A commit's tag is no release just because a label names one: so may every build until the next.
fn stands_for_its_version(target: &Target) -> bool {
    let Some(claim) = &target.version else {
        return false;
    };
    let is_final = target.numbered_version().is_some_and(Version::is_final);
    let spells_it = target
        .tag
        .as_ref()
        .is_some_and(|tag| tag.contains(claim.value.as_str()));
    claim.is_asserted || spells_it || target.channel != ChannelName::Other || !is_final
}

fn taken(request: &TagRequest, holder: &Holder) -> Judgement {
    let remedy = match request.offered {
        Offered::Chart(_) => {
            "A released chart is never overwritten. Give this one a new version, or if helm has \
             pushed it already, leave out --chart-to."
        }
        Offered::Image(_) => {
            "Publish a new version. If this tag is meant to move, give its channel `moves: true`."
        }
    };
    Judgement::failed(format!(
        "{} already holds another digest, and does not move",
        request.reference
    ))
    .contrast(&request.digest, &holder.digest)
    .remedy(remedy)
}

fn other_kind(request: &TagRequest, holder: &Holder) -> Judgement {
    let (held, offered) = if holder.is_chart {
        ("a chart", "an image")
    } else {
        ("no chart", "one")
    };
    Judgement::unknown(format!(
        "{} holds {held}, and is not replaced with {offered}",
        request.reference
    ))
    .remedy("Check the repository's name.")
}
