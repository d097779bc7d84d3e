//! Counting the Events about a selection's objects. No I/O.

use std::collections::HashMap;

use serde_json::Value;

use super::format::Event;
use super::selection::Selection;
use super::vacuity::doubt_of_events;
use crate::proof::cluster::object::{number, text};
use crate::proof::cluster::{Log, Stream, Verb};
use crate::report::Judgement;
use crate::text::{glob, list};

pub struct EventCounter<'a> {
    pub wanted: &'a Event,
    /// The objects that the Events are about.
    pub selection: Selection<'a>,
    /// Where the Events are.
    pub stream: Stream,
}

impl EventCounter<'_> {
    pub fn streams(&self) -> Vec<Stream> {
        vec![self.selection.stream, self.stream]
    }

    /// How often it happened from the position `start` on.
    pub fn count_since(&mut self, start: usize, log: &Log) -> u64 {
        self.selection.move_to_end(log);
        let mut counts_by_uid = HashMap::new();
        let mut total = 0;
        for (position, change) in log.changes.iter().enumerate() {
            if change.stream != self.stream || !self.is_wanted(&change.object) {
                continue;
            }
            let count = repeats(&change.object);
            let earlier_count = counts_by_uid.insert(change.uid(), count).unwrap_or(0);
            if position >= start && change.verb != Verb::Listed {
                total += count.saturating_sub(earlier_count);
            }
        }
        total
    }

    /// The result in place of a pass, if no Event could have been counted.
    pub fn doubt(&mut self, log: &Log) -> Option<Judgement> {
        self.selection.move_to_end(log);
        let events = log.of_stream(self.stream).map(|change| &*change.object);
        let seen: Vec<&Value> = events
            .filter(|event| self.is_selected(&event["involvedObject"]))
            .collect();
        doubt_of_events(self.wanted, &seen)
    }

    pub fn describe(&self) -> String {
        let parts = [&self.wanted.kind, &self.wanted.reason, &self.wanted.message];
        format!("the event {}", list(parts.into_iter().flatten()))
    }

    fn is_wanted(&self, event: &Value) -> bool {
        let has_reason = |reason: &String| event["reason"] == reason.as_str();
        let has_type = |kind: &String| text(&event["type"]).eq_ignore_ascii_case(kind);
        let has_message = |pattern: &String| glob(pattern, text(&event["message"]));
        self.is_selected(&event["involvedObject"])
            && self.wanted.reason.as_ref().is_none_or(has_reason)
            && self.wanted.kind.as_ref().is_none_or(has_type)
            && self.wanted.message.as_ref().is_none_or(has_message)
    }

    fn is_selected(&self, involved: &Value) -> bool {
        let selector = self.selection.selector;
        let is_named = involved["kind"] == selector.kind.as_str()
            && involved["name"].as_str() == selector.name.as_deref();
        is_named || self.selection.has_ever_picked(text(&involved["uid"]))
    }
}

/// Kubernetes folds repeats into one Event, which has two places for their number.
fn repeats(event: &Value) -> u64 {
    let stated = number(&event["count"]).max(number(&event["series"]["count"]));
    stated.max(1)
}

#[cfg(test)]
impl<'a> EventCounter<'a> {
    /// Of the Events about the fixtures' ConfigMap.
    pub fn of_map(wanted: &'a Event) -> Self {
        Self {
            wanted,
            selection: Selection::of_map(),
            stream: crate::proof::fixtures::EVENTS,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::proof::fixtures::{event, log_of, map, parse};

    fn count(wanted: &str, start: usize, log: &Log) -> u64 {
        EventCounter::of_map(&parse(wanted)).count_since(start, log)
    }

    #[test]
    fn repeats_that_are_folded_into_one_event_each_count() {
        let log = log_of([
            (Verb::Listed, event("1", 4)),
            (Verb::Modified, event("1", 6)),
            (Verb::Added, event("2", 0)),
            (Verb::Deleted, event("1", 6)),
        ]);
        assert_eq!(count("reason: Failed", 0, &log), 3);
        assert_eq!(count("reason: Failed", 2, &log), 1);
    }

    #[test]
    fn a_series_counts_its_repeats() {
        let mut series = event("1", 0);
        series["series"] = json!({"count": 3});
        assert_eq!(count("{}", 0, &log_of([(Verb::Added, series)])), 3);
    }

    #[test]
    fn an_event_needs_its_object_reason_type_and_message() {
        let wanted = "{reason: Failed, type: warning, message: 'no *'}";
        assert_eq!(count(wanted, 0, &log_of([(Verb::Added, event("1", 1))])), 1);
        for field in [
            "/involvedObject/kind",
            "/involvedObject/name",
            "/reason",
            "/type",
            "/message",
        ] {
            let mut other = event("1", 1);
            *other.pointer_mut(field).unwrap() = "Other".into();
            assert_eq!(
                count(wanted, 0, &log_of([(Verb::Added, other)])),
                0,
                "{field}"
            );
        }
    }

    #[test]
    fn an_event_may_name_its_object_by_uid_alone() {
        let mut by_uid = event("e", 1);
        by_uid["involvedObject"] = json!({"uid": "1"});
        let log = log_of([(Verb::Added, map("1", "a")), (Verb::Added, by_uid)]);
        assert_eq!(count("{}", 0, &log), 1);
    }
}
