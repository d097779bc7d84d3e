//! A report in each format. Whatever a release or a registry said stays text in all of them.

pub mod audit;
mod ci;
mod markdown;
mod text;

use serde::Serialize;

use super::{Finding, Outcome, ProofRecord, Report, Verdict};
use crate::text::{count, inert, list};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Junit,
    Sarif,
    Github,
    Intoto,
}

/// A check's id, title and description.
pub type Rule<'a> = [&'a str; 3];

/// Text comes with colour codes, for the caller to keep or strip.
pub fn report(report: &Report, format: Format, rules: &[Rule]) -> String {
    match format {
        Format::Text => text::report(report),
        Format::Json => json(report),
        Format::Markdown => markdown::report(report),
        Format::Junit => ci::junit(report),
        Format::Sarif => json(&ci::sarif(report, rules)),
        Format::Github => ci::annotations(report),
        Format::Intoto => json(&ci::statement(report)),
    }
}

/// Also escapes what JSON allows raw and a terminal or a CI runner would act on. The values are unchanged.
pub fn json(value: &impl Serialize) -> String {
    let mut escaped = String::new();
    for c in serde_json::to_string_pretty(value)
        .unwrap_or_default()
        .chars()
    {
        match c {
            '\n' | ' '..='~' => escaped.push(c),
            _ if inert(c.encode_utf8(&mut [0; 4])).len() == c.len_utf8() => escaped.push(c),
            _ => escaped.push_str(&format!("\\u{:04x}", u32::from(c))),
        }
    }
    escaped.replace("##[", "##\\u005b") + "\n"
}

/// Results that say the same thing, as when one unreadable layer leaves a dozen checks unknown.
struct Group<'a> {
    first: &'a Finding,
    checks: Vec<&'a str>,
    platforms: Vec<&'a str>,
}

impl Group<'_> {
    fn checks(&self) -> String {
        match self.checks[..] {
            [first, _, _, ..] => format!("{first} and {} more", self.checks.len() - 1),
            _ => list(&self.checks),
        }
    }
}

/// The most serious first.
fn notable(results: &[Finding]) -> Vec<Group<'_>> {
    let mut groups: Vec<Group> = Vec::new();
    for finding in results.iter().filter(|finding| finding.is_notable()) {
        let is_alike = |first: &Finding| {
            (first.outcome, &first.message) == (finding.outcome, &finding.message)
                && (first.outcome == Outcome::Unknown || first.details() == finding.details())
        };
        let place = groups
            .iter()
            .position(|group| is_alike(group.first))
            .unwrap_or_else(|| {
                groups.push(Group {
                    first: finding,
                    checks: Vec::new(),
                    platforms: Vec::new(),
                });
                groups.len() - 1
            });
        let group = &mut groups[place];
        group
            .checks
            .extend(Some(finding.check.as_str()).filter(|check| !group.checks.contains(check)));
        group.platforms.extend(
            finding
                .platform
                .as_deref()
                .filter(|platform| !group.platforms.contains(platform)),
        );
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.first.outcome));
    groups
}

/// Such as "1 failed, 2 warned, 14 passed".
fn tally(results: &[Finding]) -> String {
    let outcomes = [
        Outcome::Failed,
        Outcome::Unknown,
        Outcome::Warned,
        Outcome::Waived,
        Outcome::Passed,
    ];
    let counts = outcomes.map(|outcome| {
        (
            results
                .iter()
                .filter(|finding| finding.outcome == outcome)
                .count(),
            outcome,
        )
    });
    list(
        counts
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, outcome)| format!("{number} {outcome}")),
    )
}

fn verdict_line(report: &Report) -> String {
    let gaps = match &report.not_verified[..] {
        [] => String::new(),
        gaps => format!(" Not verified: {}.", gaps.join("; ")),
    };
    format!("{}.{gaps}", tally(&report.results))
}

fn describe_proof(proof: &ProofRecord) -> Vec<String> {
    let outcome = match proof.verdict {
        Verdict::Accepted => "passed",
        Verdict::Rejected => "failed",
        Verdict::Incomplete => "did not finish",
    };
    let ran = proof
        .platform
        .as_ref()
        .map(|platform| format!(" on {platform}"))
        .unwrap_or_default();
    let passed = proof
        .steps
        .iter()
        .filter(|step| step.outcome == Outcome::Passed)
        .count();
    let steps = if proof.steps.is_empty() {
        String::new()
    } else {
        format!(", {passed} of {}", count(proof.steps.len(), "step"))
    };
    let cluster = &proof.cluster;
    let lines = [
        Some(format!("{} {outcome}{ran}{steps}", proof.scenario)),
        (!proof.only_inspected.is_empty())
            .then(|| format!("only inspected: {}", list(&proof.only_inspected))),
        (!proof.authoritative).then(|| {
            format!(
                "not authoritative: {}",
                proof.not_authoritative_because.join("; ")
            )
        }),
        proof
            .image_id
            .as_ref()
            .filter(|_| !proof.authoritative)
            .map(|id| format!("image ID {id}")),
        proof
            .git_tree
            .as_ref()
            .map(|tree| format!("git tree {tree}")),
        cluster.removed.then(|| {
            format!(
                "the cluster {} and its kubeconfig were removed",
                cluster.name
            )
        }),
        cluster
            .kubeconfig
            .as_ref()
            .map(|path| format!("kept: kubectl --kubeconfig {path} get pods --all-namespaces")),
        proof.diagnostics.as_ref().and_then(|diagnostics| {
            Some(format!(
                "timeline, logs and events: {}",
                diagnostics.folder.as_ref()?
            ))
        }),
    ];
    lines.into_iter().flatten().collect()
}
