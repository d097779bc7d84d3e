//! Takes the values of Secrets out of text, since a controller may log one.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::proof::cluster::difference::HIDDEN;
use crate::proof::cluster::object::{fields, text};
use crate::report::Judgement;

/// Anything shorter would blank out ordinary words.
const SHORTEST_SECRET: usize = 4;
const PIECE: usize = 16;
const SHORTEST_IN_PIECES: usize = 4 * PIECE;
/// No result has a longer text.
const LONGEST_CLIPPED: usize = 2000;
/// Helm and kubeadm keep their own records in Secrets of these types.
const IGNORED_TYPES: [&str; 2] = ["helm.sh/release.v1", "bootstrap.kubernetes.io/token"];

pub struct Censor {
    /// The longest first, so that one which holds another is hidden whole.
    forbidden: Vec<String>,
}

impl Censor {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a Value>) -> Self {
        let is_ignored = |secret: &&Value| IGNORED_TYPES.contains(&text(&secret["type"]));
        let secrets = secrets.into_iter().filter(|secret| !is_ignored(secret));
        Self::of_values(secrets.flat_map(values_of))
    }

    pub fn of_values(values: impl Iterator<Item = Vec<u8>>) -> Self {
        let mut spellings = BTreeSet::new();
        for value in values {
            let plain = String::from_utf8_lossy(&value);
            let encoded = STANDARD.encode(&value);
            for line in plain.lines().map(str::trim).chain([encoded.as_str()]) {
                let quoted = Value::from(line).to_string();
                for spelling in [line, &quoted[1..quoted.len() - 1]] {
                    spellings.insert(spelling.to_owned());
                    spellings.extend(pieces(spelling));
                }
            }
        }
        let mut forbidden = Vec::from_iter(spellings);
        forbidden.retain(|spelling| spelling.len() >= SHORTEST_SECRET);
        forbidden.sort_by_key(|spelling| Reverse(spelling.len()));
        Self { forbidden }
    }

    pub fn clean(&self, text: &str) -> String {
        let mut cleaned = text.to_owned();
        for spelling in &self.forbidden {
            cleaned = cleaned.replace(spelling, HIDDEN);
        }
        cleaned
    }

    pub fn clean_judgement(&self, judgement: &mut Judgement) {
        judgement.message = self.clean(&judgement.message);
        judgement.expected = judgement.expected.as_ref().map(|text| self.clean(text));
        judgement.found = judgement.found.as_ref().map(|text| self.clean(text));
        judgement.remedy = judgement.remedy.as_ref().map(|text| self.clean(text));
    }
}

/// Of the start of a long value, which is all that is left of it in a text that has been clipped.
fn pieces(value: &str) -> Vec<String> {
    let start: Vec<char> = value.chars().take(LONGEST_CLIPPED).collect();
    if start.len() < SHORTEST_IN_PIECES {
        return Vec::new();
    }
    start.chunks_exact(PIECE).map(String::from_iter).collect()
}

fn values_of(secret: &Value) -> impl Iterator<Item = Vec<u8>> {
    let decoded =
        fields(&secret["data"]).filter_map(|(_, value)| STANDARD.decode(text(value)).ok());
    let plain = fields(&secret["stringData"]).map(|(_, value)| text(value).into());
    decoded.chain(plain)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_hidden_when_it_has_been_escaped_or_clipped() {
        let long: String = (100..200).map(|number| number.to_string()).collect();
        let censor = Censor::new([&json!({"stringData": {"a": "pass\"word", "b": long}})]);
        assert_eq!(censor.clean(r#""pass\"word""#), r#""(hidden)""#);
        assert_eq!(censor.clean(&long[..2 * PIECE]), "(hidden)(hidden)");

        let mut judgement = Judgement::unknown("").remedy("Write pass\"word");
        censor.clean_judgement(&mut judgement);
        assert_eq!(judgement.remedy.unwrap(), "Write (hidden)");
    }

    #[test]
    fn a_value_is_hidden_plain_encoded_and_line_by_line() {
        let secret = json!({
            "data": {"password": "aHVudGVyMg=="},
            "stringData": {"key": "hunter2-first\n  second", "short": "is"},
        });
        assert_eq!(
            Censor::new([&secret]).clean("hunter2 is aHVudGVyMg==, hunter2-first, second"),
            "(hidden) is (hidden), (hidden), (hidden)"
        );
    }
}
