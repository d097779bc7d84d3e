//! The objects that run pods, and when each kind is ready. No I/O.

use serde_json::Value;

use crate::proof::cluster::object::{self, fields, items, number, text, title};

const WORKLOAD_KINDS: [&str; 6] = [
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "ReplicaSet",
    "Job",
    "Pod",
];

/// One that the release installed.
#[derive(Clone)]
pub struct Workload {
    pub manifest: Value,
    /// Where it went.
    pub namespace: String,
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
        "Pod" => has_condition(object, "Ready") || status["phase"] == "Succeeded",
        "Node" => has_condition(object, "Ready"),
        "DaemonSet" => {
            let wanted = number(&status["desiredNumberScheduled"]);
            is_observed && number(&status["numberReady"]) >= wanted
        }
        _ => {
            let wanted = spec["replicas"].as_u64().unwrap_or(1);
            is_observed && number(&status["readyReplicas"]) >= wanted
        }
    }
}

/// It will never be ready.
pub fn has_failed(object: &Value) -> bool {
    match object::kind(object) {
        "Job" => has_condition(object, "Failed"),
        "Pod" => object["status"]["phase"] == "Failed",
        _ => false,
    }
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
}
