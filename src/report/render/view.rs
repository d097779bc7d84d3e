//! How a text report is fitted to its reader.

use std::sync::LazyLock;

use itertools::Itertools;
use regex_lite::Regex;

use super::columns::{Row, table};
use super::terminal::Styled;
use crate::report::Verdict;
use crate::screen::Screen;
use crate::text::{inert, regex};

/// A digest or a commit, of which twelve digits are enough to know it again.
static LONG_ID: LazyLock<Regex> =
    LazyLock::new(|| regex(r"\b([0-9a-f]{12})(?:[0-9a-f]{28}|[0-9a-f]{52}|[0-9a-f]{116})\b"));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// What was confirmed, and what needs attention.
    Summary,
    /// Also every result, and every digest whole.
    Everything,
}

#[derive(Debug, Clone, Copy)]
pub struct View {
    pub screen: Screen,
    pub detail: Detail,
}

impl View {
    /// With digests and commits cut short, in a terminal's summary.
    pub(super) fn brief(self, text: &str) -> String {
        if self.screen == Screen::Stream || self.detail == Detail::Everything {
            return text.to_owned();
        }
        LONG_ID.replace_all(text, "$1…").into_owned()
    }

    /// One that shortens nothing, if two digests or commits in `text` would then look the same.
    pub(super) fn telling_apart(self, text: &str) -> Self {
        let ids = LONG_ID.find_iter(text).map(|id| id.as_str()).unique();
        if ids.map(|id| self.brief(id)).all_unique() {
            return self;
        }
        Self {
            detail: Detail::Everything,
            ..self
        }
    }

    /// Nothing, if there are no rows.
    pub(super) fn section(self, title: &str, rows: &[Row]) -> String {
        if rows.is_empty() {
            return String::new();
        }
        let title = Styled::bold(&self.brief(title));
        let lines = title.wrapped(self.screen, 0);
        let heading: String = lines.iter().map(|line| format!("{line}\n")).collect();
        heading + &table(rows, self.screen)
    }

    /// The last line of a report.
    pub(super) fn verdict(self, verdict: Verdict, summary: &str) -> String {
        let wrapped = self.screen.fill(&format!("{verdict}: {}", inert(summary)));
        let after_verdict = &wrapped[verdict.to_string().len()..];
        format!("{}{after_verdict}\n", Styled::verdict(verdict))
    }
}

/// With a blank line between those that are not empty.
pub fn paragraphs(mut parts: Vec<String>) -> String {
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}
