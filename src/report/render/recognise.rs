//! Telling an earlier report from a file that someone wrote.

use super::page;
use crate::report::{AUDIT_SCHEMA, SCHEMA, Verdict};

/// One of these is in every JSON, in-toto, SARIF, JUnit and GitHub report.
const MARKS: [&str; 5] = [
    SCHEMA,
    AUDIT_SCHEMA,
    r#""name": "relproof""#,
    r#"name="relproof""#,
    "title=relproof::",
];

/// Whether this is a report or an audit in any format.
pub fn is_report(text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or_default();
    let last_line = text.lines().next_back().unwrap_or_default();
    let gives = |verdict: Verdict| {
        if first_line.starts_with("## ") {
            // Markdown has the verdict in its title, or under it.
            first_line.ends_with(&format!(": {verdict}"))
                || text.contains(&format!("\n{verdict}: "))
        } else {
            last_line.starts_with(&format!("{verdict}: ")) && last_line.ends_with('.')
        }
    };
    let verdicts = [Verdict::Accepted, Verdict::Incomplete, Verdict::Rejected];
    let is_page = text.lines().nth(1) == Some(page::MARK);
    is_page || MARKS.iter().any(|mark| text.contains(mark)) || verdicts.into_iter().any(gives)
}
