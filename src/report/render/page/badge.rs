//! An outcome as a shape and a word, so that its colour is never all that tells it.

use askama::Template;

use crate::report::render::grid::{Cell, PARTIAL};
use crate::report::{Outcome, Verdict};

#[derive(Template, Clone, PartialEq, Eq)]
#[template(path = "badge.html")]
pub struct Badge {
    /// It chooses the colour and the shape.
    pub outcome: Outcome,
    pub word: String,
}

impl askama::filters::HtmlSafe for Badge {}

impl Badge {
    pub fn of(outcome: Outcome) -> Self {
        Self {
            outcome,
            word: outcome.to_string(),
        }
    }

    pub fn of_verdict(verdict: Verdict) -> Self {
        Self {
            outcome: verdict.as_outcome(),
            word: verdict.to_string(),
        }
    }

    pub fn of_cell(cell: Cell) -> Option<Self> {
        if cell.is_partial() {
            return Some(Self::partial());
        }
        cell.outcome.map(Self::of)
    }

    pub fn partial() -> Self {
        Self {
            outcome: Outcome::Skipped,
            word: PARTIAL.into(),
        }
    }
}
