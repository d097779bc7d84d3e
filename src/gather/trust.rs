//! Signatures, and whether a stranger can pull the release.

use futures::StreamExt;

use super::Reader;
use super::tree::Tree;
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::oci::{Digest, Name, Platform, Reference, Source};
use crate::policy::format::Subject;
use crate::policy::{Rules, Signer};
use crate::release::{Attempt, Release};
use crate::store::{Access, Store};
use crate::tools::cosign;

const COSIGNS_AT_ONCE: usize = 4;

/// The parts of the release that `subject` stands for, each by digest.
fn parts(
    release: &Release,
    rules: &Rules,
    subject: Subject,
) -> Vec<(String, Option<Platform>, Result<Reference>)> {
    let local = |what: &str| {
        Fault::unknown(format!("{what} is not in a registry"))
            .remedy("Push it to one as a candidate first.")
    };
    let at = |digest: &Digest| match &release.source {
        Source::Registry(reference) => Ok(reference.name.at(digest)),
        _ => Err(local("the image")),
    };
    match subject {
        Subject::Index => vec![(
            "the image".into(),
            None,
            release
                .root
                .clone()
                .map_err(Fault::blameless)
                .and_then(|root| at(&root.digest)),
        )],
        Subject::Platforms => {
            let images = release.images.iter();
            images
                .map(|image| {
                    (
                        format!("the {} image", image.platform),
                        Some(image.platform.clone()),
                        at(&image.entry.digest),
                    )
                })
                .collect()
        }
        Subject::Chart => {
            let reference = match &release.chart {
                Some(Ok(chart)) => chart
                    .bundle
                    .published
                    .as_ref()
                    .map(|(reference, document)| reference.name.at(&document.digest))
                    .ok_or_else(|| local("the chart")),
                Some(Err(fault)) => Err(fault.clone().blameless()),
                None if rules.policy.chart.reference.is_some() => return Vec::new(),
                None => Err(Fault::unknown("no chart was given")
                    .remedy("Give --chart, or name it in the policy.")),
            };
            vec![("the chart".into(), None, reference)]
        }
    }
}

pub async fn signatures(release: &Release, rules: &Rules, context: &Context) -> Vec<Attempt> {
    let wanted = rules
        .policy
        .signatures
        .iter()
        .filter(|_| !rules.is_off(CheckId::TrustSignature));
    let attempts = wanted.flat_map(|signature| {
        let subjects = signature.subjects.as_deref().unwrap_or(&[Subject::Index]);
        subjects
            .iter()
            .flat_map(|subject| parts(release, rules, *subject))
            .map(move |(part, platform, reference)| async move {
                let attestation = signature.attestation.as_deref();
                let outcome = async {
                    let reference = reference?;
                    let signer = Signer::filled_in(&signature.signer, release.template(rules))?;
                    cosign::verify(&reference, &signer, attestation, context).await
                };
                let signer = signature
                    .signer
                    .key
                    .as_ref()
                    .or(signature.signer.identity.as_ref())
                    .cloned()
                    .unwrap_or_default();
                let kind = attestation.map_or("signature".into(), |predicate| {
                    format!("{predicate} attestation")
                });
                Attempt {
                    subject: format!("{kind} by {signer} on {part}"),
                    platform,
                    outcome: outcome.await,
                }
            })
    });
    futures::stream::iter(attempts)
        .buffered(COSIGNS_AT_ONCE)
        .collect()
        .await
}

/// A candidate that is on disk, or yet to be copied under its final name, may be private; `promote` checks the copy.
pub async fn anonymous_pulls(release: &Release, rules: &Rules, context: &Context) -> Vec<Attempt> {
    let is_final =
        matches!(&release.source, Source::Registry(own) if rules.name.as_ref() == Some(&own.name));
    let is_chart_final = !rules.asserted.is_chart_moving
        && release
            .chart()
            .is_some_and(|chart| chart.bundle.published.is_some());
    let subjects = [Subject::Index, Subject::Chart]
        .into_iter()
        .filter(|_| rules.policy.public && !rules.is_off(CheckId::TrustPublic));
    let subjects = subjects.filter(|subject| {
        if *subject == Subject::Index {
            is_final
        } else {
            is_chart_final
        }
    });
    let pull = async |(subject, platform, reference): (String, _, Result<Reference>)| {
        let outcome = match reference {
            Ok(Reference {
                name,
                digest: Some(digest),
                ..
            }) => pull_anonymously(&name, &digest, context).await,
            other => other.map(drop),
        };
        Attempt {
            subject,
            platform,
            outcome,
        }
    };
    futures::future::join_all(
        subjects
            .flat_map(|subject| parts(release, rules, subject))
            .map(pull),
    )
    .await
}

/// Reads every manifest, and the smallest blob, with no credentials.
pub async fn pull_anonymously(name: &Name, digest: &Digest, context: &Context) -> Result<()> {
    let reader = Reader::new(Store::registry(name, Access::Anonymous, context), context);
    let tree = Tree::read(&reader, &reader.store.document(digest).await?.into()).await;
    tree.leaves
        .iter()
        .try_for_each(|leaf| leaf.manifest.clone().map(drop))?;
    match tree
        .blobs()
        .filter(|blob| !blob.is_foreign())
        .min_by_key(|blob| blob.size)
    {
        Some(blob) => reader.whole(blob).await,
        None => Ok(()),
    }
}
