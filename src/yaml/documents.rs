//! Manifests and chart files, read as leniently as Helm and kubectl read them.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;

use crate::text::clip;

// Far above the parser's defaults, which a chart's CRDs can pass.
const MOST_NODES: usize = 20_000_000;
const MOST_DOCUMENTS: usize = 100_000;
const MOST_DEPTH: usize = 128;
const MOST_ALIASED_BYTES: usize = 64 << 20;
const LONGEST_ERROR: usize = 300;

/// Every document in a stream.
pub fn documents<T: DeserializeOwned>(text: &str) -> Result<Vec<T>, String> {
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
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        legacy_octal_numbers: true,
    };
    serde_saphyr::from_multiple_with_options(text, options)
        .map_err(|error| clip(&error.to_string(), LONGEST_ERROR))
}

/// The Kubernetes objects in a stream of documents, with each list replaced by its items.
pub fn objects(text: &str) -> Result<Vec<Value>, String> {
    let mut objects = Vec::new();
    for mut document in documents::<Value>(text)? {
        if let Some(items) = list_items(&mut document) {
            objects.append(items);
        } else if document.is_object() {
            objects.push(document);
        }
    }
    Ok(objects)
}

fn list_items(document: &mut Value) -> Option<&mut Vec<Value>> {
    if !document["kind"].as_str()?.ends_with("List") {
        return None;
    }
    document.get_mut("items")?.as_array_mut()
}
