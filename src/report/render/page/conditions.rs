//! The strip of one condition, in which the briefest state stands out most.

use std::collections::HashSet;

use itertools::Itertools;

use super::axis::{Axis, length};
use super::notes::LONGEST_REASON;
use super::strip::{Bar, Strip};
use crate::report::{ConditionHistory, ConditionState, ConditionStatus};
use crate::text::clip;

/// A state that is over sooner is brief. It is a flicker if the one that it interrupted comes back.
const BRIEF_MS: u64 = 250;

/// `end_ms` is the end of the timeline, which cuts the last state off.
pub fn strip(condition: &ConditionHistory, end_ms: u64, axis: &Axis) -> Strip {
    let mut strip = Strip {
        label: condition.name.clone(),
        ..Strip::default()
    };
    // Beside a flicker, only the briefest of the states that are alike is named.
    let is_crowded = has_flickering_failure(condition);
    let mut named = HashSet::new();
    let states = condition.states.iter().zip(flickers(&condition.states));
    let rank = |(state, is_flicker): &(&ConditionState, bool)| {
        let is_true = state.status == ConditionStatus::True;
        let is_cut_off = state.period.end_ms >= end_ms;
        (!is_flicker, is_true, is_cut_off, state.period.length_ms())
    };
    for (state, is_flicker) in states.sorted_by_key(rank) {
        let has_ended = state.period.end_ms < end_ms;
        let is_true = state.status == ConditionStatus::True;
        let status = state.status.to_string();
        let reason = clip(&state.reason, LONGEST_REASON);
        let mut label = format!("{status} {reason}").trim_end().to_owned();
        let is_new = named.insert(label.clone());
        if has_ended {
            label += &format!(", {}", length(state.period));
        }
        let class = format!("state {}", status.to_lowercase());
        let mut bar = Bar::new(state.period, axis, &class, &in_words(state));
        if is_flicker {
            bar.class += " flicker";
            let class = if is_true { "plain" } else { "alarm" };
            strip.notes.push(bar.note(&label, class));
        } else {
            bar = bar.labelled(&[&label, &status]);
            let is_brief = has_ended && state.period.length_ms() < BRIEF_MS && !is_crowded;
            if !is_true && (is_new || is_brief) {
                strip.notes.push(bar.note(&label, "plain"));
            }
        }
        strip.bars.push(bar);
    }
    strip.bars.reverse();
    strip
}

/// Such as "False Pending".
pub fn in_words(state: &ConditionState) -> String {
    let words = format!("{} {}", state.status, state.reason);
    words.trim_end().to_owned()
}

pub fn has_flickering_failure(condition: &ConditionHistory) -> bool {
    let mut states = condition.states.iter().zip(flickers(&condition.states));
    states.any(|(state, is_flicker)| is_flicker && state.status != ConditionStatus::True)
}

/// For each state, whether it is one. The return from a flicker is not, however soon the next is.
fn flickers(states: &[ConditionState]) -> Vec<bool> {
    let mut flickers = vec![false; states.len()];
    for (first, (before, state, after)) in states.iter().tuple_windows().enumerate() {
        let interrupted = in_words(before);
        let goes_back = in_words(state) != interrupted && in_words(after) == interrupted;
        let time_away = after.period.start_ms.saturating_sub(before.period.end_ms);
        flickers[first + 1] = goes_back && time_away < BRIEF_MS && !flickers[first];
    }
    flickers
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Period;

    #[test]
    fn a_flicker_is_brief_and_gives_way_to_what_it_interrupted() {
        let mut now = 0;
        let states = [
            ("a", 900),
            ("b", 11),
            ("a", 20),
            ("b", 11),
            ("a", 900),
            ("c", 11),
            ("d", 900),
            ("e", 900),
            ("d", 1),
        ];
        let states = states.map(|(reason, length_ms)| {
            let start_ms = now;
            now += length_ms;
            ConditionState {
                status: ConditionStatus::False,
                reason: reason.into(),
                period: Period {
                    start_ms,
                    end_ms: now,
                },
            }
        });
        let places = flickers(&states).into_iter().positions(|is_one| is_one);
        assert_eq!(places.collect_vec(), [1, 3]);
    }
}
