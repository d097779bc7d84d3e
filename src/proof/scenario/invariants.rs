//! Assertions that have to hold over a span: `always`, `never`, `exactly` and `unchanged`. No I/O.
//!
//! Each starts at the end of the log that it is made with, and judges every state from there on, so
//! one that lasts a millisecond counts.

use std::time::Duration;

use super::events::EventCounter;
use super::format::Expectation;
use super::selection::{Selection, Write, next_write_to_any, start_from_now, streams_of};
use crate::proof::cluster::difference::differences;
use crate::proof::cluster::object::title;
use crate::proof::cluster::{Log, Stream, Verb};
use crate::report::Judgement;
use crate::text::{count, list};

pub trait Invariant {
    /// The streams that it reads.
    fn streams(&self) -> Vec<Stream>;

    /// Reads on in the log. It is asked again whenever the log grows, until it finds one.
    fn violation(&mut self, log: &Log) -> Option<Judgement>;

    /// What is wrong, if anything, with a span that has ended without a violation.
    fn objection_at_end(&self) -> Option<Judgement> {
        None
    }

    /// How long after a step its effects may still be on their way to the API server.
    fn lag(&self) -> Duration {
        Duration::ZERO
    }
}

/// `always`.
pub struct Always<'a> {
    expectation: &'a Expectation,
    selection: Selection<'a>,
}

impl<'a> Always<'a> {
    pub fn new(expectation: &'a Expectation, mut selection: Selection<'a>, log: &Log) -> Self {
        selection.move_to_end(log);
        Self {
            expectation,
            selection,
        }
    }
}

impl Invariant for Always<'_> {
    fn streams(&self) -> Vec<Stream> {
        vec![self.selection.stream]
    }

    fn violation(&mut self, log: &Log) -> Option<Judgement> {
        while self.expectation.holds_for_all(&self.selection) {
            self.selection.next_write(log)?;
        }
        let message = format!("{} was not as it must always be", self.selection.name);
        let expected = format!("always: {}", self.expectation.describe(&self.selection));
        let found = self.expectation.observe(&self.selection);
        Some(Judgement::failed(message).contrast(expected, found))
    }
}

/// `never`, of a state.
pub struct Never<'a> {
    expectation: &'a Expectation,
    selection: Selection<'a>,
    has_seen_an_object: bool,
}

impl<'a> Never<'a> {
    pub fn new(expectation: &'a Expectation, mut selection: Selection<'a>, log: &Log) -> Self {
        selection.move_to_end(log);
        Self {
            expectation,
            selection,
            has_seen_an_object: false,
        }
    }
}

impl Invariant for Never<'_> {
    fn streams(&self) -> Vec<Stream> {
        vec![self.selection.stream]
    }

    fn violation(&mut self, log: &Log) -> Option<Judgement> {
        while !self.expectation.holds_for_any(&self.selection) {
            self.has_seen_an_object |= !self.selection.is_empty();
            self.selection.next_write(log)?;
        }
        let message = format!(
            "{} was in a state that it must never be in",
            self.selection.name
        );
        let expected = format!("never: {}", self.expectation.describe(&self.selection));
        let found = self.expectation.observe(&self.selection);
        Some(Judgement::failed(message).contrast(expected, found))
    }

    fn objection_at_end(&self) -> Option<Judgement> {
        if self.has_seen_an_object {
            return None;
        }
        Some(self.selection.selects_nothing())
    }
}

/// `exactly`, and `never` of an event, which is exactly 0 times.
pub struct EventCount<'a> {
    events: EventCounter<'a>,
    start: usize,
    wanted: u64,
    seen: u64,
}

impl<'a> EventCount<'a> {
    pub fn new(events: EventCounter<'a>, wanted: u64, log: &Log) -> Self {
        Self {
            events,
            start: log.end(),
            wanted,
            seen: 0,
        }
    }

    fn wrong_count(&self) -> Judgement {
        let name = self.events.selection.name;
        let wanted = count(self.wanted as usize, "time");
        let seen = count(self.seen as usize, "time");
        Judgement::failed(format!("{name} had {} {seen}", self.events.describe()))
            .contrast(wanted, seen)
    }
}

impl Invariant for EventCount<'_> {
    fn streams(&self) -> Vec<Stream> {
        self.events.streams()
    }

    /// A controller only queues an event, and sends it a moment later.
    fn lag(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn violation(&mut self, log: &Log) -> Option<Judgement> {
        self.seen = self.events.count_since(self.start, log);
        (self.seen > self.wanted).then(|| self.wrong_count())
    }

    fn objection_at_end(&self) -> Option<Judgement> {
        if self.events.selection.was_always_empty() {
            return Some(self.events.selection.selects_nothing());
        }
        let too_few = (self.seen < self.wanted).then(|| self.wrong_count());
        self.events.uncertainty().or(too_few)
    }
}

/// `unchanged`.
pub struct Unchanged<'a> {
    selections: Vec<Selection<'a>>,
}

impl<'a> Unchanged<'a> {
    /// Each selection has to select something.
    pub fn new(mut selections: Vec<Selection<'a>>, log: &Log) -> Result<Self, Box<Judgement>> {
        start_from_now(&mut selections, log)?;
        Ok(Self { selections })
    }
}

impl Invariant for Unchanged<'_> {
    fn streams(&self) -> Vec<Stream> {
        streams_of(&self.selections)
    }

    fn violation(&mut self, log: &Log) -> Option<Judgement> {
        let write = next_write_to_any(&mut self.selections, log)?;
        let message = format!("{} was written", title(&write.change.object));
        Some(Judgement::failed(message).contrast("no write at all", describe(&write)))
    }
}

fn describe(write: &Write) -> String {
    if write.change.verb == Verb::Deleted {
        return "it was deleted".into();
    }
    let Some(before) = &write.before else {
        return "it appeared".into();
    };
    let differences = differences(before, &write.change.object);
    if differences.is_empty() {
        return "a new resourceVersion".into();
    }
    list(differences)
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::proof::cluster::Verb::{Added, Deleted, Listed, Modified};
    use crate::proof::fixtures::{assert_failed, event, expectation, log_of, map, parse};
    use crate::report::Outcome;

    type Changes<'a> = &'a [(Verb, Value)];

    /// Makes the invariant after `before`, and shows it `during`. `None` if it passes.
    fn judge<I: Invariant>(
        make: impl FnOnce(&Log) -> I,
        before: Changes,
        during: Changes,
    ) -> Option<Judgement> {
        let mut invariant = make(&log_of(before.to_vec()));
        let violation = invariant.violation(&log_of([before, during].concat()));
        violation.or_else(|| invariant.objection_at_end())
    }

    fn holding(value: &str) -> [(Verb, Value); 1] {
        [(Listed, map("1", value))]
    }

    fn briefly(value: &str) -> [(Verb, Value); 2] {
        [(Modified, map("1", value)), (Modified, map("1", "good"))]
    }

    const FOUND_BAD: &str = r#"ConfigMap/map: {"data":{"key":"bad"}}"#;
    const NOT_ALWAYS: &str = "map was not as it must always be";
    const FORBIDDEN: &str = "map was in a state that it must never be in";

    fn always_good(before: Changes, during: Changes) -> Option<Judgement> {
        let wanted = expectation("match: {data: {key: good}}");
        judge(
            |log| Always::new(&wanted, Selection::of_map(), log),
            before,
            during,
        )
    }

    fn never_bad(before: Changes, during: Changes) -> Option<Judgement> {
        let unwanted = expectation("match: {data: {key: bad}}");
        judge(
            |log| Never::new(&unwanted, Selection::of_map(), log),
            before,
            during,
        )
    }

    #[test]
    fn a_state_from_before_the_span_does_not_count() {
        assert_eq!(always_good(&briefly("bad"), &briefly("good")), None);
        assert_eq!(never_bad(&briefly("bad"), &briefly("good")), None);
    }

    #[test]
    fn the_state_at_the_start_of_the_span_counts() {
        assert_failed(
            always_good(&holding("bad"), &briefly("good")),
            NOT_ALWAYS,
            FOUND_BAD,
        );
        assert_failed(
            never_bad(&holding("bad"), &briefly("good")),
            FORBIDDEN,
            FOUND_BAD,
        );
    }

    #[test]
    fn a_state_that_has_already_passed_counts() {
        assert_failed(
            always_good(&holding("good"), &briefly("bad")),
            NOT_ALWAYS,
            FOUND_BAD,
        );
        assert_failed(
            never_bad(&holding("good"), &briefly("bad")),
            FORBIDDEN,
            FOUND_BAD,
        );
    }

    #[test]
    fn always_fails_when_its_object_is_deleted() {
        let deleted = [(Deleted, map("1", "good"))];
        assert_failed(
            always_good(&holding("good"), &deleted),
            NOT_ALWAYS,
            "no such object",
        );
    }

    #[test]
    fn never_is_unknown_unless_an_object_existed_during_the_span() {
        let came_and_went = [(Added, map("1", "good")), (Deleted, map("1", "good"))];
        assert_eq!(never_bad(&[], &came_and_went), None);
        assert_eq!(
            never_bad(&came_and_went, &[]).unwrap().outcome,
            Outcome::Unknown
        );
    }

    fn exactly(times: u64, before: Changes, during: Changes) -> Option<Judgement> {
        let wanted = parse("reason: Failed");
        let events = EventCounter::of_map(&wanted);
        judge(|log| EventCount::new(events, times, log), before, during)
    }

    #[test]
    fn exactly_fails_on_one_event_more_or_fewer() {
        let once = |during: Changes| exactly(1, &holding("good"), during);
        assert_eq!(once(&[(Added, event("e", 1))]), None);
        assert_failed(
            once(&[(Added, event("e", 2))]),
            "map had the event Failed 2 times",
            "2 times",
        );
        assert_failed(once(&[]), "map had the event Failed 0 times", "0 times");
    }

    #[test]
    fn an_event_from_before_the_span_does_not_count() {
        let before = [(Listed, map("1", "good")), (Added, event("e", 1))];
        assert_eq!(exactly(0, &before, &[]), None);
    }

    #[test]
    fn no_events_about_no_object_is_unknown() {
        assert_eq!(exactly(0, &[], &[]).unwrap().outcome, Outcome::Unknown);
    }

    fn unchanged(during: Changes) -> Option<Judgement> {
        let make = |log: &Log| Unchanged::new(vec![Selection::of_map()], log).unwrap();
        judge(make, &holding("good"), during)
    }

    #[test]
    fn unchanged_fails_on_any_write_and_says_which() {
        assert_eq!(unchanged(&[(Added, event("e", 1))]), None);
        for (write, found) in [
            ((Modified, map("1", "bad")), r#"data.key: "bad""#),
            ((Modified, map("1", "good")), "a new resourceVersion"),
            ((Deleted, map("1", "good")), "it was deleted"),
            ((Added, map("2", "good")), "it appeared"),
        ] {
            assert_failed(unchanged(&[write]), "ConfigMap/map was written", found);
        }
    }

    #[test]
    fn unchanged_is_unknown_of_nothing() {
        let made = Unchanged::new(vec![Selection::of_map()], &Log::default());
        assert_eq!(made.err().unwrap().outcome, Outcome::Unknown);
    }
}
