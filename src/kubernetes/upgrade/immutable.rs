//! The changes that an API server refuses to make to an object that exists.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::differences::{self, Difference};
use crate::kubernetes::crd::Crd;
use crate::kubernetes::fields::{entries, word};
use crate::kubernetes::object::Object;
use crate::kubernetes::quantity::amount;
use crate::yaml::FieldPath;

/// A Job that is removed within this many seconds is taken to be gone by the next upgrade.
const SHORT_LIFE: u64 = 24 * 60 * 60;
/// Any of these may hold a password from the values.
const MAY_BE_SECRET: [&str; 4] = ["spec.template", "data", "binaryData", "parameters"];

/// The group, the kinds, and their fields that never change.
#[rustfmt::skip]
const ALWAYS: &[(&str, &str, &str)] = &[
    ("apps", "Deployment DaemonSet ReplicaSet", "spec.selector"),
    ("apps", "StatefulSet", "spec.selector spec.serviceName spec.podManagementPolicy spec.volumeClaimTemplates"),
    ("batch", "Job", "spec.template spec.completionMode spec.podFailurePolicy"),
    ("", "PersistentVolumeClaim", "spec.accessModes spec.volumeMode spec.selector"),
    ("", "Secret", "type"),
    ("rbac.authorization.k8s.io", "RoleBinding ClusterRoleBinding", "roleRef"),
    ("storage.k8s.io", "StorageClass", "provisioner parameters reclaimPolicy volumeBindingMode"),
    ("storage.k8s.io", "CSIDriver", "spec.attachRequired spec.volumeLifecycleModes"),
    ("scheduling.k8s.io", "PriorityClass", "value preemptionPolicy"),
    ("networking.k8s.io", "IngressClass", "spec.controller"),
    ("node.k8s.io", "RuntimeClass", "handler"),
    ("apiextensions.k8s.io", "CustomResourceDefinition", "spec.scope spec.names.kind"),
];

#[derive(Debug, Clone, PartialEq)]
pub struct Refusal {
    /// The field that may not change so. The difference is at it, or within it.
    pub field: &'static str,
    /// Reads on from that field's name.
    pub complaint: &'static str,
    pub difference: Difference,
}

impl Refusal {
    pub fn may_hold_secret(&self) -> bool {
        MAY_BE_SECRET.contains(&self.field)
    }
}

/// Whether an upgrade creates it afresh, so that any of it may change.
pub fn is_made_anew(object: &Object) -> bool {
    let says = |annotation: &str, words: &str| {
        let text = object.annotation(annotation).unwrap_or_default();
        text.to_lowercase().contains(words)
    };
    !object.hook_events().is_empty()
        || object.annotation("argocd.argoproj.io/hook").is_some()
        || says("argocd.argoproj.io/sync-options", "force=true")
        || says("kustomize.toolkit.fluxcd.io/force", "enabled")
}

/// For two releases of one object.
pub fn refusals(before: &Object, after: &Object) -> Vec<Refusal> {
    let life = before.value["spec"]["ttlSecondsAfterFinished"].as_u64();
    if life.is_some_and(|seconds| seconds <= SHORT_LIFE) {
        return Vec::new();
    }
    let update = Update {
        before: &before.value,
        after: &after.value,
    };
    let mut refusals = Vec::new();
    for (group, kinds, fields) in ALWAYS {
        if kinds.split(' ').any(|kind| after.is(group, kind)) {
            refusals.extend(fields.split(' ').flat_map(|field| update.changes(field)));
        }
    }
    refusals.extend(match (after.group(), after.kind()) {
        ("apps", "Deployment") => update.of_strategy(),
        ("batch", "Job") => update.of_completions(),
        ("", "Service") => [update.of_cluster_ip(), update.of_load_balancer()].concat(),
        ("", "PersistentVolumeClaim") => update.of_claim(),
        ("", "ConfigMap" | "Secret") => update.of_data(),
        _ => Vec::new(),
    });
    if let Some((before, after)) = Crd::of(before).zip(Crd::of(after)) {
        refusals.extend(dropped_stored_version(before, after));
    }
    // Where a Job will run may change until it is let go.
    if before.value["spec"]["suspend"] == true {
        refusals.retain(|refusal| refusal.field != "spec.template");
    }
    refusals
}

struct Update<'a> {
    before: &'a Value,
    after: &'a Value,
}

impl Update<'_> {
    fn read(&self, field: &str) -> (&Value, &Value) {
        let path = FieldPath::of(field);
        (path.read(self.before), path.read(self.after))
    }

    fn changes(&self, field: &'static str) -> Vec<Refusal> {
        let refusal = |difference| Refusal {
            field,
            complaint: "cannot change",
            difference,
        };
        let differences = differences::within(field, self.before, self.after);
        differences.into_iter().map(refusal).collect()
    }

    fn refused_if(
        &self,
        is_refused: bool,
        field: &'static str,
        complaint: &'static str,
    ) -> Vec<Refusal> {
        let (before, after) = self.read(field);
        let refusal = Refusal {
            field,
            complaint,
            difference: Difference {
                field: FieldPath::of(field),
                before: before.clone(),
                after: after.clone(),
            },
        };
        Vec::from_iter(is_refused.then_some(refusal))
    }

    /// Server-side apply removes only what the last release wrote, and not what the cluster filled
    /// in, even for a null. Helm 4 applies so, while Helm 3 would take the change.
    fn of_strategy(&self) -> Vec<Refusal> {
        let (before, after) = self.read("spec.strategy");
        let has_default = before["type"] != "Recreate" && before["rollingUpdate"].is_null();

        self.refused_if(
            has_default && after["type"] == "Recreate",
            "spec.strategy.type",
            "cannot become Recreate by server-side apply, which keeps the default rollingUpdate",
        )
    }

    fn of_completions(&self) -> Vec<Refusal> {
        let (before, after) = self.read("spec");
        let completions = |spec: &Value| match (&spec["completions"], &spec["parallelism"]) {
            (Value::Null, Value::Null) => Some(1),
            (stated, _) => stated.as_u64(),
        };
        // What is left out of the upgrade stays as the cluster filled it in.
        let is_left_out = before["completions"].is_null() && after["completions"].is_null();
        let is_elastic =
            after["completionMode"] == "Indexed" && after["completions"] == after["parallelism"];
        let is_changed = completions(before) != completions(after) && !is_left_out;
        self.refused_if(
            is_changed && !is_elastic,
            "spec.completions",
            "cannot change",
        )
    }

    /// A Service that states no address keeps the one that it has.
    fn of_cluster_ip(&self) -> Vec<Refusal> {
        let (before, after) = self.read("spec");
        let (old, new) = (word(&before["clusterIP"]), word(&after["clusterIP"]));
        let has_none = |spec: &Value| spec["type"] == "ExternalName";
        let needs_one = matches!(word(&after["type"]), "NodePort" | "LoadBalancer");
        let is_changed = match new {
            "" => old == "None" && needs_one,
            stated => stated != old,
        };
        let is_refused = is_changed && !has_none(before) && !has_none(after);
        self.refused_if(is_refused, "spec.clusterIP", "cannot change")
    }

    fn of_load_balancer(&self) -> Vec<Refusal> {
        match self.read("spec.type") {
            (before, after) if before == "LoadBalancer" && after == before => {
                self.changes("spec.loadBalancerClass")
            }
            _ => Vec::new(),
        }
    }

    fn of_claim(&self) -> Vec<Refusal> {
        const SIZE: &str = "spec.resources.requests.storage";
        const CLASS: &str = "spec.storageClassName";
        let (before, after) = self.read(SIZE);
        let mut refusals = self.refused_if(amount(after) < amount(before), SIZE, "cannot shrink");
        // One that named no class has the cluster's default, which may be the one named now.
        if !self.read(CLASS).0.is_null() {
            refusals.extend(self.changes(CLASS));
        }
        refusals
    }

    fn of_data(&self) -> Vec<Refusal> {
        if self.before["immutable"] != true {
            return Vec::new();
        }
        let stored = Update {
            before: &stored_data(self.before),
            after: &stored_data(self.after),
        };
        let of_flag = self.changes("immutable");
        [of_flag, stored.changes("data"), self.changes("binaryData")].concat()
    }
}

/// A Secret's `stringData` is only another way to write its `data`.
fn stored_data(object: &Value) -> Value {
    let written = entries(&object["data"]).map(|(key, value)| (key.clone(), value.clone()));
    let encoded = entries(&object["stringData"])
        .map(|(key, text)| (key.clone(), STANDARD.encode(word(text)).into()));
    json!({"data": Value::from_iter(written.chain(encoded))})
}

fn dropped_stored_version(before: Crd, after: Crd) -> Option<Refusal> {
    let stored = before.versions().find(|version| version.is_stored)?;
    after.version(stored.name).is_none().then(|| Refusal {
        field: "spec.versions",
        complaint: "cannot lose the version that objects are stored in",
        difference: Difference {
            field: FieldPath::of("spec.versions"),
            before: before.versions().map(|version| version.name).collect(),
            after: after.versions().map(|version| version.name).collect(),
        },
    })
}
