//! The release is signed, and public, where the policy says so.

use super::{Case, Check, unless_any};
use crate::check_id::CheckId;
use crate::release::Attempt;
use crate::report::Judgement;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::TrustSignature,
        title: "The required signatures and attestations verify",
        about: "cosign is run on each subject by digest, with the policy's key or keyless identity and issuer. \
                Unsigned or wrongly signed fails. If cosign cannot tell, it is unknown.",
        blind: "What an attestation's predicate says. Images that are not in a registry.",
        gap: "signatures",
        run: Some(signature),
    },
    Check {
        id: CheckId::TrustPublic,
        title: "The image and the chart can be pulled with no credentials",
        about: "Applies where the policy sets `public`. A job that is logged in never notices a private package.",
        blind: "Access that is granted by network rather than by credentials.",
        gap: "",
        run: Some(public),
    },
];

fn judge(
    attempts: &[Attempt],
    passed: impl Fn(&str) -> String,
    failed: impl Fn(&str) -> String,
    remedy: &str,
) -> Vec<Judgement> {
    let finding = |attempt: &Attempt| {
        let finding = match &attempt.outcome {
            Ok(()) => Judgement::passed(passed(&attempt.subject)),
            Err(fault) if fault.blame == crate::fault::Blame::Unknown => {
                Judgement::unread(&fault.clone().about(&attempt.subject))
            }
            Err(fault) => {
                Judgement::of_fault(&fault.clone().about(failed(&attempt.subject))).remedy(remedy)
            }
        };
        Judgement {
            platform: attempt.platform.as_ref().map(ToString::to_string),
            ..finding
        }
    };
    unless_any(
        attempts.iter().map(finding),
        Judgement::skipped("the policy does not require it of this reference"),
    )
}

fn signature(case: &Case) -> Vec<Judgement> {
    let (passed, failed) = (
        |what: &str| format!("verified the {what}"),
        |what: &str| format!("there is no valid {what}"),
    );
    judge(
        &case.release.signatures,
        passed,
        failed,
        "Sign that digest with cosign, as the signer that the policy names.",
    )
}

fn public(case: &Case) -> Vec<Judgement> {
    let (passed, failed) = (
        |what: &str| format!("{what} can be pulled with no credentials"),
        |what: &str| format!("{what} is not public"),
    );
    judge(
        &case.release.anonymous_pulls,
        passed,
        failed,
        "Make the package public in the registry's settings.",
    )
}
