//! An in-toto statement, for signing tools to attest.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::phrases::result_name;
use crate::report::{Outcome, Report, Verdict};
use crate::text::inert;

const PREDICATE_TYPE: &str = "https://in-toto.io/attestation/test-result/v0.1";

/// in-toto's standard predicate for test results, with the `whole` report beside its fields.
pub fn statement(report: &Report, whole: &Report) -> Value {
    let failed = names_with(report, &[Outcome::Failed, Outcome::Unknown]);
    let warned = names_with(report, &[Outcome::Warned, Outcome::Waived]);
    let result = match report.verdict {
        Verdict::Accepted if warned.is_empty() => "PASSED",
        Verdict::Accepted => "WARNED",
        Verdict::Incomplete | Verdict::Rejected => "FAILED",
    };
    // A check with several results is listed under its worst alone.
    let only_warned = &warned - &failed;
    let only_passed = &names_with(report, &[Outcome::Passed]) - &(&failed | &warned);
    let main = descriptor(&report.subject.reference, report.subject.digest.as_deref());
    let companions = report
        .subject
        .companions
        .iter()
        .filter_map(|image| descriptor(&image.reference, image.digest.as_deref()));
    let subjects: Vec<Value> = main.into_iter().chain(companions).collect();
    let policy = descriptor(&report.policy.source, report.policy.digest.as_deref());
    json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": subjects,
        "predicateType": PREDICATE_TYPE,
        "predicate": {
            "result": result,
            "configuration": policy.as_slice(),
            "passedTests": only_passed,
            "warnedTests": only_warned,
            "failedTests": failed,
            "relproof": whole,
        },
    })
}

fn names_with(report: &Report, outcomes: &[Outcome]) -> BTreeSet<String> {
    let results = report.results.iter();
    let wanted = results.filter(|finding| outcomes.contains(&finding.outcome));
    wanted.map(result_name).collect()
}

fn descriptor(name: &str, digest: Option<&str>) -> Option<Value> {
    let (algorithm, hex) = digest?.split_once(':')?;
    Some(json!({"name": inert(name), "digest": {algorithm: hex}}))
}
