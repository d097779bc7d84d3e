use serde_json::{Value, json};

use crate::report::Report;

fn page(report: Value) -> String {
    let report: Report = serde_json::from_value(report).unwrap();
    super::report(&report, &report)
}

/// Ten minutes, in which a condition is not True for 11 ms. Every text in it is `words`.
fn flickering(words: &str) -> Value {
    let state = |status, reason, start: u64, end: u64| json!({"status": status, "reason": reason, "startMs": start, "endMs": end});
    let states = [
        state("True", "", 0, 300_000),
        state("False", words, 300_000, 300_011),
        state("True", "", 300_011, 600_000),
    ];
    let step =
        json!({"name": words, "outcome": "failed", "depth": 0, "startMs": 5, "endMs": 300_001});
    let object = json!({
        "kind": words,
        "name": words,
        "conditions": [{"name": words, "states": states}],
        "moments": [{"atMs": 7, "kind": "warning", "text": words}],
    });
    json!({"endMs": 600_000, "phases": [step], "steps": [step], "objects": [object]})
}

#[test]
fn a_failure_of_11_ms_is_drawn_and_labelled_in_both_layouts() {
    let page = page(json!({"proofs": [{"timeline": flickering("Broken")}]}));
    assert_eq!(page.matches(">False Broken, 11 ms</text>").count(), 2);
    let bar = r#"<g class="state false flicker"><title>False Broken, from 300.000 s for 11 ms"#;
    assert!(page.contains(bar), "{page}");
}

#[test]
fn what_a_cluster_says_stays_text() {
    let words = "\"'><x>\u{1b}\u{202e}\n::error::##[a]";
    let page = page(json!({"proofs": [{
        "scenario": words,
        "timeline": flickering(words),
        "baseline": {"release": words, "timeline": flickering(words)},
        "diagnostics": {"folder": words, "events": [words], "logs": {words: words}},
    }]}));
    assert!(page.contains("error::"));
    for active in ["<x", "\"'", "\u{1b}", "\u{202e}", "\n::", "##["] {
        assert!(!page.contains(active), "{active:?} in {page}");
    }
}

#[test]
fn each_image_is_shown_with_its_own_worst_outcome_on_each_platform() {
    let result = |image, platform, outcome| json!({"check": "start.command", "outcome": outcome, "message": "", "image": image, "platform": platform});
    let report = json!({
        "subject": {"platforms": [{"platform": "b", "inspected": false}], "companions": [{"image": "hook"}]},
        "results": [
            result(Some("app"), "a", "passed"),
            result(Some("app"), "b", "passed"),
            result(Some("hook"), "b", "passed"),
            result(Some("hook"), "b", "warned"),
            result(None, "a", "failed"),
            {"check": "objects.schema", "outcome": "warned", "message": ""},
        ],
    });
    let report: Report = serde_json::from_value(report).unwrap();
    let matrix = super::images::images(&report);
    let words = |row: usize| {
        let cells = matrix.rows[row].cells.iter();
        Vec::from_iter(cells.map(|cell| cell.as_ref().map_or("", |it| &it.badge.word)))
    };
    assert_eq!(matrix.columns, ["as a whole", "a", "b"]);
    assert_eq!(words(0), ["", "passed", "partly"]);
    assert_eq!(words(1), ["", "", "warned"]);
    assert_eq!(matrix.rows[2].name, "the release");
    assert_eq!(words(2), ["warned", "failed", ""]);
}
