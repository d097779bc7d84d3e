//! Objects, and how they changed, as a report may show them.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::object::{self, fields, items, text};
use crate::text::{clip, list};

/// What stands in a report in place of a secret value.
pub const HIDDEN: &str = "(hidden)";
/// kubectl keeps a copy of a Secret's data in an annotation.
const SECRET_FIELDS: [&str; 3] = ["data", "stringData", "annotations"];
/// These change with any write, and say nothing of what was written.
const BOOKKEEPING: [&str; 2] = [".metadata.resourceVersion", ".metadata.generation"];
const LONGEST_VALUE: usize = 160;

/// `value` is an object of this kind, or a part of one. A Secret's data never goes into a report.
pub fn without_secret_data(kind: &str, value: Value) -> Value {
    if kind == "Secret" {
        hide_data(value)
    } else {
        value
    }
}

fn hide_data(value: Value) -> Value {
    let Value::Object(fields) = value else {
        return value;
    };
    let mut shown = Map::new();
    for (key, field) in fields {
        let field = match field {
            Value::Object(entries) if SECRET_FIELDS.contains(&key.as_str()) => {
                entries.keys().map(|key| (key.clone(), HIDDEN)).collect()
            }
            other => hide_data(other),
        };
        shown.insert(key, field);
    }
    shown.into()
}

/// What differs between two states of an object, as `path: value`.
pub fn differences(before: &Value, after: &Value) -> Vec<String> {
    let kind = object::kind(after);
    let before = without_secret_data(kind, before.clone());
    let after = without_secret_data(kind, after.clone());
    let mut found = Vec::new();
    compare(&before, &after, "", &mut found);
    found
}

fn compare(before: &Value, after: &Value, path: &str, found: &mut Vec<String>) {
    if before == after || BOOKKEEPING.contains(&path) {
        return;
    }
    if after.is_object() {
        let both = fields(before).chain(fields(after));
        let keys: BTreeSet<&String> = both.map(|(key, _)| key).collect();
        for key in keys {
            compare(&before[key], &after[key], &format!("{path}.{key}"), found);
        }
        return;
    }
    let value = if path.ends_with(".conditions") {
        format!("[{}]", list(items(after).map(describe_condition)))
    } else {
        clip(&after.to_string(), LONGEST_VALUE)
    };
    found.push(format!("{}: {value}", path.trim_start_matches('.')));
}

fn describe_condition(condition: &Value) -> String {
    format!(
        "{}={} {}",
        text(&condition["type"]),
        text(&condition["status"]),
        text(&condition["reason"])
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secrets_data_stays_out_of_its_differences() {
        let after = json!({
            "kind": "Secret",
            "data": {"key": "c2VjcmV0"},
            "metadata": {"annotations": {"last-applied": "c2VjcmV0"}},
        });
        assert_eq!(
            differences(&json!({"kind": "Secret"}), &after),
            [
                r#"data.key: "(hidden)""#,
                r#"metadata.annotations.last-applied: "(hidden)""#
            ]
        );
    }

    #[test]
    fn differences_name_what_was_written_and_no_bookkeeping() {
        let before = json!({"metadata": {"resourceVersion": "1"}, "spec": {"a": 1, "b": 1}});
        let after = json!({
            "metadata": {"resourceVersion": "2"},
            "spec": {"a": 1},
            "status": {"conditions": [{"type": "Ready", "status": "False", "reason": "Waiting"}]},
        });
        assert_eq!(
            differences(&before, &after),
            ["spec.b: null", "status.conditions: [Ready=False Waiting]"]
        );
    }
}
