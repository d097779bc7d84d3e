//! For each failing check: the first bad version, and the last good one.

use std::collections::BTreeSet;

use super::judged::{Cell, Judged};
use crate::report::{Outcome, Since};

/// `all` are from the oldest to the newest.
pub fn failures(all: &[Judged]) -> Vec<Since> {
    let releases: Vec<&Judged> = all.iter().filter(|judged| judged.is_release).collect();
    let outcomes = releases.iter().flat_map(|judged| &judged.outcomes);
    let failed = outcomes.filter(|(_, outcome)| **outcome == Outcome::Failed);
    let cells: BTreeSet<&Cell> = failed.map(|(cell, _)| cell).collect();
    let mut runs: Vec<Since> = cells
        .into_iter()
        .flat_map(|cell| runs_of(cell, &releases))
        .collect();
    runs.sort_by(|a, b| a.check.cmp(&b.check));
    runs
}

/// A release in which the check was unknown or did not apply is neither good nor bad.
fn runs_of(cell: &Cell, releases: &[&Judged]) -> Vec<Since> {
    let mut runs = Vec::new();
    let mut last_good = None;
    let mut open: Option<Since> = None;
    for judged in releases {
        let tag = judged.record.tag.clone();
        match (judged.outcome(cell), &mut open) {
            (Some(Outcome::Failed), Some(run)) => run.last_bad = tag,
            (Some(Outcome::Failed), None) => {
                open = Some(Since {
                    check: cell.check.to_string(),
                    image: cell.image.clone(),
                    platform: cell.platform.clone(),
                    last_good: last_good.clone(),
                    first_bad: tag.clone(),
                    last_bad: tag,
                    fixed_in: None,
                });
            }
            (Some(Outcome::Passed | Outcome::Warned), _) => {
                if let Some(run) = open.take() {
                    runs.push(Since {
                        fixed_in: Some(tag.clone()),
                        ..run
                    });
                }
                last_good = Some(tag);
            }
            _ => {}
        }
    }
    runs.extend(open);
    runs
}
