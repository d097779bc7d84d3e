//! What a proof confirmed, as lines for each format to lay out. None is inert yet.

use crate::report::{Outcome, ProofRecord, Verdict};
use crate::text::{count, list, list_some};

const MOST_LEFTOVERS_NAMED: usize = 6;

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
