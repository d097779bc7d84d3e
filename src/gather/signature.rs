//! Whether a subject has a signature or an attestation.
//!
//! cosign's "yes" is final, and its "no" is not. It passes over any bundle that it fails to
//! download, and once it has one it no longer looks under the tags. So after a "no" the bundles are
//! read here, and cosign judges them one by one.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use bytes::Bytes;
use serde_json::Value;

use crate::context::Context;
use crate::fault::{Blame, Fault, Result, present};
use crate::limits::Limit;
use crate::oci::{Descriptor, Digest};
use crate::store::{Access, Store};
use crate::tools::cosign::{self, Question, Storage};

const BUNDLE_TYPE: &str = "application/vnd.dev.sigstore.bundle";

pub async fn verify(question: &Question<'_>, digest: &Digest, context: &Context) -> Result<()> {
    let Err(first_answer) = question.ask_of_registry(Storage::Usual, context).await else {
        return Ok(());
    };
    let reads_bundles = cosign::reads_bundles(context).await?;
    let store = Store::registry(&question.subject.name, Access::Pull, context);
    let referrers = store.referrers(digest).await.map_err(about_referrers)?;
    let count = referrers.entries.len() as u64;
    context
        .limits
        .enforce(Limit::IndexWidth, count, "the list of referrers")?;

    let mut faults = Vec::new();
    for entry in &referrers.entries {
        let answer = match bundle(&store, entry).await {
            Ok(Some(bundle)) if predicate_of(&bundle).as_deref() == Some(question.predicate()) => {
                if reads_bundles {
                    question.ask_of_bundle(&bundle, digest, context).await
                } else {
                    Err(needs_cosign_3())
                }
            }
            Ok(_) => continue,
            Err(fault) => Err(about_referrers(fault)),
        };
        match answer {
            Ok(()) => return Ok(()),
            Err(fault) => faults.push(fault),
        }
    }
    let of_tags = if reads_bundles && !referrers.entries.is_empty() {
        match question.ask_of_registry(Storage::Tags, context).await {
            Ok(()) => return Ok(()),
            Err(fault) if fault.blame == Blame::Unknown => fault,
            // The first "no" also knows of the bundles.
            Err(_) if first_answer.blame == Blame::Broken => first_answer,
            Err(fault) => fault,
        }
    } else {
        first_answer
    };
    faults.extend(referrers.denial.map(about_referrers));
    Err(most_telling(faults, of_tags))
}

/// Whatever could not be told may be the valid one.
fn most_telling(of_bundles: Vec<Fault>, of_tags: Fault) -> Fault {
    let all = of_bundles.into_iter().chain([of_tags.clone()]);
    all.min_by_key(|fault| fault.blame != Blame::Unknown)
        .unwrap_or(of_tags)
}

fn about_referrers(fault: Fault) -> Fault {
    fault
        .blameless()
        .about("what is attached to it could not be read")
}

fn needs_cosign_3() -> Fault {
    Fault::unknown("it is kept as a bundle, which cosign 2 does not verify")
        .remedy("Install cosign 3, which verifies both kinds.")
}

/// `None` for a referrer of another kind, and for one that has been deleted.
async fn bundle(store: &Store, entry: &Descriptor) -> Result<Option<Bytes>> {
    let Some(document) = present(store.document(&entry.digest).await)? else {
        return Ok(None);
    };
    match document.image().map(|manifest| &manifest.layers[..]) {
        Some([layer]) if layer.media_type.starts_with(BUNDLE_TYPE) => {
            present(store.bytes(layer, Limit::AttestationSize).await)
        }
        _ => Ok(None),
    }
}

/// Of the statement in it, which is what the signature covers.
fn predicate_of(bundle: &[u8]) -> Option<String> {
    let bundle: Value = serde_json::from_slice(bundle).ok()?;
    let payload = BASE64
        .decode(bundle["dsseEnvelope"]["payload"].as_str()?)
        .ok()?;
    let statement: Value = serde_json::from_slice(&payload).ok()?;
    Some(statement["predicateType"].as_str()?.to_owned())
}
