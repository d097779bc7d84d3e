//! The strips of a proof's phases and steps.

use super::axis::Axis;
use super::strip::{Bar, Strip};
use crate::report::{Activity, Outcome, Timeline};

/// One for the phases, and one for the steps of each depth.
pub fn strips(timeline: &Timeline, axis: &Axis) -> Vec<Strip> {
    let mut strips = vec![Strip::default()];
    for phase in &timeline.phases {
        let name = &phase.name;
        add(&mut strips[0], phase, name, &[name], axis);
    }
    for (number, step) in (1..).zip(&timeline.steps) {
        // The step around it has come first.
        let place = strips.len().min(step.depth + 1);
        if place == strips.len() {
            let label = if place == 1 { "steps" } else { "inside those" };
            strips.push(Strip {
                label: label.into(),
                ..Strip::default()
            });
        }
        let (long, short) = (format!("{number}. {}", step.name), format!("{number}"));
        let subject = format!("step {number}");
        add(&mut strips[place], step, &subject, &[&long, &short], axis);
    }
    strips
}

/// `labels` go from the longest to the shortest.
fn add(strip: &mut Strip, activity: &Activity, subject: &str, labels: &[&str], axis: &Axis) {
    let outcome = activity.outcome;
    let what = format!("{}: {outcome}", labels[0]);
    let bar = Bar::new(activity.period, axis, &format!("activity {outcome}"), &what);
    if outcome <= Outcome::Passed {
        strip.bars.push(bar.labelled(labels));
        return;
    }
    let alarm = format!("{subject} {outcome}");
    let bar = bar.labelled(&[&alarm, labels[labels.len() - 1]]);
    strip.notes.push(bar.note(&alarm, "alarm"));
    strip.bars.push(bar);
}
