//! Go writes an empty list or map as `null`.

use serde::{Deserialize, Deserializer};

/// For `#[serde(deserialize_with)]`: reads `null` as the type's default.
pub fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
