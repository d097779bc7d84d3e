//! Selections and expectations, judged over a log of changes. No I/O.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Value, json};

use super::api::{items, text, title};
use super::scenario::format::{Condition, Event, Expectation, Selector};
use super::watch::{Change, Verb};
use crate::text::{glob, list};

/// What a selector picks at one point of the log. It only moves forward.
#[derive(Clone)]
pub struct View<'a> {
    pub selector: &'a Selector,
    pub stream: usize,
    pub position: usize,
    pub objects: BTreeMap<String, Arc<Value>>,
    /// The UID of everything that it has ever picked.
    pub known: HashSet<String>,
}

impl Selector {
    pub fn picks(&self, object: &Value) -> bool {
        let metadata = &object["metadata"];
        self.name
            .as_ref()
            .is_none_or(|name| metadata["name"] == name.as_str())
            && self
                .labels
                .iter()
                .all(|(key, value)| metadata["labels"][key] == value.as_str())
    }
}

impl<'a> View<'a> {
    pub fn new(selector: &'a Selector, stream: usize) -> Self {
        Self {
            selector,
            stream,
            position: 0,
            objects: BTreeMap::new(),
            known: HashSet::new(),
        }
    }

    /// Moves past the next change that touches the selection, and gives it.
    pub fn step<'c>(&mut self, changes: &'c [Change]) -> Option<&'c Change> {
        while let Some(change) = changes.get(self.position) {
            self.position += 1;
            let was_picked =
                change.stream == self.stream && self.objects.remove(change.uid()).is_some();
            if change.stream == self.stream
                && change.verb != Verb::Deleted
                && self.selector.picks(&change.object)
            {
                self.objects
                    .insert(change.uid().to_owned(), change.object.clone());
                self.known.insert(change.uid().to_owned());
            } else if !was_picked {
                continue;
            }
            return Some(change);
        }
        None
    }

    pub fn skip(&mut self, changes: &[Change]) {
        while self.step(changes).is_some() {}
    }
}

pub fn is_subset(wanted: &Value, found: &Value) -> bool {
    match (wanted, found) {
        (Value::Object(wanted), Value::Object(_) | Value::Null) => {
            wanted
                .iter()
                .all(|(key, wanted)| is_subset(wanted, &found[key]))
                && (found.is_object() || !wanted.is_empty())
        }
        (Value::Array(wanted), Value::Array(found)) => {
            wanted.len() == found.len() && pair_off(wanted, found)
        }
        (Value::Array(wanted), Value::Null) => wanted.is_empty(),
        (Value::Number(wanted), Value::Number(found)) => {
            wanted == found
                || (wanted.is_f64() != found.is_f64() && wanted.as_f64() == found.as_f64())
        }
        // YAML reads a condition's bare True as a boolean.
        (Value::Bool(wanted), Value::String(found)) => {
            found == if *wanted { "True" } else { "False" }
        }
        _ => wanted == found,
    }
}

/// Whether each wanted item can have a found item of its own.
fn pair_off(wanted: &[Value], found: &[Value]) -> bool {
    fn seat(
        item: usize,
        fits: &[Vec<usize>],
        owners: &mut [Option<usize>],
        tried: &mut [bool],
    ) -> bool {
        fits[item].iter().any(|&place| {
            !std::mem::replace(&mut tried[place], true)
                && owners[place].is_none_or(|owner| seat(owner, fits, owners, tried))
                && {
                    owners[place] = Some(item);
                    true
                }
        })
    }
    let fits: Vec<Vec<usize>> = wanted
        .iter()
        .map(|item| {
            (0..found.len())
                .filter(|place| is_subset(item, &found[*place]))
                .collect()
        })
        .collect();
    let mut owners = vec![None; found.len()];
    (0..wanted.len()).all(|item| seat(item, &fits, &mut owners, &mut vec![false; found.len()]))
}

/// The part of `found` that `wanted` speaks of.
fn project(wanted: &Value, found: &Value) -> Value {
    match (wanted, found) {
        (Value::Object(wanted), Value::Object(_)) => wanted
            .iter()
            .map(|(key, wanted)| (key.clone(), project(wanted, &found[key])))
            .collect(),
        _ => found.clone(),
    }
}

fn conditions<'a>(object: &'a Value, path: Option<&str>, kind: &str) -> Vec<&'a Value> {
    let descend = |values: Vec<&'a Value>, key: &str| {
        let children = values.into_iter().map(|value| &value[key]);
        children
            .flat_map(|child| {
                child
                    .as_array()
                    .map_or(std::slice::from_ref(child), Vec::as_slice)
            })
            .collect()
    };
    let all = path
        .unwrap_or("status.conditions")
        .split('.')
        .fold(vec![object], descend);
    all.into_iter()
        .filter(|condition| condition["type"] == kind)
        .collect()
}

impl Condition {
    fn holds(&self, object: &Value) -> bool {
        conditions(object, self.path.as_deref(), &self.kind)
            .iter()
            .any(|found| {
                self.status
                    .as_ref()
                    .is_none_or(|status| text(&found["status"]).eq_ignore_ascii_case(status))
                    && self
                        .reason
                        .as_ref()
                        .is_none_or(|reason| found["reason"] == reason.as_str())
                    && (!self.current
                        || found["observedGeneration"] == object["metadata"]["generation"])
            })
    }
}

/// A Secret's data never goes into a report.
pub fn shown(kind: &str, fields: Value) -> Value {
    let hide = |(key, value): (String, Value)| match (key.as_str(), value) {
        ("data" | "stringData" | "annotations", Value::Object(entries)) => (
            key,
            entries
                .keys()
                .map(|key| (key.clone(), json!("(hidden)")))
                .collect(),
        ),
        (_, value) => (key, shown(kind, value)),
    };
    match fields {
        Value::Object(fields) if kind == "Secret" => fields.into_iter().map(hide).collect(),
        other => other,
    }
}

impl Expectation {
    fn holds_for(&self, object: &Value) -> bool {
        self.fields
            .iter()
            .flatten()
            .all(|(key, wanted)| is_subset(wanted, &object[key]))
            && self
                .condition
                .as_ref()
                .is_none_or(|condition| condition.holds(object))
            && self
                .no_condition
                .as_ref()
                .is_none_or(|kind| conditions(object, None, kind).is_empty())
    }

    /// An empty selection satisfies nothing, unless the count says that it should be empty.
    pub fn holds_for_all(&self, view: &View) -> bool {
        self.count.map_or(!view.objects.is_empty(), |count| {
            count == view.objects.len()
        }) && view.objects.values().all(|object| self.holds_for(object))
    }

    pub fn holds_for_any(&self, view: &View) -> bool {
        self.count.is_none_or(|count| count == view.objects.len())
            && (self.count == Some(0) || view.objects.values().any(|object| self.holds_for(object)))
    }

    pub fn describe(&self, kind: &str) -> String {
        let condition = |it: &Condition| {
            list(
                [Some(&it.kind), it.status.as_ref(), it.reason.as_ref()]
                    .into_iter()
                    .flatten(),
            ) + if it.current {
                ", of the current generation"
            } else {
                ""
            }
        };
        let event = |it: &Event| {
            format!(
                "the event {}",
                list([&it.kind, &it.reason, &it.message].into_iter().flatten())
            )
        };
        let parts = [
            self.count.map(|count| format!("{count} of them")),
            self.fields
                .clone()
                .map(|fields| shown(kind, fields.into()).to_string()),
            self.condition.as_ref().map(condition),
            self.no_condition
                .as_ref()
                .map(|kind| format!("no {kind} condition")),
            self.event.as_ref().map(event),
        ];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
            .filter(|text| !text.is_empty())
            .unwrap_or_else(|| "it exists".into())
    }

    /// The same things as `describe` speaks of, as they are.
    pub fn observe(&self, view: &View) -> String {
        let observe = |object: &Arc<Value>| {
            let fields = self.fields.clone().map(|fields| {
                shown(&view.selector.kind, project(&fields.into(), object)).to_string()
            });
            let wanted = self
                .condition
                .iter()
                .map(|it| (it.path.as_deref(), &it.kind))
                .chain(self.no_condition.iter().map(|kind| (None, kind)));
            let conditions =
                wanted.map(
                    |(path, kind)| match conditions(object, path, kind).first() {
                        None => format!("no {kind} condition"),
                        Some(it) => {
                            let is_stale = it["observedGeneration"].is_number()
                                && it["observedGeneration"] != object["metadata"]["generation"];
                            format!(
                                "{kind}, {}, {}{}",
                                text(&it["status"]),
                                text(&it["reason"]),
                                if is_stale {
                                    ", of an earlier generation"
                                } else {
                                    ""
                                }
                            )
                        }
                    },
                );
            [title(object)]
                .into_iter()
                .chain(fields)
                .chain(conditions)
                .collect::<Vec<_>>()
                .join(": ")
        };
        if view.objects.is_empty() {
            "no such object".into()
        } else {
            view.objects
                .values()
                .take(5)
                .map(observe)
                .collect::<Vec<_>>()
                .join("; ")
        }
    }
}

impl Event {
    /// How often it happened to the view's objects from `start` on. Kubernetes folds repeats into one Event's count.
    pub fn occurrences(&self, changes: &[Change], stream: usize, start: usize, view: &View) -> u64 {
        let is_wanted = |event: &Value| {
            let about = &event["involvedObject"];
            let is_named = about["kind"] == view.selector.kind.as_str()
                && about["name"].as_str() == view.selector.name.as_deref();
            (is_named || view.known.contains(text(&about["uid"])))
                && self
                    .reason
                    .as_ref()
                    .is_none_or(|reason| event["reason"] == reason.as_str())
                && self
                    .kind
                    .as_ref()
                    .is_none_or(|kind| text(&event["type"]).eq_ignore_ascii_case(kind))
                && self
                    .message
                    .as_ref()
                    .is_none_or(|pattern| glob(pattern, text(&event["message"])))
        };
        let (mut counted, mut total) = (HashMap::new(), 0);
        for (position, change) in changes
            .iter()
            .enumerate()
            .filter(|(_, change)| change.stream == stream && is_wanted(&change.object))
        {
            let count = [&change.object["count"], &change.object["series"]["count"]]
                .iter()
                .filter_map(|count| count.as_u64())
                .fold(1, u64::max);
            let before = counted.insert(change.uid(), count).unwrap_or(0);
            if position >= start && change.verb != Verb::Listed {
                total += count.saturating_sub(before);
            }
        }
        total
    }
}

/// What differs between two states of an object, as `path: value`.
pub fn differences(before: &Value, after: &Value) -> Vec<String> {
    fn walk(before: &Value, after: &Value, path: &str, found: &mut Vec<String>) {
        let keys: std::collections::BTreeSet<&String> = [before, after]
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(|fields| fields.keys())
            .collect();
        let brief = |condition: &Value| {
            format!(
                "{}={} {}",
                text(&condition["type"]),
                text(&condition["status"]),
                text(&condition["reason"])
            )
        };
        match after {
            _ if before == after
                || matches!(path, ".metadata.resourceVersion" | ".metadata.generation") => {}
            Value::Object(_) => keys
                .into_iter()
                .for_each(|key| walk(&before[key], &after[key], &format!("{path}.{key}"), found)),
            _ if path.ends_with(".conditions") => found.push(format!(
                "{}: [{}]",
                &path[1..],
                list(items(after).map(brief))
            )),
            _ => found.push(format!(
                "{}: {}",
                path.trim_start_matches('.'),
                crate::text::clip(&after.to_string(), 160)
            )),
        }
    }
    let (kind, mut found) = (text(&after["kind"]), Vec::new());
    walk(
        &shown(kind, before.clone()),
        &shown(kind, after.clone()),
        "",
        &mut found,
    );
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_match_whole_in_any_order_and_null_means_absent() {
        let found = json!({"targets": [{"type": "IP", "value": "a"}, {"type": "IP", "value": "b"}], "n": 1});
        assert!(is_subset(
            &json!({"targets": [{"type": "IP"}, {"value": "a"}], "gone": null, "n": 1.0}),
            &found
        ));
        assert!(!is_subset(&json!({"targets": [{"value": "a"}]}), &found));
        assert!(!is_subset(
            &json!({"targets": [{"value": "a"}, {"value": "a"}]}),
            &found
        ));
        assert!(
            !is_subset(&json!({"n": null}), &found) && !is_subset(&json!({"status": {}}), &found)
        );
    }

    #[test]
    fn repeats_that_are_folded_into_one_event_each_count() {
        let event = |verb, uid: &str, name: &str, count: u64| {
            let object = json!({"metadata": {"uid": uid}, "involvedObject": {"kind": "Gateway", "name": name}, "reason": "Failed", "count": count});
            Change {
                at: tokio::time::Instant::now(),
                stream: 0,
                verb,
                object: object.into(),
            }
        };
        let changes = [
            event(Verb::Listed, "1", "web", 4),
            event(Verb::Modified, "1", "web", 6),
            event(Verb::Added, "2", "other", 1),
            event(Verb::Added, "3", "web", 0),
            event(Verb::Deleted, "1", "web", 6),
        ];
        let selector =
            serde_json::from_value(json!({"apiVersion": "v1", "kind": "Gateway", "name": "web"}))
                .unwrap();
        let wanted = Event {
            reason: Some("Failed".into()),
            kind: None,
            message: None,
        };
        assert_eq!(
            [0, 2].map(|start| wanted.occurrences(&changes, 0, start, &View::new(&selector, 1))),
            [3, 1]
        );
    }

    #[test]
    fn a_secrets_data_stays_out_of_its_differences() {
        let after = json!({"kind": "Secret", "data": {"key": "c2VjcmV0"}, "metadata": {"annotations": {"last-applied": "c2VjcmV0"}}});
        let said = differences(&json!({"kind": "Secret"}), &after).join(" ");
        assert!(
            said.contains("data.key") && !said.contains("c2VjcmV0"),
            "{said}"
        );
    }
}
