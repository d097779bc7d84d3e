//! The parser's errors, in words that tell the file's author what to do.

use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, MessageFormatter, UserMessageFormatter};

use crate::mismatch::{self, KEYS_AND_VALUES, LIST, TEXT};
use crate::text::{list, nearest};

/// Says that `word` is not a known `noun`, with the nearest known word or else all of them.
pub fn unknown(noun: &str, word: &str, known: &[&str]) -> String {
    match nearest(word, known.iter().copied()) {
        Some(meant) => format!("unknown {noun} `{word}`; did you mean `{meant}`?"),
        None => format!("unknown {noun} `{word}`; the choices are {}", list(known)),
    }
}

/// What is wrong, without where.
pub(super) fn explain(error: &Error) -> String {
    if is_alias_explosion(error) {
        return "its aliases expand to too many values; nest fewer of them in one another".into();
    }
    let error = error.original_error();
    match error {
        Error::SerdeUnknownField {
            field, expected, ..
        } => unknown("key", field, expected),
        Error::SerdeUnknownVariant {
            variant, expected, ..
        } => unknown("value", variant, expected),
        Error::DuplicateMappingKey { key: Some(key), .. } => {
            format!("duplicate key `{key}`; keep only one")
        }
        Error::InvalidScalar { ty, .. } => format!("expected {}", mismatch::expected_kind(ty)),
        Error::Unexpected { expected, .. } => explain_expected(expected),
        Error::Budget { breach, .. } => explain_breach(breach).into(),
        _ => match fixed_words(error) {
            Some(words) => words.into(),
            None => mismatch::reword(&UserMessageFormatter.format_message(error)),
        },
    }
}

/// For the errors that the parser words for programmers.
fn fixed_words(error: &Error) -> Option<&'static str> {
    Some(match error {
        Error::NullIntoString { .. } => "expected text here; fill it in, or take it out",
        Error::InvalidBooleanStrict { .. } => "expected true or false",
        Error::MultipleDocuments { .. } => "it has more than one document; take out the `---`",
        Error::UnknownAnchor { .. } => {
            "this alias has no anchor; quote a value that starts with `*`"
        }
        Error::MergeValueNotMapOrSeqOfMaps { .. } => {
            "`<<` needs keys and values, or a list of them"
        }
        Error::BinaryNotUtf8 { .. }
        | Error::TaggedScalarCannotDeserializeIntoString { .. }
        | Error::TaggedEnumMismatch { .. } => {
            "this tag does not fit here; quote a value that starts with `!`"
        }
        Error::ExpectedStringKeyForExternallyTaggedEnum { .. }
        | Error::ExternallyTaggedEnumExpectedScalarOrMapping { .. }
        | Error::ExpectedMappingEndAfterEnumVariantValue { .. }
        | Error::UnexpectedValueForUnitEnumVariant { .. } => "expected one word here",
        // The date's parser gives its errors no kind.
        Error::Message { msg, .. } if msg.contains("year") => "write the date as YYYY-MM-DD",
        _ => return None,
    })
}

/// From the name of the parser's event.
fn explain_expected(event: &str) -> String {
    match event {
        "string scalar" => {
            format!("expected {TEXT}; quote a value that starts with `{{`, `[` or `*`")
        }
        "mapping start" => format!("expected {KEYS_AND_VALUES} here; fill it in, or take it out"),
        "sequence start" => format!("expected {LIST} here, such as `[a, b]`"),
        _ => "this kind of value does not fit here".into(),
    }
}

fn explain_breach(breach: &BudgetBreach) -> &'static str {
    match breach {
        BudgetBreach::Depth { .. } => "its values are nested too deeply",
        BudgetBreach::Documents { .. } => "it has too many documents",
        BudgetBreach::Aliases { .. }
        | BudgetBreach::Anchors { .. }
        | BudgetBreach::AliasAnchorRatio { .. }
        | BudgetBreach::MergeKeys { .. } => "it has too many anchors or aliases",
        _ => "it holds too many values, or too much text",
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
