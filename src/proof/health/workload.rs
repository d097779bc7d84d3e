//! The objects that run pods, and when each kind is ready. No I/O.

use serde_json::Value;

use crate::proof::cluster::object::{self, fields, items, number, text, title};

const WORKLOAD_KINDS: [&str; 7] = [
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "ReplicaSet",
    "Job",
    "CronJob",
    "Pod",
];

/// One that the release installed.
#[derive(Clone)]
pub struct Workload {
    pub manifest: Value,
    /// Where it went.
    pub namespace: String,
}

/// A workload that runs no pod, and is not meant to.
pub struct Idle {
    pub workload: Value,
    /// Such as "has no replicas".
    pub reason: &'static str,
}

impl Workload {
    pub fn among(manifests: Vec<Value>, default_namespace: &str) -> Vec<Self> {
        let workload = |manifest: Value| {
            let namespace = object::namespace(&manifest).unwrap_or(default_namespace);
            Self {
                namespace: namespace.to_owned(),
                manifest,
            }
        };
        manifests
            .into_iter()
            .filter(is_workload)
            .map(workload)
            .collect()
    }

    /// Its pods change only when someone deletes them.
    pub(super) fn updates_on_delete(&self) -> bool {
        self.manifest["spec"]["updateStrategy"]["type"] == "OnDelete"
    }

    /// Some of its pods are meant to stay as they were.
    pub(super) fn holds_pods_back(&self) -> bool {
        partition(&self.manifest) > 0
    }

    pub fn is(&self, stored: &Value) -> bool {
        object::kind(stored) == object::kind(&self.manifest)
            && object::name(stored) == object::name(&self.manifest)
            && object::namespace(stored) == Some(&self.namespace)
    }

    pub(super) fn owns(&self, pod: &Value) -> bool {
        object::namespace(pod) == Some(&self.namespace)
            && (self.selects(pod) || title(&self.manifest) == title(pod))
    }

    fn selects(&self, pod: &Value) -> bool {
        let wanted = &self.manifest["spec"]["selector"]["matchLabels"];
        let has_selector = fields(wanted).next().is_some();
        has_selector && fields(wanted).all(|(key, value)| pod["metadata"]["labels"][key] == *value)
    }
}

fn is_workload(object: &Value) -> bool {
    WORKLOAD_KINDS.contains(&object::kind(object))
        && matches!(text(&object["apiVersion"]), "v1" | "apps/v1" | "batch/v1")
}

/// Of a workload or a node.
pub fn is_ready(object: &Value) -> bool {
    let spec = &object["spec"];
    let status = &object["status"];
    let is_observed =
        number(&status["observedGeneration"]) >= number(&object["metadata"]["generation"]);
    match object::kind(object) {
        "Job" => has_condition(object, "Complete") || spec["suspend"] == true,
        "CronJob" => true,
        "Pod" => has_condition(object, "Ready") || status["phase"] == "Succeeded",
        "Node" => has_condition(object, "Ready"),
        "DaemonSet" => {
            let wanted = number(&status["desiredNumberScheduled"]);
            let is_updated = number(&status["updatedNumberScheduled"]) >= wanted;
            is_observed && is_updated && number(&status["numberReady"]) >= wanted
        }
        _ => {
            let wanted = spec["replicas"].as_u64().unwrap_or(1);
            is_observed && !has_old_pods(object) && number(&status["readyReplicas"]) >= wanted
        }
    }
}

/// They are of an earlier template, and count among the ready ones all the same.
fn has_old_pods(object: &Value) -> bool {
    let status = &object["status"];
    object::kind(object) != "ReplicaSet"
        && number(&status["updatedReplicas"]) + partition(object) < number(&status["replicas"])
}

fn partition(stateful_set: &Value) -> u64 {
    number(&stateful_set["spec"]["updateStrategy"]["rollingUpdate"]["partition"])
}

/// Why it runs no pod, if it is not meant to.
pub(super) fn idleness(object: &Value) -> Option<&'static str> {
    if object["spec"]["suspend"] == true {
        Some("is suspended")
    } else if object["spec"]["replicas"] == 0 {
        Some("has no replicas")
    } else if object["status"]["desiredNumberScheduled"] == 0 {
        Some("selects no node")
    } else {
        None
    }
}

/// It is meant to end, and may then be cleaned away.
pub(super) fn is_task(object: &Value) -> bool {
    object::kind(object) == "Job"
}

/// A Job that is at work, and has had no failure.
pub(super) fn is_at_work(object: &Value) -> bool {
    let status = &object["status"];
    is_task(object) && number(&status["ready"]) > 0 && number(&status["failed"]) == 0
}

/// It will never be ready.
pub fn has_failed(object: &Value) -> bool {
    match object::kind(object) {
        "Job" => has_condition(object, "Failed"),
        "Pod" => object["status"]["phase"] == "Failed",
        _ => false,
    }
}

/// What a Job or a pod that has failed says of that.
pub(super) fn why_failed(object: &Value) -> String {
    let mut conditions = items(&object["status"]["conditions"]);
    let failure = conditions.find(|condition| condition["type"] == "Failed");
    let failure = failure.unwrap_or(&object["status"]);
    let words = format!("{} {}", text(&failure["reason"]), text(&failure["message"]));
    words.trim().to_owned()
}

fn has_condition(object: &Value, kind: &str) -> bool {
    items(&object["status"]["conditions"])
        .any(|condition| condition["type"] == kind && condition["status"] == "True")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_deployment_needs_all_its_replicas_of_the_current_generation() {
        let deployment = |ready: u32, observed: u32| {
            json!({
                "kind": "Deployment",
                "metadata": {"generation": 2},
                "spec": {"replicas": 2},
                "status": {"readyReplicas": ready, "observedGeneration": observed},
            })
        };
        assert!(is_ready(&deployment(2, 2)));
        assert!(!is_ready(&deployment(1, 2)));
        assert!(!is_ready(&deployment(2, 1)));
    }

    #[test]
    fn an_old_pod_that_is_ready_does_not_stand_in_for_a_new_one() {
        for (kind, all, ready, updated) in [
            ("Deployment", "replicas", "readyReplicas", "updatedReplicas"),
            (
                "StatefulSet",
                "replicas",
                "readyReplicas",
                "updatedReplicas",
            ),
            (
                "DaemonSet",
                "desiredNumberScheduled",
                "numberReady",
                "updatedNumberScheduled",
            ),
        ] {
            let with_updated =
                |number: u32| json!({"kind": kind, "status": {all: 1, ready: 1, updated: number}});
            assert!(
                is_ready(&with_updated(1)) && !is_ready(&with_updated(0)),
                "{kind}"
            );
        }
    }
}
