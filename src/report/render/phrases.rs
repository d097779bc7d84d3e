//! Wording that several formats share.

use std::fmt::Display;

use crate::report::{Command, Finding, Outcome, PackageRecord, Report};
use crate::text::{inert, list};

/// Such as "2 rejected, 5 accepted", in the order of `kinds` and without those that never occur.
pub fn tally<T: PartialEq + Display>(kinds: &[T], all: &[T]) -> String {
    let mut counts = Vec::new();
    for kind in kinds {
        let number = all.iter().filter(|item| *item == kind).count();
        if number > 0 {
            counts.push(format!("{number} {kind}"));
        }
    }
    list(counts)
}

/// Such as "1 failed, 2 warned, 14 passed".
pub fn outcome_tally(results: &[Finding]) -> String {
    let counted = [
        Outcome::Failed,
        Outcome::Unknown,
        Outcome::Warned,
        Outcome::Waived,
        Outcome::Passed,
    ];
    let outcomes: Vec<Outcome> = results.iter().map(|finding| finding.outcome).collect();
    tally(&counted, &outcomes)
}

/// What follows the verdict: the tally, and whether a promotion was left undone.
pub fn summary(report: &Report) -> String {
    let tally = outcome_tally(&report.results);
    let is_promotion = report.command == Command::Promote.to_string();
    // A report with no targets is of a run that ended before it could say.
    let was_decided = is_promotion && !report.subject.final_names.is_empty();
    match &report.promotion {
        Some(plan) if plan.dry_run => format!("{tally}. A dry run, so nothing was written."),
        None if was_decided => format!("{tally}. No tag was written."),
        _ => format!("{tally}."),
    }
}

/// The summary, and what was not verified.
pub fn verdict_line(report: &Report) -> String {
    let summary = summary(report);
    if report.not_verified.is_empty() {
        summary
    } else {
        format!(
            "{summary} Not verified: {}.",
            report.not_verified.join("; ")
        )
    }
}

/// Such as "start.command on linux/arm64". It is inert.
pub fn result_name(finding: &Finding) -> String {
    let mut name = finding.check.to_string() + &in_image(finding);
    if let Some(platform) = &finding.platform {
        name += &format!(" on {platform}");
    }
    inert(&name).into_owned() + &for_targets(finding)
}

/// Such as " in example.com/webhook", or nothing.
pub fn in_image(finding: &Finding) -> String {
    finding
        .image
        .as_ref()
        .map(|image| format!(" in {image}"))
        .unwrap_or_default()
}

/// Such as " for example.com/app:1.4.0", or nothing for a result that holds for every target.
pub fn for_targets(finding: &Finding) -> String {
    if finding.targets.is_empty() {
        String::new()
    } else {
        format!(" for {}", list(&finding.targets))
    }
}

/// The message and then a line for each detail, each inert.
pub fn result_lines(finding: &Finding) -> String {
    let mut lines = inert(&finding.message).into_owned();
    for (name, value) in finding.details() {
        lines += &format!("\n{name}: {}", inert(value));
    }
    lines
}

/// Of its manifest, or else of its archive.
pub fn package_digest(package: &PackageRecord) -> Option<&str> {
    let of_manifest = package.digest.as_deref();
    of_manifest.or(package.content_digest.as_deref())
}
