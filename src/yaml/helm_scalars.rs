//! Bare scalars as Helm reads them. Its parser follows YAML 1.1, in which `on` is true and `010` is
//! eight, even as a key.

use std::ops::Range;

use serde_json::{Number, Value};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

const TRUE: [&str; 11] = [
    "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE",
];
const FALSE: [&str; 11] = [
    "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE",
];

/// The same YAML, with those scalars spelt as JSON, on which all parsers agree. `holds_values` is
/// asked of the keys that lead to each place. Text that does not parse is left for its reader.
pub fn respell(text: &str, holds_values: impl Fn(&[String]) -> bool) -> String {
    let mut respelt = String::new();
    let mut copied = 0;
    for (place, spelling) in respellings(text, holds_values) {
        respelt += &text[copied..place.start];
        respelt += &spelling;
        copied = place.end;
    }
    respelt + &text[copied..]
}

/// A list or a map that has begun and not yet ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    List,
    MapBeforeKey,
    MapBeforeValue,
}

/// Where in a document the next node stands.
#[derive(Default)]
struct Position {
    open: Vec<Open>,
    keys: Vec<String>,
}

impl Position {
    fn is_at_key(&self) -> bool {
        self.open.last() == Some(&Open::MapBeforeKey)
    }

    /// `text` is the node's, if it is a scalar.
    fn pass_node(&mut self, text: &str) {
        match self.open.last_mut() {
            Some(open @ Open::MapBeforeKey) => {
                *open = Open::MapBeforeValue;
                self.keys.push(text.to_owned());
            }
            Some(open @ Open::MapBeforeValue) => {
                *open = Open::MapBeforeKey;
                self.keys.pop();
            }
            Some(Open::List) | None => {}
        }
    }
}

fn respellings(
    text: &str,
    holds_values: impl Fn(&[String]) -> bool,
) -> Vec<(Range<usize>, String)> {
    let mut found = Vec::new();
    let mut position = Position::default();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        match event {
            Event::SequenceStart { .. } => position.open.push(Open::List),
            Event::MappingStart { .. } => position.open.push(Open::MapBeforeKey),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                position.open.pop();
                position.pass_node("");
            }
            Event::Alias { .. } => position.pass_node(""),
            Event::Scalar {
                value, style, tag, ..
            } => {
                let is_bare = matches!(style, ScalarStyle::Plain { .. }) && tag.is_none();
                if is_bare && holds_values(&position.keys) {
                    found.extend(span.byte_range().zip(spelling(&value, &position)));
                }
                position.pass_node(&value);
            }
            _ => {}
        }
    }
    found
}

fn spelling(scalar: &str, position: &Position) -> Option<String> {
    let meaning = meaning(scalar)?;
    if !position.is_at_key() {
        return Some(meaning.to_string());
    }
    let key = match meaning {
        Value::String(text) => text,
        Value::Number(number) if number.is_f64() => number.as_f64()?.to_string(),
        other => other.to_string(),
    };
    Some(Value::from(key).to_string())
}

/// `None` for what no parser would take for a boolean or a number.
fn meaning(scalar: &str) -> Option<Value> {
    let mut booleans = TRUE.iter().chain(&FALSE);
    if TRUE.contains(&scalar) || FALSE.contains(&scalar) {
        Some(TRUE.contains(&scalar).into())
    } else if booleans.any(|word| word.eq_ignore_ascii_case(scalar)) {
        Some(scalar.into())
    } else if scalar.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
        let digits = scalar.replace('_', "");
        let number = integer(&digits).or_else(|| Number::from_f64(digits.parse().ok()?));
        Some(number.map_or(scalar.into(), Value::Number))
    } else {
        None
    }
}

/// As Go's `ParseInt` reads one with no base given.
fn integer(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text).to_lowercase();
    let prefixes = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)];
    let (digits, base) = prefixes.into_iter().find_map(|(prefix, base)| {
        let digits = unsigned.strip_prefix(prefix)?;
        let is_number = !digits.is_empty() && !digits.starts_with(['+', '-']);
        is_number.then_some((digits, base))
    })?;
    let size = i128::from_str_radix(digits, base).ok()?;
    Number::from_i128(if text.starts_with('-') { -size } else { size })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    #[ignore = "needs helm"]
    async fn each_scalar_means_what_it_means_to_helm() {
        let scalars = "08 010 0 -0 -010 +5 0x1F 0X1f 0o17 0b11 1_000 1.10 1. .5 1e3 12e4567 09.5 0x \
                       1.2.3 2001-01-01 1:30 -x --1 +inf .hidden 5m y N on OFF oN yEs True tRUE ~ null";
        let mut text = String::new();
        for (place, scalar) in scalars.split_whitespace().enumerate() {
            text += &format!("value{place}: {scalar}\n");
        }
        text += "keys: {on: a, n: b, 010: c, 1.10: d, 09: e, oN: f}\n";

        let chart = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| std::fs::write(chart.path().join(name), text).unwrap();
        std::fs::create_dir(chart.path().join("templates")).unwrap();
        write("Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}");
        write("templates/a.yaml", "{{ toJson .Values }}");
        let helm = crate::tools::Helm::new().unwrap();
        let render = async |values: String| {
            let option = helm.values_option(values.as_bytes()).unwrap();
            let run = helm.run(["template"]).arg(chart.path()).args(option);
            run.output(&crate::stop::Stop::never()).await.unwrap()
        };
        let ours = Value::from(crate::yaml::helm_values(&text).unwrap().remove(0));
        assert_eq!(render(ours.to_string()).await, render(text).await);
    }

    #[test]
    fn only_bare_scalars_among_values_are_respelt() {
        let text = "name: on\nvalues:\n  on: [08, '08', 010, é, 1.2.3, {no: 0x1F}]\nport: 010\n";
        assert_eq!(
            respell(text, |keys| keys.first().is_some_and(|key| key == "values")),
            "name: on\nvalues:\n  \"true\": [8.0, '08', 8, é, \"1.2.3\", {\"false\": 31}]\nport: 010\n"
        );
    }
}
