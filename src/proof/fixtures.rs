//! Logs and objects for unit tests.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::cluster::{Change, Log, Stream, Verb};
use super::health::{ReleasePods, Scope, VerifiedImage};
use super::scenario::format::Expectation;
use super::scenario::{Overrides, Scenario};
use crate::report::{Judgement, Outcome};

pub const OBJECTS: Stream = Stream(0);
pub const EVENTS: Stream = Stream(1);

pub fn parse<T: DeserializeOwned>(yaml: &str) -> T {
    serde_saphyr::from_str(yaml).unwrap()
}

pub fn scenario(definition: &str) -> Scenario {
    let empty = Scenario::load(
        None,
        &parse("{}"),
        &Overrides::default(),
        &Default::default(),
    );
    Scenario {
        definition: parse(definition),
        ..empty.unwrap()
    }
}

/// `keys` are those besides `object`.
pub fn expectation(keys: &str) -> Expectation {
    parse(&format!("{{object: map, {keys}}}"))
}

/// Events go to one stream, and all else to the other.
pub fn log_of(changes: impl IntoIterator<Item = (Verb, Value)>) -> Log {
    let mut log = Log::default();
    for (verb, object) in changes {
        let stream = if object["kind"] == "Event" {
            EVENTS
        } else {
            OBJECTS
        };
        log.changes.push(Change::now(stream, verb, object));
    }
    log
}

/// Those that name `example.com/app`.
pub fn pods_of_app() -> ReleasePods {
    let image = VerifiedImage {
        repositories: vec!["example.com/app".parse().unwrap()],
        loaded_as: Vec::new(),
        digests: Vec::new(),
    };
    ReleasePods {
        stream: OBJECTS,
        images: vec![image],
        workloads: Vec::new(),
        accounts: Vec::new(),
        scope: Scope::Running,
    }
}

/// A ConfigMap named `map`, with one value.
pub fn map(uid: &str, value: &str) -> Value {
    json!({"kind": "ConfigMap", "metadata": {"name": "map", "uid": uid}, "data": {"key": value}})
}

/// A warning about that ConfigMap.
pub fn event(uid: &str, count: u64) -> Value {
    json!({
        "kind": "Event",
        "metadata": {"uid": uid},
        "involvedObject": {"kind": "ConfigMap", "name": "map"},
        "type": "Warning",
        "reason": "Failed",
        "message": "no luck",
        "count": count,
    })
}

#[track_caller]
pub fn assert_failed(judgement: Option<Judgement>, message: &str, found: &str) {
    let judgement = judgement.expect("it passed");
    assert_eq!(judgement.outcome, Outcome::Failed);
    assert_eq!(judgement.message, message);
    assert_eq!(judgement.found.as_deref(), Some(found));
}
