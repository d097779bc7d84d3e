//! Workflow commands, which GitHub Actions shows as annotations on the run.

use super::groups::{Group, notable};
use super::phrases::{for_targets, in_image, result_lines, verdict_line};
use crate::report::{Outcome, Report};
use crate::text::{inert, list};

pub fn report(report: &Report) -> String {
    let problems: String = notable(&report.results).iter().map(problem).collect();
    let reference = &report.subject.reference;
    let summary = format!(
        "{reference} is {}: {}",
        report.verdict,
        verdict_line(report)
    );
    problems + &command("notice", "relproof", &inert(&summary))
}

fn problem(group: &Group) -> String {
    let outcome = group.first.outcome;
    let level = match outcome {
        Outcome::Failed | Outcome::Unknown => "error",
        Outcome::Warned => "warning",
        _ => "notice",
    };
    let image = in_image(group.first);
    let title = format!(
        "{} {outcome}{image} {}",
        group.checks(),
        list(&group.platforms)
    );
    let title = title.trim_end().to_owned() + &for_targets(group.first);
    command(level, &title, &result_lines(group.first))
}

/// Each line of `message` must be inert already.
fn command(level: &str, title: &str, message: &str) -> String {
    let title = escape(&inert(title))
        .replace(':', "%3A")
        .replace(',', "%2C");
    // A space of no width keeps the message from holding a command of its own.
    let message = escape(message).replace("::", ":\u{200b}:");
    format!("::{level} title={title}::{message}\n")
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}
