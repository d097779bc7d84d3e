//! For each failing check: the first bad version, and the last good one.

use std::collections::BTreeSet;

use super::Judged;
use crate::report::{Outcome, Since};
use crate::version;

/// Only versions have an order. One in which the check was unknown or did not apply is neither good nor bad.
pub fn failures(all: &[Judged]) -> Vec<Since> {
    let versions = || {
        all.iter()
            .filter(|judged| version::parse(&judged.tag.tag).is_some())
    };
    let failing: BTreeSet<_> = versions()
        .flat_map(|judged| &judged.outcomes)
        .filter(|(_, outcome)| **outcome == Outcome::Failed)
        .map(|(key, _)| key)
        .collect();
    let mut runs = Vec::new();
    for key in failing {
        let (mut last_good, mut open): (Option<String>, Option<Since>) = (None, None);
        for judged in versions() {
            // Some checks name a platform only when they fail.
            let whole = || {
                judged
                    .outcomes
                    .get(&(key.0, None))
                    .filter(|outcome| **outcome == Outcome::Passed)
            };
            let tag = judged.tag.tag.clone();
            match judged.outcomes.get(key).or_else(whole) {
                Some(Outcome::Failed) => {
                    let first = || Since {
                        check: key.0.to_string(),
                        platform: key.1.clone(),
                        last_good: last_good.clone(),
                        first_bad: tag.clone(),
                        last_bad: tag.clone(),
                        fixed_in: None,
                    };
                    open.get_or_insert_with(first).last_bad = tag.clone();
                }
                Some(Outcome::Passed | Outcome::Warned) => {
                    runs.extend(open.take().map(|run| Since {
                        fixed_in: Some(tag.clone()),
                        ..run
                    }));
                    last_good = Some(tag);
                }
                _ => {}
            }
        }
        runs.extend(open);
    }
    runs
}
