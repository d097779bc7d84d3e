//! For a terminal: what was confirmed, a grid of checks by platform, the gaps, what went wrong, and
//! a verdict line. What matters most comes last, where it stays in sight.

use super::changes;
use super::columns::{Row, table};
use super::grid::{Cell, Grid, PARTIAL};
use super::groups::notable;
use super::phrases::summary;
use super::problem::{problem, result_row};
use super::proof::proof_lines;
use super::readback::{self, Line};
use super::terminal::Styled;
use super::view::{Detail, View, paragraphs};
use crate::report::{Gap, Report};
use crate::text::list;

const TIMELINE_LINES: usize = 12;

pub fn report(report: &Report, view: View) -> String {
    let grid = Grid::of(report);
    let mut parts = vec![
        facts(report, &grid, view),
        every_result(report, view),
        outcomes(report, grid, view),
        what_changed(report, view),
        gaps(report, view),
    ];
    let groups = notable(&report.results);
    parts.extend(groups.iter().map(|group| problem(group, view)));
    parts.push(timeline(report, view));
    parts.push(view.verdict(report.verdict, &summary(report)));
    paragraphs(parts)
}

/// What was read and confirmed, under which policy, and what was done with it.
fn facts(report: &Report, grid: &Grid, view: View) -> String {
    let mut lines = readback::read(&report.subject);
    lines.extend(readback::final_names(report));
    let policy = &report.policy;
    let policy = format!("{} ({} channel)", policy.source, policy.channel);
    lines.push(Line::new("policy", policy));
    lines.extend(readback::confirmed(report));
    lines.extend(report.proofs.iter().flat_map(proof_lines));
    if grid.is_all_passed() {
        let families = grid.rows.iter().map(|row| row.name);
        lines.push(Line::new("passed", list(families)));
    }
    lines.extend(report.promotion.iter().flat_map(readback::tags));
    view.section(&report.subject.reference, &labelled(&lines, view))
}

/// A label that repeats is written once.
fn labelled(lines: &[Line], view: View) -> Vec<Row> {
    let mut rows = Vec::new();
    for run in lines.chunk_by(|a, b| a.label == b.label) {
        for (place, line) in run.iter().enumerate() {
            let label = if place == 0 { line.label.as_str() } else { "" };
            rows.push(Row::labelled(label, &view.brief(&line.text)));
        }
    }
    rows
}

fn every_result(report: &Report, view: View) -> String {
    if view.detail != Detail::Everything {
        return String::new();
    }
    let rows: Vec<Row> = report.results.iter().map(result_row).collect();
    view.section("Every result", &rows)
}

/// A grid of nothing but passes would only push the rest off the screen.
fn outcomes(report: &Report, grid: Grid, view: View) -> String {
    let subject = &report.subject;
    let has_no_image = subject.platforms.is_empty() && subject.companions.is_empty();
    if has_no_image || grid.is_all_passed() {
        return String::new();
    }
    let mut header = vec![Styled::heading("")];
    header.extend(grid.columns.into_iter().map(Styled::platform_heading));
    let mut rows = vec![Row::new(header, "")];
    for row in grid.rows {
        let mut cells = vec![Styled::plain(row.name)];
        cells.extend(row.cells.into_iter().map(grid_cell));
        rows.push(Row::new(cells, ""));
    }
    table(&rows, view.screen)
}

fn grid_cell(cell: Cell) -> Styled {
    if cell.is_partial() {
        Styled::plain(PARTIAL)
    } else {
        Styled::mark(cell.outcome)
    }
}

fn what_changed(report: &Report, view: View) -> String {
    let Some(comparison) = &report.comparison else {
        return String::new();
    };
    let row = |(label, text): &(String, String)| Row::labelled(label, &view.brief(text));
    let rows: Vec<Row> = changes::lines(comparison).iter().map(row).collect();
    view.section(&changes::title(comparison), &rows)
}

fn gaps(report: &Report, view: View) -> String {
    let row = |gap: &Gap| Row::new(vec![Styled::plain(&view.brief(&gap.what))], &gap.remedy);
    let rows: Vec<Row> = report.gaps.iter().map(row).collect();
    view.section("Not verified", &rows)
}

fn timeline(report: &Report, view: View) -> String {
    let mut rows = Vec::new();
    for diagnostics in report
        .proofs
        .iter()
        .filter_map(|it| it.diagnostics.as_ref())
    {
        let start = diagnostics.timeline.len().saturating_sub(TIMELINE_LINES);
        let lines = diagnostics.timeline[start..].iter();
        rows.extend(lines.map(|line| Row::labelled("", line)));
    }
    view.section("The end of the timeline", &rows)
}
