//! Hooks that Helm waits for before it creates what they need.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::fields::word;
use super::flaw::Flaw;
use super::object::{Id, Object};
use super::pods::{containers, listed};
use crate::yaml::FieldPath;

const PRE_INSTALL: &str = "pre-install";

/// Where an item of a list may name another object: the way to the reference, its key for the
/// name, and the kind.
type Places = &'static [(&'static str, &'static str, &'static str)];

const IN_ENV: Places = &[
    ("valueFrom.secretKeyRef", "name", "Secret"),
    ("valueFrom.configMapKeyRef", "name", "ConfigMap"),
];
const IN_ENV_FROM: Places = &[
    ("secretRef", "name", "Secret"),
    ("configMapRef", "name", "ConfigMap"),
];
const IN_VOLUME: Places = &[
    ("secret", "secretName", "Secret"),
    ("configMap", "name", "ConfigMap"),
    (
        "persistentVolumeClaim",
        "claimName",
        "PersistentVolumeClaim",
    ),
];
const IN_PROJECTION: Places = &[
    ("secret", "name", "Secret"),
    ("configMap", "name", "ConfigMap"),
];

/// An object without which a pod does not start.
struct Need<'a> {
    field: FieldPath,
    kind: &'static str,
    name: &'a str,
}

/// `chart` is all that is rendered with the object. What it does not make comes from elsewhere.
pub fn flaws(hook: &Object, chart: &HashMap<Id, Vec<&Object>>) -> Vec<Flaw> {
    let is_awaited = hook.is("batch", "Job") || hook.is("", "Pod");
    if !is_awaited || !is_pre_install(hook) {
        return Vec::new();
    }
    let comes_too_late = |need: &Need| {
        let needed = Id {
            group: "",
            kind: need.kind,
            namespace: hook.namespace(),
            name: need.name,
        };
        let makers = chart.get(&needed);
        makers.is_some_and(|makers| makers.iter().all(|maker| comes_after(maker, hook)))
    };
    let flaw = |Need { field, kind, name }| {
        Flaw::new(
            field,
            format!(
                "needs {kind}/{name}, which Helm makes only once this pre-install hook is done"
            ),
            format!("Make the {kind} a pre-install hook too, with a lower helm.sh/hook-weight."),
        )
    };
    let needs = needs(hook).into_iter();
    needs.filter(comes_too_late).map(flaw).collect()
}

fn is_pre_install(object: &Object) -> bool {
    object
        .hook_events()
        .iter()
        .any(|event| event == PRE_INSTALL)
}

/// Helm runs hooks by weight, and then by name. Under one name, a pod's needs come before it.
fn comes_after(needed: &Object, hook: &Object) -> bool {
    if needed.is_in_crds_folder() {
        return false;
    }
    !is_pre_install(needed) || (weight(needed), needed.name()) > (weight(hook), hook.name())
}

fn weight(hook: &Object) -> i64 {
    let stated = hook.annotation("helm.sh/hook-weight");
    stated.and_then(|text| text.parse().ok()).unwrap_or(0)
}

fn needs(hook: &Object) -> Vec<Need<'_>> {
    let Some(path) = hook.pod_spec_path() else {
        return Vec::new();
    };
    let pod = path.read(&hook.value);
    let mut needs = Vec::from_iter(account(pod, &path));
    let containers = containers(pod, &path);
    for (path, container) in &containers {
        needs.extend(needs_in(container, path, "env", IN_ENV));
        needs.extend(needs_in(container, path, "envFrom", IN_ENV_FROM));
    }
    // The kubelet passes over a volume that nothing mounts.
    let mounted: HashSet<&Value> = containers
        .iter()
        .flat_map(|(path, container)| listed(container, path, "volumeMounts"))
        .map(|(_, mount)| &mount["name"])
        .collect();
    for (path, volume) in listed(pod, &path, "volumes") {
        if mounted.contains(&volume["name"]) {
            needs.extend(needs_of(volume, &path, IN_VOLUME));
            let projected = path.key("projected");
            needs.extend(needs_in(
                &volume["projected"],
                &projected,
                "sources",
                IN_PROJECTION,
            ));
        }
    }
    needs
}

/// Every namespace has the account `default` already.
fn account<'a>(pod: &'a Value, path: &FieldPath) -> Option<Need<'a>> {
    let mut keys = ["serviceAccountName", "serviceAccount"].into_iter();
    let key = keys.find(|key| !word(&pod[key]).is_empty())?;
    let name = word(&pod[key]);
    (name != "default").then(|| Need {
        field: path.key(key),
        kind: "ServiceAccount",
        name,
    })
}

/// Those of each item of the list under `key`.
fn needs_in<'a>(holder: &'a Value, path: &FieldPath, key: &str, places: Places) -> Vec<Need<'a>> {
    let items = listed(holder, path, key).into_iter();
    items
        .flat_map(|(path, item)| needs_of(item, &path, places))
        .collect()
}

fn needs_of<'a>(item: &'a Value, path: &FieldPath, places: Places) -> Vec<Need<'a>> {
    let need = |&(way, name_key, kind): &(&str, &str, &'static str)| {
        let reference = FieldPath::of(way).read(item);
        let name = reference[name_key].as_str()?;
        let field = way.split('.').fold(path.clone(), |path, key| path.key(key));
        (reference["optional"] != true).then_some(Need { field, kind, name })
    };
    places.iter().filter_map(need).collect()
}
