//! Every container in a set of Kubernetes objects, whatever kind of object holds it.

use serde_json::Value;

use crate::oci::{Platform, Reference};

/// These hold text or schemas that only look like pods.
const NOT_WORKLOADS: [&str; 6] = [
    "CustomResourceDefinition",
    "ConfigMap",
    "Secret",
    "ClusterPolicy",
    "Policy",
    "ConstraintTemplate",
];
const EXEC_ACTIONS: [(&str, &str); 5] = [
    ("/livenessProbe", "liveness probe"),
    ("/readinessProbe", "readiness probe"),
    ("/startupProbe", "startup probe"),
    ("/lifecycle/postStart", "postStart hook"),
    ("/lifecycle/preStop", "preStop hook"),
];

#[derive(Debug, Clone, Default)]
pub struct Workloads {
    pub containers: Vec<Container>,
    /// An `image` field outside any container, as an operator's custom resource has, and the object that holds it.
    pub mentions: Vec<(String, String)>,
}

/// A container, with what it inherits from its pod filled in.
#[derive(Debug, Clone, Default)]
pub struct Container {
    /// Such as "container manager of Deployment/app".
    pub place: String,
    pub image: String,
    pub command: Vec<String>,
    pub args: Vec<String>,
    /// `None` for a value that comes from elsewhere.
    pub env: Vec<(String, Option<String>)>,
    pub working_dir: Option<String>,
    pub run_as_user: Option<u32>,
    pub run_as_group: Option<u32>,
    pub run_as_non_root: bool,
    pub more_groups: Vec<u32>,
    pub is_privileged: bool,
    pub added_capabilities: Vec<String>,
    pub dropped_capabilities: Vec<String>,
    pub mounts: Vec<String>,
    /// Probes and hooks that run a command, by name.
    pub actions: Vec<(&'static str, Vec<String>)>,
    /// The architectures and systems that its pod confines itself to, if it does.
    architectures: Option<Vec<String>>,
    systems: Option<Vec<String>>,
}

impl Workloads {
    pub fn of(objects: &[Value]) -> Self {
        let mut workloads = Self::default();
        for object in objects {
            let kind = text(&object["kind"]).unwrap_or_default();
            let name = text(&object["metadata"]["name"])
                .or_else(|| text(&object["metadata"]["generateName"]));
            if !NOT_WORKLOADS.contains(&kind.as_str()) {
                workloads.search(
                    object,
                    &format!("{kind}/{}", name.unwrap_or_default()),
                    is_built_in(object),
                );
            }
        }
        workloads
    }

    fn search(&mut self, value: &Value, owner: &str, is_built_in: bool) {
        for (key, child) in value.as_object().into_iter().flatten() {
            match (key.as_str(), child) {
                (
                    "containers" | "initContainers" | "ephemeralContainers",
                    Value::Array(containers),
                ) => {
                    // In a custom resource, a container with no image is a patch for one that its operator makes.
                    let real = containers
                        .iter()
                        .filter(|container| is_built_in || container["image"].is_string());
                    self.containers
                        .extend(real.map(|container| Container::of(container, value, owner)));
                }
                ("metadata" | "status", _) => {}
                // Without a tag, it is a repository to which an operator adds a version from elsewhere.
                ("image", Value::String(image)) if !Reference::is_bare(image) => {
                    self.mentions.push((image.clone(), owner.to_owned()))
                }
                (_, Value::Array(items)) => items
                    .iter()
                    .for_each(|item| self.search(item, owner, is_built_in)),
                _ => self.search(child, owner, is_built_in),
            }
        }
    }
}

fn is_built_in(object: &Value) -> bool {
    matches!(
        object["apiVersion"].as_str(),
        Some("v1" | "apps/v1" | "batch/v1")
    )
}

impl Container {
    fn of(container: &Value, pod: &Value, owner: &str) -> Self {
        let own = &container["securityContext"];
        let context = |key: &str| {
            if own[key].is_null() {
                &pod["securityContext"][key]
            } else {
                &own[key]
            }
        };
        let id = |value: &Value| value.as_u64().and_then(|id| u32::try_from(id).ok());
        let shared = &pod["securityContext"];
        let variable = |variable: &Value| {
            let value = text(&variable["value"])
                .or_else(|| variable["valueFrom"].is_null().then(String::new));
            Some((text(&variable["name"])?, value))
        };
        let action = |(pointer, name): (&str, &'static str)| {
            Some((name, texts(&container.pointer(pointer)?["exec"]["command"])))
                .filter(|(_, command)| !command.is_empty())
        };
        Self {
            place: format!(
                "container {} of {owner}",
                text(&container["name"]).unwrap_or_default()
            ),
            image: text(&container["image"]).unwrap_or_default(),
            command: texts(&container["command"]),
            args: texts(&container["args"]),
            env: items(&container["env"]).filter_map(variable).collect(),
            working_dir: text(&container["workingDir"]).filter(|folder| !folder.is_empty()),
            run_as_user: id(context("runAsUser")),
            run_as_group: id(context("runAsGroup")),
            run_as_non_root: context("runAsNonRoot") == true,
            more_groups: items(&shared["supplementalGroups"])
                .chain([&shared["fsGroup"]])
                .filter_map(id)
                .collect(),
            is_privileged: own["privileged"] == true,
            added_capabilities: texts(&own["capabilities"]["add"]),
            dropped_capabilities: texts(&own["capabilities"]["drop"]),
            mounts: items(&container["volumeMounts"])
                .filter_map(|mount| text(&mount["mountPath"]))
                .collect(),
            actions: EXEC_ACTIONS.into_iter().filter_map(action).collect(),
            architectures: confinement(pod, "kubernetes.io/arch"),
            systems: confinement(pod, "kubernetes.io/os"),
        }
    }

    pub fn may_run_on(&self, platform: &Platform) -> bool {
        let allows = |allowed: &Option<Vec<String>>, value: &String| {
            allowed.as_ref().is_none_or(|all| all.contains(value))
        };
        allows(&self.architectures, &platform.architecture) && allows(&self.systems, &platform.os)
    }
}

/// The values that a pod's node selector, or else its required node affinity, allows for a label.
fn confinement(pod: &Value, label: &str) -> Option<Vec<String>> {
    if let Some(value) = text(&pod["nodeSelector"][label]) {
        return Some(vec![value]);
    }
    let terms = pod.pointer(
        "/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms",
    )?;
    let allowed = |term: &Value| {
        let mut rules = items(&term["matchExpressions"]);
        rules
            .find(|rule| rule["key"] == label && rule["operator"] == "In")
            .map(|rule| texts(&rule["values"]))
    };
    items(terms)
        .map(allowed)
        .collect::<Option<Vec<_>>>()
        .filter(|terms| !terms.is_empty())
        .map(|terms| terms.concat())
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn texts(value: &Value) -> Vec<String> {
    items(value).filter_map(text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const MANIFESTS: &str = "
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  jobTemplate:
    spec:
      template:
        spec:
          nodeSelector: {kubernetes.io/arch: amd64}
          securityContext: {runAsUser: 7, runAsNonRoot: true, fsGroup: 9}
          initContainers: [{name: first, image: a, securityContext: {runAsUser: 8}}]
          containers: [{name: main, image: b, lifecycle: {preStop: {exec: {command: [sleep, 5]}}}}]
---
# Source: an empty template
---
apiVersion: v1
kind: List
items:
  - {apiVersion: example.com/v1, kind: Database, metadata: {name: db}, spec: {image: 'c:1', backup: {image: untagged}, containers: [{name: patch}]}}
  - {apiVersion: v1, kind: ConfigMap, data: {image: d}}
";

    #[test]
    fn containers_are_found_at_any_depth_with_their_pods_settings() {
        let workloads = Workloads::of(&crate::yaml::objects(MANIFESTS).unwrap());
        let [first, main] = &workloads.containers[..] else {
            panic!("{workloads:?}")
        };
        assert_eq!(
            (first.run_as_user, main.run_as_user, main.run_as_non_root),
            (Some(8), Some(7), true)
        );
        assert_eq!(
            (main.place.as_str(), &main.more_groups[..]),
            ("container main of CronJob/nightly", &[9][..])
        );
        assert_eq!(
            main.actions,
            [("preStop hook", vec!["sleep".to_owned(), "5".to_owned()])]
        );
        assert!(
            main.may_run_on(&"linux/amd64".parse().unwrap())
                && !main.may_run_on(&"linux/arm64".parse().unwrap())
        );
        assert_eq!(
            workloads.mentions,
            [("c:1".to_owned(), "Database/db".to_owned())]
        );
    }
}
