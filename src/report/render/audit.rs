//! An audit as a table of tags by platform, and the versions in which each check fails.

use std::collections::BTreeSet;

use super::format::Format;
use super::grid::WHOLE_RELEASE;
use super::json::json;
use super::markup::{self, code, escape, section};
use super::phrases::tally;
use super::terminal::{self, Styled};
use crate::report::{AuditReport, AuditedTag, Outcome, Since, Verdict};
use crate::text::{clip, count, inert, list};

const SINCE_HEADER: [&str; 6] = [
    "check",
    "platform",
    "last good",
    "first bad",
    "last bad",
    "fixed in",
];
const LONGEST_REASON: usize = 100;

/// A format that an audit does not have comes as text.
pub fn audit(audit: &AuditReport, format: Format) -> String {
    match format {
        Format::Json => json(audit),
        Format::Markdown => as_markdown(audit),
        _ => as_text(audit),
    }
}

fn as_text(audit: &AuditReport) -> String {
    let mut text = format!("{}\n", Styled::bold(&audit.repository));
    if !audit.tags.is_empty() {
        text += &(tags_as_text(audit) + "\n");
    }
    if !audit.failures.is_empty() {
        text += &(failures_as_text(audit) + "\n");
    }
    let verdict = Styled::verdict(audit.verdict);
    format!("{text}{verdict}: {}\n", inert(&summary(audit)))
}

fn tags_as_text(audit: &AuditReport) -> String {
    let platforms = platforms(audit);
    let mut header = vec![Styled::heading("tag"), Styled::heading("verdict")];
    header.extend(platforms.iter().copied().map(Styled::platform_heading));
    header.push(Styled::plain(""));
    let mut rows = vec![header];
    for tag in &audit.tags {
        let mut cells = vec![Styled::plain(&tag.tag), Styled::verdict(tag.verdict)];
        cells.extend(outcomes(tag, &platforms).into_iter().map(Styled::mark));
        cells.push(Styled::plain(&reasons(tag)));
        rows.push(cells);
    }
    terminal::table(&rows)
}

fn failures_as_text(audit: &AuditReport) -> String {
    let mut rows = vec![SINCE_HEADER.map(Styled::heading).to_vec()];
    for since in &audit.failures {
        rows.push(since_cells(since).map(|cell| Styled::plain(&cell)).to_vec());
    }
    terminal::table(&rows)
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

/// In the order of [`SINCE_HEADER`].
fn since_cells(since: &Since) -> [String; 6] {
    let check = match &since.image {
        Some(image) => format!("{} in {image}", since.check),
        None => since.check.clone(),
    };
    [
        &check,
        since.platform.as_deref().unwrap_or(WHOLE_RELEASE),
        since.last_good.as_deref().unwrap_or("never"),
        &since.first_bad,
        &since.last_bad,
        since.fixed_in.as_deref().unwrap_or("not yet"),
    ]
    .map(str::to_owned)
}

/// Such as "of 7 tags, 2 rejected, 5 accepted.", or why there are none.
fn summary(audit: &AuditReport) -> String {
    if let Some(error) = &audit.error {
        return error.clone();
    }
    let worst_first = [Verdict::Rejected, Verdict::Incomplete, Verdict::Accepted];
    let verdicts: Vec<Verdict> = audit.tags.iter().map(|tag| tag.verdict).collect();
    let tags = count(verdicts.len(), "tag");
    format!("of {tags}, {}.", tally(&worst_first, &verdicts))
}
