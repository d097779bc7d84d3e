//! A registry read-back, ready for a pull request or a job summary.

use super::text::{grid_rows, look};
use super::{describe_proof, notable, tally};
use crate::report::{Outcome, PackageRecord, ProofRecord, Report};
use crate::text::{inert, inert_lines, list};

/// Checks whose passing is itself a fact that a reader of the read-back wants stated.
const WORTH_STATING: [&str; 8] = [
    "ci.",
    "git.",
    "trust.",
    "workload.image",
    "provenance.revision",
    "go.revision",
    "proof.",
    "promote.",
];

/// Text that stays text: no markup, HTML, link, mention or table cell can come of it.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in inert(text).chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '@' => escaped.push_str("@&#8203;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
        .replace("://", ":&#8203;//")
        .replace("www.", "www&#8203;.")
        .replace("::", ":&#8203;:")
}

pub(super) fn code(text: &str) -> String {
    let is_simple = !text.is_empty()
        && !text.contains("::")
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "/:.@_+-=".contains(c));
    if is_simple {
        format!("`{text}`")
    } else {
        escape(text)
    }
}

pub(super) fn table(header: &[String], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
    let rows: String = rows.into_iter().map(|row| line(&row)).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("{}|{}\n{rows}", line(header), "---|".repeat(header.len()))
    }
}

pub(super) fn outcome_cell(outcome: Option<Outcome>) -> String {
    match outcome {
        Some(outcome @ (Outcome::Failed | Outcome::Unknown)) => format!("**{outcome}**"),
        Some(Outcome::Passed) => look(Outcome::Passed).0.into(),
        other => other.map(|outcome| outcome.to_string()).unwrap_or_default(),
    }
}

pub(super) fn section(title: &str, body: String) -> String {
    if body.is_empty() {
        body
    } else {
        format!("\n### {title}\n\n{body}")
    }
}

fn bullets(lines: impl IntoIterator<Item = String>) -> String {
    lines
        .into_iter()
        .map(|line| format!("- {line}\n"))
        .collect()
}

pub fn report(report: &Report) -> String {
    let (subject, policy) = (&report.subject, &report.policy);
    let stated = report.results.iter().filter(|finding| {
        finding.outcome == Outcome::Passed
            && WORTH_STATING
                .iter()
                .any(|start| finding.check.as_str().starts_with(start))
    });
    let stated = stated.map(|finding| {
        escape(
            &finding
                .platform
                .iter()
                .chain([&finding.message])
                .cloned()
                .collect::<Vec<_>>()
                .join(": "),
        )
    });
    let (columns, rows) = grid_rows(report);
    let header: Vec<String> = ["Check"]
        .iter()
        .chain(&columns)
        .map(|column| escape(column))
        .collect();
    let rows = rows.into_iter().map(|(name, outcomes)| {
        [code(name)]
            .into_iter()
            .chain(outcomes.into_iter().map(outcome_cell))
            .collect()
    });
    let tags = report
        .promotion
        .iter()
        .flat_map(|promotion| &promotion.tags);
    let hash = policy
        .digest
        .as_deref()
        .map(|digest| format!(", {}", code(digest)))
        .unwrap_or_default();
    [
        format!(
            "## {}: {}\n\n{}.\n",
            code(&subject.reference),
            report.verdict,
            tally(&report.results)
        ),
        section("Findings", problems(report)),
        section("Read back", read_back(report)),
        section("Platforms", platforms(report)),
        section("Confirmed", bullets(stated)),
        section("Checks", table(&header, rows)),
        report
            .proofs
            .iter()
            .map(|record| section("Proof", proof(record)))
            .collect(),
        section(
            "Promotion",
            bullets(
                tags.map(|tag| format!("{}: {}", code(&tag.reference), escape(&tag.describe()))),
            ),
        ),
        section(
            "Not verified",
            bullets(report.not_verified.iter().map(|gap| escape(gap))),
        ),
        format!(
            "\nrelproof {} at {}. Policy: {}{hash}.\n",
            escape(&report.tool.version),
            escape(&report.created),
            escape(&policy.source)
        ),
    ]
    .concat()
}

fn problems(report: &Report) -> String {
    bullets(notable(&report.results).iter().map(|group| {
        let place = if group.platforms.is_empty() {
            String::new()
        } else {
            format!(" on {}", escape(&list(&group.platforms)))
        };
        let details: String = group
            .first
            .details()
            .iter()
            .map(|(name, value)| format!("\n  - {name}: {}", code(value)))
            .collect();
        format!(
            "**{}** {}{place}: {}{details}",
            group.first.outcome,
            code(&group.checks()),
            escape(&group.first.message)
        )
    }))
}

fn optional(value: &Option<String>) -> String {
    value.as_deref().map_or("none".into(), code)
}

fn read_back(report: &Report) -> String {
    let subject = &report.subject;
    let package = |name: &str, record: &PackageRecord| {
        let versions = record.version.as_deref().map(|version| {
            format!(
                ", version {}, appVersion {}",
                code(version),
                optional(&record.app_version)
            )
        });
        vec![
            format!(
                "{name} {}{}",
                code(&record.reference),
                versions.unwrap_or_default()
            ),
            optional(&record.digest.clone().or(record.content_digest.clone())),
        ]
    };
    let rows = subject
        .digest
        .iter()
        .map(|digest| vec![format!("image {}", code(&subject.reference)), code(digest)]);
    let rows = rows
        .chain(
            subject
                .platforms
                .iter()
                .map(|platform| vec![escape(&platform.platform), code(&platform.digest)]),
        )
        .chain(subject.chart.iter().map(|chart| package("chart", chart)))
        .chain(
            subject
                .kustomize
                .iter()
                .map(|bundle| package("kustomize bundle", bundle)),
        )
        .chain(
            subject
                .revision
                .iter()
                .map(|revision| vec!["merge commit".into(), code(revision)]),
        );
    table(&["What", "Digest"].map(String::from), rows)
}

fn platforms(report: &Report) -> String {
    let rows = report.subject.platforms.iter().map(|platform| {
        let executables = platform.executables.iter().map(|file| {
            let toolchain = file
                .go_toolchain
                .as_deref()
                .map(|toolchain| format!(" ({})", escape(toolchain)))
                .unwrap_or_default();
            format!(
                "{} is {}{toolchain}",
                code(&file.path),
                escape(&file.description)
            )
        });
        let executables = if platform.inspected {
            executables.collect::<Vec<_>>().join("; ")
        } else {
            "not inspected".into()
        };
        vec![
            escape(&platform.platform),
            optional(&platform.revision_label),
            optional(&platform.version_label),
            executables,
        ]
    });
    table(
        &["Platform", "Revision label", "Version label", "Executables"].map(String::from),
        rows,
    )
}

fn proof(proof: &ProofRecord) -> String {
    let steps = proof.steps.iter().map(|step| {
        vec![
            escape(&step.name),
            outcome_cell(Some(step.outcome)),
            format!("{:.1} s", step.seconds),
        ]
    });
    let blocks = proof.diagnostics.iter().flat_map(|diagnostics| {
        let own = [
            ("Timeline".to_owned(), diagnostics.timeline.join("\n")),
            ("Events".to_owned(), diagnostics.events.join("\n")),
        ];
        own.into_iter().chain(
            diagnostics
                .logs
                .iter()
                .map(|(name, log)| (format!("Log of {name}"), log.clone())),
        )
    });
    // An indented block has no fence for its content to close.
    let blocks = blocks
        .filter(|(_, text)| !text.is_empty())
        .map(|(title, text)| {
            format!(
                "\n**{}**\n\n{}",
                escape(&title),
                inert_lines(&text)
                    .lines()
                    .map(|line| format!("    {line}\n"))
                    .collect::<String>()
            )
        });
    let steps = table(&["Step", "Outcome", "Time"].map(String::from), steps);
    format!(
        "{}\n{steps}{}",
        bullets(describe_proof(proof).iter().map(|line| escape(line))),
        blocks.collect::<String>()
    )
}
