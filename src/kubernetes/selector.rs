//! Label selectors.

use serde_json::Value;

use super::fields::{entries, items, text, texts, word};

pub fn is_empty(selector: &Value) -> bool {
    entries(&selector["matchLabels"]).next().is_none()
        && items(&selector["matchExpressions"]).is_empty()
}

/// The key of the first requirement that the labels do not meet.
pub fn unmet<'a>(selector: &'a Value, labels: &Value) -> Option<&'a str> {
    // A null is read as the empty string.
    let label = |key: &str| labels.get(key).map(|value| text(value).unwrap_or_default());
    for (key, wanted) in entries(&selector["matchLabels"]) {
        if label(key) != Some(text(wanted).unwrap_or_default()) {
            return Some(key);
        }
    }
    for expression in items(&selector["matchExpressions"]) {
        let key = word(&expression["key"]);
        let is_listed =
            label(key).is_some_and(|value| texts(&expression["values"]).contains(&value));
        let is_met = match word(&expression["operator"]) {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => label(key).is_some(),
            "DoesNotExist" => label(key).is_none(),
            _ => false,
        };
        if !is_met {
            return Some(key);
        }
    }
    None
}
