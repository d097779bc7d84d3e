//! When each phase or step began and ended. It stays right if the work is cancelled.

use tokio::time::Instant;

use super::timing::milliseconds_between;
use crate::report::{Activity, Outcome, Period, StepRecord};

#[derive(Default)]
pub struct Journal {
    /// In the order in which they began.
    entries: Vec<Entry>,
}

struct Entry {
    name: String,
    outcome: Outcome,
    depth: usize,
    began: Instant,
    ended: Option<Instant>,
}

impl Journal {
    /// Gives its place. It is inside all that have yet to end.
    pub fn begin(&mut self, name: &str) -> usize {
        let open = self.entries.iter().filter(|entry| entry.ended.is_none());
        self.entries.push(Entry {
            name: name.to_owned(),
            outcome: Outcome::Skipped,
            depth: open.count(),
            began: Instant::now(),
            ended: None,
        });
        self.entries.len() - 1
    }

    /// Those inside it that were cut off end with it, and stay skipped.
    pub fn end(&mut self, place: usize, outcome: Outcome) {
        self.entries[place].outcome = outcome;
        self.cut_off_from(place);
    }

    /// Ends whatever is still under way.
    pub fn cut_off(&mut self) {
        self.cut_off_from(0);
    }

    fn cut_off_from(&mut self, place: usize) {
        let now = Instant::now();
        for entry in &mut self.entries[place..] {
            entry.ended.get_or_insert(now);
        }
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// With times counted from `origin`.
    pub fn activities(&self, origin: Instant) -> Vec<Activity> {
        let activity = |entry: &Entry| Activity {
            name: entry.name.clone(),
            outcome: entry.outcome,
            depth: entry.depth,
            period: entry.period(origin),
        };
        self.entries.iter().map(activity).collect()
    }

    pub fn step_records(&self) -> Vec<StepRecord> {
        let record = |entry: &Entry| StepRecord {
            name: entry.name.clone(),
            outcome: entry.outcome,
            seconds: entry.period(entry.began).length_ms() as f64 / 1000.0,
        };
        self.entries.iter().map(record).collect()
    }
}

impl Entry {
    fn period(&self, origin: Instant) -> Period {
        Period {
            start_ms: milliseconds_between(origin, self.began),
            end_ms: milliseconds_between(origin, self.ended.unwrap_or_else(Instant::now)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_that_is_cut_off_ends_with_the_one_around_it() {
        let mut journal = Journal::default();
        let outer = journal.begin("outer");
        let first = journal.begin("first");
        journal.end(first, Outcome::Passed);
        journal.begin("cut off");
        journal.end(outer, Outcome::Failed);
        journal.begin("next");

        let activities = journal.activities(Instant::now());
        let shape = Vec::from_iter(activities.iter().map(|it| (it.depth, it.outcome)));
        assert_eq!(
            shape,
            [
                (0, Outcome::Failed),
                (1, Outcome::Passed),
                (1, Outcome::Skipped),
                (0, Outcome::Skipped)
            ]
        );
        assert_eq!(journal.entries[2].ended, journal.entries[outer].ended);
    }
}
