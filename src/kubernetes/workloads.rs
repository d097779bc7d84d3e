//! Every container in a set of Kubernetes objects, whatever kind of object holds it.

use serde_json::Value;

use super::container::Container;
use super::object::Object;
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
    pub mentions: Vec<Mention>,
}

/// An image that is named other than as a container's own.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention {
    pub image: Reference,
    /// Such as "Database/db".
    pub place: String,
    pub kind: MentionKind,
    pub is_in_test: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MentionKind {
    /// An `image` field, as an operator's custom resource has.
    Field,
    /// In an argument or a variable, as of an operator that starts pods of its own.
    Argument,
}

/// The object that is being searched.
struct Owner {
    /// Such as "Deployment/app".
    name: String,
    is_built_in: bool,
    is_test: bool,
}

impl Workloads {
    pub(super) fn of(objects: &[Object]) -> Self {
        let mut workloads = Self::default();
        for object in objects {
            if NOT_WORKLOADS.contains(&object.kind()) {
                continue;
            }
            let owner = Owner {
                name: object.title(),
                is_built_in: BUILT_IN_APIS.contains(&object.api_version()),
                is_test: object.is_test(),
            };
            workloads.search(&object.value, &owner);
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
                    self.mentions.extend(image.parse().map(|image| Mention {
                        image,
                        place: owner.name.clone(),
                        kind: MentionKind::Field,
                        is_in_test: owner.is_test,
                    }));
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
                let mut container = Container::of(container, pod, &owner.name);
                container.is_test = owner.is_test;
                self.mentions
                    .extend(container.images_in_arguments().map(|image| Mention {
                        image,
                        place: format!("an argument or variable of {}", container.place),
                        kind: MentionKind::Argument,
                        is_in_test: owner.is_test,
                    }));
                self.containers.push(container);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::kubernetes::Objects;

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
        let workloads = Objects::parse(MANIFESTS).unwrap().workloads;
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
        let [mention] = &workloads.mentions[..] else {
            panic!("{workloads:?}")
        };
        assert_eq!(
            (mention.image.to_string().as_str(), mention.place.as_str()),
            ("docker.io/library/c:1", "Database/db")
        );
    }

    #[test]
    fn an_argument_names_an_image_only_by_a_path_with_a_tag_or_a_digest() {
        let pod = r#"
apiVersion: v1
kind: Pod
spec:
  containers:
    - image: main
      command: [sh, -c, "run --sidecar 'a.example/a:1' redis:6379"]
      args: [--solver=b.example:5000/b:2, "https://c.example/c:3", d.example/untagged, "g.example/g:v$(V) g.example/g:1-%s"]
      env: [{name: IMAGES, value: '{"e":"e.example/e:5"},f.example/f:6.'}]"#;
        let workloads = Objects::parse(pod).unwrap().workloads;
        let images: Vec<String> = workloads
            .mentions
            .iter()
            .map(|mention| mention.image.to_string())
            .collect();
        assert_eq!(
            images,
            [
                "a.example/a:1",
                "b.example:5000/b:2",
                "e.example/e:5",
                "f.example/f:6"
            ]
        );
    }
}
