//! How far the checks hold an image that is read only because a package deploys it.

use super::case::Case;
use super::launch::launch;
use crate::check_id::CheckId;
use crate::release::{Contents, PlatformImage, Use};
use crate::report::{Judgement, Outcome};
use crate::spec::Role;
use crate::start::{Problem, Purpose};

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
    let gives_command = |used: &Use| {
        used.container()
            .is_some_and(|container| !container.command.is_empty())
    };
    !case.image_spec.is_governed() && uses(case).iter().all(gives_command)
}

/// Those of its own chains that its pods meet, with their arguments and mounts. No pod runs a
/// HEALTHCHECK. `None` if it is held to all of them.
pub fn problems_met(
    case: &Case,
    image: &PlatformImage,
    contents: &Contents,
) -> Option<Vec<Problem>> {
    if case.image_spec.is_governed() {
        return None;
    }
    let process = &image.config.as_ref().ok()?.process;
    let own = contents
        .chains
        .iter()
        .find(|chain| chain.purpose == Purpose::Command)?;
    let met_by = |used: &Use| match used.container() {
        Some(container) => {
            launch(container, process)
                .follow(&contents.rootfs, &image.platform)
                .problems
        }
        None => own.problems.clone(),
    };
    Some(uses(case).iter().flat_map(met_by).collect())
}

fn uses<'a>(case: &Case<'a>) -> Vec<Use<'a>> {
    let mut uses = case.release.packages.uses();
    uses.retain(|used| case.image_spec.aliases.contains(&used.reference));
    uses
}

pub fn weigh(judgement: Judgement, check: CheckId, case: &Case) -> Judgement {
    let spec = case.image_spec;
    let is_guessed = spec.role == Role::Found;
    if is_guessed && judgement.outcome == Outcome::Unknown {
        let gap = format!(
            "all of {}, which could not be checked in full",
            spec.title()
        );
        return Judgement::unverified(gap, judgement.message)
            .remedy("to insist, give --with or set `companions`");
    }
    judgement.only_warn_if(spec.is_only_for_tests || (is_guessed && is_about_the_release(check)))
}
