//! Assertions that have to come true in time: `eventually`, `recreated` and `gone`. No I/O.

use std::time::Duration;

use humantime::format_duration;
use serde_json::Value;

use super::events::EventCounter;
use super::expectation::NO_SUCH_OBJECT;
use super::format::Expectation;
use super::selection::Selection;
use crate::proof::cluster::object::{is_terminating, title, uid};
use crate::proof::cluster::{Log, Stream};
use crate::report::Judgement;
use crate::text::list;

pub trait Goal {
    /// The streams that it reads.
    fn streams(&self) -> Vec<Stream>;

    /// Reads on in the log. It is asked again whenever the log grows, until it says yes.
    fn is_reached(&mut self, log: &Log) -> bool;

    /// The result if it was not reached.
    fn missed(&self, within: Duration) -> Judgement;

    /// The result if it was reached, but in a way that shows nothing.
    fn doubt(&self) -> Option<Judgement> {
        None
    }
}

/// `eventually`, of a state. Every state in the log counts, even one that lasts a millisecond.
pub struct ReachesState<'a> {
    expectation: &'a Expectation,
    selection: Selection<'a>,
    /// Where the search began, and then where the state was found.
    pub position: usize,
}

impl<'a> ReachesState<'a> {
    /// A state from before `start` counts only if it is still the current one.
    pub fn new(expectation: &'a Expectation, selection: Selection<'a>, start: usize) -> Self {
        Self {
            expectation,
            selection,
            position: start,
        }
    }
}

impl Goal for ReachesState<'_> {
    fn streams(&self) -> Vec<Stream> {
        vec![self.selection.stream]
    }

    fn is_reached(&mut self, log: &Log) -> bool {
        self.selection.move_to(self.position, log);
        while self.selection.next_write(log).is_some() {
            if self.expectation.holds_for_all(&self.selection) {
                self.position = self.selection.position();
                return true;
            }
        }
        self.expectation.holds_for_all(&self.selection)
    }

    fn missed(&self, within: Duration) -> Judgement {
        let name = self.selection.name;
        let within = format_duration(within);
        Judgement::failed(format!("{name} was not as expected within {within}")).contrast(
            self.expectation.describe(&self.selection),
            self.expectation.observe(&self.selection),
        )
    }
}

/// `eventually`, of an event.
pub struct HasEvent<'a> {
    pub events: EventCounter<'a>,
    /// Events from before this position do not count.
    pub start: usize,
}

impl Goal for HasEvent<'_> {
    fn streams(&self) -> Vec<Stream> {
        self.events.streams()
    }

    fn is_reached(&mut self, log: &Log) -> bool {
        self.events.count_since(self.start, log) > 0
    }

    fn missed(&self, within: Duration) -> Judgement {
        if let Some(uncertainty) = self.events.uncertainty() {
            return uncertainty;
        }
        let name = self.events.selection.name;
        let within = format_duration(within);
        Judgement::failed(format!("{name} had no such event within {within}"))
            .contrast(self.events.describe(), "none")
    }
}

pub struct Recreated<'a> {
    pub selection: Selection<'a>,
    pub old_uids: Vec<String>,
}

impl Goal for Recreated<'_> {
    fn streams(&self) -> Vec<Stream> {
        vec![self.selection.stream]
    }

    fn is_reached(&mut self, log: &Log) -> bool {
        self.selection.move_to_end(log);
        let is_replacement = |object: &Value| {
            let is_old = self.old_uids.iter().any(|old| old == uid(object));
            !is_old && !is_terminating(object)
        };
        let is_old_one_left = self
            .selection
            .strayed()
            .any(|object| self.old_uids.iter().any(|old| old == uid(object)));
        !self.selection.is_empty()
            && self.selection.objects().all(is_replacement)
            && !is_old_one_left
    }

    fn missed(&self, within: Duration) -> Judgement {
        let name = self.selection.name;
        let within = format_duration(within);
        let uids = list(
            self.selection
                .objects()
                .chain(self.selection.strayed())
                .map(uid),
        );
        let found = if uids.is_empty() {
            NO_SUCH_OBJECT.into()
        } else {
            format!("the UID {uids}")
        };
        Judgement::failed(format!("{name} was not recreated within {within}"))
            .contrast(format!("a UID other than {}", list(&self.old_uids)), found)
    }
}

pub struct Gone<'a> {
    pub selection: Selection<'a>,
}

impl Goal for Gone<'_> {
    fn streams(&self) -> Vec<Stream> {
        vec![self.selection.stream]
    }

    fn is_reached(&mut self, log: &Log) -> bool {
        self.selection.move_to_end(log);
        self.selection.is_empty() && self.selection.strayed().next().is_none()
    }

    fn missed(&self, within: Duration) -> Judgement {
        let name = self.selection.name;
        let within = format_duration(within);
        let left = self.selection.objects().chain(self.selection.strayed());
        Judgement::failed(format!("{name} was still there after {within}"))
            .contrast(NO_SUCH_OBJECT, list(left.map(title)))
    }

    fn doubt(&self) -> Option<Judgement> {
        let never_existed = self.selection.was_always_empty();
        never_existed.then(|| self.selection.selects_nothing())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::cluster::Verb::{self, Added, Deleted, Listed, Modified};
    use crate::proof::fixtures::{assert_failed, event, expectation, log_of, map, parse};
    use crate::report::Outcome;

    /// `None` if it passes.
    fn judge<const N: usize>(goal: &mut impl Goal, log: [(Verb, Value); N]) -> Option<Judgement> {
        if goal.is_reached(&log_of(log)) {
            goal.doubt()
        } else {
            Some(goal.missed(Duration::from_secs(1)))
        }
    }

    fn a_then_b() -> [(Verb, Value); 2] {
        [(Added, map("1", "a")), (Modified, map("1", "b"))]
    }

    #[test]
    fn eventually_finds_a_state_that_has_passed_and_says_where() {
        let wanted = expectation("match: {data: {key: a}}");
        let mut goal = ReachesState::new(&wanted, Selection::of_map(), 0);
        assert_eq!(judge(&mut goal, a_then_b()), None);
        assert_eq!(goal.position, 1);
    }

    #[test]
    fn eventually_fails_on_a_state_from_before_its_start() {
        let wanted = expectation("match: {data: {key: a}}");
        let mut goal = ReachesState::new(&wanted, Selection::of_map(), 1);
        assert_failed(
            judge(&mut goal, a_then_b()),
            "map was not as expected within 1s",
            r#"ConfigMap/map: {"data":{"key":"b"}}"#,
        );
    }

    #[test]
    fn eventually_takes_an_earlier_state_that_is_still_current() {
        let wanted = expectation("match: {data: {key: b}}");
        let mut goal = ReachesState::new(&wanted, Selection::of_map(), 2);
        assert_eq!(judge(&mut goal, a_then_b()), None);
    }

    #[test]
    fn eventually_fails_when_nothing_is_selected() {
        let wanted = expectation("noCondition: Ready");
        let mut goal = ReachesState::new(&wanted, Selection::of_map(), 0);
        assert_failed(
            judge(&mut goal, []),
            "map was not as expected within 1s",
            NO_SUCH_OBJECT,
        );
    }

    #[test]
    fn an_event_counts_only_from_the_start() {
        let wanted = parse("reason: Failed");
        let from = |start| {
            let events = EventCounter::of_map(&wanted);
            judge(&mut HasEvent { events, start }, [(Added, event("e", 1))])
        };
        assert_eq!(from(0), None);
        assert_failed(from(1), "map had no such event within 1s", "none");
    }

    fn recreated<const N: usize>(log: [(Verb, Value); N]) -> Option<Judgement> {
        let mut goal = Recreated {
            selection: Selection::of_map(),
            old_uids: vec!["old".into()],
        };
        judge(&mut goal, log)
    }

    #[test]
    fn recreated_needs_a_new_uid_in_place_of_the_old() {
        let message = "map was not recreated within 1s";
        let old = || map("old", "a");
        assert_eq!(
            recreated([(Listed, old()), (Deleted, old()), (Added, map("new", "a"))]),
            None
        );
        assert_failed(recreated([(Listed, old())]), message, "the UID old");
        assert_failed(
            recreated([(Listed, old()), (Deleted, old())]),
            message,
            NO_SUCH_OBJECT,
        );
    }

    #[test]
    fn a_replacement_that_is_terminating_does_not_count() {
        let mut new = map("new", "a");
        new["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z".into();
        assert_failed(
            recreated([(Added, new)]),
            "map was not recreated within 1s",
            "the UID new",
        );
    }

    fn gone<const N: usize>(log: [(Verb, Value); N]) -> Option<Judgement> {
        let selection = Selection::of_map();
        judge(&mut Gone { selection }, log)
    }

    #[test]
    fn gone_needs_the_deletion() {
        assert_eq!(
            gone([(Listed, map("1", "a")), (Deleted, map("1", "a"))]),
            None
        );
        assert_failed(
            gone([(Listed, map("1", "a"))]),
            "map was still there after 1s",
            "ConfigMap/map",
        );
    }

    #[test]
    fn an_object_that_only_loses_its_label_is_not_gone() {
        let selector = parse("{apiVersion: v1, kind: ConfigMap, labels: {app: web}}");
        let mut labelled = map("1", "a");
        labelled["metadata"]["labels"] = serde_json::json!({"app": "web"});
        let goal = || Gone {
            selection: Selection::new("map", &selector, crate::proof::fixtures::OBJECTS),
        };
        let (listed, stripped) = ((Listed, labelled), (Modified, map("1", "a")));
        assert_failed(
            judge(&mut goal(), [listed.clone(), stripped.clone()]),
            "map was still there after 1s",
            "ConfigMap/map",
        );
        assert_eq!(
            judge(&mut goal(), [listed, stripped, (Deleted, map("1", "a"))]),
            None
        );
    }

    #[test]
    fn gone_is_unknown_of_what_never_existed() {
        assert_eq!(gone([]).unwrap().outcome, Outcome::Unknown);
    }
}
