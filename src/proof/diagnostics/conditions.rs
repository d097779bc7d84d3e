//! The conditions in an object's status, wherever they are kept. No I/O.

use serde_json::Value;

use crate::proof::cluster::object::{fields, items, kind, text};
use crate::report::ConditionStatus;

pub struct Condition<'a> {
    /// Such as `Ready` or `listeners[web].Ready`.
    pub name: String,
    pub status: ConditionStatus,
    pub reason: &'a str,
}

/// Its own come first, and then those of the items of each list in its status. A pod's other
/// conditions only lead up to `Ready`.
pub fn conditions(object: &Value) -> Vec<Condition<'_>> {
    let status = &object["status"];
    let mut all: Vec<Condition> = listed_in(status, String::new()).collect();
    if kind(object) == "Pod" {
        all.retain(|condition| condition.name == "Ready");
    }
    for (key, list) in fields(status) {
        for (place, item) in items(list).enumerate() {
            let name = item["name"].as_str().or(item["hostname"].as_str());
            let name = name.map_or(place.to_string(), str::to_owned);
            all.extend(listed_in(item, format!("{key}[{name}].")));
        }
    }
    all
}

fn listed_in(owner: &Value, prefix: String) -> impl Iterator<Item = Condition<'_>> {
    items(&owner["conditions"]).map(move |condition| Condition {
        name: format!("{prefix}{}", text(&condition["type"])),
        status: match text(&condition["status"]) {
            "True" => ConditionStatus::True,
            "False" => ConditionStatus::False,
            _ => ConditionStatus::Unknown,
        },
        reason: text(&condition["reason"]),
    })
}
