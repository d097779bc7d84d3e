//! Tests that put each wrong value at each place of real files, and read what relproof says.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::limits::Limits;
use crate::oci::{Digest, Document, ImageConfig};
use crate::policy::Policy;
use crate::proof::scenario;
use crate::text::regex;
use crate::{chart, yaml};

/// JSON, and then what only YAML has.
const WRONG_VALUES: [&str; 17] = [
    "null",
    "true",
    "-1",
    "1.5",
    "99999999999999999999999",
    r#""""#,
    r#""a b""#,
    "[]",
    "[null]",
    r#"{"a": []}"#,
    r#"{"a": 1, "a": 1}"#,
    "{[a]: 1}",
    "{<<: 1}",
    "*a",
    "!!binary /w==",
    "!!int a",
    "!a b",
];
/// The names of types, serde's own terms, and the words of Rust's standard errors.
const RUST_WORDS: &str = concat!(
    r"\b([iuf](8|16|32|64|128|size)|struct|enum|tuple|unit|scalar|sequence|identifier)\b",
    r"|\b(Option|Some|None|String|Vec|Err|[A-Z][a-z]+[A-Z][a-z]+\w*)\b|\w::\w|[dD]eserializ",
    r"|invalid (type|value|length|digit)|cannot parse|target type|(unknown|unit|newtype) variant",
);
const HOLE: &str = "<hole>";

/// The JSON pointer of each value, its own among them.
fn places(value: &Value) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key.replace('~', "~0").replace('/', "~1"), field))
            .collect(),
        Value::Array(items) => (0..).map(|i| format!("{i}")).zip(items).collect(),
        _ => Vec::new(),
    };
    let mut all = vec![String::new()];
    for (step, child) in children {
        all.extend(places(child).iter().map(|rest| format!("/{step}{rest}")));
    }
    all
}

/// The first line of each complaint, since the rest quotes the file.
fn complaints<T, E: ToString>(
    sound: &str,
    parse: impl Fn(&str) -> Result<T, E>,
) -> BTreeSet<String> {
    let sound: Value = yaml::documents(sound).unwrap().remove(0);
    assert_eq!(parse(&sound.to_string()).err().map(|e| e.to_string()), None);
    let mut complaints = BTreeSet::new();
    // Items of one list are read alike, so each key is tried in the first that has it.
    let without_numbers = |place: &String| place.replace(char::is_numeric, "");
    for place in places(&sound).into_iter().unique_by(without_numbers) {
        let mut holed = sound.clone();
        *holed.pointer_mut(&place).unwrap() = HOLE.into();
        let holed = holed.to_string();
        for wrong in WRONG_VALUES {
            if let Err(error) = parse(&holed.replace(&format!("\"{HOLE}\""), wrong)) {
                complaints.extend(error.to_string().lines().next().map(str::to_owned));
            }
        }
    }
    complaints
}

#[track_caller]
fn assert_plain<T, E: ToString>(sound: &str, parse: impl Fn(&str) -> Result<T, E>) {
    let mut complaints = complaints(sound, parse);
    assert!(complaints.len() > 3, "{complaints:#?}");
    let rust_words = regex(RUST_WORDS);
    complaints.retain(|complaint| rust_words.is_match(complaint));
    assert!(complaints.is_empty(), "{complaints:#?}");
}

fn file(text: &str) -> yaml::File {
    yaml::File::new(Path::new("a.yaml"), text.as_bytes(), &Limits::default()).unwrap()
}

#[test]
fn in_a_policy() {
    let sound = include_str!("../tests/formats/v1/policy.yaml");
    assert_plain(sound, |text| Policy::parse(&file(text)));
}

#[test]
fn in_a_scenario() {
    let sound = include_str!("../tests/formats/v1/scenario.yaml");
    assert_plain(sound, |text| scenario::try_without_cluster(&file(text)));
}

#[test]
fn in_the_files_of_a_chart() {
    let about = include_str!("../tests/stand-in/chart/Chart.yaml");
    assert_plain(about, |text| chart::Metadata::parse(text.as_bytes()));
    assert_plain(about, |text| chart::Description::parse(text.as_bytes()));
    let values = include_str!("../tests/stand-in/chart/values.yaml");
    assert_plain(values, yaml::helm_values);
    assert_plain("{kind: Pod, metadata: {name: a}}", yaml::objects);
    let index = "entries: {app: [{name: app, version: 1.0.0, urls: [app.tgz]}]}";
    assert_plain(index, |text| chart::Index::parse(text.as_bytes()));
}

#[test]
fn in_a_registrys_documents() {
    let digest = Digest::of(b"");
    let platform = json!({"os": "linux", "architecture": "arm", "variant": "v7"});
    let entry = json!({"mediaType": "a", "digest": digest, "size": 1, "platform": platform});
    for document in [
        json!({"schemaVersion": 2, "manifests": [entry], "annotations": {"a": "b"}}),
        json!({"schemaVersion": 2, "config": entry, "layers": [entry]}),
    ] {
        assert_plain(&document.to_string(), |text| {
            Document::parse(digest.clone(), text.to_owned().into())
        });
    }
    let config = json!({
        "config": {"User": "a", "Cmd": ["a"], "Labels": {"a": "b"}},
        "history": [{"created": "2026-01-01T00:00:00Z", "empty_layer": true}],
        "rootfs": {"diff_ids": [digest]},
    });
    assert_plain(&config.to_string(), |text| {
        ImageConfig::parse(text.as_bytes())
    });
}

#[test]
fn in_yaml_that_is_too_much_or_more_than_one_document() {
    let many = "--- 1\n".repeat(100_001);
    let rust_words = regex(RUST_WORDS);
    for (complaint, words) in [
        (yaml::objects(&many).unwrap_err(), "too many documents"),
        (
            Policy::parse(&file("a: 1\n---\nb: 1")).unwrap_err().message,
            "more than one document",
        ),
    ] {
        assert!(complaint.contains(words), "{complaint}");
        assert!(!rust_words.is_match(&complaint), "{complaint}");
    }
}
