//! The release is signed, and public, where the policy says so.

use super::case::{Whole, unless_any};
use super::record::{Check, Run, Unchecked};
use crate::check_id::CheckId;
use crate::fault::Blame;
use crate::release::Attempt;
use crate::report::Judgement;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::TrustSignature,
        title: "The required signatures and attestations verify",
        about: "cosign is run on each subject by digest, with the policy's key or keyless \
                identity and issuer. Unsigned or wrongly signed fails, and an attestation is no \
                signature. If cosign cannot tell, or what is attached cannot be read, it is \
                unknown.",
        blind: "What an attestation's predicate says. Images that are not in a registry.",
        gap: Some(Unchecked {
            what: "signatures",
            remedy: "set `signatures` in the policy",
        }),
        run: Run::Once(signature),
    },
    Check {
        id: CheckId::TrustPublic,
        title: "The image and the chart can be pulled with no credentials",
        about: "Applies where the policy sets `public`. A job that is logged in never notices a \
                private package.",
        blind: "Access that is granted by network rather than by credentials.",
        gap: None,
        run: Run::Once(public),
    },
];

fn signature(whole: &Whole) -> Vec<Judgement> {
    each_attempt(
        &whole.release.trust.signatures,
        |Attempt {
             subject, outcome, ..
         }| match outcome {
            Ok(()) => Judgement::passed(format!("verified the {subject}")),
            Err(fault) => {
                Judgement::of_fault(&fault.clone().about(format!("there is no valid {subject}")))
                    .remedy("Sign that digest with cosign, as the signer that the policy names.")
            }
        },
    )
}

fn public(whole: &Whole) -> Vec<Judgement> {
    each_attempt(
        &whole.release.trust.anonymous_pulls,
        |Attempt {
             subject, outcome, ..
         }| match outcome {
            Ok(()) => Judgement::passed(format!("{subject} can be pulled with no credentials")),
            Err(fault) => {
                Judgement::of_fault(&fault.clone().about(format!("{subject} is not public")))
                    .remedy("Make the package public in the registry's settings.")
            }
        },
    )
}

/// `judge` is given only the attempts that came to an answer.
fn each_attempt(attempts: &[Attempt], judge: impl Fn(&Attempt) -> Judgement) -> Vec<Judgement> {
    let judgements = attempts.iter().map(|attempt| {
        let judgement = match &attempt.outcome {
            Err(fault) if fault.blame == Blame::Unknown => {
                Judgement::unread(&fault.clone().about(&attempt.subject))
            }
            _ => judge(attempt),
        };
        Judgement {
            image: attempt.image.clone(),
            platform: attempt.platform.as_ref().map(ToString::to_string),
            ..judgement
        }
    });
    unless_any(
        judgements,
        Judgement::skipped("the policy does not require it of this reference"),
    )
}
