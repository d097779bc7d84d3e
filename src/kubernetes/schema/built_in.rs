//! The schemas of Kubernetes' own kinds.
//!
//! `built-in.json` holds the names and types of their fields, as the API server of the Kubernetes
//! project (Apache-2.0) publishes them. `update.sh` writes it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use crate::kubernetes::object::group_of;

#[derive(Deserialize)]
struct Schemas {
    version: &'static str,
    /// The type of each `GROUP/VERSION/KIND`.
    kinds: BTreeMap<&'static str, &'static str>,
    types: BTreeMap<&'static str, Value>,
}

static SCHEMAS: LazyLock<Schemas> = LazyLock::new(|| {
    serde_json::from_str(include_str!("built-in.json")).expect("update.sh writes valid JSON")
});

/// Of the Kubernetes that they are from, such as `1.34`.
pub fn version() -> &'static str {
    SCHEMAS.version
}

/// Each API version and kind.
pub fn kinds() -> impl Iterator<Item = (&'static str, &'static str)> {
    SCHEMAS.kinds.keys().filter_map(|key| key.rsplit_once('/'))
}

/// Neither alpha nor beta, and so served by every cluster.
pub fn is_stable(api_version: &str) -> bool {
    !api_version.contains("alpha") && !api_version.contains("beta")
}

pub fn has_group(group: &str) -> bool {
    kinds().any(|(api_version, _)| group_of(api_version) == group)
}

pub fn schema(api_version: &str, kind: &str) -> Option<&'static Value> {
    named(
        SCHEMAS
            .kinds
            .get(format!("{api_version}/{kind}").as_str())?,
    )
}

/// What a `$ref` refers to.
pub(super) fn named(name: &str) -> Option<&'static Value> {
    SCHEMAS.types.get(name)
}
