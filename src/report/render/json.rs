//! JSON that is safe to print.

use serde::Serialize;

use crate::text::is_active;

/// Also escapes what JSON allows raw and a terminal or a CI runner would act on. The values are
/// unchanged.
pub fn json(value: &impl Serialize) -> String {
    let pretty = serde_json::to_string_pretty(value).unwrap_or_default();
    let mut escaped = String::new();
    for c in pretty.chars() {
        // A raw line break is layout, since one in a string has been escaped already.
        if c != '\n' && is_active(c) {
            escaped.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            escaped.push(c);
        }
    }
    escaped.replace("##[", r"##\u005b") + "\n"
}
