//! Wording that several formats share.

use std::fmt::Display;

use crate::report::{Finding, Outcome, PackageRecord, ProofRecord, Report, Verdict};
use crate::text::{count, inert, list, list_some};

const MOST_LEFTOVERS_NAMED: usize = 6;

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

/// What follows the verdict: the tally, and what was not verified.
pub fn verdict_line(report: &Report) -> String {
    let tally = outcome_tally(&report.results);
    if report.not_verified.is_empty() {
        format!("{tally}.")
    } else {
        format!("{tally}. Not verified: {}.", report.not_verified.join("; "))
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

/// How it went, and then a line for each further fact.
pub fn proof_lines(proof: &ProofRecord) -> Vec<String> {
    let mut lines = vec![proof_headline(proof)];
    if !proof.only_inspected.is_empty() {
        lines.push(format!("only inspected: {}", list(&proof.only_inspected)));
    }
    if !proof.authoritative {
        let reasons = proof.not_authoritative_because.join("; ");
        lines.push(format!("not authoritative: {reasons}"));
        if let Some(id) = &proof.image_id {
            lines.push(format!("image ID {id}"));
        }
    }
    if let Some(tree) = &proof.git_tree {
        lines.push(format!("git tree {tree}"));
    }
    if !proof.left_after_uninstall.is_empty() {
        let left = list_some(&proof.left_after_uninstall, MOST_LEFTOVERS_NAMED);
        lines.push(format!("left after uninstalling: {left}"));
    }
    for object in &proof.changed_objects {
        lines.push(format!("was there before, and was changed: {object}"));
    }
    if proof.cluster.removed {
        let name = &proof.cluster.name;
        lines.push(format!(
            "the cluster {name} and its kubeconfig were removed"
        ));
    }
    if let Some(path) = &proof.cluster.kubeconfig {
        let command = format!("kubectl --kubeconfig {path} get pods --all-namespaces");
        lines.push(format!("kept: {command}"));
    }
    if let Some(diagnostics) = &proof.diagnostics
        && let Some(folder) = &diagnostics.folder
    {
        lines.push(format!("timeline, logs and events: {folder}"));
    }
    lines
}

/// Such as "upgrade failed on linux/amd64, 2 of 5 steps".
fn proof_headline(proof: &ProofRecord) -> String {
    let outcome = match proof.verdict {
        Verdict::Accepted => "passed",
        Verdict::Rejected => "failed",
        Verdict::Incomplete => "did not finish",
    };
    let mut headline = format!("{} {outcome}", proof.scenario);
    if let Some(platform) = &proof.platform {
        headline += &format!(" on {platform}");
    }
    if proof.in_container {
        headline += ", in a container";
    }
    if let Some(previous) = &proof.upgraded_from {
        headline += &format!(", as an upgrade from {}", previous.release);
    }
    if !proof.steps.is_empty() {
        let steps = proof.steps.iter();
        let passed = steps.filter(|step| step.outcome == Outcome::Passed).count();
        headline += &format!(", {passed} of {}", count(proof.steps.len(), "step"));
    }
    if let Some(seconds) = proof.watched_seconds {
        headline += &format!(", watched for {seconds:.0} s");
    }
    headline
}
