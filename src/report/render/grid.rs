//! The outcome of each check on each platform, for the text and Markdown reports to lay out.

use std::collections::BTreeSet;

use crate::check_id::CheckId;
use crate::report::{Finding, Outcome, Report};

/// The column for results that are about no one platform.
pub const WHOLE_RELEASE: &str = "release";

/// A row for each family of checks that all held, and one for each check that did not.
pub struct Grid<'a> {
    pub columns: Vec<&'a str>,
    pub rows: Vec<Row>,
}

pub struct Row {
    /// A check's id, or a family's name.
    pub name: &'static str,
    /// The worst in each column.
    pub outcomes: Vec<Option<Outcome>>,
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
            let worst = &mut grid.rows[row].outcomes[column];
            *worst = Some(finding.outcome).max(*worst);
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
            row.outcomes.push(None);
        }
        self.columns.len() - 1
    }

    /// The place of a row, which is added if it is new.
    fn row(&mut self, name: &'static str) -> usize {
        if let Some(place) = self.rows.iter().position(|row| row.name == name) {
            return place;
        }
        let outcomes = vec![None; self.columns.len()];
        self.rows.push(Row { name, outcomes });
        self.rows.len() - 1
    }
}
