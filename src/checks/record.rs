//! What a check says about itself, and how it is run.

use super::case::{Case, Whole};
use crate::check_id::CheckId;
use crate::report::Judgement;

/// `relproof checks` and docs/checks.md are written from these.
pub struct Check {
    pub id: CheckId,
    /// What holds when it passes.
    pub title: &'static str,
    pub about: &'static str,
    /// What it cannot see.
    pub blind: &'static str,
    /// What a report lists as not verified when the check is skipped altogether, if that is a gap.
    pub gap: Option<Unchecked>,
    pub(super) run: Run,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Unchecked {
    pub what: &'static str,
    /// The option or the key that gives the check something to go by.
    pub remedy: &'static str,
}

/// A function that returns no judgement is reported as skipped.
#[derive(Clone, Copy)]
pub(super) enum Run {
    /// For each image of the release, which is `case.image`.
    PerImage(fn(&Case) -> Vec<Judgement>),
    /// For the release as a whole.
    Once(fn(&Whole) -> Vec<Judgement>),
    /// `prove`, `promote` or the policy carries it out.
    Elsewhere,
}
