//! Manifests and chart files, read as leniently as Helm and kubectl read them.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use serde_saphyr::{DuplicateKeyPolicy, Error, NonFiniteFloatPolicy, Spanned};

use super::explain::explain;
use super::field_path::FieldPath;
use super::helm_scalars::respell;
use super::repeats::WithRepeats;
use crate::text::clip;

// Far above the parser's defaults, which a chart's CRDs can pass.
const MOST_NODES: usize = 20_000_000;
const MOST_DOCUMENTS: usize = 100_000;
const MOST_DEPTH: usize = 128;
const MOST_ALIASED_BYTES: usize = 64 << 20;
const LONGEST_ERROR: usize = 300;

/// A Kubernetes object, and how it was written.
#[derive(Debug, Clone)]
pub struct Written {
    pub value: Value,
    /// Where its document starts, from 1.
    pub line: usize,
    /// Of each, the last value is the one that counts.
    pub repeated_keys: Vec<FieldPath>,
}

/// Every document in a stream.
pub fn documents<T: DeserializeOwned>(text: &str) -> Result<Vec<T>, String> {
    parse(text, DuplicateKeyPolicy::LastWins)
}

/// The documents of a file of values that are not empty, with the meaning that Helm gives them.
pub fn helm_values(text: &str) -> Result<Vec<Map<String, Value>>, String> {
    // As it was written first, so that an error names the right column.
    documents::<Option<BTreeMap<String, WithRepeats>>>(text)?;
    let all: Vec<Option<_>> = documents(&respell(text, |_| true))?;
    Ok(all.into_iter().flatten().collect())
}

fn parse<T: DeserializeOwned>(
    text: &str,
    duplicate_keys: DuplicateKeyPolicy,
) -> Result<Vec<T>, String> {
    let budget = serde_saphyr::budget! {
        max_nodes: MOST_NODES,
        max_events: 2 * MOST_NODES,
        max_documents: MOST_DOCUMENTS,
        max_depth: MOST_DEPTH,
        // The text itself has been bounded, and aliases have a bound of their own.
        max_total_scalar_bytes: text.len().saturating_add(MOST_ALIASED_BYTES),
    };
    let options = serde_saphyr::options! {
        budget: budget,
        with_snippet: false,
        duplicate_keys: duplicate_keys,
        legacy_octal_numbers: true,
        // To Helm, a commit such as 12e4567 is text, since no number is that large.
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| complaint(&error))
}

fn complaint(error: &Error) -> String {
    let why = clip(&explain(error), LONGEST_ERROR);
    match error.location() {
        Some(at) => format!("line {}, column {}: {why}", at.line(), at.column()),
        None => why,
    }
}

/// The Kubernetes objects in a stream of documents, with each list replaced by its items.
pub fn objects(text: &str) -> Result<Vec<Value>, String> {
    let written = written_objects(text)?;
    Ok(written.into_iter().map(|object| object.value).collect())
}

/// As [`objects`]. A list's repeated keys go with its first item.
pub fn written_objects(text: &str) -> Result<Vec<Written>, String> {
    let mut objects = Vec::new();
    for document in parse::<Spanned<WithRepeats>>(text, DuplicateKeyPolicy::PassThrough)? {
        let line = document.referenced.line() as usize;
        let WithRepeats {
            mut value,
            mut repeated_keys,
        } = document.value;
        let values = match list_items(&mut value).map(std::mem::take) {
            Some(items) => items,
            None if value.is_object() => vec![value],
            None => Vec::new(),
        };
        objects.extend(values.into_iter().map(|value| Written {
            value,
            line,
            repeated_keys: std::mem::take(&mut repeated_keys),
        }));
    }
    Ok(objects)
}

fn list_items(document: &mut Value) -> Option<&mut Vec<Value>> {
    if !document["kind"].as_str()?.ends_with("List") {
        return None;
    }
    document.get_mut("items")?.as_array_mut()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_too_large_for_64_bits_is_read_as_go_reads_it() {
        let text = "{up: 100000000000000000000, down: -100000000000000000000}";
        let expected = serde_json::json!({"up": 1e20, "down": -1e20});
        assert_eq!(objects(text).unwrap()[0], expected);
        assert_eq!(Value::from(helm_values(text).unwrap().remove(0)), expected);
    }
}
