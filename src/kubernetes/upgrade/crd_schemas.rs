//! What a CRD took, and takes no longer. A cluster makes such a change without a word.

use std::cmp::Ordering;

use itertools::Itertools;
use serde_json::Value;

use crate::kubernetes::crd::Crd;
use crate::kubernetes::fields::{entries, items, texts, word};
use crate::text::list;

const KEEPS_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";

/// Each keyword, and the way in which it moves to take less.
const BOUNDS: [(&str, Ordering); 8] = [
    ("minimum", Ordering::Greater),
    ("minLength", Ordering::Greater),
    ("minItems", Ordering::Greater),
    ("minProperties", Ordering::Greater),
    ("maximum", Ordering::Less),
    ("maxLength", Ordering::Less),
    ("maxItems", Ordering::Less),
    ("maxProperties", Ordering::Less),
];

struct Break {
    harm: Harm,
    /// Reads on from the name of a version.
    what: String,
}

/// The worst is first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Harm {
    /// To every object that has the field.
    Loss,
    /// To those that lack it, or hold certain values.
    Refusal,
}

impl Break {
    fn loss(what: String) -> Self {
        let harm = Harm::Loss;
        Self { harm, what }
    }

    fn refusal(what: String) -> Self {
        let harm = Harm::Refusal;
        Self { harm, what }
    }
}

/// Each reads as "v1 loses spec.colour". The worst come first, as only some may be shown.
pub fn breaks(before: Crd, after: Crd) -> Vec<String> {
    let mut breaks = Vec::new();
    for old in before.versions().filter(|version| version.is_served) {
        let found = match after.version(old.name) {
            Some(new) if new.is_served => in_schema(old.schema, new.schema, ""),
            // The cluster refuses that outright.
            None if old.is_stored => Vec::new(),
            _ => vec![Break::loss("is no longer served".into())],
        };
        breaks.extend(found.into_iter().map(|found| (old.name, found)));
    }
    breaks.sort_by_key(|(_, found)| found.harm);
    let told = |(version, found): (&str, Break)| format!("{version} {}", found.what);
    breaks.into_iter().map(told).collect()
}

/// Whether the two differ in no more than their descriptions and their own metadata.
pub fn is_same(before: Crd, after: Crd) -> bool {
    undescribed(before.spec()) == undescribed(after.spec())
}

fn undescribed(value: &Value) -> Value {
    // A field may be called `description` too, and then it has a schema.
    let is_prose = |key: &str, value: &Value| key == "description" && value.is_string();
    match value {
        // No list of words in a CRD has an order that matters.
        Value::Array(words) if words.iter().all(Value::is_string) => words
            .iter()
            .sorted_by_key(|word| word.as_str())
            .cloned()
            .collect(),
        Value::Array(items) => items.iter().map(undescribed).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, value)| !is_prose(key, value))
            .map(|(key, value)| (key.clone(), undescribed(value)))
            .collect(),
        other => other.clone(),
    }
}

fn in_schema(before: &Value, after: &Value, field: &str) -> Vec<Break> {
    if !before.is_object() || !after.is_object() {
        return Vec::new();
    }
    if let Some((old, new)) = changed_type(before, after) {
        return vec![Break::loss(format!("changes {field} from {old} to {new}"))];
    }
    let mut breaks = in_fields(before, after, field);
    // The controller writes the status, and knows its own rules.
    if field.split('.').next() != Some("status") {
        let mut refusals = newly_required(before, after, field);
        refusals.extend(narrower_enum(before, after, field));
        refusals.extend(narrower_bounds(before, after, field));
        breaks.extend(refusals.into_iter().map(Break::refusal));
    }
    let of_items = format!("{field}[]");
    breaks.extend(in_schema(&before["items"], &after["items"], &of_items));
    breaks
}

fn inside(field: &str, key: &str) -> String {
    match field {
        "" => key.to_owned(),
        _ => format!("{field}.{key}"),
    }
}

fn in_fields(before: &Value, after: &Value, field: &str) -> Vec<Break> {
    let takes_others = |schema: &Value| {
        schema[KEEPS_UNKNOWN] == true || schema.get("additionalProperties").is_some()
    };
    let others = &after["additionalProperties"];
    let mut breaks = Vec::new();
    for (key, old) in entries(&before["properties"]) {
        // The cluster keeps these whatever the schema says.
        if field.is_empty() && matches!(key.as_str(), "apiVersion" | "kind" | "metadata") {
            continue;
        }
        let inner = inside(field, key);
        match after["properties"].get(key) {
            None if !takes_others(after) => breaks.push(Break::loss(format!("loses {inner}"))),
            new => breaks.extend(in_schema(old, new.unwrap_or(others), &inner)),
        }
    }
    let any = inside(field, "*");
    breaks.extend(in_schema(&before["additionalProperties"], others, &any));
    if takes_others(before) && !takes_others(after) && after["type"] == "object" {
        breaks.push(Break::loss(format!("drops each unlisted field at {any}")));
    }
    breaks
}

fn changed_type<'a>(before: &'a Value, after: &'a Value) -> Option<(&'a str, &'a str)> {
    let type_of = |schema: &'a Value| match word(&schema["type"]) {
        _ if schema[INT_OR_STRING] == true => "integer or string",
        "" => "anything",
        stated => stated,
    };
    match (type_of(before), type_of(after)) {
        (_, "anything") | ("integer", "number") => None,
        ("integer" | "string", "integer or string") => None,
        (old, new) => (old != new).then_some((old, new)),
    }
}

/// One that has a default is filled in for the objects that lack it.
fn newly_required(before: &Value, after: &Value, field: &str) -> Vec<String> {
    let was_required = texts(&before["required"]);
    let is_new = |key: &String| {
        let is_always_there = field.is_empty() && key == "metadata";
        let has_default = after["properties"][key].get("default").is_some();
        !was_required.contains(key) && !has_default && !is_always_there
    };
    let required = texts(&after["required"]).into_iter().filter(is_new);
    required
        .map(|key| format!("now requires {}", inside(field, &key)))
        .collect()
}

fn narrower_enum(before: &Value, after: &Value, field: &str) -> Option<String> {
    let allowed = after["enum"].as_array()?;
    if before["enum"].is_null() {
        return Some(format!("now limits {field} to {}", list(allowed)));
    }
    let old_values = items(&before["enum"]).iter();
    let lost = list(old_values.filter(|value| !allowed.contains(value)));
    (!lost.is_empty()).then(|| format!("no longer takes {lost} for {field}"))
}

fn narrower_bounds(before: &Value, after: &Value, field: &str) -> Vec<String> {
    let mut breaks = Vec::new();
    for (keyword, narrower) in BOUNDS {
        let Some(new) = after[keyword].as_f64() else {
            continue;
        };
        let unbounded = match keyword {
            "minimum" => f64::NEG_INFINITY,
            _ if narrower.is_gt() => 0.0,
            _ => f64::INFINITY,
        };
        let old = before[keyword].as_f64().unwrap_or(unbounded);
        let excludes_it = |schema: &Value| match keyword {
            "minimum" => schema["exclusiveMinimum"] == true,
            "maximum" => schema["exclusiveMaximum"] == true,
            _ => false,
        };
        if new.partial_cmp(&old) == Some(narrower) {
            breaks.push(format!("narrows the {keyword} of {field} to {new}"));
        } else if new == old && excludes_it(after) && !excludes_it(before) {
            breaks.push(format!("no longer takes {new} for {field}"));
        }
    }
    breaks
}
