//! For a terminal: the digests, a grid of checks by platform, what went wrong, and one verdict line.

use anstyle::{AnsiColor, Style};

use super::{Group, describe_proof, notable, verdict_line};
use crate::report::{Finding, Outcome, PackageRecord, Report, Verdict};
use crate::text::{inert, list};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RELEASE: &str = "release";
const TIMELINE_LINES: usize = 12;

pub(super) fn look(outcome: Outcome) -> (&'static str, Style) {
    match outcome {
        Outcome::Skipped => ("-", DIM),
        Outcome::Passed => ("ok", AnsiColor::Green.on_default()),
        Outcome::Waived => ("waived", AnsiColor::Cyan.on_default()),
        Outcome::Warned => ("warn", AnsiColor::Yellow.on_default()),
        Outcome::Unknown => ("?", AnsiColor::Magenta.on_default().bold()),
        Outcome::Failed => ("FAIL", AnsiColor::Red.on_default().bold()),
    }
}

pub(super) fn verdict_style(verdict: Verdict) -> Style {
    let outcome = match verdict {
        Verdict::Accepted => Outcome::Passed,
        Verdict::Incomplete => Outcome::Unknown,
        Verdict::Rejected => Outcome::Failed,
    };
    look(outcome).1.bold()
}

pub(super) type Cell = (String, Style);

pub(super) fn plain(text: impl Into<String>) -> Cell {
    (text.into(), Style::new())
}

pub(super) fn heading(text: &str) -> Cell {
    (text.to_owned(), DIM)
}

pub(super) fn paint(text: &str, style: Style) -> String {
    format!("{style}{}{style:#}", inert(text))
}

/// Indented, with each column as wide as its widest cell.
pub(super) fn table(rows: &[Vec<Cell>]) -> String {
    let length = |cell: &Cell| inert(&cell.0).chars().count();
    let width = |column: usize| {
        rows.iter()
            .filter(|row| row.len() > column + 1)
            .map(|row| length(&row[column]))
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
        .map(width)
        .collect();
    let line = |row: &Vec<Cell>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| {
            paint(&cell.0, cell.1) + &" ".repeat(width.saturating_sub(length(cell)))
        });
        format!("  {}", cells.collect::<Vec<_>>().join("  "))
            .trim_end()
            .to_owned()
            + "\n"
    };
    rows.iter().map(line).collect()
}

pub fn report(report: &Report) -> String {
    let verdict = paint(&report.verdict.to_string(), verdict_style(report.verdict));
    let parts = [
        format!(
            "{}\n{}",
            paint(&report.subject.reference, BOLD),
            table(&facts(report))
        ),
        grid(report),
    ]
    .into_iter()
    .chain(
        notable(&report.results)
            .into_iter()
            .map(|group| problem(&group)),
    )
    .chain([
        timeline(report),
        format!("{verdict}: {}\n", inert(&verdict_line(report))),
    ]);
    parts
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

fn facts(report: &Report) -> Vec<Vec<Cell>> {
    let (subject, policy) = (&report.subject, &report.policy);
    let row = |name: &str, value: &str| vec![heading(name), plain(value)];
    let is_index = subject
        .platforms
        .iter()
        .all(|platform| Some(&platform.digest) != subject.digest.as_ref());
    let package = |name: &str, record: &PackageRecord| {
        row(
            name,
            record
                .digest
                .as_ref()
                .or(record.content_digest.as_ref())
                .unwrap_or(&record.reference),
        )
    };
    let mut rows: Vec<Vec<Cell>> = subject
        .digest
        .iter()
        .filter(|_| is_index)
        .map(|digest| row("index", digest))
        .collect();
    rows.extend(
        subject
            .platforms
            .iter()
            .map(|platform| row(&platform.platform, &platform.digest)),
    );
    rows.extend(subject.chart.iter().map(|chart| package("chart", chart)));
    rows.extend(
        subject
            .kustomize
            .iter()
            .map(|bundle| package("kustomize", bundle)),
    );
    if report.promotion.is_none() {
        rows.extend(subject.final_names.iter().map(|name| row("as", name)));
    }
    rows.push(row(
        "policy",
        &format!("{} ({} channel)", policy.source, policy.channel),
    ));
    for proof in &report.proofs {
        rows.extend(
            describe_proof(proof)
                .iter()
                .enumerate()
                .map(|(place, line)| row(if place == 0 { "proof" } else { "" }, line)),
        );
    }
    if let Some(promotion) = &report.promotion {
        let name = if promotion.dry_run { "plan" } else { "tag" };
        rows.extend(
            promotion
                .tags
                .iter()
                .map(|tag| row(name, &format!("{}: {}", tag.reference, tag.describe()))),
        );
    }
    rows
}

/// A name, and the worst outcome in each column.
type Row<'a> = (&'a str, Vec<Option<Outcome>>);

/// A row for each family of checks that all held, and one for each check that did not.
pub(super) fn grid_rows(report: &Report) -> (Vec<&str>, Vec<Row<'_>>) {
    let shown: Vec<&Finding> = report
        .results
        .iter()
        .filter(|finding| finding.outcome != Outcome::Skipped)
        .collect();
    let is_troubled = |check: &str| {
        shown
            .iter()
            .any(|finding| finding.check.as_str() == check && finding.is_notable())
    };
    let (mut columns, mut rows): (Vec<&str>, Vec<(&str, Vec<&Finding>)>) =
        (vec![RELEASE], Vec::new());
    for platform in report
        .subject
        .platforms
        .iter()
        .map(|platform| &platform.platform)
        .chain(shown.iter().flat_map(|finding| &finding.platform))
    {
        columns.extend(Some(platform.as_str()).filter(|platform| !columns.contains(platform)));
    }
    for finding in &shown {
        let name = if is_troubled(finding.check.as_str()) {
            finding.check.as_str()
        } else {
            finding.check.family()
        };
        match rows.iter_mut().find(|(known, _)| *known == name) {
            Some((_, findings)) => findings.push(finding),
            None => rows.push((name, vec![finding])),
        }
    }
    let worst = |findings: &[&Finding], column: &str| {
        findings
            .iter()
            .filter(|finding| finding.platform.as_deref().unwrap_or(RELEASE) == column)
            .map(|finding| finding.outcome)
            .max()
    };
    let rows = rows
        .iter()
        .map(|(name, findings)| {
            (
                *name,
                columns
                    .iter()
                    .map(|column| worst(findings, column))
                    .collect(),
            )
        })
        .collect();
    (columns, rows)
}

pub(super) fn outcome_cell(outcome: Option<Outcome>) -> Cell {
    outcome
        .map(look)
        .map_or_else(|| plain(""), |(mark, style)| (mark.to_owned(), style))
}

fn grid(report: &Report) -> String {
    let (columns, rows) = grid_rows(report);
    if report.subject.platforms.is_empty() {
        return String::new();
    }
    let header = [""]
        .iter()
        .chain(&columns)
        .map(|column| heading(column.trim_start_matches("linux/")))
        .collect();
    let rows = rows.into_iter().map(|(name, outcomes)| {
        [plain(name)]
            .into_iter()
            .chain(outcomes.into_iter().map(outcome_cell))
            .collect()
    });
    table(&[header].into_iter().chain(rows).collect::<Vec<_>>())
}

fn problem(group: &Group) -> String {
    let finding = group.first;
    let place = if group.platforms.is_empty() {
        String::new()
    } else {
        format!(" on {}", list(&group.platforms))
    };
    let title = format!(
        "{} {}{}",
        paint(&finding.outcome.to_string(), look(finding.outcome).1),
        paint(&group.checks(), BOLD),
        inert(&place)
    );
    let details: Vec<Vec<Cell>> = finding
        .details()
        .into_iter()
        .map(|(name, value)| vec![heading(name), plain(value)])
        .collect();
    format!(
        "{title}\n  {}\n{}",
        inert(&finding.message).replacen(
            "::",
            "\\::",
            usize::from(finding.message.trim_start().starts_with("::"))
        ),
        table(&details)
    )
}

fn timeline(report: &Report) -> String {
    let lines = report
        .proofs
        .iter()
        .filter_map(|proof| proof.diagnostics.as_ref())
        .flat_map(|diagnostics| {
            &diagnostics.timeline[diagnostics.timeline.len().saturating_sub(TIMELINE_LINES)..]
        });
    match lines.map(|line| vec![plain(line)]).collect::<Vec<_>>()[..] {
        [] => String::new(),
        ref rows => format!(
            "{}\n{}",
            paint("the end of the timeline", BOLD),
            table(rows)
        ),
    }
}
