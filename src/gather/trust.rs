//! Signatures, and whether a stranger can pull the release.

use futures::StreamExt;
use futures::future::join_all;

use super::image::OpenImage;
use super::reader::Reader;
use super::signature;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::memo::Memo;
use crate::oci::{Digest, Name, Platform, Source};
use crate::policy::{Credential, Placeholders, RequiredSignature, Signer, Subject};
use crate::release::{Attempt, Image, Packages, Release, Trust};
use crate::spec::{ChartState, ImageSpec, Spec, Target, Wanted};
use crate::store::{Access, Store};
use crate::tools::cosign::Question;

const COSIGNS_AT_ONCE: usize = 4;

/// Something in a registry, by digest.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Pinned {
    name: Name,
    digest: Digest,
}

/// One part of the release that can be signed or pulled.
struct Part {
    description: String,
    image: Option<String>,
    platform: Option<Platform>,
    pinned: Result<Pinned>,
}

#[derive(PartialEq, Eq, Hash)]
struct SignatureQuery {
    subject: Pinned,
    signer: Signer,
    attestation: Option<String>,
}

/// Asks each question once, however many targets need its answer.
#[derive(Default)]
pub struct TrustReader {
    signatures: Memo<SignatureQuery, Result<()>>,
    anonymous_pulls: Memo<Pinned, Result<()>>,
}

impl TrustReader {
    pub async fn read(
        &self,
        spec: &Spec,
        target: &Target,
        release: &Release,
        context: &Context,
    ) -> Trust {
        let placeholders = target.placeholders(release.history.merge_commit());
        let mut verifications = Vec::new();
        for required in &spec.signatures {
            for part in required
                .subjects
                .iter()
                .flat_map(|subject| parts(*subject, spec, target, release))
            {
                verifications.push(self.signature(required, part, placeholders, context));
            }
        }
        let public_parts = parts_in_place(spec, target, release);
        let (signatures, anonymous_pulls) = tokio::join!(
            futures::stream::iter(verifications)
                .buffered(COSIGNS_AT_ONCE)
                .collect(),
            join_all(
                public_parts
                    .into_iter()
                    .map(|part| self.anonymous_pull(part, context))
            ),
        );
        Trust {
            signatures,
            anonymous_pulls,
        }
    }

    async fn signature(
        &self,
        required: &RequiredSignature,
        part: Part,
        placeholders: Placeholders<'_>,
        context: &Context,
    ) -> Attempt {
        let attestation = required.attestation.as_deref();
        let outcome = async {
            let subject = part.pinned?;
            let signer = required.signer.fill(placeholders)?;
            let question = Question {
                subject: &subject.name.at(&subject.digest),
                signer: &signer,
                attestation,
            };
            let query = SignatureQuery {
                subject: subject.clone(),
                signer: signer.clone(),
                attestation: required.attestation.clone(),
            };
            let verify = signature::verify(&question, &subject.digest, context);
            self.signatures.get(query, verify).await
        };
        let kind = attestation.map_or("signature".into(), |predicate| {
            format!("{predicate} attestation")
        });
        let signer = match &required.signer.credential {
            Credential::Key(key) => key,
            Credential::Keyless { identity, .. } => identity.as_str(),
        };
        Attempt {
            outcome: outcome.await,
            subject: format!("{kind} by {signer} on {}", part.description),
            image: part.image,
            platform: part.platform,
        }
    }

    async fn anonymous_pull(&self, part: Part, context: &Context) -> Attempt {
        let outcome = async {
            let pinned = part.pinned?;
            let pull = pull_anonymously(&pinned.name, &pinned.digest, context);
            self.anonymous_pulls.get(pinned.clone(), pull).await
        };
        Attempt {
            outcome: outcome.await,
            subject: part.description,
            image: part.image,
            platform: part.platform,
        }
    }
}

fn governed_images<'a>(
    spec: &'a Spec,
    release: &'a Release,
) -> impl Iterator<Item = (&'a ImageSpec, &'a Image)> {
    spec.images
        .iter()
        .zip(release.images.iter())
        .filter(|(spec, _)| spec.is_governed())
}

fn parts(subject: Subject, spec: &Spec, target: &Target, release: &Release) -> Vec<Part> {
    let images = governed_images(spec, release);
    match subject {
        Subject::Index => images
            .map(|(spec, image)| index_part(spec, image))
            .collect(),
        Subject::Platforms => images
            .flat_map(|(spec, image)| platform_parts(spec, image))
            .collect(),
        Subject::Chart if matches!(target.chart, Wanted::SwitchedOff) => Vec::new(),
        Subject::Chart => vec![chart_part(&release.packages)],
    }
}

/// The parts that must be public already. One that is on disk, or yet to be copied to its final
/// name, may be private, and `promote` checks the copy.
fn parts_in_place(spec: &Spec, target: &Target, release: &Release) -> Vec<Part> {
    let mut parts = Vec::new();
    if !spec.must_be_public {
        return parts;
    }
    for (spec, image) in governed_images(spec, release) {
        if let Source::Registry(source) = &spec.source
            && spec
                .final_name_for(target)
                .map_or(!spec.is_candidate_elsewhere(), |name| {
                    name.name == source.name
                })
        {
            parts.push(index_part(spec, image));
        }
    }
    let is_published = release
        .packages
        .readable_chart()
        .is_some_and(|chart| chart.bundle.published.is_some());
    if is_published && spec.options.chart_state == ChartState::InPlace {
        parts.push(chart_part(&release.packages));
    }
    parts
}

fn not_in_a_registry(what: &str) -> Fault {
    Fault::unknown(format!("{what} is not in a registry"))
        .remedy("Push it to one as a candidate first.")
}

fn pinned_in(source: &Source, digest: &Digest) -> Result<Pinned> {
    match source {
        Source::Registry(reference) => Ok(Pinned {
            name: reference.name.clone(),
            digest: digest.clone(),
        }),
        _ => Err(not_in_a_registry("the image")),
    }
}

fn index_part(spec: &ImageSpec, image: &Image) -> Part {
    let root = image.root.clone().map_err(Fault::blameless);
    Part {
        description: "the image".into(),
        image: Some(spec.title()),
        platform: None,
        pinned: root.and_then(|root| pinned_in(&spec.source, &root.digest)),
    }
}

fn platform_parts(spec: &ImageSpec, image: &Image) -> impl Iterator<Item = Part> {
    image.platforms.iter().map(|image| Part {
        description: format!("the {} image", image.platform),
        image: Some(spec.title()),
        platform: Some(image.platform.clone()),
        pinned: pinned_in(&spec.source, &image.entry.digest),
    })
}

fn chart_part(packages: &Packages) -> Part {
    let pinned =
        match &packages.chart {
            Some(Ok(chart)) => match &chart.bundle.published {
                Some((reference, document)) => Ok(Pinned {
                    name: reference.name.clone(),
                    digest: document.digest.clone(),
                }),
                None => Err(not_in_a_registry("the chart")),
            },
            Some(Err(fault)) => Err(fault.clone().blameless()),
            None => Err(Fault::unknown("no chart was given")
                .remedy("Give --chart, or name it in the policy.")),
        };
    Part {
        description: "the chart".into(),
        image: None,
        platform: None,
        pinned,
    }
}

/// Reads every manifest, and the smallest blob, with no credentials.
pub async fn pull_anonymously(name: &Name, digest: &Digest, context: &Context) -> Result<()> {
    let store = Store::registry(name, Access::Anonymous, context);
    let root = store.document(digest).await?;
    let OpenImage { reader, tree, .. } = OpenImage::under(Reader::new(store, context), root).await;
    for leaf in &tree.leaves {
        leaf.manifest.clone()?;
    }
    match tree
        .blobs()
        .filter(|blob| !blob.is_foreign())
        .min_by_key(|blob| blob.size)
    {
        Some(blob) => reader.whole(blob).await,
        None => Ok(()),
    }
}
