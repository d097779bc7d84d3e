//! For a terminal: the digests, a grid of checks by platform, what went wrong, and a verdict line.

use super::changes;
use super::grid::{Cell, Grid, PARTIAL};
use super::groups::{Group, notable};
use super::phrases::{package_digest, proof_lines, verdict_line};
use super::terminal::{Styled, table};
use crate::report::{PackageRecord, Report, Subject};
use crate::text::{inert, inert_line};

const TIMELINE_LINES: usize = 12;

pub fn report(report: &Report) -> String {
    let mut parts = vec![facts(report), grid(report), what_changed(report)];
    parts.extend(notable(&report.results).iter().map(problem));
    parts.push(timeline(report));
    let verdict = Styled::verdict(report.verdict);
    parts.push(format!("{verdict}: {}\n", inert(&verdict_line(report))));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn labelled(label: &str, value: &str) -> Vec<Styled> {
    vec![Styled::heading(label), Styled::plain(value)]
}

/// What was read, under which policy, and what was done with it.
fn facts(report: &Report) -> String {
    let mut rows = digests(&report.subject);
    if report.promotion.is_none() {
        for name in &report.subject.final_names {
            rows.push(labelled("as", name));
        }
    }
    let policy = &report.policy;
    let policy = format!("{} ({} channel)", policy.source, policy.channel);
    rows.push(labelled("policy", &policy));
    for proof in &report.proofs {
        for (place, line) in proof_lines(proof).iter().enumerate() {
            let label = if place == 0 { "proof" } else { "" };
            rows.push(labelled(label, line));
        }
    }
    if let Some(promotion) = &report.promotion {
        let label = if promotion.dry_run { "plan" } else { "tag" };
        for tag in &promotion.tags {
            let change = format!("{}: {}", tag.reference, tag.describe());
            rows.push(labelled(label, &change));
        }
    }
    let title = Styled::bold(&report.subject.reference);
    format!("{title}\n{}", table(&rows))
}

fn digests(subject: &Subject) -> Vec<Vec<Styled>> {
    let mut rows = Vec::new();
    // A reference to a single manifest has no index, and its digest is its platform's.
    if let Some(digest) = &subject.digest
        && subject.media_type.is_some()
        && subject
            .platforms
            .iter()
            .all(|image| image.digest != *digest)
    {
        rows.push(labelled("index", digest));
    }
    for image in &subject.platforms {
        rows.push(labelled(&image.platform, &image.digest));
    }
    for image in &subject.companions {
        let digest = image.digest.as_deref().unwrap_or("not read");
        rows.push(labelled("with", &format!("{} {digest}", image.reference)));
    }
    if let Some(chart) = &subject.chart {
        rows.push(package("chart", chart));
    }
    if let Some(bundle) = &subject.kustomize {
        rows.push(package("kustomize", bundle));
    }
    for file in &subject.manifests {
        rows.push(package("manifests", file));
    }
    rows
}

fn package(label: &str, record: &PackageRecord) -> Vec<Styled> {
    labelled(label, package_digest(record).unwrap_or(&record.reference))
}

fn grid(report: &Report) -> String {
    if report.subject.platforms.is_empty() && report.subject.companions.is_empty() {
        return String::new();
    }
    let grid = Grid::of(report);
    let mut header = vec![Styled::heading("")];
    header.extend(grid.columns.into_iter().map(Styled::platform_heading));
    let mut rows = vec![header];
    for row in grid.rows {
        let mut cells = vec![Styled::plain(row.name)];
        cells.extend(row.cells.into_iter().map(grid_cell));
        rows.push(cells);
    }
    table(&rows)
}

fn what_changed(report: &Report) -> String {
    let Some(comparison) = report
        .comparison
        .as_ref()
        .filter(|it| !it.changes.is_empty())
    else {
        return String::new();
    };
    let lines = changes::lines(comparison);
    let rows: Vec<Vec<Styled>> = lines
        .iter()
        .map(|(label, text)| labelled(label, text))
        .collect();
    let title = Styled::bold(&changes::title(comparison));
    format!("{title}\n{}", table(&rows))
}

fn grid_cell(cell: Cell) -> Styled {
    if cell.is_partial() {
        Styled::plain(PARTIAL)
    } else {
        Styled::mark(cell.outcome)
    }
}

fn problem(group: &Group) -> String {
    let finding = group.first;
    let outcome = Styled::outcome(finding.outcome);
    let checks = Styled::bold(&group.checks());
    let place = Styled::plain(&group.place());
    let message = inert_line(&finding.message);
    let mut details = Vec::new();
    for (name, value) in finding.details() {
        // A proof quotes a program's output. Each further line is marked, so that it can pass
        // neither for relproof's own words nor for a workflow command.
        let most_lines = if finding.check.family() == "proof" {
            usize::MAX
        } else {
            1
        };
        let mut lines = value.splitn(most_lines, '\n');
        details.push(labelled(name, lines.next().unwrap_or_default()));
        details.extend(lines.map(|line| labelled("", &format!("| {line}"))));
    }
    format!(
        "{outcome} {checks}{place}\n  {message}\n{}",
        table(&details)
    )
}

fn timeline(report: &Report) -> String {
    let mut rows = Vec::new();
    for proof in &report.proofs {
        let Some(diagnostics) = &proof.diagnostics else {
            continue;
        };
        let start = diagnostics.timeline.len().saturating_sub(TIMELINE_LINES);
        for line in &diagnostics.timeline[start..] {
            rows.push(vec![Styled::plain(line)]);
        }
    }
    if rows.is_empty() {
        return String::new();
    }
    let title = Styled::bold("the end of the timeline");
    format!("{title}\n{}", table(&rows))
}
