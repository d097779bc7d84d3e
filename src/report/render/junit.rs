//! JUnit XML, with a test case for each result.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::phrases::{result_lines, result_name};
use crate::report::{Finding, Outcome, Report};
use crate::text::inert;

pub fn report(report: &Report) -> String {
    let mut suite = TestSuite::new(inert(&report.subject.reference).into_owned());
    suite.add_property(("verdict", report.verdict.to_string().as_str()));
    if let Some(digest) = &report.subject.digest {
        suite.add_property(("digest", digest.as_str()));
    }
    suite.add_test_cases(report.results.iter().map(test_case));
    let mut whole = quick_junit::Report::new("relproof");
    whole.add_test_suite(suite);
    let xml = whole.to_string().unwrap_or_default();
    // Jenkins's schema, the nearest thing to a standard, allows this count on a suite and not on
    // the whole.
    let skipped_count = format!(r#" skipped="{}""#, whole.skipped);
    xml.replacen(&skipped_count, "", 1)
}

fn test_case(finding: &Finding) -> TestCase {
    let mut case = TestCase::new(result_name(finding), status(finding));
    case.set_classname(finding.check.family());
    if finding.outcome == Outcome::Warned {
        case.set_system_out(format!("warning: {}", result_lines(finding)));
    }
    case
}

fn status(finding: &Finding) -> TestCaseStatus {
    let mut status = match finding.outcome {
        Outcome::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Outcome::Unknown => TestCaseStatus::non_success(NonSuccessKind::Error),
        Outcome::Skipped | Outcome::Waived => TestCaseStatus::skipped(),
        Outcome::Passed | Outcome::Warned => TestCaseStatus::success(),
    };
    status.set_message(inert(&finding.message).into_owned());
    status.set_description(result_lines(finding));
    if matches!(finding.outcome, Outcome::Failed | Outcome::Unknown) {
        status.set_type(finding.check.as_str());
    }
    status
}
