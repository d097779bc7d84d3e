//! SARIF 2.1.0, for code scanning.

use serde_json::{Value, json};

use super::phrases::{result_lines, result_name};
use crate::check_id::CheckId;
use crate::report::{Finding, Outcome, Report};
use crate::text::inert;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// A check, as SARIF lists it.
pub struct Rule<'a> {
    pub id: CheckId,
    pub title: &'a str,
    pub about: &'a str,
}

pub fn log(report: &Report, rules: &[Rule]) -> Value {
    let rules: Vec<Value> = rules.iter().map(rule).collect();
    let location = location(report);
    let notable = report.results.iter().filter(|finding| finding.is_notable());
    let results: Vec<Value> = notable.map(|finding| result(finding, &location)).collect();
    let driver = json!({"name": report.tool.name, "version": report.tool.version, "rules": rules});
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "invocations": [{
                // Code scanning refuses a log that says otherwise. Each unknown result is an error.
                "executionSuccessful": true,
                "exitCode": report.verdict.exit_status(),
            }],
            "results": results,
            "properties": {"verdict": report.verdict, "digest": report.subject.digest},
        }],
    })
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": rule.about},
    })
}

/// Code scanning wants a file in the repository for each result, and the policy is the nearest
/// thing.
fn location(report: &Report) -> Value {
    let has_policy_file = report.policy.digest.is_some();
    let file = if has_policy_file {
        report.policy.source.trim_start_matches("./")
    } else {
        "Dockerfile"
    };
    let segments: Vec<String> = file.split('/').map(percent_encode).collect();
    json!({
        "physicalLocation": {
            "artifactLocation": {"uri": segments.join("/")},
            "region": {"startLine": 1},
        },
        "logicalLocations": [{"fullyQualifiedName": inert(&report.subject.reference)}],
    })
}

fn percent_encode(segment: &str) -> String {
    let as_in_a_form: String = url::form_urlencoded::byte_serialize(segment.as_bytes()).collect();
    as_in_a_form.replace('+', "%20")
}

fn result(finding: &Finding, location: &Value) -> Value {
    let level = match finding.outcome {
        Outcome::Failed | Outcome::Unknown => "error",
        _ => "warning",
    };
    let text = format!("{}: {}", result_name(finding), result_lines(finding));
    let suppressions = match &finding.waiver {
        Some(reason) => json!([{"kind": "external", "justification": inert(reason)}]),
        None => json!([]),
    };
    json!({
        "ruleId": finding.check,
        "level": level,
        "message": {"text": escape(&text)},
        "locations": [location],
        "suppressions": suppressions,
        "properties": {"outcome": finding.outcome},
    })
}

/// In a message, brackets make a link and braces a placeholder.
fn escape(text: &str) -> String {
    text.replace('\\', r"\\")
        .replace('[', r"\[")
        .replace(']', r"\]")
        .replace('{', "{{")
        .replace('}', "}}")
}
