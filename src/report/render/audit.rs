//! An audit as a table of tags by platform, and the versions in which each check fails.

use std::collections::BTreeSet;

use super::columns::{self, Row};
use super::format::Format;
use super::history::{SINCE_HEADER, since_cells, summary};
use super::json::json;
use super::markup::{self, code, escape, section};
use super::page;
use super::problem::result_row;
use super::terminal::Styled;
use super::view::{Detail, View, paragraphs};
use crate::report::{AuditReport, AuditedTag, Outcome};
use crate::text::{clip, list};

const LONGEST_REASON: usize = 100;

/// A format that an audit does not have comes as text.
pub fn audit(audit: &AuditReport, format: Format, view: View) -> String {
    match format {
        Format::Json => json(audit),
        Format::Markdown => as_markdown(audit),
        Format::Html => page::audit(audit),
        _ => as_text(audit, view),
    }
}

fn as_text(audit: &AuditReport, view: View) -> String {
    let mut parts = vec![view.section(&audit.repository, &tag_rows(audit))];
    if view.detail == Detail::Everything {
        parts.extend(audit.tags.iter().map(|tag| results_as_text(tag, view)));
    }
    if !audit.failures.is_empty() {
        parts.push(columns::table(&failure_rows(audit), view.screen));
    }
    parts.push(view.verdict(audit.verdict, &summary(audit)));
    paragraphs(parts)
}

fn tag_rows(audit: &AuditReport) -> Vec<Row> {
    if audit.tags.is_empty() {
        return Vec::new();
    }
    let platforms = platforms(audit);
    let mut header = vec![Styled::heading("tag"), Styled::heading("verdict")];
    header.extend(platforms.iter().copied().map(Styled::platform_heading));
    let mut rows = vec![Row::new(header, "")];
    for tag in &audit.tags {
        let mut cells = vec![Styled::plain(&tag.tag), Styled::verdict(tag.verdict)];
        cells.extend(outcomes(tag, &platforms).into_iter().map(Styled::mark));
        rows.push(Row::new(cells, &reasons(tag)));
    }
    rows
}

fn results_as_text(tag: &AuditedTag, view: View) -> String {
    let rows: Vec<Row> = tag.results.iter().map(result_row).collect();
    view.section(&tag.tag, &rows)
}

fn failure_rows(audit: &AuditReport) -> Vec<Row> {
    let mut rows = vec![Row::new(SINCE_HEADER.map(Styled::heading).to_vec(), "")];
    for since in &audit.failures {
        let cells = since_cells(since).map(|cell| Styled::plain(&cell));
        rows.push(Row::new(cells.to_vec(), ""));
    }
    rows
}

fn as_markdown(audit: &AuditReport) -> String {
    let repository = code(&audit.repository);
    let summary = escape(&summary(audit));
    let mut page = format!("## {repository}\n\n{}: {summary}\n", audit.verdict);
    page += &section("Since when", &failures_as_markdown(audit));
    page += &section("Tags", &tags_as_markdown(audit));
    page
}

fn tags_as_markdown(audit: &AuditReport) -> String {
    let platforms = platforms(audit);
    let mut header = vec!["tag", "verdict"];
    header.extend(&platforms);
    header.push("because of");
    let mut rows = Vec::new();
    for tag in &audit.tags {
        let mut cells = vec![code(&tag.tag), tag.verdict.to_string()];
        cells.extend(outcomes(tag, &platforms).into_iter().map(markup::mark));
        cells.push(escape(&reasons(tag)));
        rows.push(cells);
    }
    markup::table(&header, &rows)
}

fn failures_as_markdown(audit: &AuditReport) -> String {
    let row = |since| since_cells(since).map(|cell| escape(&cell)).to_vec();
    let rows: Vec<Vec<String>> = audit.failures.iter().map(row).collect();
    markup::table(&SINCE_HEADER, &rows)
}

/// Every platform that any tag has.
fn platforms(audit: &AuditReport) -> BTreeSet<&str> {
    let all = audit.tags.iter().flat_map(|tag| tag.platforms.keys());
    all.map(String::as_str).collect()
}

fn outcomes(tag: &AuditedTag, platforms: &BTreeSet<&str>) -> Vec<Option<Outcome>> {
    let outcome = |platform: &&str| tag.platforms.get(*platform).copied();
    platforms.iter().map(outcome).collect()
}

/// The checks behind a tag's verdict, or else why it could not be checked.
fn reasons(tag: &AuditedTag) -> String {
    let Some(worst) = tag.results.iter().map(|finding| finding.outcome).max() else {
        return String::new();
    };
    let mut decisive = tag.results.iter().filter(|it| it.outcome == worst);
    if worst == Outcome::Unknown
        && let Some(first) = decisive.next()
    {
        return clip(&first.message, LONGEST_REASON);
    }
    let checks: BTreeSet<_> = decisive.map(|finding| finding.check).collect();
    list(checks)
}
