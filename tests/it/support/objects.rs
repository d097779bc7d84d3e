//! Small sound Kubernetes objects, and ways to change one thing in them.

use serde_json::{Value, json};

pub const APP_IMAGE: &str = "example.com/app:1.4.0";
pub const RBAC: &str = "rbac.authorization.k8s.io/v1";

pub trait Edit {
    /// `path` has dots between its keys and places. What is missing on the way is made.
    fn with(self, path: &str, value: impl Into<Value>) -> Value;
    fn without(self, path: &str) -> Value;
}

fn field<'a>(object: &'a mut Value, path: &str) -> &'a mut Value {
    let steps = path.split('.').filter(|step| !step.is_empty());
    steps.fold(object, |holder, step| match step.parse::<usize>() {
        Ok(place) => &mut holder[place],
        Err(_) => &mut holder[step],
    })
}

impl Edit for Value {
    fn with(mut self, path: &str, value: impl Into<Value>) -> Value {
        *field(&mut self, path) = value.into();
        self
    }

    fn without(mut self, path: &str) -> Value {
        let (holder, key) = path.rsplit_once('.').unwrap_or(("", path));
        if let Some(fields) = field(&mut self, holder).as_object_mut() {
            fields.remove(key);
        }
        self
    }
}

pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

/// The path of a field of a workload's first container.
pub fn in_container(path: &str) -> String {
    format!("spec.template.spec.containers.0.{path}")
}

/// A Deployment, a DaemonSet or a StatefulSet.
pub fn workload(kind: &str) -> Value {
    let labels = json!({"app": "app"});
    let pod = json!({"containers": [{"name": "main", "image": APP_IMAGE}]});
    object("apps/v1", kind, "app")
        .with("spec.selector.matchLabels", labels.clone())
        .with("spec.template.metadata.labels", labels)
        .with("spec.template.spec", pod)
}

pub fn deployment() -> Value {
    workload("Deployment")
}

pub fn claim_spec() -> Value {
    json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}})
}

pub fn stateful_set() -> Value {
    let claim = json!({"metadata": {"name": "data"}, "spec": claim_spec()});
    workload("StatefulSet")
        .with("spec.serviceName", "app")
        .with("spec.volumeClaimTemplates", json!([claim]))
}

pub fn job() -> Value {
    let containers = json!([{"name": "main", "image": APP_IMAGE}]);
    object("batch/v1", "Job", "migrate")
        .with("spec.template.spec.restartPolicy", "Never")
        .with("spec.template.spec.containers", containers)
}

pub fn service() -> Value {
    object("v1", "Service", "app").with("spec.ports", json!([{"port": 80}]))
}

pub fn role(kind: &str, name: &str, rules: Value) -> Value {
    object(RBAC, kind, name).with("rules", rules)
}

/// Gives a role of this kind to the account `app`.
pub fn binding(role_kind: &str, role_name: &str) -> Value {
    let account = json!({"kind": "ServiceAccount", "name": "app", "namespace": "default"});
    object(RBAC, &format!("{role_kind}Binding"), "app")
        .with("roleRef", json!({"kind": role_kind, "name": role_name}))
        .with("subjects", json!([account]))
}

/// Defines the Widget of example.com/v1, whose `spec` has these fields.
pub fn crd(fields: Value) -> Value {
    let spec = json!({"type": "object", "properties": fields});
    let schema = json!({"type": "object", "properties": {"spec": spec}});
    let version = json!({"name": "v1", "served": true, "storage": true})
        .with("schema.openAPIV3Schema", schema);
    let kind = "CustomResourceDefinition";
    object("apiextensions.k8s.io/v1", kind, "widgets.example.com")
        .with("spec.group", "example.com")
        .with("spec.scope", "Namespaced")
        .with("spec.names", json!({"kind": "Widget", "plural": "widgets"}))
        .with("spec.versions", json!([version]))
}

/// The path of a keyword in the schema of a Widget's `spec`.
pub fn in_widget_spec(path: &str) -> String {
    format!("spec.versions.0.schema.openAPIV3Schema.properties.spec.{path}")
}

pub fn widget(spec: Value) -> Value {
    object("example.com/v1", "Widget", "one").with("spec", spec)
}

/// One line for each object, after its separator.
pub fn stream(objects: &[Value]) -> String {
    let documents = objects.iter().map(|object| format!("---\n{object}\n"));
    documents.collect()
}
