//! The three things that every proof shows: the workloads are ready, they run the verified image, and none restarts.

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::Value;

use super::Halt;
use super::api::{items, text, title};
use super::watch::{Log, Verb};
use crate::check_id::CheckId;
use crate::oci::{Digest, Name, Reference};
use crate::report::Judgement;
use crate::text::{clip, list};

const WORKLOAD_KINDS: [&str; 6] = [
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "ReplicaSet",
    "Job",
    "Pod",
];
/// A container that waits for one of these reasons will wait for ever.
const HOPELESS: [&str; 5] = [
    "InvalidImageName",
    "RunContainerError",
    "CreateContainerError",
    "CrashLoopBackOff",
    "StartError",
];
const UNPULLED: [&str; 2] = ["ImagePullBackOff", "ErrImageNeverPull"];

pub struct Health {
    pub pods: usize,
    pub own_names: Vec<Name>,
    /// The names that the image was loaded under, if it was.
    pub loaded_as: Vec<Reference>,
    /// Every digest by which the kubelet may report the verified image.
    pub identities: Vec<Digest>,
    /// With the namespace that each went to. Empty until the installation has finished.
    pub workloads: RefCell<Vec<(Value, String)>>,
    /// Pods that were there before an installation are not part of it.
    pub is_installing: bool,
}

fn statuses(pod: &Value) -> impl Iterator<Item = (&Value, &Value)> {
    let pairs = [
        ("initContainerStatuses", "initContainers"),
        ("containerStatuses", "containers"),
    ];
    pairs.into_iter().flat_map(move |(statuses, specs)| {
        items(&pod["status"][statuses]).filter_map(move |status| {
            Some((
                status,
                items(&pod["spec"][specs]).find(|spec| spec["name"] == status["name"])?,
            ))
        })
    })
}

fn has_condition(object: &Value, kind: &str) -> bool {
    items(&object["status"]["conditions"])
        .any(|condition| condition["type"] == kind && condition["status"] == "True")
}

pub fn is_workload(object: &Value) -> bool {
    WORKLOAD_KINDS.contains(&text(&object["kind"]))
        && matches!(text(&object["apiVersion"]), "v1" | "apps/v1" | "batch/v1")
}

pub fn is_ready(object: &Value) -> bool {
    let (status, number) = (&object["status"], |value: &Value| {
        value.as_u64().unwrap_or(0)
    });
    let is_observed =
        number(&status["observedGeneration"]) >= number(&object["metadata"]["generation"]);
    match text(&object["kind"]) {
        "Job" => has_condition(object, "Complete") || object["spec"]["suspend"] == true,
        "Pod" => has_condition(object, "Ready") || status["phase"] == "Succeeded",
        "Node" => has_condition(object, "Ready"),
        "DaemonSet" => {
            is_observed
                && number(&status["numberReady"]) >= number(&status["desiredNumberScheduled"])
        }
        _ => {
            is_observed
                && number(&status["readyReplicas"])
                    >= object["spec"]["replicas"].as_u64().unwrap_or(1)
        }
    }
}

pub fn has_failed(object: &Value) -> bool {
    (object["kind"] == "Job" && has_condition(object, "Failed"))
        || (object["kind"] == "Pod" && object["status"]["phase"] == "Failed")
}

impl Health {
    fn own_reference(&self, container: &Value) -> Option<Reference> {
        text(&container["image"])
            .parse()
            .ok()
            .filter(|reference: &Reference| self.own_names.contains(&reference.name))
    }

    fn is_verified(&self, status: &Value) -> bool {
        self.identities
            .iter()
            .any(|digest| text(&status["imageID"]).ends_with(&digest.to_string()))
    }

    pub fn is_of_release(&self, pod: &Value) -> bool {
        let is_owner = |(workload, namespace): &(Value, String)| {
            let labels = workload["spec"]["selector"]["matchLabels"]
                .as_object()
                .filter(|labels| !labels.is_empty());
            pod["metadata"]["namespace"] == namespace.as_str()
                && (labels.is_some_and(|labels| {
                    labels
                        .iter()
                        .all(|(key, value)| pod["metadata"]["labels"][key] == *value)
                }) || title(workload) == title(pod))
        };
        ["containers", "initContainers"]
            .iter()
            .flat_map(|key| items(&pod["spec"][key]))
            .any(|container| self.own_reference(container).is_some())
            || statuses(pod).any(|(status, _)| self.is_verified(status))
            || self.workloads.borrow().iter().any(is_owner)
    }

    /// Every state of the release's pods, with how often each container had restarted when the run began.
    fn states<'a>(&self, log: &'a Log) -> Vec<(&'a Value, Option<&'a Value>)> {
        let pods = || {
            log.changes
                .iter()
                .filter(|change| change.stream == self.pods)
        };
        let earlier: HashMap<&str, &Value> = pods()
            .filter(|change| change.verb == Verb::Listed)
            .map(|change| (change.uid(), &*change.object))
            .collect();
        let mut verdicts: HashMap<&str, bool> = HashMap::new();
        let is_relevant = |change: &&'a super::watch::Change| {
            let is_before_this = self.is_installing && earlier.contains_key(change.uid());
            let is_leaving = !change.object["metadata"]["deletionTimestamp"].is_null();
            let verdict = verdicts.entry(change.uid()).or_default();
            *verdict = *verdict || (!is_before_this && self.is_of_release(&change.object));
            *verdict && !is_leaving
        };
        pods()
            .filter(is_relevant)
            .map(|change| (&*change.object, earlier.get(change.uid()).copied()))
            .collect()
    }

    /// The first thing that has gone wrong for good.
    pub fn trouble(&self, log: &Log) -> Option<Halt> {
        self.states(log).into_iter().find_map(|(pod, earlier)| {
            statuses(pod).find_map(|(status, spec)| {
                let before = earlier
                    .and_then(|pod| statuses(pod).find(|(old, _)| old["name"] == status["name"]))
                    .map_or(&Value::Null, |(old, _)| &old["restartCount"]);
                self.container_trouble(pod, status, spec, before.as_u64().unwrap_or(0))
            })
        })
    }

    fn container_trouble(
        &self,
        pod: &Value,
        status: &Value,
        spec: &Value,
        earlier_restarts: u64,
    ) -> Option<Halt> {
        let place = format!("container {} of {}", text(&status["name"]), title(pod));
        let (waiting, own, image) = (
            &status["state"]["waiting"],
            self.own_reference(spec),
            text(&spec["image"]),
        );
        let why = format!(
            "{}: {}",
            text(&waiting["reason"]),
            clip(text(&waiting["message"]), 400)
        );
        let is_unpulled =
            UNPULLED.contains(&text(&waiting["reason"])) || waiting["reason"] == "ErrImagePull";
        let is_loaded = |own: &Reference| {
            self.loaded_as
                .iter()
                .any(|name| name == own || (own.digest.is_some() && name.digest == own.digest))
        };
        let is_another = match text(&status["imageID"]) {
            "" => is_unpulled && !self.loaded_as.is_empty() && !own.as_ref().is_some_and(is_loaded),
            _ => !self.is_verified(status),
        };
        let ended = [
            &status["state"]["terminated"],
            &status["lastState"]["terminated"],
        ]
        .into_iter()
        .find(|state| state.is_object())
        .unwrap_or(&Value::Null);
        let must_stay_up = pod["spec"]["restartPolicy"] == "Always"
            && items(&pod["spec"]["containers"]).any(|container| container == spec);
        Some(match () {
            () if own.is_some() && is_another => Judgement::failed(format!(
                "{place} runs {image}, which is not the verified image"
            ))
            .contrast(
                list(self.identities.first()),
                Some(text(&status["imageID"]))
                    .filter(|id| !id.is_empty())
                    .unwrap_or(image),
            )
            .remedy("Have the manifests name this release.")
            .halts(CheckId::ProofImage),
            () if status["restartCount"].as_u64().unwrap_or(0) > earlier_restarts
                || (must_stay_up && status["state"]["terminated"].is_object()) =>
            {
                let found = format!(
                    "exit status {} ({}) {}",
                    ended["exitCode"],
                    text(&ended["reason"]),
                    clip(text(&ended["message"]), 400)
                );
                Judgement::failed(format!("{place} ended, and has to be restarted"))
                    .contrast("no restart", found.trim_end())
                    .remedy("Read its log.")
                    .halts(CheckId::ProofRestarts)
            }
            () if HOPELESS.contains(&text(&waiting["reason"])) || why.contains("runAsNonRoot") => {
                Judgement::failed(format!("{place} cannot start"))
                    .contrast("a running container", why)
                    .halts(CheckId::ProofReady)
            }
            () if UNPULLED.contains(&text(&waiting["reason"])) => {
                Judgement::unknown(format!("the node cannot pull {image} for {place}: {why}"))
                    .remedy(if own.is_some() {
                        "Set its imagePullPolicy to IfNotPresent in the values."
                    } else {
                        "Load it with an `image` step in the scenario's `setup`."
                    })
                    .halts(CheckId::ProofReady)
            }
            () => return None,
        })
    }

    /// The containers that have been seen to run the verified image.
    pub fn verified_containers(&self, log: &Log) -> Vec<String> {
        let running = self.states(log).into_iter().flat_map(|(pod, _)| {
            statuses(pod)
                .filter(|(status, _)| self.is_verified(status))
                .map(move |(status, _)| format!("{} of {}", text(&status["name"]), title(pod)))
        });
        running
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    pub fn current_pods<'a>(&self, log: &'a Log) -> Vec<&'a Value> {
        let relevant: Vec<&Value> = self
            .states(log)
            .into_iter()
            .map(|(pod, _)| &pod["metadata"]["uid"])
            .collect();
        let pods = log
            .current(self.pods)
            .into_iter()
            .map(|change| &*change.object);
        pods.filter(|pod| {
            relevant.contains(&&pod["metadata"]["uid"])
                && pod["metadata"]["deletionTimestamp"].is_null()
        })
        .collect()
    }

    /// What the pods that are not ready say of themselves.
    pub fn excuses(&self, log: &Log) -> String {
        let excuse = |pod: &Value| {
            let waiting = statuses(pod)
                .map(|(status, _)| &status["state"]["waiting"])
                .filter(|waiting| waiting.is_object());
            let unmet = items(&pod["status"]["conditions"])
                .filter(|condition| condition["status"] != "True");
            let reasons = waiting.chain(unmet).take(1).map(|it| {
                format!(
                    "{} {}",
                    text(&it["reason"]),
                    clip(text(&it["message"]), 300)
                )
            });
            format!("{}: {}", title(pod), list(reasons))
        };
        list(
            self.current_pods(log)
                .into_iter()
                .filter(|pod| !is_ready(pod))
                .map(excuse),
        )
    }
}
