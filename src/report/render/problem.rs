//! One result for a terminal, in full or in a line.

use super::columns::{Row, table};
use super::groups::Group;
use super::phrases::{result_lines, result_name};
use super::terminal::Styled;
use super::view::View;
use crate::report::Finding;
use crate::text::inert;

pub fn problem(group: &Group, view: View) -> String {
    let finding = group.first;
    let view = view.telling_apart(&result_lines(finding));
    let (outcome, checks) = (finding.outcome, group.checks());
    let heading = format!("{outcome} {checks}{}", inert(&group.place()));
    let heading = view.screen.fill(&heading).replacen(
        &format!("{outcome} {checks}"),
        &format!("{} {}", Styled::outcome(outcome), Styled::bold(&checks)),
        1,
    );
    let message = view.brief(&inert(&finding.message));
    let message = view.screen.fill(&format!("  {message}"));
    let details = table(&details(finding, view), view.screen);
    format!("{heading}\n{message}\n{details}")
}

fn details(finding: &Finding, view: View) -> Vec<Row> {
    let mut rows = Vec::new();
    for (name, value) in finding.details() {
        let value = match name {
            "expected" | "found" | "layer" => view.brief(value),
            // A remedy may hold a digest to be pasted.
            _ => value.to_owned(),
        };
        // Only a proof quotes a program's output.
        let most_lines = if finding.check.family() == "proof" {
            usize::MAX
        } else {
            1
        };
        let mut lines = value.splitn(most_lines, '\n');
        rows.push(Row::labelled(name, lines.next().unwrap_or_default()));
        rows.extend(lines.map(Row::quoted));
    }
    rows
}

pub fn result_row(finding: &Finding) -> Row {
    let note = format!("{}: {}", result_name(finding), finding.message);
    Row::new(vec![Styled::outcome(finding.outcome)], &note)
}
