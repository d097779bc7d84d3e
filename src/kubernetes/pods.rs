//! The names by which the parts of a workload refer to each other.

use serde_json::Value;

use super::fields::{items, word};
use super::flaw::Flaw;
use super::object::Object;
use super::selector;
use crate::yaml::FieldPath;

const PROBES: [&str; 3] = ["startupProbe", "readinessProbe", "livenessProbe"];

/// Each reference that leads nowhere.
pub fn flaws(object: &Object) -> Vec<Flaw> {
    let Some(pod_path) = object.pod_spec_path() else {
        return Vec::new();
    };
    let pod = pod_path.read(&object.value);
    let volumes = volume_names(object, pod);
    let mut flaws = Vec::from_iter(selector_flaw(object));
    for (path, container) in containers(pod, &pod_path) {
        flaws.extend(mount_flaws(container, &path, &volumes));
        flaws.extend(probe_flaws(container, &path));
    }
    flaws
}

/// The init containers, and then the others.
pub(super) fn containers<'a>(pod: &'a Value, path: &FieldPath) -> Vec<(FieldPath, &'a Value)> {
    let mut containers = listed(pod, path, "initContainers");
    containers.extend(listed(pod, path, "containers"));
    containers
}

/// The items of the list under `key`, each with its path.
pub(super) fn listed<'a>(
    holder: &'a Value,
    path: &FieldPath,
    key: &str,
) -> Vec<(FieldPath, &'a Value)> {
    let path = path.key(key);
    let placed = items(&holder[key]).iter().enumerate();
    placed
        .map(|(place, item)| (path.item(place), item))
        .collect()
}

fn selector_flaw(object: &Object) -> Option<Flaw> {
    if object.group() != "apps" {
        return None;
    }
    let spec = &object.value["spec"];
    let complaint = if selector::is_empty(&spec["selector"]) {
        "selects nothing in particular".to_owned()
    } else {
        let key = selector::unmet(&spec["selector"], &spec["template"]["metadata"]["labels"])?;
        format!("does not match the label {key} of its own pod template")
    };
    let remedy = "Select by labels that spec.template.metadata.labels has.";
    Some(Flaw::new(FieldPath::of("spec.selector"), complaint, remedy))
}

fn volume_names<'a>(object: &'a Object, pod: &'a Value) -> Vec<&'a str> {
    let of_pod = items(&pod["volumes"]).iter().map(|volume| &volume["name"]);
    let claims = items(&object.value["spec"]["volumeClaimTemplates"]);
    let of_claims = claims.iter().map(|claim| &claim["metadata"]["name"]);
    of_pod.chain(of_claims).map(word).collect()
}

fn mount_flaws(container: &Value, path: &FieldPath, volumes: &[&str]) -> Vec<Flaw> {
    let mut mounts = listed(container, path, "volumeMounts");
    mounts.extend(listed(container, path, "volumeDevices"));
    let flaw = |(path, mount): (FieldPath, &Value)| {
        if mount["name"].is_null() {
            return Some(Flaw::new(
                path.key("name"),
                "is missing",
                "Name the volume.",
            ));
        }
        let name = mount["name"].as_str()?;
        let complaint = format!("is {name}, and the pod has no such volume");
        let remedy = "Add the volume under the same condition as its mount.";
        (!volumes.contains(&name)).then(|| Flaw::new(path.key("name"), complaint, remedy))
    };
    mounts.into_iter().filter_map(flaw).collect()
}

/// A port's number needs no declaration, but its name means nothing without one.
fn probe_flaws(container: &Value, path: &FieldPath) -> Vec<Flaw> {
    let ports = items(&container["ports"]);
    let mut flaws = Vec::new();
    for probe in PROBES {
        for action in ["httpGet", "tcpSocket"] {
            let Some(name) = container[probe][action]["port"].as_str() else {
                continue;
            };
            if ports.iter().all(|port| port["name"] != name) {
                flaws.push(Flaw::new(
                    path.key(probe).key(action).key("port"),
                    format!("is the name {name}, and the container has no such port"),
                    "Give one of the container's ports that name, or give a number, unquoted.",
                ));
            }
        }
    }
    flaws
}
