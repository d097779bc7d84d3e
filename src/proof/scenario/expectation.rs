//! Whether a selection is in the state that a step describes, and the words for both. No I/O.

use std::slice;

use serde_json::{Map, Value};

use super::format::{Condition, Expectation};
use super::matching::{Lists, matches, relevant_part};
use super::selection::Selection;
use crate::proof::cluster::difference::without_secret_data;
use crate::proof::cluster::object::{text, title};
use crate::text::list;

pub const NO_SUCH_OBJECT: &str = "no such object";
pub const USUAL_CONDITIONS_PATH: &str = "status.conditions";
const MOST_OBJECTS_SHOWN: usize = 5;

impl Expectation {
    /// An empty selection satisfies nothing, unless the count says that it should be empty.
    pub(super) fn holds_for_all(&self, selection: &Selection) -> bool {
        let has_right_count = match self.count {
            Some(count) => selection.objects().len() == count,
            None => !selection.is_empty(),
        };
        has_right_count && selection.objects().all(|object| self.holds_for(object))
    }

    pub(super) fn holds_for_any(&self, selection: &Selection) -> bool {
        match self.count {
            Some(count) if selection.objects().len() != count => false,
            Some(0) => true,
            _ => selection.objects().any(|object| self.holds_for(object)),
        }
    }

    /// What `match` and `contains` give.
    pub(super) fn field_sets(&self) -> impl Iterator<Item = (&Map<String, Value>, Lists)> {
        let whole = self.fields.iter().map(|fields| (fields, Lists::Whole));
        whole.chain(self.contains.iter().map(|fields| (fields, Lists::Partial)))
    }

    pub(super) fn holds_for(&self, object: &Value) -> bool {
        let has_fields = self.field_sets().all(|(fields, lists)| {
            fields
                .iter()
                .all(|(key, wanted)| matches(wanted, &object[key], lists))
        });
        let has_condition = |condition: &Condition| condition.holds_for(object);
        let lacks = |kind: &String| conditions(object, USUAL_CONDITIONS_PATH, kind).is_empty();
        has_fields
            && self.condition.as_ref().is_none_or(has_condition)
            && self.no_condition.as_ref().is_none_or(lacks)
    }

    /// The state that is wanted.
    pub(super) fn describe(&self, selection: &Selection) -> String {
        let mut parts = Vec::new();
        if let Some(count) = self.count {
            parts.push(format!("{count} of them"));
        }
        for (fields, _) in self.field_sets() {
            let kind = &selection.selector.kind;
            parts.push(without_secret_data(kind, fields.clone().into()).to_string());
        }
        if let Some(condition) = &self.condition {
            parts.push(condition.describe());
        }
        if let Some(kind) = &self.no_condition {
            parts.push(format!("no {kind} condition"));
        }
        let description = parts.join("; ");
        if description.is_empty() {
            return "it exists".into();
        }
        description
    }

    /// The same things as `describe` speaks of, as they are.
    pub(super) fn observe(&self, selection: &Selection) -> String {
        if selection.is_empty() {
            return NO_SUCH_OBJECT.into();
        }
        let observed: Vec<String> = selection
            .objects()
            .take(MOST_OBJECTS_SHOWN)
            .map(|object| self.observe_object(&selection.selector.kind, object))
            .collect();
        observed.join("; ")
    }

    fn observe_object(&self, object_kind: &str, object: &Value) -> String {
        let mut parts = vec![title(object)];
        for (fields, _) in self.field_sets() {
            let found = relevant_part(&fields.clone().into(), object);
            parts.push(without_secret_data(object_kind, found).to_string());
        }
        if let Some(condition) = &self.condition {
            parts.push(observe_condition(object, condition.path(), &condition.kind));
        }
        if let Some(kind) = &self.no_condition {
            parts.push(observe_condition(object, USUAL_CONDITIONS_PATH, kind));
        }
        parts.join(": ")
    }
}

impl Condition {
    pub(super) fn path(&self) -> &str {
        self.path.as_deref().unwrap_or(USUAL_CONDITIONS_PATH)
    }

    fn holds_for(&self, object: &Value) -> bool {
        let found = conditions(object, self.path(), &self.kind);
        found.iter().any(|found| self.is_met_by(found, object))
    }

    fn is_met_by(&self, found: &Value, object: &Value) -> bool {
        let has_status = |status: &String| text(&found["status"]).eq_ignore_ascii_case(status);
        let has_reason = |reason: &String| found["reason"] == reason.as_str();
        self.status.as_ref().is_none_or(has_status)
            && self.reason.as_ref().is_none_or(has_reason)
            && (!self.current || is_current(found, object))
    }

    fn describe(&self) -> String {
        let mut parts = vec![self.kind.as_str()];
        parts.extend(self.status.as_deref());
        parts.extend(self.reason.as_deref());
        if self.current {
            parts.push("of the current generation");
        }
        list(parts)
    }
}

fn is_current(condition: &Value, object: &Value) -> bool {
    condition["observedGeneration"] == object["metadata"]["generation"]
}

fn observe_condition(object: &Value, path: &str, kind: &str) -> String {
    let Some(&found) = conditions(object, path, kind).first() else {
        return format!("no {kind} condition");
    };
    let mut parts = vec![kind, text(&found["status"]), text(&found["reason"])];
    if found["observedGeneration"].is_number() && !is_current(found, object) {
        parts.push("of an earlier generation");
    }
    list(parts)
}

/// The conditions of one type at a dotted path.
pub fn conditions<'a>(object: &'a Value, path: &str, kind: &str) -> Vec<&'a Value> {
    let mut found = values_at(object, path);
    found.retain(|condition| condition["type"] == kind);
    found
}

/// The path leads through every item of a list.
pub fn values_at<'a>(object: &'a Value, path: &str) -> Vec<&'a Value> {
    let mut reached = vec![object];
    for key in path.split('.') {
        let children = reached.into_iter().map(|value| &value[key]);
        reached = children.flat_map(as_list).collect();
    }
    reached.retain(|value| !value.is_null());
    reached
}

fn as_list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        single => slice::from_ref(single),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::proof::cluster::Verb;
    use crate::proof::fixtures::{OBJECTS, expectation, log_of, map, parse};

    fn selection_of(objects: impl IntoIterator<Item = Value>) -> Selection<'static> {
        let mut selection = Selection::of_map();
        let added = objects.into_iter().map(|object| (Verb::Added, object));
        selection.move_to_end(&log_of(added));
        selection
    }

    fn ready() -> Value {
        let condition =
            json!({"type": "Ready", "status": "True", "reason": "Done", "observedGeneration": 2});
        let mut object = map("1", "a");
        object["metadata"]["generation"] = 2.into();
        object["status"] = json!({"conditions": [condition]});
        object
    }

    #[test]
    fn a_condition_needs_its_type_status_reason_and_generation() {
        let wanted =
            expectation("condition: {type: Ready, status: 'true', reason: Done, current: true}");
        assert!(wanted.holds_for(&ready()));
        for (field, wrong, observed) in [
            ("type", json!("Other"), "no Ready condition"),
            ("status", json!("False"), "Ready, False, Done"),
            ("reason", json!("Other"), "Ready, True, Other"),
            (
                "observedGeneration",
                json!(1),
                "Ready, True, Done, of an earlier generation",
            ),
        ] {
            let mut object = ready();
            object["status"]["conditions"][0][field] = wrong;
            assert!(!wanted.holds_for(&object), "{field}");
            let selection = selection_of([object]);
            assert_eq!(
                wanted.observe(&selection),
                format!("ConfigMap/map: {observed}")
            );
        }
    }

    #[test]
    fn a_path_to_conditions_leads_through_lists() {
        let object = json!({"status": {"parents": [{}, {"conditions": [{"type": "Accepted"}]}]}});
        let at_path = expectation("condition: {type: Accepted, path: status.parents.conditions}");
        assert!(at_path.holds_for(&object));
        assert!(!expectation("condition: {type: Accepted}").holds_for(&object));
    }

    #[test]
    fn a_condition_that_must_be_absent_fails_whatever_its_status() {
        assert!(expectation("noCondition: Other").holds_for(&ready()));
        assert!(!expectation("noCondition: Ready").holds_for(&ready()));
    }

    #[test]
    fn one_odd_object_fails_all_and_satisfies_any() {
        let selection = selection_of([map("1", "a"), map("2", "b")]);
        let wanted = expectation("match: {data: {key: a}}");
        assert!(!wanted.holds_for_all(&selection));
        assert!(wanted.holds_for_any(&selection));
    }

    #[test]
    fn an_empty_selection_satisfies_only_a_count_of_zero() {
        let empty = selection_of([]);
        assert!(!expectation("noCondition: Ready").holds_for_all(&empty));
        assert!(!expectation("noCondition: Ready").holds_for_any(&empty));
        assert!(expectation("count: 0").holds_for_all(&empty));
        assert!(expectation("count: 0").holds_for_any(&empty));
    }

    #[test]
    fn a_count_is_exact() {
        let two = selection_of([map("1", "a"), map("2", "a")]);
        assert!(expectation("count: 2").holds_for_all(&two));
        assert!(!expectation("count: 1").holds_for_all(&two));
        assert!(!expectation("count: 1").holds_for_any(&two));
    }

    #[test]
    fn a_secrets_data_is_neither_described_nor_observed() {
        let selector = parse("{apiVersion: v1, kind: Secret}");
        let mut selection = Selection::new("key", &selector, OBJECTS);
        let secret = json!({"kind": "Secret", "metadata": {"name": "a"}, "data": {"key": "real"}});
        selection.move_to_end(&log_of([(Verb::Added, secret)]));
        let wanted = expectation("match: {data: {key: guess}}");
        let hidden = r#"{"data":{"key":"(hidden)"}}"#;
        assert_eq!(wanted.describe(&selection), hidden);
        assert_eq!(wanted.observe(&selection), format!("Secret/a: {hidden}"));
    }
}
