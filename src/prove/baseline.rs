//! A scenario shows something only if it fails on a release that has the bug.

use crate::check_id::CheckId;
use crate::oci::Source;
use crate::proof::Proof;
use crate::report::{BaselineRecord, FailedStep, Finding, Judgement, Outcome};

/// `proof` is of the baseline.
pub fn record(source: &Source, proof: &Proof) -> BaselineRecord {
    let mut steps = (1..).zip(&proof.record.steps);
    let failed = steps.find(|(_, step)| step.outcome == Outcome::Failed);
    let failed_assertion = failed.filter(|_| proof.failed_at_assertion);
    let diagnostics = proof.record.diagnostics.as_ref();
    BaselineRecord {
        release: source.to_string(),
        failed_at: failed_assertion.map(|(number, step)| FailedStep {
            number,
            name: step.name.clone(),
        }),
        cluster: proof.record.cluster.clone(),
        folder: diagnostics.and_then(|it| it.folder.clone()),
        timeline: proof.record.timeline.clone(),
    }
}

/// `proof` is of the baseline. Of its own results, only that on the clean-up is kept.
pub fn judge(source: &Source, proof: Proof) -> Vec<Finding> {
    let (cleanup, own): (Vec<Finding>, Vec<Finding>) = proof
        .results
        .into_iter()
        .partition(|finding| finding.check == CheckId::ProofCleanup);
    let judgement = match own
        .into_iter()
        .rfind(|finding| finding.outcome >= Outcome::Unknown)
    {
        Some(end) if proof.failed_at_assertion => {
            Judgement::passed(format!("{source} fails at {}", end.message))
        }
        Some(end) if end.outcome == Outcome::Unknown => Judgement {
            expected: end.expected,
            found: end.found,
            remedy: end.remedy,
            ..Judgement::unknown(format!("the baseline {source}: {}", end.message))
        },
        Some(end) => Judgement::failed(format!(
            "the baseline {source} fails before any assertion does"
        ))
        .contrast("a failed assertion", end.message)
        .remedy("Choose a baseline that installs and runs, and has the bug."),
        None => Judgement::failed(format!(
            "the scenario passes on the baseline {source} too, so it cannot detect the bug"
        ))
        .contrast("a failed assertion", "every step held")
        .remedy("Assert what the fix changed."),
    };
    [vec![judgement.by(CheckId::ProofBaseline)], cleanup].concat()
}

pub fn not_run() -> Finding {
    Judgement::skipped("the scenario has to pass on this release first").by(CheckId::ProofBaseline)
}
