//! The formats that CI systems and signing tools read.

use std::collections::BTreeSet;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_json::{Value, json};

use super::{Rule, notable, verdict_line};
use crate::report::{Finding, Outcome, Report, Verdict};
use crate::text::{inert, list};

pub const PREDICATE_TYPE: &str = "https://in-toto.io/attestation/test-result/v0.1";

fn name(finding: &Finding) -> String {
    finding
        .platform
        .as_ref()
        .map_or(finding.check.to_string(), |platform| {
            format!("{} on {}", finding.check, inert(platform))
        })
}

/// The message and then a line for each detail, each inert.
fn lines(finding: &Finding) -> String {
    let details = finding
        .details()
        .into_iter()
        .map(|(name, value)| format!("\n{name}: {}", inert(value)));
    inert(&finding.message).into_owned() + &details.collect::<String>()
}

pub fn junit(report: &Report) -> String {
    let mut suite = TestSuite::new(inert(&report.subject.reference).into_owned());
    suite.add_property(("verdict", report.verdict.to_string().as_str()));
    suite.add_properties(
        report
            .subject
            .digest
            .as_deref()
            .map(|digest| ("digest", digest)),
    );
    for finding in &report.results {
        let mut status = match finding.outcome {
            Outcome::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Outcome::Unknown => TestCaseStatus::non_success(NonSuccessKind::Error),
            Outcome::Skipped | Outcome::Waived => TestCaseStatus::skipped(),
            Outcome::Passed | Outcome::Warned => TestCaseStatus::success(),
        };
        status
            .set_message(inert(&finding.message).into_owned())
            .set_description(lines(finding));
        if matches!(finding.outcome, Outcome::Failed | Outcome::Unknown) {
            status.set_type(finding.check.as_str());
        }
        let mut case = TestCase::new(name(finding), status);
        case.set_classname(finding.check.family());
        if finding.outcome == Outcome::Warned {
            case.set_system_out(format!("warning: {}", lines(finding)));
        }
        suite.add_test_case(case);
    }
    let mut whole = quick_junit::Report::new("relproof");
    whole.add_test_suite(suite);
    // Jenkins's schema, the nearest thing to a standard, allows this count on a suite and not on the whole.
    whole.to_string().unwrap_or_default().replacen(
        &format!(r#" skipped="{}""#, whole.skipped),
        "",
        1,
    )
}

pub fn sarif(report: &Report, rules: &[Rule]) -> Value {
    // Code scanning wants a file in the repository for each result, and the policy is the nearest thing.
    let file = if report.policy.digest.is_some() {
        report.policy.source.trim_start_matches("./")
    } else {
        "Dockerfile"
    };
    let uri: Vec<String> = file
        .split('/')
        .map(|part| {
            url::form_urlencoded::byte_serialize(part.as_bytes())
                .collect::<String>()
                .replace('+', "%20")
        })
        .collect();
    let result = |finding: &Finding| {
        let text = format!("{}: {}", name(finding), lines(finding));
        let text = text
            .replace('\\', r"\\")
            .replace('[', r"\[")
            .replace(']', r"\]")
            .replace('{', "{{")
            .replace('}', "}}");
        let suppressions: Vec<Value> = finding
            .waiver
            .iter()
            .map(|reason| json!({"kind": "external", "justification": inert(reason)}))
            .collect();
        json!({
            "ruleId": finding.check,
            "level": if finding.outcome >= Outcome::Unknown { "error" } else { "warning" },
            "message": {"text": text},
            "locations": [{
                "physicalLocation": {"artifactLocation": {"uri": uri.join("/")}, "region": {"startLine": 1}},
                "logicalLocations": [{"fullyQualifiedName": inert(&report.subject.reference)}],
            }],
            "suppressions": suppressions,
            "properties": {"outcome": finding.outcome},
        })
    };
    let rule = |[id, title, about]: &Rule| json!({"id": id, "shortDescription": {"text": title}, "fullDescription": {"text": about}});
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": report.tool.name, "version": report.tool.version, "rules": rules.iter().map(rule).collect::<Vec<_>>()}},
            "invocations": [{"executionSuccessful": report.verdict != Verdict::Incomplete, "exitCode": report.verdict.exit_status()}],
            "results": report.results.iter().filter(|finding| finding.is_notable()).map(result).collect::<Vec<_>>(),
            "properties": {"verdict": report.verdict, "digest": report.subject.digest},
        }],
    })
}

pub fn annotations(report: &Report) -> String {
    let command = |level: &str, title: &str, message: &str| {
        let data = |text: &str| text.replace('%', "%25").replace('\n', "%0A");
        format!(
            "::{level} title={}::{}\n",
            data(&inert(title)).replace(':', "%3A").replace(',', "%2C"),
            data(message).replace("::", ":\u{200b}:")
        )
    };
    let findings = notable(&report.results).into_iter().map(|group| {
        let level = match group.first.outcome {
            Outcome::Failed | Outcome::Unknown => "error",
            Outcome::Warned => "warning",
            _ => "notice",
        };
        let title = format!(
            "{} {} {}",
            group.checks(),
            group.first.outcome,
            list(&group.platforms)
        );
        command(level, title.trim_end(), &lines(group.first))
    });
    let summary = format!(
        "{} is {}: {}",
        report.subject.reference,
        report.verdict,
        verdict_line(report)
    );
    findings
        .chain([command("notice", "relproof", &inert(&summary))])
        .collect()
}

/// in-toto's standard predicate for test results, with the whole report beside its fields.
pub fn statement(report: &Report) -> Value {
    let descriptor = |name: &str, digest: &String| {
        let (algorithm, hex) = digest.split_once(':')?;
        Some(json!({"name": inert(name), "digest": {algorithm: hex}}))
    };
    let named = |outcomes: &[Outcome]| -> BTreeSet<String> {
        report
            .results
            .iter()
            .filter(|finding| outcomes.contains(&finding.outcome))
            .map(name)
            .collect()
    };
    let (failed, warned) = (
        named(&[Outcome::Failed, Outcome::Unknown]),
        named(&[Outcome::Warned, Outcome::Waived]),
    );
    let result = match report.verdict {
        Verdict::Accepted if warned.is_empty() => "PASSED",
        Verdict::Accepted => "WARNED",
        _ => "FAILED",
    };
    let subject = &report.subject;
    json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": subject.digest.iter().filter_map(|digest| descriptor(&subject.reference, digest)).collect::<Vec<_>>(),
        "predicateType": PREDICATE_TYPE,
        "predicate": {
            "result": result,
            "configuration": report.policy.digest.iter().filter_map(|digest| descriptor(&report.policy.source, digest)).collect::<Vec<_>>(),
            "passedTests": &(&named(&[Outcome::Passed]) - &failed) - &warned,
            "warnedTests": &warned - &failed,
            "failedTests": failed,
            "relproof": report,
        },
    })
}
