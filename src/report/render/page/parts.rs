//! The pieces that pages are made of.

use askama::Template;
use askama::filters::HtmlSafe;

use super::badge::Badge;
use crate::report::Finding;
use crate::report::render::groups::{Group, notable};
use crate::report::render::readback::Line;

/// Outcomes by row and column.
#[derive(Template)]
#[template(path = "matrix.html")]
pub struct Matrix<'a> {
    /// What the rows are.
    pub corner: &'static str,
    pub columns: Vec<&'a str>,
    pub rows: Vec<MatrixRow<'a>>,
}

impl HtmlSafe for Matrix<'_> {}

pub struct MatrixRow<'a> {
    pub name: &'a str,
    /// `None` where nothing applies.
    pub cells: Vec<Option<MatrixCell>>,
}

pub struct MatrixCell {
    pub badge: Badge,
    /// May be empty.
    pub note: String,
}

impl From<Badge> for MatrixCell {
    fn from(badge: Badge) -> Self {
        let note = String::new();
        Self { badge, note }
    }
}

#[derive(Template)]
#[template(path = "findings.html")]
pub struct Findings<'a> {
    pub groups: Vec<Group<'a>>,
}

impl HtmlSafe for Findings<'_> {}

impl<'a> Findings<'a> {
    pub fn among(results: &'a [Finding]) -> Self {
        let groups = notable(results);
        Self { groups }
    }
}

#[derive(Template, Default)]
#[template(path = "facts.html")]
pub struct Facts {
    pub lines: Vec<Line>,
}

impl HtmlSafe for Facts {}

impl Facts {
    /// Neighbours that have one label, which is written once.
    fn runs(&self) -> impl Iterator<Item = &[Line]> {
        self.lines.chunk_by(|a, b| a.label == b.label)
    }
}

impl FromIterator<Line> for Facts {
    fn from_iter<I: IntoIterator<Item = Line>>(lines: I) -> Self {
        let lines = Vec::from_iter(lines);
        Self { lines }
    }
}

/// A sentence in which backticks enclose code.
#[derive(Template)]
#[template(path = "prose.html")]
pub struct Prose<'a> {
    /// Every second one is code.
    pieces: Vec<&'a str>,
}

impl HtmlSafe for Prose<'_> {}

impl<'a> Prose<'a> {
    pub fn of(text: &'a str) -> Self {
        let are_paired = text.matches('`').count().is_multiple_of(2);
        let pieces = text.split(|c| are_paired && c == '`').collect();
        Self { pieces }
    }
}
