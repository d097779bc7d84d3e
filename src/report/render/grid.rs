//! The outcome of each check on each platform, for the text and Markdown reports to lay out.

use std::collections::BTreeSet;

use crate::check_id::CheckId;
use crate::report::{Finding, Outcome, Report};

/// The column for results that are about no one platform.
pub const WHOLE_RELEASE: &str = "release";

/// In place of the mark of a pass.
pub const PARTIAL: &str = "partly";

/// These pass even where the rest of their family had nothing to go by: no program, no previous
/// release, no cluster. So their passing is not the family's.
const SIDE_CHECKS: [CheckId; 5] = [
    CheckId::BinaryCpuLevel,
    CheckId::BinaryPageSize,
    CheckId::BinaryForeign,
    CheckId::UpgradeSelector,
    CheckId::ProofCleanup,
];

/// A row for each family of checks that all held. Any other family has a row for each check that
/// did not, and none that could be read as its passing.
pub struct Grid<'a> {
    pub columns: Vec<&'a str>,
    pub rows: Vec<Row>,
}

pub struct Row {
    /// A check's id, or a family's name.
    pub name: &'static str,
    /// The worst in each column.
    pub cells: Vec<Cell>,
}

#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub outcome: Option<Outcome>,
    has_partial_pass: bool,
}

impl Cell {
    /// Nothing was amiss, but not all was reached.
    pub fn is_partial(self) -> bool {
        self.has_partial_pass && self.outcome == Some(Outcome::Passed)
    }
}

impl<'a> Grid<'a> {
    pub fn of(report: &'a Report) -> Self {
        let mut shown: Vec<&Finding> = report
            .results
            .iter()
            .filter(|it| says_something(it))
            .collect();
        shown.sort_by_key(|finding| finding.check);
        let notable = shown.iter().filter(|finding| finding.is_notable());
        let troubled: BTreeSet<&str> = notable.map(|finding| finding.check.family()).collect();
        let short_of_a_pass = shown.iter().filter(|it| it.is_notable() || it.partial);
        let with_own_row: BTreeSet<CheckId> = short_of_a_pass.map(|it| it.check).collect();
        let unverified = report.results.iter().filter(|it| it.gap.is_some());
        let with_gaps: BTreeSet<&str> = unverified.map(|it| it.check.family()).collect();

        let mut grid = Self {
            columns: vec![WHOLE_RELEASE],
            rows: Vec::new(),
        };
        for image in &report.subject.platforms {
            grid.column(&image.platform);
        }
        for finding in shown {
            let name = if !troubled.contains(finding.check.family()) {
                finding.check.family()
            } else if with_own_row.contains(&finding.check) {
                finding.check.as_str()
            } else {
                continue;
            };
            let column = grid.column(finding.platform.as_deref().unwrap_or(WHOLE_RELEASE));
            let row = grid.row(name);
            let cell = &mut grid.rows[row].cells[column];
            cell.outcome = cell.outcome.max(Some(finding.outcome));
            cell.has_partial_pass |= finding.partial || with_gaps.contains(name);
        }
        grid
    }

    pub fn is_all_passed(&self) -> bool {
        let is_fine = |cell: &Cell| cell.outcome <= Some(Outcome::Passed) && !cell.is_partial();
        let mut cells = self.rows.iter().flat_map(|row| &row.cells);
        !self.rows.is_empty() && cells.all(is_fine)
    }

    /// The place of a column, which is added if it is new.
    fn column(&mut self, name: &'a str) -> usize {
        if let Some(place) = self.columns.iter().position(|known| *known == name) {
            return place;
        }
        self.columns.push(name);
        for row in &mut self.rows {
            row.cells.push(Cell::default());
        }
        self.columns.len() - 1
    }

    /// The place of a row, which is added if it is new.
    fn row(&mut self, name: &'static str) -> usize {
        if let Some(place) = self.rows.iter().position(|row| row.name == name) {
            return place;
        }
        let cells = vec![Cell::default(); self.columns.len()];
        self.rows.push(Row { name, cells });
        self.rows.len() - 1
    }
}

fn says_something(finding: &Finding) -> bool {
    match finding.outcome {
        Outcome::Skipped => false,
        Outcome::Passed => !SIDE_CHECKS.contains(&finding.check),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Judgement;

    fn rows(results: &[(CheckId, Outcome)]) -> Vec<&'static str> {
        let finding = |&(check, outcome)| Judgement::new(outcome, "").by(check);
        let report = Report {
            results: results.iter().map(finding).collect(),
            ..Report::default()
        };
        Grid::of(&report).rows.iter().map(|row| row.name).collect()
    }

    #[test]
    fn a_family_with_a_failure_is_never_also_shown_as_passed() {
        let results = [
            (CheckId::BinaryArchitecture, Outcome::Failed),
            (CheckId::BinaryForeign, Outcome::Passed),
            (CheckId::IndexRead, Outcome::Passed),
        ];
        assert_eq!(rows(&results), ["index", "binary.architecture"]);
    }

    #[test]
    fn a_family_is_not_shown_as_passed_for_its_side_checks_alone() {
        let results = [
            (CheckId::IndexRead, Outcome::Passed),
            (CheckId::BinaryForeign, Outcome::Passed),
            (CheckId::UpgradeSelector, Outcome::Passed),
            (CheckId::ProofCleanup, Outcome::Passed),
        ];
        assert_eq!(rows(&results), ["index"]);
    }

    #[test]
    fn a_family_that_leaves_a_gap_has_only_partly_passed() {
        let judgements = [Judgement::passed(""), Judgement::unverified("a chart", "")];
        let report = Report {
            results: judgements.map(|it| it.by(CheckId::UpgradePrevious)).into(),
            ..Report::default()
        };
        assert!(Grid::of(&report).rows[0].cells[0].is_partial());
    }
}
