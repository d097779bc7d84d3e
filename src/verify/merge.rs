//! The results of several targets as one list.

use std::collections::{BTreeSet, HashMap};

use crate::report::{Finding, Outcome};
use crate::spec::Target;

struct Shared<'a> {
    finding: Finding,
    targets: Vec<&'a Target>,
}

/// A result that every target has stands once. Any other that needs attention names the
/// targets that have it.
pub fn merge<'a>(lists: impl IntoIterator<Item = (&'a Target, Vec<Finding>)>) -> Vec<Finding> {
    let mut lists: Vec<(&Target, Vec<Finding>)> = lists.into_iter().collect();
    if let [(_, only)] = &mut lists[..] {
        return std::mem::take(only);
    }
    let target_count = lists.len();
    let mut merged: Vec<Shared> = Vec::new();
    // Each place in `merged` that a result has. A target that has the same one twice keeps both.
    let mut places: HashMap<(&Finding, usize), usize> = HashMap::new();
    for (target, results) in &lists {
        let mut seen: HashMap<&Finding, usize> = HashMap::new();
        for finding in results {
            let occurrence = seen.entry(finding).or_default();
            *occurrence += 1;
            let place = *places.entry((finding, *occurrence)).or_insert(merged.len());
            match merged.get_mut(place) {
                Some(shared) => shared.targets.push(target),
                None => merged.push(Shared {
                    finding: finding.clone(),
                    targets: vec![target],
                }),
            }
        }
    }
    merged.sort_by_key(|shared| shared.finding.check);

    // That a check has nothing to say of one target is no news beside what it says of another.
    let is_skipped = |shared: &Shared| shared.finding.outcome == Outcome::Skipped;
    let decided: BTreeSet<_> = merged
        .iter()
        .filter(|shared| !is_skipped(shared))
        .map(|shared| shared.finding.check)
        .collect();
    let is_partial = |shared: &Shared| shared.targets.len() < target_count;
    merged.retain(|shared| {
        !(is_skipped(shared) && is_partial(shared) && decided.contains(&shared.finding.check))
    });

    let named = |mut shared: Shared| {
        if is_partial(&shared) && shared.finding.is_notable() {
            let names = shared
                .targets
                .iter()
                .filter_map(|target| target.final_name.as_ref());
            shared.finding.targets = names.map(ToString::to_string).collect();
        }
        shared.finding
    };
    merged.into_iter().map(named).collect()
}
