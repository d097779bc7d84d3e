//! Each container of the release's image starts as its pod runs it.

use itertools::Itertools;

use super::manifests::{pulls_this_image, with_manifests_of};
use crate::checks::case::{Case, unless_any};
use crate::checks::launch::{expand_all, launch};
use crate::checks::problems::{judgement, nothing_reached};
use crate::checks::undeclared;
use crate::kubernetes::{Action, Container, Trigger};
use crate::oci::Process;
use crate::release::{PlatformImage, Use};
use crate::report::Judgement;
use crate::rootfs::Rootfs;
use crate::start::{Chain, Launch};
use crate::text::{clip, count};

struct Files<'a> {
    rootfs: &'a Rootfs,
    /// The start chains whose problems other checks report.
    judged: &'a [Chain],
}

pub fn starts(case: &Case) -> Vec<Judgement> {
    with_manifests_of(case, || {
        let mut own = case.release.packages.uses();
        own.retain(|used| pulls_this_image(used, case));
        let mut judgements: Vec<Judgement> = own
            .iter()
            .filter_map(|used| judge_confinement(used, case))
            .collect();
        let are_chains_judged = !undeclared::is_own_command_unused(case);
        judgements.extend(case.each_contents(|image, contents| {
            let judged = if are_chains_judged {
                &contents.chains[..]
            } else {
                &[]
            };
            judge_platform(
                &own,
                image,
                &Files {
                    rootfs: &contents.rootfs,
                    judged,
                },
            )
        }));
        judgements
    })
}

fn judge_confinement(used: &Use, case: &Case) -> Option<Judgement> {
    let (container, place) = (used.container()?, &used.place);
    if case
        .image
        .platforms
        .iter()
        .any(|image| container.may_run_on(&image.platform))
    {
        return None;
    }
    let judgement = Judgement::failed(format!(
        "{place} is confined to nodes that the release has no image for"
    ));
    let remedy = "Add that platform, or change the pod's nodeSelector or affinity.";
    Some(judgement.remedy(remedy).only_warn_if(container.is_test))
}

fn judge_platform(own: &[Use], image: &PlatformImage, files: &Files) -> Vec<Judgement> {
    let Ok(config) = &image.config else {
        return Vec::new();
    };
    let containers = own.iter().filter_map(Use::container);
    let here: Vec<&Container> = containers
        .filter(|container| container.may_run_on(&image.platform))
        .collect();
    if here.is_empty() {
        return vec![nothing_reached()];
    }
    let judge = |container: &&Container| {
        let judgements = judge_container(container, &config.process, image, files).into_iter();
        let is_test = container.is_test;
        judgements.map(move |judgement| judgement.only_warn_if(is_test))
    };
    // Several renderings may hold the same container.
    let distinct = here.iter().flat_map(judge).unique();
    let message = format!(
        "nothing in the pods stops {} from starting",
        count(here.len(), "container")
    );
    unless_any(distinct, Judgement::passed(message))
}

fn judge_container(
    container: &Container,
    process: &Process,
    image: &PlatformImage,
    files: &Files,
) -> Vec<Judgement> {
    let place = &container.place;
    let main = launch(container, process);
    let mut judgements: Vec<Judgement> = judge_non_root(container, process).into_iter().collect();
    if main.argv.is_empty() {
        let judgement =
            Judgement::failed(format!("{place} has no command, and neither has the image"));
        judgements.push(judgement.remedy("Set `command`, or give the image an entrypoint."));
    }
    judgements.extend(new_problems(&main, place, image, files));
    for Action { trigger, command } in &container.actions {
        // The kubelet fills variables into a probe's command, and not into a hook's.
        let argv = match trigger {
            Trigger::Probe(_) => expand_all(command, container),
            Trigger::Hook(_) => command.iter().cloned().map(Some).collect(),
        };
        let action = Launch {
            argv,
            ..main.clone()
        };
        judgements.extend(new_problems(
            &action,
            &format!("the {trigger} of {place}"),
            image,
            files,
        ));
    }
    judgements
}

/// Those that no other check reports.
fn new_problems(
    launch: &Launch,
    place: &str,
    image: &PlatformImage,
    files: &Files,
) -> Vec<Judgement> {
    let mut judgements = Vec::new();
    for mut problem in launch.follow(files.rootfs, &image.platform).problems {
        if !files
            .judged
            .iter()
            .any(|chain| chain.problems.contains(&problem))
        {
            problem.message = format!("{place}: {}", problem.message);
            judgements.push(judgement(&problem, image));
        }
    }
    judgements
}

/// The kubelet's own test, which never reads `/etc/passwd`.
fn judge_non_root(container: &Container, process: &Process) -> Option<Judgement> {
    if !container.run_as_non_root {
        return None;
    }
    let user = process.user.split(':').next().unwrap_or_default();
    let found = match (container.run_as_user, user.parse::<u32>()) {
        (Some(0), _) => "runAsUser is 0".to_owned(),
        (Some(_), _) | (None, Ok(1..)) => return None,
        (None, _) if user.is_empty() || user == "0" => "the image runs as root".to_owned(),
        (None, _) => format!("the image's user is the name {}", clip(user, 100)),
    };
    let message = format!(
        "{} sets runAsNonRoot, but {found}, so the kubelet refuses to start it",
        container.place
    );
    let judgement = Judgement::failed(message)
        .contrast("a user given as a number other than 0", found)
        .remedy("Write USER as a number in the Dockerfile, or set runAsUser.");
    Some(judgement)
}
