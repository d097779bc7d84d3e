//! The labels name this release.

use super::case::{Case, unless_any};
use super::record::{Check, Run, Unchecked};
use super::stated::{INHERITED, LONGEST_VALUE, Place, Stated};
use super::{agreement, companions};
use crate::check_id::CheckId;
use crate::oci::{ImageConfig, REVISION, VERSION};
use crate::policy::Template;
use crate::report::Judgement;
use crate::spec::{Claim, Origin, Role};
use crate::text::{clip, glob, list};
use crate::version::{Fit, TagShape, Version, VersionName, fit};

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::LabelsRevision,
        title: "Each revision label is the merge commit",
        about: "`org.opencontainers.image.revision` is compared with `--revision`, or else with \
                the commit of the release's git tag. Where no platform has the label, the \
                annotation stands in.",
        blind: "A right label on the wrong bytes. `go.revision` and `provenance.revision` look \
                further.",
        gap: Some(Unchecked {
            what: "the merge commit",
            remedy: "give --revision or --git-repo",
        }),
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
        gap: Some(Unchecked {
            what: "the version",
            remedy: "give --expect-version",
        }),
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
        about: "Different values in the labels, or in the index's annotations, mean that the \
                platforms came from different builds. A platform's annotation that differs only \
                warns, since it may be inherited from the base image. So does a label that only \
                some platforms have.",
        blind: "Other labels.",
        gap: None,
        run: Run::PerImage(agreement::agree),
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

/// Judges what each platform states. To read the label alone and whole, use `case.each_config`.
fn each_stated_value(
    case: &Case,
    name: &str,
    judge: impl Fn(Option<Stated>) -> Judgement,
) -> Vec<Judgement> {
    case.each_config(|image, _| vec![judge(Stated::by(case.image, image, name))])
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
    each_stated_value(case, REVISION, |stated| match stated {
        Some(stated) if expected.value.is_named_by(&stated.value) => {
            Judgement::passed(format!("the revision {stated}"))
        }
        Some(stated) => {
            let remedy = match stated.place {
                Place::Label => "Build from the merge commit, and set the label in that build.",
                Place::Annotation | Place::AnnotationOfBase => INHERITED,
            };
            Judgement::failed(format!(
                "the revision {stated}, not the merge commit {merge}"
            ))
            .contrast(expected, stated.value)
            .remedy(remedy)
        }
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
    each_stated_value(case, VERSION, |stated| match stated {
        Some(stated) if version.is_named_by(&stated.value) => {
            Judgement::passed(format!("the version {stated}"))
        }
        Some(stated) => {
            let message = format!("the version {stated}, but the release is {version}");
            // What is the base's is as good as no version at all.
            let is_certain =
                expected.is_asserted && (must_exist || stated.place != Place::AnnotationOfBase);
            let remedy = match stated.place {
                Place::Label => format!(
                    "Set {VERSION} when building; without that, the base image's is inherited."
                ),
                Place::Annotation | Place::AnnotationOfBase => INHERITED.into(),
            };
            Judgement::failed_if(is_certain, message)
                .contrast(expected, stated.value)
                .remedy(remedy)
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
