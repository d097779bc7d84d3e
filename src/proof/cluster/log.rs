//! Every stored state of the watched kinds, in the order of arrival. No I/O.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;
use tokio::time::Instant;

use super::object;

/// The changes that one watch contributes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stream(pub usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    /// It was there when the watch began.
    Listed,
    Added,
    Modified,
    Deleted,
}

#[derive(Debug, Clone)]
pub struct Change {
    pub at: Instant,
    pub stream: Stream,
    pub verb: Verb,
    /// The whole object, as the change left it.
    pub object: Arc<Value>,
}

impl Change {
    pub fn now(stream: Stream, verb: Verb, object: Value) -> Self {
        Self {
            at: Instant::now(),
            stream,
            verb,
            object: object.into(),
        }
    }

    pub fn uid(&self) -> &str {
        object::uid(&self.object)
    }

    pub fn resource_version(&self) -> &str {
        object::resource_version(&self.object)
    }
}

/// It only grows, so a position in it stays valid.
#[derive(Default)]
pub struct Log {
    pub changes: Vec<Change>,
}

impl Log {
    /// The position of the next change.
    pub fn end(&self) -> usize {
        self.changes.len()
    }

    /// Each state of an object once, though two watches may cover it.
    pub fn distinct(&self) -> impl Iterator<Item = &Change> {
        let changes = self.changes.iter();
        changes.unique_by(|change| (change.uid(), change.resource_version()))
    }

    pub fn of_stream(&self, stream: Stream) -> impl DoubleEndedIterator<Item = &Change> {
        let changes = self.changes.iter();
        changes.filter(move |change| change.stream == stream)
    }

    /// The objects of a stream that now exist, the most recently changed first.
    pub fn current(&self, stream: Stream) -> Vec<&Value> {
        let mut seen = HashSet::new();
        let mut current = Vec::new();
        for change in self.of_stream(stream).rev() {
            let is_latest = seen.insert(change.uid());
            if is_latest && change.verb != Verb::Deleted {
                current.push(&*change.object);
            }
        }
        current
    }

    /// As `current`, without those that were there before this position.
    pub fn current_since(&self, position: usize, stream: Stream) -> Vec<&Value> {
        let earlier = self.states_at(position, stream);
        let mut current = self.current(stream);
        current.retain(|object| !earlier.contains_key(object::uid(object)));
        current
    }

    /// The last change to each object before this position, by UID.
    pub fn states_at(&self, position: usize, stream: Stream) -> HashMap<&str, &Change> {
        let earlier = self.changes.iter().take(position);
        let of_stream = earlier.filter(|change| change.stream == stream);
        of_stream.map(|change| (change.uid(), change)).collect()
    }

    /// Appends the changes that lead from the stream's present objects to these.
    pub(super) fn bring_up_to(&mut self, stream: Stream, listed: Vec<Value>) {
        let current = self.current(stream).into_iter();
        let mut unlisted: HashMap<String, Value> = current
            .map(|known| (object::uid(known).to_owned(), known.clone()))
            .collect();
        for stored in listed {
            let verb = match unlisted.remove(object::uid(&stored)) {
                None => Verb::Added,
                Some(known) if known != stored => Verb::Modified,
                Some(_) => continue,
            };
            self.changes.push(Change::now(stream, verb, stored));
        }
        let deletions = unlisted
            .into_values()
            .map(|known| Change::now(stream, Verb::Deleted, known));
        self.changes.extend(deletions);
    }

    /// Whether it holds every state that the API server listed at `list_version`, and the deletion
    /// of everything that was no longer listed.
    pub(super) fn has_reached(&self, stream: Stream, listed: &[Value], list_version: &str) -> bool {
        let seen: HashSet<(&str, &str)> = self
            .of_stream(stream)
            .map(|change| (change.uid(), change.resource_version()))
            .collect();
        let was_seen = |stored: &Value| {
            seen.contains(&(object::uid(stored), object::resource_version(stored)))
        };
        if !listed.iter().all(was_seen) {
            return false;
        }
        let listed_uids: HashSet<&str> = listed.iter().map(object::uid).collect();
        self.current(stream).into_iter().all(|current| {
            listed_uids.contains(object::uid(current))
                || is_later(object::resource_version(current), list_version)
        })
    }
}

fn is_later(version: &str, other: &str) -> bool {
    match (version.parse::<u64>(), other.parse::<u64>()) {
        (Ok(version), Ok(other)) => version > other,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::proof::fixtures::{OBJECTS, log_of};

    fn state(uid: &str, version: u32) -> Value {
        json!({"metadata": {"uid": uid, "resourceVersion": version.to_string()}})
    }

    #[test]
    fn the_current_objects_are_the_last_states_of_those_not_deleted() {
        let log = log_of([
            (Verb::Listed, state("a", 1)),
            (Verb::Added, state("b", 2)),
            (Verb::Modified, state("a", 3)),
            (Verb::Deleted, state("b", 4)),
        ]);
        assert_eq!(log.current(OBJECTS), [&state("a", 3)]);
    }

    #[test]
    fn a_later_listing_becomes_the_changes_that_lead_to_it() {
        let mut log = log_of([
            (Verb::Listed, state("same", 1)),
            (Verb::Listed, state("changed", 2)),
            (Verb::Listed, state("gone", 3)),
        ]);
        log.bring_up_to(
            OBJECTS,
            vec![state("same", 1), state("changed", 4), state("new", 5)],
        );
        let added: Vec<_> = log.changes[3..]
            .iter()
            .map(|it| (it.verb, it.uid()))
            .collect();
        assert_eq!(
            added,
            [
                (Verb::Modified, "changed"),
                (Verb::Added, "new"),
                (Verb::Deleted, "gone")
            ]
        );
    }

    #[test]
    fn a_log_lags_until_it_has_each_listed_state() {
        let log = log_of([(Verb::Listed, state("a", 1))]);
        assert!(log.has_reached(OBJECTS, &[state("a", 1)], "5"));
        assert!(!log.has_reached(OBJECTS, &[state("a", 2)], "5"));
    }

    #[test]
    fn an_unlisted_object_is_a_missed_deletion_unless_it_is_newer_than_the_list() {
        let log = log_of([(Verb::Added, state("a", 10))]);
        assert!(!log.has_reached(OBJECTS, &[], "11"));
        assert!(log.has_reached(OBJECTS, &[], "9"));
    }
}
