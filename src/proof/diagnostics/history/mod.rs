//! The log, as a bounded history of each watched object for the report. No I/O.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use tokio::time::Instant;

use super::censor::Censor;
use super::conditions::conditions;
use super::watched::{Interest, Watched};
use crate::proof::cluster::object::{self, is_terminating, repeats, text};
use crate::proof::cluster::{Change, Log, Verb};
use crate::proof::health::containers;
use crate::proof::timing::milliseconds_between;
use crate::report::{
    ConditionHistory, ConditionState, Moment, MomentKind, ObjectHistory, Period, Timeline,
};
use crate::text::clip;

const MOST_OBJECTS: usize = 30;
const MOST_CONDITIONS: usize = 8;
/// Of an object's lives, of one condition's states, and of its moments of one kind.
const MOST_KEPT: usize = 40;
const LONGEST_TEXT: usize = 200;

pub struct Chronicler<'a> {
    pub watched: Watched<'a>,
    pub censor: &'a Censor,
    /// Times are counted from here.
    pub began: Instant,
}

/// What concerns the objects of one name.
struct File<'l> {
    interest: Interest,
    states: Vec<&'l Change>,
    events: Vec<&'l Change>,
}

impl Chronicler<'_> {
    /// Gives the timeline its objects. What is still so lasts to the timeline's end.
    pub fn fill(&self, timeline: &mut Timeline, log: &Log) {
        let mut files = self.files(log);
        timeline.objects_left_out = files.len().saturating_sub(MOST_OBJECTS);
        // Among equals, those that changed last are the likeliest to explain how it ended.
        files.sort_by_key(|file| (file.interest, Reverse(file.last().at)));
        files.truncate(MOST_OBJECTS);
        files.sort_by_key(|file| (file.interest, file.states[0].at));
        let histories = files.iter().map(|file| self.history(file, timeline.end_ms));
        timeline.objects = histories.collect();
    }

    fn files<'l>(&self, log: &'l Log) -> Vec<File<'l>> {
        let mut files = BTreeMap::new();
        let mut titles_by_uid = HashMap::new();
        let (events, states): (Vec<&Change>, Vec<&Change>) = log
            .distinct()
            .partition(|change| object::kind(&change.object) == "Event");
        for change in states {
            let object = &*change.object;
            let title = (
                object::kind(object),
                object::namespace(object),
                object::name(object),
            );
            if let Some(interest) = self.watched.interest_in(object) {
                files.entry(title).or_insert(File {
                    interest,
                    states: Vec::new(),
                    events: Vec::new(),
                });
            }
            // It is followed further even if it loses the label that it was selected by.
            if let Some(file) = files.get_mut(&title) {
                file.states.push(change);
                titles_by_uid.insert(change.uid(), title);
            }
        }
        for event in events {
            let title = titles_by_uid.get(text(&event.object["involvedObject"]["uid"]));
            if let Some(file) = title.and_then(|title| files.get_mut(title)) {
                file.events.push(event);
            }
        }
        files.into_values().collect()
    }

    fn history(&self, file: &File, end_ms: u64) -> ObjectHistory {
        let object = &file.last().object;
        let mut history = ObjectHistory {
            kind: self.shown(object::kind(object)),
            namespace: object::namespace(object).map(|name| self.shown(name)),
            name: self.shown(object::name(object)),
            lives: self.lives(file, end_ms),
            ..ObjectHistory::default()
        };
        history.left_out += keep_last(&mut history.lives);

        history.conditions = self.conditions(file, end_ms);
        history.left_out += history.conditions.len().saturating_sub(MOST_CONDITIONS);
        history.conditions.truncate(MOST_CONDITIONS);
        for condition in &mut history.conditions {
            history.left_out += keep_last(&mut condition.states);
            condition.name = self.shown(&condition.name);
            for state in &mut condition.states {
                state.reason = self.shown(&state.reason);
            }
        }

        let moments = [self.writes(file), self.events(file), self.restarts(file)].concat();
        for (_, mut of_kind) in moments.into_iter().into_group_map_by(|it| it.kind) {
            history.left_out += keep_last(&mut of_kind);
            history.moments.extend(of_kind);
        }
        history.moments.sort_by_key(|it| (it.at_ms, it.kind));
        for moment in &mut history.moments {
            moment.text = self.shown(&moment.text);
        }
        history
    }

    fn lives(&self, file: &File, end_ms: u64) -> Vec<Period> {
        let mut lives = Vec::new();
        for (_, life) in &file.states.iter().chunk_by(|change| change.uid()) {
            let life: Vec<&&Change> = life.collect();
            let deletion = life.iter().find(|change| change.verb == Verb::Deleted);
            lives.push(Period {
                start_ms: self.time(life[0]),
                end_ms: deletion.map_or(end_ms, |change| self.time(change)),
            });
        }
        lives
    }

    fn conditions(&self, file: &File, end_ms: u64) -> Vec<ConditionHistory> {
        let mut histories: Vec<ConditionHistory> = Vec::new();
        let mut places = HashMap::new();
        let mut in_last_state = HashSet::new();
        for (index, change) in file.states.iter().enumerate() {
            let in_previous_state = std::mem::take(&mut in_last_state);
            if change.verb == Verb::Deleted {
                continue;
            }
            let next = file.states.get(index + 1);
            let period = Period {
                start_ms: self.time(change),
                end_ms: next.map_or(end_ms, |next| self.time(next)),
            };
            for condition in conditions(&change.object) {
                let place = *places.entry(condition.name.clone()).or_insert_with(|| {
                    histories.push(ConditionHistory {
                        name: condition.name,
                        states: Vec::new(),
                    });
                    histories.len() - 1
                });
                in_last_state.insert(place);
                let states = &mut histories[place].states;
                let (status, reason) = (condition.status, condition.reason);
                let ongoing = states.last_mut().filter(|last| {
                    in_previous_state.contains(&place)
                        && (last.status, last.reason.as_str()) == (status, reason)
                });
                match ongoing {
                    Some(state) => state.period.end_ms = period.end_ms,
                    None => states.push(ConditionState {
                        status,
                        reason: reason.to_owned(),
                        period,
                    }),
                }
            }
        }
        histories
    }

    /// With none of the values, since a report of a pass is made to be published.
    fn writes(&self, file: &File) -> Vec<Moment> {
        if file.interest != Interest::Selected {
            return Vec::new();
        }
        let write = |change: &&Change| {
            let what = match change.verb {
                Verb::Listed => return None,
                Verb::Added => "created",
                Verb::Modified if is_terminating(&change.object) => "changed while terminating",
                Verb::Modified => "changed",
                Verb::Deleted => "deleted",
            };
            Some(self.moment(change, MomentKind::Write, what.to_owned()))
        };
        file.states.iter().filter_map(write).collect()
    }

    fn events(&self, file: &File) -> Vec<Moment> {
        let mut moments = Vec::new();
        let mut counts = HashMap::new();
        for change in &file.events {
            let event = &*change.object;
            let earlier_count = counts.insert(change.uid(), repeats(event)).unwrap_or(0);
            if change.verb == Verb::Listed || repeats(event) <= earlier_count {
                continue;
            }
            let kind = match text(&event["type"]) {
                "Warning" => MomentKind::Warning,
                _ => MomentKind::Event,
            };
            let words = format!("{}: {}", text(&event["reason"]), text(&event["message"]));
            moments.push(self.moment(change, kind, words));
        }
        moments
    }

    /// A proof ends at a crash, often before the kubelet has counted the restart.
    fn restarts(&self, file: &File) -> Vec<Moment> {
        let mut moments = Vec::new();
        let mut counts = HashMap::new();
        for change in file.states.iter().filter(|it| !is_terminating(&it.object)) {
            for container in containers(&change.object) {
                let is_due = container.must_stay_up() && container.has_ended();
                let count = container.restarts() + u64::from(is_due);
                let known = counts.entry((change.uid(), container.name())).or_default();
                if count > *known && change.verb != Verb::Listed {
                    let status = &container.last_termination()["exitCode"];
                    let words = format!("{} ended with exit status {status}", container.name());
                    moments.push(self.moment(change, MomentKind::Restart, words));
                }
                *known = count.max(*known);
            }
        }
        moments
    }

    fn moment(&self, change: &Change, kind: MomentKind, text: String) -> Moment {
        let at_ms = self.time(change);
        Moment { at_ms, kind, text }
    }

    fn time(&self, change: &Change) -> u64 {
        milliseconds_between(self.began, change.at)
    }

    fn shown(&self, text: &str) -> String {
        clip(&self.censor.clean(text), LONGEST_TEXT)
    }
}

impl File<'_> {
    fn last(&self) -> &Change {
        self.states[self.states.len() - 1]
    }
}

/// Gives how many were dropped.
fn keep_last<T>(items: &mut Vec<T>) -> usize {
    let surplus = items.len().saturating_sub(MOST_KEPT);
    items.drain(..surplus).count()
}

#[cfg(test)]
mod tests;
