//! One object, with where it was written.

use serde_json::Value;

use super::fields::{text, word};
use crate::yaml::{FieldPath, Written};

/// What `.Release.Namespace` is to `helm template`.
const DEFAULT_NAMESPACE: &str = "default";
/// A chart chooses the names of its objects.
const LONGEST_TITLE: usize = 300;

#[derive(Debug, Clone)]
pub struct Object {
    pub value: Value,
    /// Such as `app/templates/service.yaml`, if a chart made it.
    pub template: Option<String>,
    /// In the stream that it was read from.
    pub line: usize,
    pub repeated_keys: Vec<FieldPath>,
}

/// What makes two objects one and the same to a cluster.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id<'a> {
    pub group: &'a str,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl Object {
    pub(super) fn new(written: Written, template: Option<&str>) -> Self {
        Self {
            value: written.value,
            template: template.map(str::to_owned),
            line: written.line,
            repeated_keys: written.repeated_keys,
        }
    }

    pub fn api_version(&self) -> &str {
        word(&self.value["apiVersion"])
    }

    /// Empty for the core group.
    pub fn group(&self) -> &str {
        group_of(self.api_version())
    }

    pub fn kind(&self) -> &str {
        word(&self.value["kind"])
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.group() == group
    }

    pub fn name(&self) -> &str {
        word(&self.value["metadata"]["name"])
    }

    pub fn namespace(&self) -> &str {
        namespace_or_default(&self.value["metadata"]["namespace"])
    }

    pub fn id(&self) -> Id<'_> {
        Id {
            group: self.group(),
            kind: self.kind(),
            namespace: self.namespace(),
            name: self.name(),
        }
    }

    /// Such as "Deployment/app".
    pub fn title(&self) -> String {
        let metadata = &self.value["metadata"];
        let name = text(&metadata["name"]).or_else(|| text(&metadata["generateName"]));
        let title = format!("{}/{}", self.kind(), name.unwrap_or_default());
        crate::text::clip(&title, LONGEST_TITLE)
    }

    pub fn annotation(&self, name: &str) -> Option<String> {
        text(&self.value["metadata"]["annotations"][name])
    }

    pub fn hook_events(&self) -> Vec<String> {
        hook_events(&self.value)
    }

    /// Whether only `helm test` creates it.
    pub fn is_test(&self) -> bool {
        let events = self.hook_events();
        !events.is_empty() && events.iter().all(|event| event.starts_with("test"))
    }

    /// Helm creates such an object once, and never touches it again.
    pub fn is_in_crds_folder(&self) -> bool {
        let template = self.template.as_deref();
        template.is_some_and(|template| !template.contains("/templates/"))
    }

    /// Where one of Kubernetes' own kinds has the `spec` of its pods.
    pub fn pod_spec_path(&self) -> Option<FieldPath> {
        let keys = match (self.group(), self.kind()) {
            ("", "Pod") => "spec",
            ("", "ReplicationController")
            | ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet")
            | ("batch", "Job") => "spec.template.spec",
            ("batch", "CronJob") => "spec.jobTemplate.spec.template.spec",
            _ => return None,
        };
        Some(FieldPath::of(keys))
    }
}

/// The events, such as `pre-install`, at which Helm creates an object. Empty unless it is a hook.
pub fn hook_events(object: &Value) -> Vec<String> {
    let events = text(&object["metadata"]["annotations"]["helm.sh/hook"]).unwrap_or_default();
    let names = events.split(',').map(|event| event.trim().to_lowercase());
    names.filter(|name| !name.is_empty()).collect()
}

pub(super) fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

pub(super) fn namespace_or_default(namespace: &Value) -> &str {
    match word(namespace) {
        "" => DEFAULT_NAMESPACE,
        stated => stated,
    }
}
