//! The outcome of each check on each platform, for the text and Markdown reports to lay out.

use std::collections::BTreeSet;

use crate::check_id::CheckId;
use crate::report::{Finding, Outcome, Report};

/// The column for results that are about no one platform.
pub const WHOLE_RELEASE: &str = "release";

/// In place of the mark of a pass.
pub const PARTIAL: &str = "partly";

/// A row for each family of checks that all held, and one for each check that did not.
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
        let mut shown: Vec<&Finding> = report.results.iter().collect();
        shown.retain(|finding| finding.outcome != Outcome::Skipped);
        let notable = shown.iter().filter(|finding| finding.is_notable());
        let with_own_row: BTreeSet<CheckId> = notable.map(|finding| finding.check).collect();

        let mut grid = Self {
            columns: vec![WHOLE_RELEASE],
            rows: Vec::new(),
        };
        for image in &report.subject.platforms {
            grid.column(&image.platform);
        }
        for finding in shown {
            let name = if with_own_row.contains(&finding.check) {
                finding.check.as_str()
            } else {
                finding.check.family()
            };
            let column = grid.column(finding.platform.as_deref().unwrap_or(WHOLE_RELEASE));
            let row = grid.row(name);
            let cell = &mut grid.rows[row].cells[column];
            cell.outcome = cell.outcome.max(Some(finding.outcome));
            cell.has_partial_pass |= finding.partial;
        }
        grid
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
