//! Counting the Events about a selection's objects. No I/O.

use std::collections::HashMap;

use itertools::Itertools;
use serde_json::Value;

use super::format::Event;
use super::selection::Selection;
use super::vacuity::doubt_of_events;
use crate::proof::cluster::object::{group_and_version, number, repeats, text};
use crate::proof::cluster::{Log, Stream, Verb};
use crate::report::Judgement;
use crate::text::{glob, list};

/// What client-go puts in front once an object has had ten messages for one reason.
const COMBINED: &str = "(combined from similar events): ";
/// After this many of one type about one object, client-go sends only one in five minutes.
const BURST: u64 = 25;
/// client-go's newer recorder stores this count, and then no other for at least six minutes.
const FIRST_COUNT_OF_SERIES: u64 = 2;

pub struct EventCounter<'a> {
    wanted: &'a Event,
    /// The objects that the Events are about.
    pub selection: Selection<'a>,
    /// Where the Events are.
    stream: Stream,
    /// Why some may not have been stored, as of the last count.
    silence: Option<String>,
}

impl<'a> EventCounter<'a> {
    pub fn new(wanted: &'a Event, selection: Selection<'a>, stream: Stream) -> Self {
        Self {
            wanted,
            selection,
            stream,
            silence: None,
        }
    }

    pub fn streams(&self) -> Vec<Stream> {
        vec![self.selection.stream, self.stream]
    }

    /// How often it happened from the position `start` on.
    pub fn count_since(&mut self, start: usize, log: &Log) -> u64 {
        self.selection.move_to_end(log);
        let mut latest: HashMap<&str, &Value> = HashMap::new();
        let mut total = 0;
        for (position, change) in log.changes.iter().enumerate() {
            let event = &*change.object;
            if change.stream != self.stream || !self.is_selected(&event["involvedObject"]) {
                continue;
            }
            // A combined Event changes its message, so its count is followed whatever that is.
            let earlier_count = latest.insert(change.uid(), event).map_or(0, repeats);
            if position >= start && change.verb != Verb::Listed && self.is_wanted(event) {
                total += repeats(event).saturating_sub(earlier_count);
            }
        }
        self.silence = self.silence_after(latest.into_values().collect());
        total
    }

    /// The result in place of one that rests on having seen them all.
    pub fn uncertainty(&self) -> Option<Judgement> {
        let why = self.silence.as_ref()?;
        let message = format!(
            "events about {} may not have been stored: {why}",
            self.selection.name
        );
        Some(Judgement::unknown(message).remedy("Assert it of a new object, or of a condition."))
    }

    /// `events` are the last states of those about the selected objects.
    fn silence_after(&self, mut events: Vec<&Value>) -> Option<String> {
        events.retain(|event| self.has_type(event));
        let may_hide_repeats = |event: &&Value| {
            number(&event["series"]["count"]) == FIRST_COUNT_OF_SERIES && self.has_reason(event)
        };
        if events.iter().any(may_hide_repeats) {
            return Some("client-go keeps a series' count at 2 for minutes".into());
        }
        let limited = events.iter().filter(|event| event["eventTime"].is_null());
        let sent = limited.map(|event| {
            let bucket = ["source", "type"].map(|key| event[key].to_string());
            (
                (bucket, text(&event["involvedObject"]["uid"])),
                repeats(event),
            )
        });
        let most = sent.into_grouping_map().sum().into_values().max()?;
        (most >= BURST).then(|| format!("client-go drops those after the first {BURST}"))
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
        let message = text(&event["message"]);
        let own_message = message.strip_prefix(COMBINED).unwrap_or(message);
        let has_message = |pattern: &String| glob(pattern, own_message) || glob(pattern, message);
        self.has_reason(event)
            && self.has_type(event)
            && self.wanted.message.as_ref().is_none_or(has_message)
    }

    fn has_reason(&self, event: &Value) -> bool {
        let wanted = self.wanted.reason.as_deref();
        wanted.is_none_or(|reason| event["reason"] == reason)
    }

    fn has_type(&self, event: &Value) -> bool {
        let wanted = self.wanted.kind.as_deref();
        wanted.is_none_or(|kind| text(&event["type"]).eq_ignore_ascii_case(kind))
    }

    fn is_selected(&self, involved: &Value) -> bool {
        let selector = self.selection.selector;
        let api_version = text(&involved["apiVersion"]);
        let group = |api_version| group_and_version(api_version).0;
        let is_of_group =
            api_version.is_empty() || group(api_version) == group(&selector.api_version);
        let is_named = is_of_group
            && involved["kind"] == selector.kind.as_str()
            && involved["name"].as_str() == selector.name.as_deref();
        is_named || self.selection.has_ever_picked(text(&involved["uid"]))
    }
}

#[cfg(test)]
impl<'a> EventCounter<'a> {
    /// Of the Events about the fixtures' ConfigMap.
    pub fn of_map(wanted: &'a Event) -> Self {
        Self::new(wanted, Selection::of_map(), crate::proof::fixtures::EVENTS)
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
    fn an_event_about_another_groups_kind_does_not_count() {
        let mut other = event("1", 1);
        other["involvedObject"]["apiVersion"] = "example.com/v1".into();
        assert_eq!(count("{}", 0, &log_of([(Verb::Added, other)])), 0);
    }

    #[test]
    fn a_combined_event_counts_each_message_by_itself() {
        let combined = |count, message: &str| {
            let mut combined = event("1", count);
            combined["message"] = format!("{COMBINED}{message}").into();
            combined
        };
        let log = log_of([
            (Verb::Added, combined(6, "refused")),
            (Verb::Modified, combined(7, "timed out")),
        ]);
        assert_eq!(count("message: timed out", 0, &log), 1);
    }

    #[test]
    fn a_count_is_uncertain_once_client_go_stops_storing_them() {
        let is_uncertain = |wanted: &str, stored: Value| {
            let wanted = parse(wanted);
            let mut counter = EventCounter::of_map(&wanted);
            counter.count_since(1, &log_of([(Verb::Added, stored)]));
            counter.uncertainty().is_some()
        };
        assert!(!is_uncertain("reason: Other", event("1", 24)));
        assert!(is_uncertain("reason: Other", event("1", 25)));
        assert!(!is_uncertain("type: Normal", event("1", 25)));

        let series = |count: u64| {
            let mut series = event("1", 0);
            series["eventTime"] = "2026-01-01T00:00:00.000000Z".into();
            series["series"] = json!({"count": count});
            series
        };
        assert!(is_uncertain("reason: Failed", series(2)));
        assert!(!is_uncertain("reason: Other", series(2)));
        assert!(!is_uncertain("reason: Failed", series(30)));
    }

    #[test]
    fn an_event_may_name_its_object_by_uid_alone() {
        let mut by_uid = event("e", 1);
        by_uid["involvedObject"] = json!({"uid": "1"});
        let log = log_of([(Verb::Added, map("1", "a")), (Verb::Added, by_uid)]);
        assert_eq!(count("{}", 0, &log), 1);
    }
}
