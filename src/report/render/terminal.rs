//! Colours and aligned tables. All text that passes through here is made inert.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::report::{Outcome, Verdict};
use crate::text::inert;

const DIM: Style = Style::new().dimmed();
/// Before each column.
const GAP: &str = "  ";

/// Text in one style. It is displayed with its colour codes.
#[derive(Clone)]
pub struct Styled {
    text: String,
    style: Style,
}

impl Styled {
    fn new(text: &str, style: Style) -> Self {
        let text = inert(text).into_owned();
        Self { text, style }
    }

    pub fn plain(text: &str) -> Self {
        Self::new(text, Style::new())
    }

    pub fn bold(text: &str) -> Self {
        Self::new(text, Style::new().bold())
    }

    pub fn heading(text: &str) -> Self {
        Self::new(text, DIM)
    }

    /// Nearly every platform is Linux, so its name is left out to keep the column narrow.
    pub fn platform_heading(platform: &str) -> Self {
        Self::heading(platform.trim_start_matches("linux/"))
    }

    pub fn outcome(outcome: Outcome) -> Self {
        Self::new(&outcome.to_string(), style_of(outcome))
    }

    /// An outcome in a grid, or a blank where there is none.
    pub fn mark(outcome: Option<Outcome>) -> Self {
        let Some(outcome) = outcome else {
            return Self::plain("");
        };
        let mark = match outcome {
            Outcome::Skipped => "-",
            Outcome::Passed => "ok",
            Outcome::Waived => "waived",
            Outcome::Warned => "warn",
            Outcome::Unknown => "?",
            Outcome::Failed => "FAIL",
        };
        Self::new(mark, style_of(outcome))
    }

    pub fn verdict(verdict: Verdict) -> Self {
        let outcome = match verdict {
            Verdict::Accepted => Outcome::Passed,
            Verdict::Incomplete => Outcome::Unknown,
            Verdict::Rejected => Outcome::Failed,
        };
        Self::new(&verdict.to_string(), style_of(outcome).bold())
    }
}

impl Display for Styled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { text, style } = self;
        write!(f, "{style}{text}{style:#}")
    }
}

fn style_of(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Skipped => DIM,
        Outcome::Passed => AnsiColor::Green.on_default(),
        Outcome::Waived => AnsiColor::Cyan.on_default(),
        Outcome::Warned => AnsiColor::Yellow.on_default(),
        Outcome::Unknown => AnsiColor::Magenta.on_default().bold(),
        Outcome::Failed => AnsiColor::Red.on_default().bold(),
    }
}

/// Indented, with each column as wide as its widest cell.
pub fn table(rows: &[Vec<Styled>]) -> String {
    let widths = column_widths(rows);
    let mut table = String::new();
    for row in rows {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(&widths) {
            let padding = " ".repeat(width.saturating_sub(cell.text.width()));
            line += &format!("{GAP}{cell}{padding}");
        }
        table += line.trim_end();
        table.push('\n');
    }
    table
}

/// A row's last cell has nothing after it to align, and so widens no column.
fn column_widths(rows: &[Vec<Styled>]) -> Vec<usize> {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut widths = vec![0; columns];
    for row in rows {
        let all_but_last = &row[..row.len().saturating_sub(1)];
        for (cell, width) in all_but_last.iter().zip(&mut widths) {
            *width = cell.text.width().max(*width);
        }
    }
    widths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_by_the_width_that_a_terminal_gives_them() {
        let row = |name: &str| vec![Styled::plain(name), Styled::plain("x")];
        assert_eq!(
            table(&[row("程序"), row("e\u{301}"), row("abc")]),
            "  程序  x\n  e\u{301}     x\n  abc   x\n"
        );
    }
}
