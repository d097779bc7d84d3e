//! The platforms that a pod confines itself to.

use serde_json::Value;

use super::fields::{items, text, texts};
use crate::oci::Platform;

const REQUIRED_TERMS: &str =
    "/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms";

/// `None` allows any.
#[derive(Debug, Clone, Default)]
pub struct Placement {
    architectures: Option<Vec<String>>,
    systems: Option<Vec<String>>,
}

impl Placement {
    pub fn of(pod: &Value) -> Self {
        Self {
            architectures: allowed_values(pod, "kubernetes.io/arch"),
            systems: allowed_values(pod, "kubernetes.io/os"),
        }
    }

    pub fn allows(&self, platform: &Platform) -> bool {
        let is_allowed = |value: &String, allowed: &Option<Vec<String>>| {
            allowed.as_ref().is_none_or(|all| all.contains(value))
        };
        is_allowed(&platform.architecture, &self.architectures)
            && is_allowed(&platform.os, &self.systems)
    }
}

/// The values that a pod's node selector, or else its required node affinity, allows for a label.
fn allowed_values(pod: &Value, label: &str) -> Option<Vec<String>> {
    if let Some(value) = text(&pod["nodeSelector"][label]) {
        return Some(vec![value]);
    }
    let terms = items(pod.pointer(REQUIRED_TERMS)?);
    if terms.is_empty() {
        return None;
    }
    let mut allowed = Vec::new();
    for term in terms {
        // A node need fit only one term, so a term that leaves the label free allows any value.
        let mut rules = items(&term["matchExpressions"]).iter();
        let rule = rules.find(|rule| rule["key"] == label && rule["operator"] == "In")?;
        allowed.extend(texts(&rule["values"]));
    }
    Some(allowed)
}
