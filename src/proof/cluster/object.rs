//! Reading Kubernetes objects of any kind as JSON. A field that is absent reads as empty.

use serde_json::Value;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten()
}

pub fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Of an `apiVersion`. The core group is empty.
pub fn group_and_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

pub fn kind(object: &Value) -> &str {
    text(&object["kind"])
}

pub fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

pub fn namespace(object: &Value) -> Option<&str> {
    object["metadata"]["namespace"].as_str()
}

pub fn uid(object: &Value) -> &str {
    text(&object["metadata"]["uid"])
}

pub fn resource_version(object: &Value) -> &str {
    text(&object["metadata"]["resourceVersion"])
}

pub fn finalizers(object: &Value) -> impl Iterator<Item = &Value> {
    items(&object["metadata"]["finalizers"])
}

/// Its deletion has been asked for.
pub fn is_terminating(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

/// Such as `Deployment/app`.
pub fn title(object: &Value) -> String {
    format!("{}/{}", kind(object), name(object))
}

/// Such as `Deployment default/app`.
pub fn full_title(kind: &str, namespace: Option<&str>, name: &str) -> String {
    match namespace {
        Some(namespace) => format!("{kind} {namespace}/{name}"),
        None => format!("{kind} {name}"),
    }
}

/// Kubernetes folds repeats into one Event, which has two places for their number.
pub fn repeats(event: &Value) -> u64 {
    let stated = number(&event["count"]).max(number(&event["series"]["count"]));
    stated.max(1)
}
