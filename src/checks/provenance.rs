//! What BuildKit's provenance says.

use super::case::{Case, unless_any};
use super::record::{Check, Run};
use crate::check_id::CheckId;
use crate::release::{Attachment, History, Image, PlatformImage, Provenance};
use crate::report::Judgement;
use crate::spec::Claim;
use crate::text::list;
use crate::version::Commit;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::ProvenanceSubject,
        title: "Provenance is about the manifest that it is attached to",
        about: "The subject of a SLSA 0.2 or 1 statement in the index is that platform's manifest.",
        blind: "Who wrote it, since it is unsigned. Provenance attached as a referrer.",
        gap: None,
        run: Run::PerImage(subject),
    },
    Check {
        id: CheckId::ProvenanceRevision,
        title: "Provenance names the merge commit",
        about: "The commit that BuildKit recorded is compared with the merge commit. Against \
                the revision label alone, or for a dirty tree, it only warns.",
        blind: "A build whose context was not a git checkout.",
        gap: None,
        run: Run::PerImage(revision),
    },
];

/// `judge` gives `None` for provenance that does not say.
fn each_provenance(
    case: &Case,
    judge: impl Fn(&PlatformImage, &Provenance) -> Option<Judgement>,
) -> Vec<Judgement> {
    case.each_platform(|image| {
        let faults = case
            .image
            .attachments_of(image)
            .filter_map(|attachment| attachment.outcome.as_ref().err());
        let judged = case
            .image
            .provenance_of(image)
            .filter_map(|provenance| match provenance {
                Ok(provenance) => judge(image, provenance),
                Err(fault) => Some(
                    Judgement::of_fault(&fault.clone().about("its provenance"))
                        .remedy("Build it again."),
                ),
            });
        unless_any(
            faults.map(Judgement::unread).chain(judged),
            Judgement::skipped("it has no provenance that says"),
        )
    })
}

fn subject(case: &Case) -> Vec<Judgement> {
    let mut judgements = each_provenance(case, judge_subject);
    let attachments = case.image.attachments.iter();
    judgements.extend(attachments.filter_map(|attachment| judge_orphan(attachment, case.image)));
    judgements
}

fn judge_subject(image: &PlatformImage, provenance: &Provenance) -> Option<Judgement> {
    // BuildKit names no subject for an image that it did not push.
    if provenance.subjects.is_empty() {
        return None;
    }
    if provenance.subjects.contains(&image.entry.digest) {
        return Some(Judgement::passed("the provenance is about this manifest"));
    }
    let judgement = Judgement::failed("the provenance is about another manifest")
        .contrast(&image.entry.digest, list(&provenance.subjects))
        .remedy(
            "Publish the image as it was built. Changing it afterwards leaves its \
                 provenance behind.",
        );
    Some(judgement)
}

fn judge_orphan(attachment: &Attachment, whole: &Image) -> Option<Judgement> {
    let attested = attachment.entry.attested();
    let is_listed = whole
        .platforms
        .iter()
        .any(|image| Some(&image.entry.digest) == attested.as_ref());
    if is_listed || attachment.provenance.is_empty() || !attachment.entry.is_attestation() {
        return None;
    }
    let judgement = Judgement::failed(
        "the index holds provenance for a manifest that it does not list",
    )
    .contrast("one of the platforms' manifests", list(attested))
    .in_manifest(&attachment.entry.digest)
    .remedy("Publish the index as it was built, or drop the attestation along with its platform.");
    Some(judgement)
}

fn revision(case: &Case) -> Vec<Judgement> {
    each_provenance(case, |image, provenance| {
        let expected = case.expected_commit(image)?;
        Some(judge_revision(
            provenance.revision.as_deref()?,
            &expected,
            &case.release.history,
        ))
    })
}

fn judge_revision(found: &str, expected: &Claim<Commit>, history: &History) -> Judgement {
    let commit = found.strip_suffix("-dirty").unwrap_or(found);
    let is_dirty = commit != found;
    let is_right =
        expected.value.is_named_by(commit) || is_tag_of(commit, &expected.value, history);
    let judgement = if !is_right {
        let message = format!(
            "the provenance names {found}, not {}",
            expected.value.short()
        );
        Judgement::failed_if(expected.is_asserted, message)
    } else if is_dirty {
        Judgement::warned("the provenance says that the tree was dirty")
    } else {
        return Judgement::passed(format!("the provenance names {found}"));
    };
    judgement
        .contrast(expected, found)
        .remedy("Build from a clean checkout of the merge commit.")
}

/// Given an annotated tag as its context, BuildKit records the tag's own object.
fn is_tag_of(found: &str, commit: &Commit, history: &History) -> bool {
    let Some(Ok(tag)) = history.tag().map(|lookup| &lookup.found) else {
        return false;
    };
    let is_its_object = matches!(&tag.object, Ok(Some(object)) if object.is_named_by(found));
    is_its_object && commit.is_named_by(tag.commit.as_str())
}
