//! Which of the required proofs the evidence shows.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::file::Evidence;
use super::requirement::Requirement;
use crate::oci::{Digest, Platform};
use crate::release::{Bundle, Packages, PlatformImage, Release};
use crate::report::{ImageRecord, Judgement, PackageRecord, ProofRecord, Subject, Verdict};
use crate::spec::{ImageSpec, Spec, Target, Wanted};
use crate::text::list;

/// One proof in one report.
struct Offered<'a> {
    evidence: &'a Evidence,
    proof: &'a ProofRecord,
}

/// What is being promoted to one target.
struct Promoted<'a> {
    spec: &'a Spec,
    target: &'a Target,
    release: &'a Release,
}

pub fn weigh(
    evidence: &[&Evidence],
    required: &[Requirement],
    spec: &Spec,
    target: &Target,
    release: &Release,
) -> Vec<Judgement> {
    let promoted = Promoted {
        spec,
        target,
        release,
    };
    let mut offered = Vec::new();
    for evidence in evidence {
        offered.extend(
            evidence
                .report
                .proofs
                .iter()
                .map(|proof| Offered { evidence, proof }),
        );
    }
    let mut judgements: Vec<Judgement> = offered
        .iter()
        .filter_map(|offered| promoted.failure(offered))
        .collect();
    for wanted in required {
        if wanted.platforms.is_empty() {
            judgements.push(promoted.judge(wanted, &offered.iter().collect::<Vec<_>>()));
        }
        for platform in wanted.platforms.iter().map(Platform::to_string) {
            // One that did not run has no platform, and is worth naming as the reason.
            let may_be_of_it = |offered: &&Offered| {
                offered
                    .proof
                    .platform
                    .as_ref()
                    .is_none_or(|ran| *ran == platform)
            };
            let relevant: Vec<&Offered> = offered.iter().filter(may_be_of_it).collect();
            judgements.push(promoted.judge(wanted, &relevant).on(&platform));
        }
    }
    judgements
}

impl Promoted<'_> {
    fn is_subject_of(&self, evidence: &Evidence) -> bool {
        evidence.report.subject.digest == self.release.images[0].digest().map(Digest::to_string)
    }

    fn companions(&self) -> impl Iterator<Item = (&ImageSpec, Option<String>)> {
        let images = self
            .spec
            .images
            .iter()
            .zip(self.release.images.iter())
            .skip(1);
        images.map(|(spec, image)| (spec, image.digest().map(Digest::to_string)))
    }

    /// One that the proof ran, and that is not what this release has or deploys.
    fn replaced_companion<'s>(&self, proved: &'s Subject) -> Option<&'s str> {
        let is_kept = |theirs: &&ImageRecord| {
            let mut named = self.release.packages.named_images.values().flatten();
            match self
                .companions()
                .find(|(spec, _)| spec.title() == theirs.image)
            {
                Some((_, digest)) => digest == theirs.digest,
                None => named.any(|named| Some(named.digest.to_string()) == theirs.digest),
            }
        };
        let replaced = proved.companions.iter().find(|theirs| !is_kept(theirs))?;
        Some(&replaced.image)
    }

    /// One of this release's that the proof did not have. A node may also have pulled it, by a name
    /// that the report gives this digest for.
    fn unproved_companion(&self, proved: &Subject) -> Option<String> {
        let is_proved = |(spec, digest): &(&ImageSpec, Option<String>)| {
            let names = spec.aliases.iter().map(ToString::to_string);
            let pulled: Vec<&String> = names
                .filter_map(|name| proved.named_images.get(&name))
                .collect();
            let is_loaded = proved
                .companions
                .iter()
                .any(|theirs| theirs.digest == *digest);
            let is_pulled = digest
                .as_ref()
                .is_some_and(|digest| pulled.contains(&digest));
            // Older reports leave out what only an argument names, and it is not being promoted.
            let is_beside_the_point = !spec.role.is_declared() && pulled.is_empty();
            is_loaded || is_pulled || is_beside_the_point
        };
        let (spec, _) = self.companions().find(|companion| !is_proved(companion))?;
        Some(spec.title())
    }

    fn is_from_another_release(&self, proof: &ProofRecord) -> bool {
        let both = proof
            .upgraded_from
            .as_ref()
            .zip(self.release.previous.image(0));
        both.is_some_and(|(theirs, ours)| theirs.digest != ours.digest.to_string())
    }

    /// A failed proof of these bytes stands, whether or not it was required or another run passed.
    fn failure(&self, Offered { evidence, proof }: &Offered) -> Option<Judgement> {
        let is_of_these = self.is_subject_of(evidence)
            && self.replaced_companion(&evidence.report.subject).is_none();
        if proof.verdict != Verdict::Rejected || !is_of_these {
            return None;
        }
        let message = format!(
            "{} shows that the proof {} failed",
            evidence.path.display(),
            proof.scenario
        );
        Some(Judgement {
            platform: proof.platform.clone(),
            ..Judgement::failed(message).remedy("Mend the release.")
        })
    }

    fn judge(&self, wanted: &Requirement, offered: &[&Offered]) -> Judgement {
        let name = wanted.title();
        let mut reasons = Vec::new();
        for offered in offered {
            let path = offered.evidence.path.display();
            match self.objection(offered, wanted) {
                Some(why) => reasons.push(format!("{path}: {why}")),
                None => {
                    return Judgement::passed(format!("{path} proves {name}"))
                        .on(list(&offered.proof.platform));
                }
            }
        }
        let found = if reasons.is_empty() {
            "no report of `prove` on this platform".into()
        } else {
            reasons.iter().unique().join("; ")
        };
        Judgement::unknown(format!("there is no evidence for the proof {name}"))
            .contrast("an authoritative proof of these digests", found)
            .remedy(
                "Run `relproof prove --output json=FILE` on that platform, with the same \
                     policy and chart, and give --evidence FILE.",
            )
    }

    /// Why this proof does not count, if it does not.
    fn objection(
        &self,
        Offered { evidence, proof }: &Offered,
        wanted: &Requirement,
    ) -> Option<String> {
        let report = &evidence.report;
        let packages = &self.release.packages;
        let chart = packages.readable_chart().map(|chart| &chart.bundle);
        let policy = self.spec.policy_file().map(|file| file.digest.to_string());
        let not_authoritative = format!(
            "it is not authoritative ({})",
            list(&proof.not_authoritative_because)
        );
        let replaced = self.replaced_companion(&report.subject).map(str::to_owned);
        let other_companion = replaced.or_else(|| self.unproved_companion(&report.subject));
        let of_other_companion = format!("it is not of this release's {}", list(&other_companion));
        let placeholders = self
            .target
            .placeholders(self.release.history.merge_commit());
        let difference = wanted.difference(proof, placeholders);
        let is_own = proof.cluster.own || proof.in_container;
        let conditions = [
            (self.is_subject_of(evidence), "it is of another image"),
            (other_companion.is_none(), &of_other_companion),
            (proof.platform.is_some(), "it did not run"),
            (proof.authoritative && is_own, &not_authoritative),
            (
                self.release.images[0]
                    .platforms
                    .iter()
                    .any(|image| ran(proof, image)),
                "it ran another manifest",
            ),
            (
                is_same_package(&self.target.chart, chart, &report.subject.chart),
                "it installed another chart",
            ),
            (
                is_same_package(
                    &self.target.bundle,
                    packages.readable_bundle(),
                    &report.subject.kustomize,
                ),
                "it installed another bundle",
            ),
            (
                has_same_manifests(packages, &report.subject.manifests),
                "it was given other manifests",
            ),
            (
                report.policy.digest == policy,
                "it ran under another policy",
            ),
            (difference.is_none(), difference.unwrap_or_default()),
            (proof.verdict != Verdict::Incomplete, "it did not finish"),
            (
                !self.is_from_another_release(proof),
                "it upgraded from another release than the previous one",
            ),
            (proof.verdict == Verdict::Accepted, "it failed"),
        ];
        conditions
            .into_iter()
            .find(|(holds, _)| !holds)
            .map(|(_, otherwise)| otherwise.to_owned())
    }
}

fn ran(proof: &ProofRecord, image: &PlatformImage) -> bool {
    proof.platform == Some(image.platform.to_string())
        && proof.manifest == Some(image.entry.digest.to_string())
}

/// A channel that has no such package takes a proof of the image, however that was installed.
fn is_same_package<Rules>(
    wanted: &Wanted<Rules>,
    ours: Option<&Bundle>,
    theirs: &Option<PackageRecord>,
) -> bool {
    let ours = ours.map(|bundle| bundle.package.digest().as_ref().map(Digest::to_string));
    let theirs = theirs.as_ref().map(|record| record.content_digest.clone());
    matches!(wanted, Wanted::SwitchedOff) || ours == theirs
}

fn has_same_manifests(ours: &Packages, theirs: &[PackageRecord]) -> bool {
    let ours = ours
        .manifests
        .iter()
        .flatten()
        .map(|file| Some(file.digest.to_string()));
    let theirs = theirs.iter().map(|record| record.content_digest.clone());
    ours.collect::<BTreeSet<_>>() == theirs.collect()
}
