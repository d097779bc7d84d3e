//! A pod's containers, and whether one runs the verified image. No I/O.

use serde_json::Value;

use crate::oci::{Digest, Name, Reference};
use crate::proof::cluster::object::{items, name, number, text, title};

/// A container that the kubelet has reported on.
#[derive(Clone, Copy)]
pub struct Container<'a> {
    pub pod: &'a Value,
    pub spec: &'a Value,
    pub status: &'a Value,
}

/// The init containers come first.
pub fn container_specs(pod: &Value) -> impl Iterator<Item = &Value> {
    items(&pod["spec"]["initContainers"]).chain(items(&pod["spec"]["containers"]))
}

/// The init containers come first.
pub fn containers(pod: &Value) -> impl Iterator<Item = Container<'_>> {
    let init_statuses = items(&pod["status"]["initContainerStatuses"]);
    let statuses = init_statuses.chain(items(&pod["status"]["containerStatuses"]));
    statuses.filter_map(move |status| {
        let spec = container_specs(pod).find(|spec| spec["name"] == status["name"])?;
        Some(Container { pod, spec, status })
    })
}

/// What the diagnostics call a container's log.
pub fn log_name(pod: &Value, container_name: &str) -> String {
    format!("{}.{container_name}", name(pod))
}

impl<'a> Container<'a> {
    pub fn name(self) -> &'a str {
        text(&self.status["name"])
    }

    /// Such as `manager of Pod/app`.
    pub fn title(self) -> String {
        format!("{} of {}", self.name(), title(self.pod))
    }

    /// The image as the pod names it.
    pub fn image(self) -> &'a str {
        text(&self.spec["image"])
    }

    /// The image as the node knows it. `None` until it has been pulled.
    pub fn image_id(self) -> Option<&'a str> {
        self.status["imageID"].as_str().filter(|id| !id.is_empty())
    }

    pub fn restarts(self) -> u64 {
        number(&self.status["restartCount"])
    }

    /// Why it has not started, or null.
    pub fn waiting(self) -> &'a Value {
        &self.status["state"]["waiting"]
    }

    pub fn has_ended(self) -> bool {
        self.status["state"]["terminated"].is_object()
    }

    /// How it last ended, or null.
    pub fn last_termination(self) -> &'a Value {
        let state = if self.has_ended() {
            "state"
        } else {
            "lastState"
        };
        &self.status[state]["terminated"]
    }

    /// The name of its log, if it has run and ended.
    pub fn log_of_ending(self) -> Option<String> {
        let has_ever_ended = self.last_termination().is_object();
        has_ever_ended.then(|| log_name(self.pod, self.name()))
    }

    pub fn has_ended_badly(self) -> bool {
        self.has_ended() && self.last_termination()["exitCode"] != 0
    }

    /// An init container, or one in a Job, is meant to end.
    pub fn must_stay_up(self) -> bool {
        let pod_spec = &self.pod["spec"];
        pod_spec["restartPolicy"] == "Always"
            && items(&pod_spec["containers"]).any(|spec| spec == self.spec)
    }
}

/// How the verified image shows in a pod.
#[derive(Clone)]
pub struct VerifiedImage {
    /// A container that names one of these is meant to run it.
    pub repositories: Vec<Name>,
    /// The names that it was loaded into the node under, if it was.
    pub loaded_as: Vec<Reference>,
    /// Every digest by which the kubelet may report it. The first is the release's own.
    pub digests: Vec<Digest>,
}

impl VerifiedImage {
    /// The image that a container's spec names, if it is in one of the release's repositories.
    pub(super) fn own_reference(&self, spec: &Value) -> Option<Reference> {
        let reference: Reference = text(&spec["image"]).parse().ok()?;
        self.repositories
            .contains(&reference.name)
            .then_some(reference)
    }

    pub(super) fn runs_in(&self, container: Container) -> bool {
        let Some(id) = container.image_id() else {
            return false;
        };
        self.digests
            .iter()
            .any(|digest| id.ends_with(&digest.to_string()))
    }

    /// It was loaded, and this is not among its names.
    pub(super) fn was_loaded_without(&self, reference: &Reference) -> bool {
        let is_same = |loaded: &Reference| {
            loaded == reference || (reference.digest.is_some() && loaded.digest == reference.digest)
        };
        !self.loaded_as.is_empty() && !self.loaded_as.iter().any(is_same)
    }

    /// What a result says was expected.
    pub(super) fn shown(&self) -> String {
        self.digests
            .first()
            .map(Digest::to_string)
            .unwrap_or_default()
    }
}
