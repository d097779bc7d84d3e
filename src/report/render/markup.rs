//! Markdown's building blocks. A stranger's text goes through `escape`, `linked`, `code` or
//! `block`; the rest take Markdown.

use crate::report::Outcome;
use crate::text::{inert, inert_lines, is_plain_web_address};

/// Text that stays text: no markup, HTML, link, mention or table cell can come of it.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in inert(text).chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '@' => escaped.push_str("@&#8203;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    // `&#8203;` is a space of no width, which breaks up a link, a mention or a workflow command.
    escaped
        .replace("://", ":&#8203;//")
        .replace("www.", "www&#8203;.")
        .replace("::", ":&#8203;:")
}

/// Escaped words, and then a link that shows where it leads.
pub fn linked(words: &str, link: Option<&str>) -> String {
    match link.filter(|link| is_plain_web_address(link)) {
        Some(link) => format!("{}: <{link}>", escape(words)),
        None => escape(words),
    }
}

/// A code span if the text is as plain as a name or a digest, and otherwise escaped text.
pub fn code(text: &str) -> String {
    let is_plain_char = |c: char| c.is_ascii_alphanumeric() || "/:.@_+-=".contains(c);
    if !text.is_empty() && !text.contains("::") && text.chars().all(is_plain_char) {
        format!("`{text}`")
    } else {
        escape(text)
    }
}

/// Indented, so that it has no fence for its content to close. Nothing, if there is no text.
pub fn block(title: &str, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let mut block = format!("\n**{}**\n\n", escape(title));
    for line in inert_lines(text).lines() {
        block += &format!("    {line}\n");
    }
    block
}

/// Nothing, if there are no rows. The header is escaped here.
pub fn table(header: &[&str], rows: &[Vec<String>]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
    let header: Vec<String> = header.iter().map(|name| escape(name)).collect();
    let mut table = line(&header);
    table += &format!("|{}\n", "---|".repeat(header.len()));
    for row in rows {
        table += &line(row);
    }
    table
}

/// An outcome in a table, or a blank where there is none.
pub fn mark(outcome: Option<Outcome>) -> String {
    match outcome {
        None => String::new(),
        Some(Outcome::Passed) => "ok".into(),
        Some(outcome @ (Outcome::Failed | Outcome::Unknown)) => format!("**{outcome}**"),
        Some(outcome) => outcome.to_string(),
    }
}

/// Nothing, if there is no body.
pub fn section(title: &str, body: &str) -> String {
    if body.is_empty() {
        String::new()
    } else {
        format!("\n### {title}\n\n{body}")
    }
}

pub fn bullets(lines: impl IntoIterator<Item = String>) -> String {
    let bullets = lines.into_iter().map(|line| format!("- {line}\n"));
    bullets.collect()
}
