//! What a report does not vouch for. Doc comments here are the descriptions in its schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something that was not verified.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Gap {
    pub what: String,
    /// The option or the key that has it verified, or else what stood in the way.
    pub remedy: String,
}
