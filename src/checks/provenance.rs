//! What BuildKit's provenance says.

use super::go::expected_commit;
use super::{Case, Check, unless_any};
use crate::check_id::CheckId;
use crate::release::{PlatformImage, Provenance};
use crate::report::Judgement;
use crate::text::list;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::ProvenanceSubject,
        title: "Provenance is about the manifest that it is attached to",
        about: "The subject of a SLSA 0.2 or 1 statement in the index is that platform's manifest.",
        blind: "Who wrote it, since it is unsigned. Provenance attached as a referrer.",
        gap: "",
        run: Some(subject),
    },
    Check {
        id: CheckId::ProvenanceRevision,
        title: "Provenance names the merge commit",
        about: "The commit that BuildKit recorded is compared with the merge commit. Against the revision label \
                alone, or for a dirty tree, it only warns.",
        blind: "A build whose context was not a git checkout.",
        gap: "",
        run: Some(revision),
    },
];

fn each_provenance(
    case: &Case,
    judge: impl Fn(&PlatformImage, &Provenance) -> Option<Judgement>,
) -> Vec<Judgement> {
    case.each_image(|image| {
        let unread = case
            .release
            .attachments_of(image)
            .filter_map(|attachment| attachment.outcome.as_ref().err())
            .map(Judgement::unread);
        let read = case
            .release
            .provenance_of(image)
            .filter_map(|provenance| match provenance {
                Ok(provenance) => judge(image, provenance),
                Err(fault) => Some(
                    Judgement::of_fault(&fault.clone().about("its provenance"))
                        .remedy("Build it again."),
                ),
            });
        unless_any(
            unread.chain(read),
            Judgement::skipped("it has no provenance that says"),
        )
    })
}

fn subject(case: &Case) -> Vec<Judgement> {
    let release = case.release;
    let attached = each_provenance(case, |image, provenance| {
        match &provenance.subjects[..] {
        // BuildKit names no subject for an image that it did not push.
        [] => None,
        subjects if subjects.contains(&image.entry.digest) => {
            Some(Judgement::passed("the provenance is about this manifest"))
        }
        subjects => Some(
            Judgement::failed("the provenance is about another manifest")
                .contrast(&image.entry.digest, list(subjects))
                .remedy("Publish the image as it was built. Changing it afterwards leaves its provenance behind."),
        ),
    }
    });
    let is_listed = |digest| {
        release
            .images
            .iter()
            .any(|image| Some(&image.entry.digest) == Option::as_ref(&digest))
    };
    let orphans = release.attachments.iter().filter(|other| {
        !other.provenance.is_empty()
            && other.entry.is_attestation()
            && !is_listed(other.entry.attested())
    });
    let orphans = orphans.map(|orphan| {
        Judgement::failed("the index holds provenance for a manifest that it does not list")
            .contrast("one of the platforms' manifests", list(orphan.entry.attested()))
            .in_manifest(&orphan.entry.digest)
            .remedy("Publish the index as it was built, or drop the attestation along with its platform.")
    });
    attached.into_iter().chain(orphans).collect()
}

fn revision(case: &Case) -> Vec<Judgement> {
    // Given an annotated tag as its context, BuildKit records the tag's own object.
    let tag = case
        .release
        .git
        .as_ref()
        .and_then(|git| git.tag.as_ref()?.1.as_ref().ok());
    each_provenance(case, |image, provenance| {
        let (expected, found) = (
            expected_commit(case, image)?,
            provenance.revision.as_deref()?,
        );
        let (commit, is_dirty) = found
            .strip_suffix("-dirty")
            .map_or((found, false), |commit| (commit, true));
        let is_tag_object = tag.is_some_and(|tag| {
            expected.value.is_named_by(tag.commit.as_str())
                && tag
                    .object
                    .iter()
                    .flatten()
                    .any(|object| object.is_named_by(commit))
        });
        let finding = match expected.value.is_named_by(commit) || is_tag_object {
            true if !is_dirty => {
                return Some(Judgement::passed(format!("the provenance names {found}")));
            }
            true => Judgement::warned("the provenance says that the tree was dirty"),
            false => Judgement::failed_if(
                expected.is_asserted,
                format!(
                    "the provenance names {found}, not {}",
                    expected.value.short()
                ),
            ),
        };
        Some(
            finding
                .contrast(
                    format!("{} (from {})", expected.value, expected.origin),
                    found,
                )
                .remedy("Build from a clean checkout of the merge commit."),
        )
    })
}
