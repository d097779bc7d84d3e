//! An audit as a table of tags by platform, and the versions in which each check fails.

use std::collections::BTreeSet;

use super::{Format, json, markdown, text};
use crate::report::{Audit, AuditedTag, Outcome, Since, Verdict};
use crate::text::{count, list};

const SINCE_HEADER: [&str; 6] = [
    "check",
    "platform",
    "last good",
    "first bad",
    "last bad",
    "fixed in",
];

pub fn audit(audit: &Audit, format: Format) -> String {
    match format {
        Format::Json => json(audit),
        Format::Markdown => as_markdown(audit),
        _ => as_text(audit),
    }
}

fn platforms(audit: &Audit) -> Vec<&str> {
    audit
        .tags
        .iter()
        .flat_map(|tag| tag.platforms.keys().map(String::as_str))
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// The checks behind a tag's verdict.
fn reasons(tag: &AuditedTag) -> String {
    let worst = tag.results.iter().map(|finding| finding.outcome).max();
    let mut decisive = tag
        .results
        .iter()
        .filter(|finding| Some(finding.outcome) == worst);
    match worst {
        Some(Outcome::Unknown) => decisive
            .next()
            .map(|finding| crate::text::clip(&finding.message, 100))
            .unwrap_or_default(),
        _ => list(
            decisive
                .map(|finding| &finding.check)
                .collect::<BTreeSet<_>>(),
        ),
    }
}

fn since_cells(since: &Since) -> [&str; 6] {
    let (platform, last_good) = (
        since.platform.as_deref().unwrap_or("release"),
        since.last_good.as_deref().unwrap_or("never"),
    );
    [
        &since.check,
        platform,
        last_good,
        &since.first_bad,
        &since.last_bad,
        since.fixed_in.as_deref().unwrap_or("not yet"),
    ]
}

fn tally(audit: &Audit) -> String {
    let counts = [Verdict::Rejected, Verdict::Incomplete, Verdict::Accepted].map(|verdict| {
        (
            audit
                .tags
                .iter()
                .filter(|tag| tag.verdict == verdict)
                .count(),
            verdict,
        )
    });
    let counts = list(
        counts
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, verdict)| format!("{number} {verdict}")),
    );
    audit
        .error
        .clone()
        .unwrap_or_else(|| format!("of {}, {counts}.", count(audit.tags.len(), "tag")))
}

fn as_text(audit: &Audit) -> String {
    let platforms = platforms(audit);
    let header = ["tag", "verdict"]
        .iter()
        .chain(&platforms)
        .map(|name| text::heading(name.trim_start_matches("linux/")))
        .collect();
    let row = |tag: &AuditedTag| {
        let start = [
            text::plain(&tag.tag),
            (tag.verdict.to_string(), text::verdict_style(tag.verdict)),
        ];
        let cells = platforms
            .iter()
            .map(|platform| text::outcome_cell(tag.platforms.get(*platform).copied()));
        start
            .into_iter()
            .chain(cells)
            .chain([text::plain(reasons(tag))])
            .collect()
    };
    let table = |header: Vec<text::Cell>, rows: Vec<Vec<text::Cell>>| {
        if rows.is_empty() {
            String::new()
        } else {
            text::table(&[vec![header], rows].concat()) + "\n"
        }
    };
    let failures = audit
        .failures
        .iter()
        .map(|since| since_cells(since).map(text::plain).into())
        .collect();
    format!(
        "{}\n{}{}{}: {}\n",
        text::paint(&audit.repository, anstyle::Style::new().bold()),
        table(
            [header, vec![text::plain("")]].concat(),
            audit.tags.iter().map(row).collect()
        ),
        table(SINCE_HEADER.map(text::heading).into(), failures),
        text::paint(
            &audit.verdict.to_string(),
            text::verdict_style(audit.verdict)
        ),
        crate::text::inert(&tally(audit)),
    )
}

fn as_markdown(audit: &Audit) -> String {
    let platforms = platforms(audit);
    let header: Vec<String> = ["tag", "verdict"]
        .iter()
        .chain(&platforms)
        .chain(&["because of"])
        .map(|name| markdown::escape(name))
        .collect();
    let row = |tag: &AuditedTag| {
        let cells = platforms
            .iter()
            .map(|platform| markdown::outcome_cell(tag.platforms.get(*platform).copied()));
        [markdown::code(&tag.tag), tag.verdict.to_string()]
            .into_iter()
            .chain(cells)
            .chain([markdown::escape(&reasons(tag))])
            .collect()
    };
    let failures = audit
        .failures
        .iter()
        .map(|since| since_cells(since).map(markdown::escape).into());
    [
        format!(
            "## {}\n\n{}: {}\n",
            markdown::code(&audit.repository),
            audit.verdict,
            markdown::escape(&tally(audit))
        ),
        markdown::section(
            "Since when",
            markdown::table(&SINCE_HEADER.map(String::from), failures),
        ),
        markdown::section("Tags", markdown::table(&header, audit.tags.iter().map(row))),
    ]
    .concat()
}
