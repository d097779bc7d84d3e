//! A proof's timeline as a drawing: a lane for the steps, and one for each watched object.

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;

use super::axis::{Axis, Percent, clock, length};
use super::badge::Badge;
use super::conditions::{has_flickering_failure, in_words};
use super::strip::{Bar, Strip};
use super::{activities, conditions, moments};
use crate::report::{ConditionHistory, Moment, ObjectHistory, Outcome, Timeline};

#[derive(Template)]
#[template(path = "timeline.html")]
pub struct Chart<'a> {
    timeline: &'a Timeline,
    ticks: Vec<(Percent, String)>,
    /// The step that did not pass, which is shaded through every lane.
    shaded: Option<Bar>,
    lanes: Vec<Lane<'a>>,
    /// All that the objects' lanes draw, in words and in order.
    entries: Vec<Entry>,
}

impl HtmlSafe for Chart<'_> {}

struct Lane<'a> {
    /// `None` for the lane of the steps.
    object: Option<&'a ObjectHistory>,
    /// The first has the lane's title in place of a label.
    strips: Vec<Strip>,
}

struct Entry {
    at_ms: u64,
    object: String,
    what: String,
}

impl<'a> Chart<'a> {
    pub fn of(timeline: &'a Timeline) -> Self {
        let axis = Axis::through(times(timeline));
        let tick = |(place, time)| (place, format!("{:.2} s", time as f64 / 1000.0));
        let mut steps = timeline.steps.iter();
        let failed = steps.find(|step| step.outcome > Outcome::Passed);
        let entries = timeline.objects.iter().flat_map(entries);
        Self {
            timeline,
            ticks: axis.ticks().into_iter().map(tick).collect(),
            shaded: failed.map(|step| Bar::new(step.period, &axis, "shade", &step.name)),
            lanes: lanes(timeline, &axis),
            entries: entries.sorted_by_key(|entry| entry.at_ms).collect(),
        }
    }
}

fn times(timeline: &Timeline) -> impl Iterator<Item = u64> {
    let objects = || timeline.objects.iter();
    let activities = timeline.phases.iter().chain(&timeline.steps);
    let conditions = objects().flat_map(|object| &object.conditions);
    let states = conditions.flat_map(|condition| &condition.states);
    let periods = (activities.map(|activity| activity.period))
        .chain(states.map(|state| state.period))
        .chain(objects().flat_map(|object| object.lives.iter().copied()));
    let moments = objects().flat_map(|object| &object.moments);
    let ends = periods.flat_map(|period| [period.start_ms, period.end_ms]);
    ends.chain(moments.map(|moment| moment.at_ms))
}

/// An object with a failure that is easily missed comes right under the steps.
fn lanes<'a>(timeline: &'a Timeline, axis: &Axis) -> Vec<Lane<'a>> {
    let mut lanes = vec![Lane {
        object: None,
        strips: activities::strips(timeline, axis),
    }];
    let is_calm = |object: &&ObjectHistory| !object.conditions.iter().any(has_flickering_failure);
    for object in timeline.objects.iter().sorted_by_key(is_calm) {
        let mut strips = vec![moments::strip(object, axis)];
        for condition in &object.conditions {
            strips.push(conditions::strip(condition, timeline.end_ms, axis));
        }
        let object = Some(object);
        lanes.push(Lane { object, strips });
    }
    lanes
}

fn entries(object: &ObjectHistory) -> Vec<Entry> {
    let entry = |at_ms, what| Entry {
        at_ms,
        object: format!("{}/{}", object.kind, object.name),
        what,
    };
    let mut entries = Vec::new();
    for Moment { at_ms, kind, text } in &object.moments {
        entries.push(entry(*at_ms, format!("{kind}: {text}")));
    }
    for ConditionHistory { name, states } in &object.conditions {
        for state in states {
            let what = format!(
                "{name} is {}, for {}",
                in_words(state),
                length(state.period)
            );
            entries.push(entry(state.period.start_ms, what));
        }
    }
    entries
}
