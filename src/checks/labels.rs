//! The labels name this release.

use std::collections::BTreeMap;

use super::case::{Case, unless_any};
use super::companions;
use super::record::{Check, Run};
use crate::check_id::CheckId;
use crate::oci::{Annotations, ImageConfig, REVISION, VERSION};
use crate::policy::Template;
use crate::release::{Image, PlatformImage};
use crate::report::Judgement;
use crate::spec::{Claim, Origin, Role};
use crate::text::{clip, glob, list};
use crate::version::{Commit, Fit, TagShape, Version, VersionName, fit, same_spelling};

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::LabelsRevision,
        title: "Each revision label is the merge commit",
        about: "`org.opencontainers.image.revision` is compared with `--revision`, or else with \
                the commit of the release's git tag. Where no platform has the label, the \
                annotation stands in.",
        blind: "A right label on the wrong bytes. `go.revision` and `provenance.revision` look \
                further.",
        gap: Some("the merge commit"),
        run: Run::PerImage(revision),
    },
    Check {
        id: CheckId::LabelsVersion,
        title: "Each version label is the release's version",
        about: "`org.opencontainers.image.version` is compared with `--expect-version`, or the \
                version in the tag. A leading `v` makes no difference, either may leave out \
                build metadata, and a tag may add a flavour. A tag that neither a policy nor \
                `--as` stands behind only warns.",
        blind: "The version that the program itself reports.",
        gap: Some("the version"),
        run: Run::PerImage(version_label),
    },
    Check {
        id: CheckId::LabelsTag,
        title: "Each tag fits the release's version",
        about: "A tag that spells a version, or a series such as `1.4`, holds that version. A \
                candidate's own tag may add a suffix.",
        blind: "Whether a floating tag holds the newest of its series, which is for \
                `tags.floating`.",
        gap: None,
        run: Run::PerImage(tag),
    },
    Check {
        id: CheckId::LabelsAgree,
        title: "Platforms and annotations agree on the revision and version",
        about: "Different values mean that the platforms came from different builds. A label \
                that only some platforms have warns.",
        blind: "Other labels.",
        gap: None,
        run: Run::PerImage(agree),
    },
    Check {
        id: CheckId::LabelsCompanions,
        title: "The release's images agree on the revision and version",
        about: "Each companion is compared with the first image that states one. Flavours of one \
                version agree.",
        blind: "An image that states neither, which is listed as not verified.",
        gap: None,
        run: Run::PerImage(companions::agree),
    },
    Check {
        id: CheckId::LabelsRequired,
        title: "The policy's labels are there",
        about: "Each platform has every label under `labels`, with a value that matches.",
        blind: "Whether a value is true.",
        gap: None,
        run: Run::PerImage(required),
    },
];

/// An image chooses the text of its labels.
const LONGEST_VALUE: usize = 200;

/// A platform's label, or its annotation if no platform has that label, as when ko builds it.
fn stated<'a>(whole: &'a Image, image: &'a PlatformImage, name: &str) -> Option<&'a str> {
    if whole
        .platforms
        .iter()
        .any(|image| image.label(name).is_some())
    {
        return image.label(name);
    }
    let documents = image.manifest.iter().chain(&whole.indexes);
    let mut nearest_first = [&image.entry.annotations]
        .into_iter()
        .chain(documents.map(|document| &document.annotations));
    nearest_first
        .find_map(|annotations| annotations.get(name))
        .map(String::as_str)
}

/// Judges the `stated` value on each platform, cut short to fit in a message. To read the label
/// alone and whole, use `case.each_config`.
fn each_stated_value(
    case: &Case,
    name: &str,
    judge: impl Fn(Option<String>) -> Judgement,
) -> Vec<Judgement> {
    case.each_config(|image, _| {
        let value = stated(case.image, image, name);
        vec![judge(value.map(|value| clip(value, LONGEST_VALUE)))]
    })
}

fn revision(case: &Case) -> Vec<Judgement> {
    let history = &case.release.history;
    let Some(expected) = &history.merge_commit else {
        if let Some(lookup) = history.tag()
            && let Err(fault) = &lookup.found
        {
            return vec![Judgement::unread(
                &fault.clone().about(format!("the git tag {}", lookup.name)),
            )];
        }
        return vec![Judgement::skipped(
            "no merge commit is known: give --revision or --git-repo",
        )];
    };
    let merge = expected.value.short();
    each_stated_value(case, REVISION, |label| match label {
        Some(label) if expected.value.is_named_by(&label) => {
            Judgement::passed(format!("the revision label is {label}"))
        }
        Some(label) => Judgement::failed(format!(
            "the revision label is {label}, not the merge commit {merge}"
        ))
        .contrast(expected, label)
        .remedy("Build from the merge commit, and set the label in that build."),
        None => Judgement::failed("there is no revision label")
            .contrast(expected, "nothing")
            .remedy(format!("Set {REVISION} when building.")),
    })
}

fn version_label(case: &Case) -> Vec<Judgement> {
    let is_own = |claim: &&Claim<VersionName>| {
        matches!(
            claim.origin,
            Origin::ExpectVersionOption | Origin::OwnTag(_)
        )
    };
    let Some(expected) = case.target.version.as_ref().filter(is_own) else {
        return vec![Judgement::skipped(
            "the tag spells no version, and none was given with --expect-version",
        )];
    };
    let version = &expected.value;
    let must_exist =
        expected.origin == Origin::ExpectVersionOption || case.spec.policy_file().is_some();
    each_stated_value(case, VERSION, |label| match label {
        Some(label) if version.is_named_by(&label) => {
            Judgement::passed(format!("the version label is {label}"))
        }
        Some(label) => {
            let message = format!("the version label is {label}, but the release is {version}");
            Judgement::failed_if(expected.is_asserted, message)
                .contrast(expected, label)
                .remedy(format!(
                    "Set {VERSION} when building; without that, the base image's is inherited."
                ))
        }
        None if !expected.is_asserted => Judgement::skipped("there is no version label"),
        None => Judgement::failed_if(must_exist, "there is no version label")
            .contrast(expected, "nothing")
            .remedy(format!("Set {VERSION} when building.")),
    })
}

fn tag(case: &Case) -> Vec<Judgement> {
    let target = case.target;
    let (Some(claim), Some(version)) = (&target.version, target.numbered_version()) else {
        return Vec::new();
    };
    let mut fits = Vec::new();
    if let Some(tag) = &target.tag {
        fits.push((tag.clone(), fit(tag, version)));
    }
    let is_given = case.image_spec.role == Role::Given;
    if let Some(tag) = case.image_spec.source.tag()
        && (target.final_name.is_some() || is_given)
    {
        fits.push((tag.clone(), fit_of_candidate(&tag, version)));
    }
    // A version that was read from a tag fits that tag.
    fits.retain(|(tag, fit)| *fit != Fit::Silent && claim.origin != Origin::OwnTag(tag.clone()));

    let is_certain = claim.is_asserted
        || case.spec.policy_file().is_some()
        || target.final_name.is_some()
        || is_given;
    let judge = |(tag, fit): (String, Fit)| {
        if fit != Fit::Wrong {
            return Judgement::passed(format!("the tag {tag} fits the version {version}"));
        }
        Judgement::failed_if(
            is_certain,
            format!("the tag {tag} does not fit the version {version}"),
        )
        .contrast(format!("a tag for {claim}"), tag)
        .remedy("Point the tag at a release of its own version.")
    };
    fits.into_iter().map(judge).collect()
}

/// A candidate's tag may have any suffix, or be any short number, such as a run's.
fn fit_of_candidate(tag: &str, version: &Version) -> Fit {
    match TagShape::of(tag) {
        TagShape::Full(spelt) if spelt.shares_numbers_with(version) => Fit::Own,
        TagShape::Full(spelt) if !spelt.is_placeholder() => Fit::Wrong,
        _ => Fit::Silent,
    }
}

fn agree(case: &Case) -> Vec<Judgement> {
    let same_commit = |a: &str, b: &str| {
        a == b
            || a.parse::<Commit>()
                .is_ok_and(|commit| commit.is_named_by(b))
    };
    let of_revision = judge_agreement(case.image, REVISION, "revision", same_commit);
    let of_version = judge_agreement(case.image, VERSION, "version", same_spelling);
    of_revision.into_iter().chain(of_version).collect()
}

/// `None` if nothing states it.
fn judge_agreement(
    whole: &Image,
    name: &str,
    noun: &str,
    is_same: fn(&str, &str) -> bool,
) -> Option<Judgement> {
    let places = places_by_value(whole, name);
    if places.is_empty() {
        return None;
    }
    let unlabelled = unlabelled_among_labelled(whole, name);
    let all_agree = places.keys().all(|a| places.keys().all(|b| is_same(a, b)));
    let judgement = if !all_agree {
        Judgement::failed(format!("the release states more than one {noun}"))
    } else if !unlabelled.is_empty() {
        Judgement::warned(format!(
            "{unlabelled} has no {noun} label, though other platforms have"
        ))
    } else {
        return Some(Judgement::passed(format!(
            "the {noun} is the same throughout"
        )));
    };
    let found: Vec<String> = places
        .iter()
        .map(|(value, places)| format!("{} in {}", clip(value, 100), list(places)))
        .collect();
    let remedy = "Build all platforms from one commit, with the same labels and annotations.";
    Some(
        judgement
            .contrast(format!("one {noun}"), found.join("; "))
            .remedy(remedy),
    )
}

/// Each value of a label or an annotation, and the places that state it.
fn places_by_value<'a>(whole: &'a Image, name: &str) -> BTreeMap<&'a str, Vec<String>> {
    let annotated = |annotations: &'a Annotations| annotations.get(name).map(String::as_str);
    let mut places: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    let mut note = |value: Option<&'a str>, place: String| {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            places.entry(value).or_default().push(place);
        }
    };
    for index in &whole.indexes {
        note(
            annotated(&index.annotations),
            "the index's annotation".into(),
        );
    }
    for image in &whole.platforms {
        let of_manifest = image.manifest.iter().map(|document| &document.annotations);
        for annotations in of_manifest.chain([&image.entry.annotations]) {
            note(
                annotated(annotations),
                format!("the annotation of {}", image.platform),
            );
        }
        note(image.label(name), image.platform.to_string());
    }
    places
}

fn unlabelled_among_labelled(whole: &Image, name: &str) -> String {
    let read = whole.platforms.iter().filter(|image| image.config.is_ok());
    let (labelled, unlabelled): (Vec<_>, Vec<_>) =
        read.partition(|image| image.label(name).is_some());
    if labelled.is_empty() {
        String::new()
    } else {
        list(unlabelled.iter().map(|image| &image.platform))
    }
}

fn required(case: &Case) -> Vec<Judgement> {
    let wanted = &case.image_spec.labels;
    if wanted.is_empty() {
        return vec![Judgement::skipped("the policy requires no other label")];
    }
    case.each_config(|_, config| {
        let wrong = wanted
            .iter()
            .filter_map(|(name, pattern)| judge_required(case, config, name, pattern));
        unless_any(
            wrong,
            Judgement::passed(format!("it has {}", list(wanted.keys()))),
        )
    })
}

/// `None` if the label is as it should be.
fn judge_required(
    case: &Case,
    config: &ImageConfig,
    name: &str,
    pattern: &Template,
) -> Option<Judgement> {
    let pattern = match pattern.fill(case.whole().placeholders()) {
        Ok(pattern) => pattern,
        Err(fault) => return Some(Judgement::unread(&fault)),
    };
    let (trouble, found) = match config.label(name) {
        Some(found) if glob(&pattern, found) => return None,
        Some(found) => ("has another value", found),
        None => ("is missing", "nothing"),
    };
    let judgement = Judgement::failed(format!("the label {name} {trouble}"))
        .contrast(pattern, clip(found, LONGEST_VALUE))
        .remedy("Set it when building.");
    Some(judgement)
}
