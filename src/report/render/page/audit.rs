//! The page of `audit`: a grid of versions by check.

use std::collections::BTreeSet;

use askama::Template;
use itertools::Itertools;

use super::badge::Badge;
use super::frame;
use super::parts::{Findings, Matrix, MatrixCell, MatrixRow};
use crate::check_id::CheckId;
use crate::report::render::history::{SINCE_HEADER, since_cells, summary};
use crate::report::render::phrases::outcome_tally;
use crate::report::{AuditReport, AuditedTag, Outcome};
use crate::text::list;

#[derive(Template)]
#[template(path = "audit.html")]
struct Page<'a> {
    audit: &'a AuditReport,
    verdict: Badge,
    grid: Matrix<'a>,
    /// Of each tag that has any.
    findings: Vec<(&'a AuditedTag, Findings<'a>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Column {
    /// One that some tag did not pass.
    Check(CheckId),
    /// One in which no tag has anything amiss.
    Family(&'static str),
}

impl Column {
    fn name(self) -> &'static str {
        match self {
            Self::Check(check) => check.as_str(),
            Self::Family(name) => name,
        }
    }

    fn covers(self, check: CheckId) -> bool {
        self == Self::Check(check) || self == Self::Family(check.family())
    }
}

pub fn audit(audit: &AuditReport) -> String {
    let columns = columns(&audit.tags);
    let names = columns.iter().map(|column| column.name());
    let grid = Matrix {
        corner: "Tag",
        columns: ["verdict"].into_iter().chain(names).collect(),
        rows: audit.tags.iter().map(|tag| row(tag, &columns)).collect(),
    };
    let notable = audit.tags.iter().filter(|tag| !tag.results.is_empty());
    let findings = notable.map(|tag| (tag, Findings::among(&tag.results)));
    frame::finish(&Page {
        audit,
        verdict: Badge::of_verdict(audit.verdict),
        grid,
        findings: findings.collect(),
    })
}

/// Those that need attention come first, to be in sight on a narrow screen.
fn columns(tags: &[AuditedTag]) -> Vec<Column> {
    let results = tags.iter().flat_map(|tag| &tag.results);
    let troubled: BTreeSet<CheckId> = results.map(|finding| finding.check).collect();
    let passed: BTreeSet<CheckId> = tags.iter().flat_map(|tag| &tag.passed).copied().collect();
    let families = passed.iter().map(|check| check.family()).unique();
    let sound = families.filter(|family| troubled.iter().all(|it| it.family() != *family));
    let checks = troubled.iter().copied().map(Column::Check);
    checks.chain(sound.map(Column::Family)).collect()
}

fn row<'a>(tag: &'a AuditedTag, columns: &[Column]) -> MatrixRow<'a> {
    let mut cells = vec![Some(Badge::of_verdict(tag.verdict).into())];
    cells.extend(columns.iter().map(|column| cell(tag, *column)));
    MatrixRow {
        name: &tag.tag,
        cells,
    }
}

fn cell(tag: &AuditedTag, column: Column) -> Option<MatrixCell> {
    let results = || tag.results.iter().filter(|it| column.covers(it.check));
    let Some(worst) = results().map(|finding| finding.outcome).max() else {
        let has_passed = tag.passed.iter().any(|check| column.covers(*check));
        return has_passed.then(|| Badge::of(Outcome::Passed).into());
    };
    let decisive = results().filter(|finding| finding.outcome == worst);
    Some(MatrixCell {
        badge: Badge::of(worst),
        note: list(decisive.filter_map(|it| it.platform.as_ref()).unique()),
    })
}
