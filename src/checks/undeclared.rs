//! How far the checks hold an image that is read only because a package deploys it.

use super::case::Case;
use crate::check_id::CheckId;
use crate::report::{Judgement, Outcome};
use crate::spec::Role;

/// Whether it compares an image with what the release is said to be, and not with its own bytes.
fn is_about_the_release(check: CheckId) -> bool {
    use CheckId::{GoDirty, GoRevision, ProvenanceRevision, WorkloadImage};
    check.family() == "labels"
        || matches!(
            check,
            GoRevision | GoDirty | ProvenanceRevision | WorkloadImage
        )
}

pub fn applies(check: CheckId, case: &Case) -> bool {
    let spec = case.image_spec;
    if spec.role.is_declared() {
        return true;
    }
    // Another target's packages may be the ones that deploy it.
    let named = &case.release.packages.named_images;
    let is_deployed_here = spec.aliases.iter().any(|alias| named.contains_key(alias));
    let is_anyones = spec.role == Role::Deployed && check != CheckId::LabelsRequired;
    let is_moot = check.family() == "start" && is_own_command_unused(case);
    is_deployed_here && !is_moot && !(is_anyones && is_about_the_release(check))
}

/// Every pod gives it a command, so `workload.start` alone says whether it starts.
pub fn is_own_command_unused(case: &Case) -> bool {
    let spec = case.image_spec;
    if spec.is_governed() {
        return false;
    }
    let uses = case.release.packages.uses();
    let mut own = uses
        .iter()
        .filter(|used| spec.aliases.contains(&used.reference));
    own.all(|used| {
        used.container()
            .is_some_and(|container| !container.command.is_empty())
    })
}

pub fn weigh(judgement: Judgement, check: CheckId, case: &Case) -> Judgement {
    let spec = case.image_spec;
    let is_guessed = spec.role == Role::Found;
    if is_guessed && judgement.outcome == Outcome::Unknown {
        let gap = format!(
            "all of {}, which could not be checked in full",
            spec.title()
        );
        return Judgement::unverified(gap, judgement.message);
    }
    judgement.only_warn_if(spec.is_only_for_tests || (is_guessed && is_about_the_release(check)))
}
