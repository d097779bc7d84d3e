//! The parser's errors, in words that tell the file's author what to do.

use serde_saphyr::Error;
use serde_saphyr::budget::BudgetBreach;

use crate::limits::{Limit, Limits};
use crate::text::{list, nearest};

/// Words in an error that the parser gives no kind to, and what to say instead.
const REWORDINGS: [(&str, &str); 3] = [
    (
        "expected string scalar",
        "expected text; quote a value that starts with `{`, `[` or `*`",
    ),
    (
        "expected mapping start",
        "expected keys and values here; fill it in, or take it out",
    ),
    ("year", "write the date as YYYY-MM-DD"),
];

/// Says that `word` is not a known `noun`, with the nearest known word or else all of them.
pub fn unknown(noun: &str, word: &str, known: &[&str]) -> String {
    match nearest(word, known.iter().copied()) {
        Some(meant) => format!("unknown {noun} `{word}`; did you mean `{meant}`?"),
        None => format!("unknown {noun} `{word}`; the choices are {}", list(known)),
    }
}

/// What is wrong, without where.
pub(super) fn explain(error: &Error, limits: &Limits) -> String {
    if let Some(BudgetBreach::Depth { .. }) = error.budget_breach() {
        return format!("its nesting is {}", limits.exceeded(Limit::PolicyDepth));
    }
    if is_alias_explosion(error) {
        return "its aliases expand to too many values; nest fewer of them in one another".into();
    }
    match error {
        Error::SerdeUnknownField {
            field, expected, ..
        } => unknown("key", field, expected),
        Error::SerdeUnknownVariant {
            variant, expected, ..
        } => unknown("value", variant, expected),
        _ => reword(&error.to_string()),
    }
}

/// Whether the parser gave up while it was expanding an alias.
fn is_alias_explosion(error: &Error) -> bool {
    let is_in_alias = matches!(error, Error::AliasError { .. });
    match error.original_error() {
        Error::Budget { .. } => is_in_alias,
        Error::AliasReplayCounterOverflow { .. }
        | Error::AliasReplayLimitExceeded { .. }
        | Error::AliasExpansionLimitExceeded { .. }
        | Error::AliasReplayStackDepthExceeded { .. } => true,
        _ => false,
    }
}

fn reword(said: &str) -> String {
    let without_place = said.split(" at line ").next().unwrap_or_default();
    let rewording = REWORDINGS
        .iter()
        .find(|(words, _)| without_place.contains(words));
    rewording
        .map_or(without_place, |(_, instead)| instead)
        .to_owned()
}
