//! What changed since the previous release. Doc comments here are descriptions in the schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What changed since the previous release. It is information, and decides nothing.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Comparison {
    /// Its tag, or else what `--previous` called it.
    pub previous: String,
    /// Of its main image.
    pub digest: Option<String>,
    /// The platform on which the main image's files were compared.
    pub platform: Option<String>,
    pub changes: Vec<Change>,
}

/// A value that is another now, or a list that gained or lost items.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Change {
    /// `platforms`, `entrypoint`, `cmd`, `user`, `ports`, `size`, `Go toolchain`, `programs`,
    /// `chart`, `objects` or `permissions`.
    pub topic: String,
    /// The companion or the service account that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub of: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lost: Vec<String>,
}
