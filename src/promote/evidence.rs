//! Whether the reports of `prove` runs show what the policy demands of these very digests.

use std::path::{Path, PathBuf};

use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::files;
use crate::limits::{Limit, Limits};
use crate::oci::Platform;
use crate::policy::Template;
use crate::policy::format::Signer;
use crate::report::{Finding, Judgement, PackageRecord, ProofRecord, Report, SCHEMA, Verdict};
use crate::text::list;
use crate::tools::{cosign, scratch_folder};

/// One scenario that must have been proved, as it and its values are on disk now.
pub struct Requirement {
    pub name: String,
    pub scenario_digest: String,
    pub values_digest: String,
    /// Any one will do if there are none.
    pub platforms: Vec<Platform>,
}

pub struct Evidence {
    path: PathBuf,
    bytes: Vec<u8>,
    report: Report,
}

pub fn read(path: &Path, limits: &Limits) -> Result<Evidence> {
    let bytes = files::read(path, Limit::FileSize, limits)?;
    let parsed = serde_json::from_str::<Report>(&crate::yaml::decode(&bytes).unwrap_or_default());
    let report = parsed
        .ok()
        .filter(|report| report.schema == SCHEMA)
        .ok_or_else(|| {
            Fault::unknown(format!("{} is not a {SCHEMA} report", path.display()))
                .remedy("Write it with `relproof prove --output json=FILE`.")
        })?;
    Ok(Evidence {
        path: path.to_owned(),
        bytes,
        report,
    })
}

impl Evidence {
    /// Checks the bytes that were parsed, not the file, which may have changed since.
    async fn verify(
        &self,
        signer: &Signer,
        template: Template<'_>,
        context: &Context,
    ) -> Result<()> {
        let bundle = PathBuf::from(format!("{}.sigstore.json", self.path.display()));
        if !bundle.is_file() {
            let remedy = format!(
                "Sign it with `cosign sign-blob --bundle {} {}`.",
                bundle.display(),
                self.path.display()
            );
            return Err(Fault::broken(format!("there is no {}", bundle.display())).remedy(remedy));
        }
        let folder = scratch_folder()?;
        let copy = folder.path().join("report.json");
        std::fs::write(&copy, &self.bytes).map_err(Fault::scratch)?;
        let signer = crate::policy::Signer::filled_in(signer, template)?;
        cosign::verify_file(&copy, &bundle, &signer, context).await
    }

    /// Why a proof in this report does not speak of this promotion, if it does not.
    fn mismatch(&self, proof: &ProofRecord, wanted: &Requirement, now: &Report) -> Option<String> {
        let (theirs, ours) = (&self.report.subject, &now.subject);
        let content = |package: &Option<PackageRecord>| {
            package
                .as_ref()
                .map(|package| package.content_digest.clone())
        };
        let is_own_image = ours.platforms.iter().any(|image| {
            Some(&image.platform) == proof.platform.as_ref()
                && Some(&image.digest) == proof.manifest.as_ref()
        });
        let why = match () {
            () if theirs.digest != ours.digest => "it is of another image",
            () if proof.platform.is_none() => "it did not run",
            () if !proof.authoritative || !proof.cluster.own => {
                return Some(format!(
                    "it is not authoritative ({})",
                    list(&proof.not_authoritative_because)
                ));
            }
            () if !is_own_image => "it ran another manifest",
            () if content(&theirs.chart) != content(&ours.chart) => "it installed another chart",
            () if content(&theirs.kustomize) != content(&ours.kustomize) => {
                "it installed another bundle"
            }
            () if self.report.policy.digest != now.policy.digest => "it ran under another policy",
            () if proof.scenario_digest != wanted.scenario_digest => {
                "it ran another scenario, or other files"
            }
            () if proof.values_digest != wanted.values_digest => {
                "it was installed with other values"
            }
            () if proof.verdict == Verdict::Incomplete => "it did not finish",
            () => return None,
        };
        Some(why.into())
    }
}

/// `now` is the report of this promotion's own verification.
pub async fn weigh(
    all: &[Evidence],
    required: &[Requirement],
    signer: Option<&Signer>,
    now: &Report,
    template: Template<'_>,
    context: &Context,
) -> Vec<Finding> {
    let (mut findings, mut trusted) = (Vec::new(), Vec::new());
    for evidence in all {
        match futures::future::OptionFuture::from(
            signer.map(|signer| evidence.verify(signer, template, context)),
        )
        .await
        {
            Some(Err(fault)) => findings.push(Judgement::of_fault(
                &fault.about(format!("the signature of {}", evidence.path.display())),
            )),
            _ => trusted.push(evidence),
        }
    }
    let proofs = || {
        trusted.iter().flat_map(|evidence| {
            evidence
                .report
                .proofs
                .iter()
                .map(move |proof| (*evidence, proof))
        })
    };
    // A failed proof of these bytes stands, whether or not the policy asked for it or another run passed.
    for (evidence, proof) in proofs().filter(|(evidence, proof)| {
        proof.verdict == Verdict::Rejected && evidence.report.subject.digest == now.subject.digest
    }) {
        let finding = Judgement::failed(format!(
            "{} shows that the proof {} failed",
            evidence.path.display(),
            proof.scenario
        ));
        findings.push(Judgement {
            platform: proof.platform.clone(),
            ..finding.remedy("Mend the release.")
        });
    }
    for wanted in required {
        let platforms: Vec<Option<String>> = if wanted.platforms.is_empty() {
            vec![None]
        } else {
            wanted
                .platforms
                .iter()
                .map(|platform| Some(platform.to_string()))
                .collect()
        };
        for platform in platforms {
            let relevant = || {
                proofs().filter(|(_, proof)| {
                    platform.is_none() || proof.platform.is_none() || proof.platform == platform
                })
            };
            let counts = relevant().find(|(evidence, proof)| {
                evidence.mismatch(proof, wanted, now).is_none()
                    && proof.verdict == Verdict::Accepted
            });
            let finding = match counts {
                Some((evidence, proof)) => Judgement::passed(format!(
                    "{} proves `{}`",
                    evidence.path.display(),
                    wanted.name
                ))
                .on(list(&proof.platform)),
                None => {
                    let reasons = relevant().map(|(evidence, proof)| {
                        format!(
                            "{}: {}",
                            evidence.path.display(),
                            evidence
                                .mismatch(proof, wanted, now)
                                .unwrap_or("it failed".into())
                        )
                    });
                    let found = Some(reasons.collect::<Vec<_>>().join("; "))
                        .filter(|reasons| !reasons.is_empty());
                    Judgement::unknown(format!("there is no evidence for the proof `{}`", wanted.name))
                        .contrast("an authoritative proof of these digests", found.as_deref().unwrap_or("no report of `prove` on this platform"))
                        .remedy("Run `relproof prove --output json=FILE` on that platform, with the same policy and chart, and give --evidence FILE.")
                }
            };
            findings.push(Judgement {
                platform: platform.or(finding.platform.clone()),
                ..finding
            });
        }
    }
    if findings.is_empty() {
        findings.push(Judgement::skipped("the policy requires no proof"));
    }
    findings
        .into_iter()
        .map(|finding| finding.by(CheckId::PromoteEvidence))
        .collect()
}
