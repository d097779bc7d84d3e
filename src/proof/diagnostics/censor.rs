//! Takes the values of Secrets out of text, since a controller may log one.

use std::collections::BTreeSet;
use std::ops::{Bound, Range};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;
use serde_json::Value;

use crate::proof::cluster::difference::HIDDEN;
use crate::proof::cluster::object::{fields, text};
use crate::report::Judgement;
use crate::text::CUT_MARK;

/// Anything shorter would blank out ordinary words.
const SHORTEST_SECRET: usize = 4;
const PIECE: usize = 16;
const SHORTEST_IN_PIECES: usize = 4 * PIECE;
/// No result has a longer text.
const LONGEST_CLIPPED: usize = 2000;
/// Helm and kubeadm keep their own records in Secrets of these types.
const IGNORED_TYPES: [&str; 2] = ["helm.sh/release.v1", "bootstrap.kubernetes.io/token"];

pub struct Censor {
    forbidden: BTreeSet<String>,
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
        spellings.retain(|spelling| spelling.len() >= SHORTEST_SECRET);
        Self {
            forbidden: spellings,
        }
    }

    /// The text may have been clipped in the middle of a value.
    pub fn clean(&self, text: &str) -> String {
        let whole = self.forbidden.iter().flat_map(|spelling| {
            let found = text.match_indices(spelling.as_str());
            found.map(|(start, _)| start..start + spelling.len())
        });
        let secret = whole.chain(self.cut_short_in(text));
        let mut cleaned = String::new();
        let mut done = 0;
        for Range { start, end } in secret.sorted_by_key(|range| range.start) {
            if start >= done {
                cleaned += &text[done..start];
                cleaned += HIDDEN;
            }
            done = done.max(end);
        }
        cleaned + &text[done..]
    }

    /// Where the start of a value runs up to the mark of a cut.
    fn cut_short_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let mut from = 0;
        for (end, _) in text.match_indices(CUT_MARK) {
            let starts = text[from..end].char_indices().map(|(at, _)| from + at);
            let mut ranges = starts.tail(LONGEST_CLIPPED).map(|start| start..end);
            found.extend(ranges.find(|range| self.starts_a_value(&text[range.clone()])));
            from = end;
        }
        found
    }

    fn starts_a_value(&self, text: &str) -> bool {
        let from_it = (Bound::Included(text), Bound::Unbounded);
        let next = self.forbidden.range::<str, _>(from_it).next();
        text.len() >= SHORTEST_SECRET && next.is_some_and(|value| value.starts_with(text))
    }

    pub fn clean_judgement(&self, judgement: &mut Judgement) {
        judgement.message = self.clean(&judgement.message);
        judgement.expected = judgement.expected.as_ref().map(|text| self.clean(text));
        judgement.found = judgement.found.as_ref().map(|text| self.clean(text));
        judgement.remedy = judgement.remedy.as_ref().map(|text| self.clean(text));
    }
}

/// Of the start of a long value, which a program may have cut short without saying so.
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
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::text::clip;

    proptest! {
        #[test]
        fn less_than_a_shortest_secret_is_left_wherever_a_text_was_clipped(
            value in "[A-Zé]{4,120}",
            inner in 0..4usize,
            before in "[a-z …]{0,30}",
            most_chars in 0..160usize,
        ) {
            let within: String = value.chars().skip(inner).take(SHORTEST_SECRET).collect();
            let censor = Censor::of_values([value.clone().into(), within.into()].into_iter());
            let clipped = clip(&format!("{before}{value} after"), most_chars);
            let cleaned = censor.clean(&clipped);
            let left = cleaned.chars().filter(|c| value.contains(*c)).count();
            prop_assert!(left < SHORTEST_SECRET, "{}", cleaned);
        }
    }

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
