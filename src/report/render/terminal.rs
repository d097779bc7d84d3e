//! Colours. All text that passes through here is made inert.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::report::{Outcome, Verdict};
use crate::screen::Screen;
use crate::text::inert;

const DIM: Style = Style::new().dimmed();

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
        Self::new(&verdict.to_string(), style_of(verdict.as_outcome()).bold())
    }

    pub fn width(&self) -> usize {
        self.text.width()
    }

    pub fn after(&self, mark: &str) -> Self {
        Self::new(&format!("{mark}{}", self.text), self.style)
    }

    /// As [`Screen::wrap`].
    pub fn wrapped(&self, screen: Screen, indent: usize) -> Vec<Self> {
        let pieces = screen.wrap(&self.text, indent).into_iter();
        pieces.map(|piece| Self::new(&piece, self.style)).collect()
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
