//! What changed, as lines for the text and Markdown reports to lay out.

use crate::report::{Change, Comparison};
use crate::text::list_some;

/// The JSON report has them all.
const ITEMS_SHOWN: usize = 12;

pub fn title(comparison: &Comparison) -> String {
    format!("What changed since {}", comparison.previous)
}

/// A label and a text for each. Neither is inert yet.
pub fn lines(comparison: &Comparison) -> Vec<(String, String)> {
    let line = |change: &Change| match &change.of {
        Some(owner) => (format!("{} of {owner}", change.topic), describe(change)),
        None => (change.topic.clone(), describe(change)),
    };
    comparison.changes.iter().map(line).collect()
}

fn describe(change: &Change) -> String {
    let mut parts = Vec::new();
    if let Some((before, after)) = change.before.as_ref().zip(change.after.as_ref()) {
        parts.push(format!("{before} → {after}"));
    }
    for (verb, items) in [("added", &change.added), ("lost", &change.lost)] {
        if !items.is_empty() {
            parts.push(format!("{verb} {}", list_some(items, ITEMS_SHOWN)));
        }
    }
    parts.join("; ")
}
