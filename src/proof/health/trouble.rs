//! What can go wrong for good with one container. No I/O.

use super::container::{Container, VerifiedImage};
use crate::check_id::CheckId;
use crate::proof::cluster::object::text;
use crate::proof::halt::Halt;
use crate::report::Judgement;
use crate::text::clip;

pub const LOAD_IT: &str = "Load it with an `image` step in the scenario's `setup`.";
const LONGEST_MESSAGE: usize = 400;

/// The kubelet's reasons for a container to be waiting, by what they mean for a proof.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    /// It will wait for ever.
    CannotStart,
    /// A pull has failed, and the next may work.
    PullFailed,
    CannotPull,
}

pub fn obstacle(container: Container) -> Option<Obstacle> {
    let waiting = container.waiting();
    match text(&waiting["reason"]) {
        "InvalidImageName"
        | "RunContainerError"
        | "CreateContainerError"
        | "CrashLoopBackOff"
        | "StartError" => Some(Obstacle::CannotStart),
        "ErrImagePull" => Some(Obstacle::PullFailed),
        "ImagePullBackOff" | "ErrImageNeverPull" => Some(Obstacle::CannotPull),
        // This shares its reason with a missing Secret, which may yet appear.
        _ if text(&waiting["message"]).contains("runAsNonRoot") => Some(Obstacle::CannotStart),
        _ => None,
    }
}

/// `earlier_restarts` are those from before the proof began.
pub fn trouble(container: Container, image: &VerifiedImage, earlier_restarts: u64) -> Option<Halt> {
    if has_another_build(container, image) {
        return Some(Halt::of(CheckId::ProofImage, wrong_image(container, image)));
    }
    let has_restarted = container.restarts() > earlier_restarts;
    if has_restarted || (container.must_stay_up() && container.has_ended()) {
        let halt = Halt::of(CheckId::ProofRestarts, restarted(container));
        return Some(halt.with_crash_log(container.log_of_ending()));
    }
    let judgement = match obstacle(container)? {
        Obstacle::CannotStart => cannot_start(container),
        Obstacle::CannotPull => cannot_pull(container).remedy(how_to_provide(container, image)),
        Obstacle::PullFailed => return None,
    };
    Some(Halt::of(CheckId::ProofReady, judgement).with_crash_log(container.log_of_ending()))
}

/// It names the release's repository, but not the verified image.
fn has_another_build(container: Container, image: &VerifiedImage) -> bool {
    let Some(reference) = image.own_reference(container.spec) else {
        return false;
    };
    if container.image_id().is_some() {
        return !image.runs_in(container);
    }
    let is_unpulled = matches!(
        obstacle(container),
        Some(Obstacle::PullFailed | Obstacle::CannotPull)
    );
    is_unpulled && image.was_loaded_without(&reference)
}

fn wrong_image(container: Container, image: &VerifiedImage) -> Judgement {
    let title = container.title();
    let named = container.image();
    Judgement::failed(format!(
        "container {title} runs {named}, which is not the verified image"
    ))
    .contrast(image.shown(), container.image_id().unwrap_or(named))
    .remedy("Have the manifests name this release.")
}

fn restarted(container: Container) -> Judgement {
    let title = container.title();
    let termination = container.last_termination();
    let found = format!(
        "exit status {} ({}) {}",
        termination["exitCode"],
        text(&termination["reason"]),
        clip(text(&termination["message"]), LONGEST_MESSAGE)
    );
    Judgement::failed(format!("container {title} ended, and has to be restarted"))
        .contrast("no restart", found.trim_end())
        .remedy("Read its log.")
}

fn cannot_start(container: Container) -> Judgement {
    Judgement::failed(format!("container {} cannot start", container.title()))
        .contrast("a running container", why_waiting(container))
}

pub fn cannot_pull(container: Container) -> Judgement {
    Judgement::unknown(format!(
        "the node cannot pull {} for container {}: {}",
        container.image(),
        container.title(),
        why_waiting(container)
    ))
}

fn how_to_provide(container: Container, image: &VerifiedImage) -> &'static str {
    match image.own_reference(container.spec) {
        Some(_) => "Set its imagePullPolicy to IfNotPresent in the values.",
        None => LOAD_IT,
    }
}

fn why_waiting(container: Container) -> String {
    let waiting = container.waiting();
    let message = clip(text(&waiting["message"]), LONGEST_MESSAGE);
    format!("{}: {message}", text(&waiting["reason"]))
}
