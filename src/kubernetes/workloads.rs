//! Every container in a set of Kubernetes objects, whatever kind of object holds it.

use serde_json::Value;

use super::container::Container;
use super::fields::text;
use crate::oci::Reference;

/// These hold text or schemas that only look like pods.
const NOT_WORKLOADS: [&str; 6] = [
    "CustomResourceDefinition",
    "ConfigMap",
    "Secret",
    "ClusterPolicy",
    "Policy",
    "ConstraintTemplate",
];
/// The API versions of Kubernetes' own objects that hold pods.
const BUILT_IN_APIS: [&str; 3] = ["v1", "apps/v1", "batch/v1"];
const CONTAINER_LISTS: [&str; 3] = ["containers", "initContainers", "ephemeralContainers"];

#[derive(Debug, Clone, Default)]
pub struct Workloads {
    pub containers: Vec<Container>,
    /// An `image` field outside any container, as an operator's custom resource has, and the
    /// object that holds it.
    pub mentions: Vec<(String, String)>,
}

/// The object that is being searched.
struct Owner {
    /// Such as "Deployment/app".
    name: String,
    is_built_in: bool,
}

impl Workloads {
    pub fn of(objects: &[Value]) -> Self {
        let mut workloads = Self::default();
        for object in objects {
            let kind = text(&object["kind"]).unwrap_or_default();
            if NOT_WORKLOADS.contains(&kind.as_str()) {
                continue;
            }
            let metadata = &object["metadata"];
            let name = text(&metadata["name"]).or_else(|| text(&metadata["generateName"]));
            let owner = Owner {
                name: format!("{kind}/{}", name.unwrap_or_default()),
                is_built_in: BUILT_IN_APIS.iter().any(|api| object["apiVersion"] == *api),
            };
            workloads.search(object, &owner);
        }
        workloads
    }

    fn search(&mut self, value: &Value, owner: &Owner) {
        let Some(fields) = value.as_object() else {
            return;
        };
        for (key, child) in fields {
            match (key.as_str(), child) {
                ("metadata" | "status", _) => {}
                (key, Value::Array(containers)) if CONTAINER_LISTS.contains(&key) => {
                    self.add_containers(containers, value, owner);
                }
                // Without a tag, it is a repository to which an operator adds a version from
                // elsewhere.
                ("image", Value::String(image)) if !Reference::is_bare(image) => {
                    self.mentions.push((image.clone(), owner.name.clone()));
                }
                (_, Value::Array(items)) => {
                    for item in items {
                        self.search(item, owner);
                    }
                }
                _ => self.search(child, owner),
            }
        }
    }

    fn add_containers(&mut self, containers: &[Value], pod: &Value, owner: &Owner) {
        for container in containers {
            // In a custom resource, a container with no image is a patch for one that its
            // operator makes.
            if owner.is_built_in || container["image"].is_string() {
                let container = Container::of(container, pod, &owner.name);
                self.containers.push(container);
            }
        }
    }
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
  - apiVersion: example.com/v1
    kind: Database
    metadata: {name: db}
    spec: {image: 'c:1', backup: {image: untagged}, containers: [{name: patch}]}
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
        let [action] = &main.actions[..] else {
            panic!("{main:?}")
        };
        assert_eq!(action.trigger.to_string(), "preStop hook");
        assert_eq!(action.command, ["sleep", "5"]);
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
