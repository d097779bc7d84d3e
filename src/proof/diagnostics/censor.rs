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
            spellings.extend(plain.lines().map(|line| line.trim().to_owned()));
            spellings.insert(STANDARD.encode(&value));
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
    }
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
