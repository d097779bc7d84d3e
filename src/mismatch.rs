//! A value of the wrong kind in JSON or YAML, in words for the file's author.
//!
//! serde names what it expected after the Rust type that was to hold it.

/// How serde's messages about such a value start.
const OPENINGS: [&str; 2] = ["invalid type: ", "invalid value: "];
pub const TEXT: &str = "text";
pub const LIST: &str = "a list";
pub const KEYS_AND_VALUES: &str = "keys and values";

/// What serde_json says, with any mismatch reworded.
pub fn explain_json(error: &serde_json::Error) -> String {
    let said = error.to_string();
    if !error.is_data() {
        return said;
    }
    // A part of a document may be parsed by itself, so this place could mislead.
    let place = format!(" at line {} column {}", error.line(), error.column());
    reword(said.strip_suffix(&place).unwrap_or(&said))
}

/// Any other message stays as it is.
pub fn reword(said: &str) -> String {
    let Some((start, expected)) = said.rsplit_once(", expected ") else {
        return said.to_owned();
    };
    let expected = expected_kind(expected);
    match OPENINGS.iter().find_map(|words| start.strip_prefix(words)) {
        Some(found) => format!("expected {expected}, not {}", found_kind(found)),
        // serde takes a list for a struct's values in order, and then counts them.
        None if start.starts_with("invalid length ") => format!("expected {expected}, not {LIST}"),
        None => said.to_owned(),
    }
}

/// From the name of a Rust type, or from how serde describes one.
pub fn expected_kind(name: &str) -> &str {
    match name {
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "u32" | "u64" | "u128" | "usize" => "a whole number, 0 or more",
        "i8" | "i16" | "i32" | "i64" | "i128" | "isize" => "a whole number",
        "f32" | "f64" | "floating point" => "a number",
        "boolean" | "a boolean" => "true or false",
        "string" | "a string" => TEXT,
        "seq" | "a sequence" => LIST,
        "map" | "a map" | "an object" => KEYS_AND_VALUES,
        "field identifier" => "a key",
        "variant identifier" => "a word",
        _ if name.starts_with("struct ") => KEYS_AND_VALUES,
        _ if name.starts_with("enum ") => "a word",
        _ => name,
    }
}

/// serde gives the kind, and after it the value if that is short by nature.
fn found_kind(found: &str) -> &str {
    match found {
        "map" => KEYS_AND_VALUES,
        "sequence" => LIST,
        "unit value" | "Option value" => "null",
        "byte array" => "binary data",
        _ => ["string ", "integer ", "floating point ", "boolean "]
            .iter()
            .find_map(|kind| found.strip_prefix(kind))
            .unwrap_or(found),
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, Deserialize)]
    struct Sized {
        #[serde(rename = "size")]
        _size: u64,
    }

    #[test]
    fn a_mismatch_names_both_kinds_and_a_syntax_error_its_place() {
        for (json, message) in [
            (
                r#"{"size": -1}"#,
                "expected a whole number, 0 or more, not `-1`",
            ),
            (
                r#"{"size": "a, expected b"}"#,
                r#"expected a whole number, 0 or more, not "a, expected b""#,
            ),
            ("true", "expected keys and values, not `true`"),
            ("[]", "expected keys and values, not a list"),
            ("{}", "missing field `size`"),
            ("{\n,", "key must be a string at line 2 column 1"),
        ] {
            let error = serde_json::from_str::<Sized>(json).unwrap_err();
            assert_eq!(explain_json(&error), message);
        }
    }
}
