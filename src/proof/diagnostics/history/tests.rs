use std::time::Duration;

use serde_json::{Value, json};

use super::*;
use crate::proof::fixtures::{event, log_of, map, parse, pods_of_app};

const END: u64 = 9000;

/// Each change comes at its time in milliseconds. `hunter2` is a Secret's value.
fn timeline(changes: Vec<(u64, Verb, Value)>) -> Timeline {
    let began = Instant::now();
    let mut log = log_of(changes.iter().cloned().map(|(at, verb, mut object)| {
        object["metadata"]["resourceVersion"] = at.to_string().into();
        (verb, object)
    }));
    for (change, (at, ..)) in log.changes.iter_mut().zip(changes) {
        change.at = began + Duration::from_millis(at);
    }
    let chronicler = Chronicler {
        watched: Watched {
            selectors: &parse("map: {apiVersion: v1, kind: ConfigMap}"),
            pods: &pods_of_app(),
        },
        censor: &Censor::new([&json!({"stringData": {"key": "hunter2"}})]),
        began,
    };
    let mut timeline = Timeline {
        end_ms: END,
        ..Timeline::default()
    };
    chronicler.fill(&mut timeline, &log);
    timeline
}

fn ready(uid: &str, status: &str, reason: &str) -> Value {
    let mut object = map(uid, "a");
    object["status"] =
        json!({"conditions": [{"type": "Ready", "status": status, "reason": reason}]});
    object
}

fn states(condition: &ConditionHistory) -> Vec<String> {
    let describe = |it: &ConditionState| {
        let Period { start_ms, end_ms } = it.period;
        format!("{start_ms}-{end_ms} {} {}", it.status, it.reason)
    };
    condition.states.iter().map(describe).collect()
}

fn moments(history: &ObjectHistory) -> Vec<String> {
    let describe = |it: &Moment| format!("{} {} {}", it.at_ms, it.kind, it.text);
    history.moments.iter().map(describe).collect()
}

#[test]
fn a_state_lasts_until_its_status_or_reason_changes_or_it_is_gone() {
    let timeline = timeline(vec![
        (100, Verb::Added, ready("1", "False", "Pending")),
        (200, Verb::Modified, ready("1", "False", "Pending")),
        (300, Verb::Modified, ready("1", "False", "Failed")),
        (300, Verb::Listed, ready("1", "False", "Failed")),
        (311, Verb::Modified, ready("1", "True", "Fine")),
        (400, Verb::Modified, map("1", "a")),
        (500, Verb::Modified, ready("1", "True", "Fine")),
        (600, Verb::Deleted, ready("1", "True", "Fine")),
        (700, Verb::Added, ready("2", "True", "Fine")),
    ]);
    let [history] = &timeline.objects[..] else {
        panic!("{timeline:?}");
    };
    assert_eq!(
        states(&history.conditions[0]),
        [
            "100-300 False Pending",
            "300-311 False Failed",
            "311-400 True Fine",
            "500-600 True Fine",
            "700-9000 True Fine"
        ]
    );
    let lives = history.lives.iter().map(|it| (it.start_ms, it.end_ms));
    assert_eq!(Vec::from_iter(lives), [(100, 600), (700, END)]);
}

#[test]
fn each_repeat_of_an_event_is_a_moment_and_no_secret_is_kept() {
    let about = |uid: &str, count| {
        let mut event = event(&format!("about {uid}"), count);
        event["involvedObject"]["uid"] = uid.into();
        event["message"] = "hunter2 is wrong".into();
        event
    };
    let mut object = map("1", "a");
    let conditions = json!([{"type": "Ready", "status": "Maybe", "reason": "hunter2"}]);
    object["status"] = json!({"listeners": [{"name": "hunter2", "conditions": conditions}]});
    let timeline = timeline(vec![
        (1, Verb::Listed, about("1", 4)),
        (2, Verb::Added, object),
        (3, Verb::Modified, about("1", 5)),
        (4, Verb::Added, about("another", 1)),
        (5, Verb::Deleted, about("1", 5)),
    ]);
    let history = &timeline.objects[0];
    assert_eq!(
        moments(history),
        ["2 write created", "3 warning Failed: (hidden) is wrong"]
    );
    assert_eq!(history.conditions[0].name, "listeners[(hidden)].Ready");
    assert_eq!(states(&history.conditions[0]), ["2-9000 Unknown (hidden)"]);
}

#[test]
fn a_crash_and_the_restart_after_it_are_one_moment() {
    let pod = |restarts: u64, key: &str| {
        let status = json!({
            "name": "app", "restartCount": restarts, key: {"terminated": {"exitCode": 2}},
        });
        json!({
            "kind": "Pod",
            "metadata": {"name": "app", "uid": "1"},
            "spec": {
                "restartPolicy": "Always",
                "containers": [{"name": "app", "image": "example.com/app:1"}],
            },
            "status": {"containerStatuses": [status]},
        })
    };
    let timeline = timeline(vec![
        (1, Verb::Listed, pod(3, "lastState")),
        (2, Verb::Modified, pod(3, "state")),
        (3, Verb::Modified, pod(4, "lastState")),
        (4, Verb::Modified, pod(5, "lastState")),
    ]);
    assert_eq!(
        moments(&timeline.objects[0]),
        [2, 4].map(|at| format!("{at} restart app ended with exit status 2"))
    );
}

#[test]
fn of_too_much_the_last_is_kept_and_the_rest_is_counted() {
    let other = |at: u64| {
        let mut object = map(&format!("other {at}"), "a");
        object["metadata"]["name"] = at.to_string().into();
        (at, Verb::Added, object)
    };
    let flap = |at: u64| (at, Verb::Modified, ready("1", "True", &at.to_string()));
    let timeline = timeline((0..50).map(other).chain((100..200).map(flap)).collect());
    assert_eq!(timeline.objects.len(), MOST_OBJECTS);
    assert_eq!(timeline.objects_left_out, 51 - MOST_OBJECTS);
    let flapping = &timeline.objects[MOST_OBJECTS - 1];
    assert_eq!(flapping.left_out, 2 * (100 - MOST_KEPT));
    assert_eq!(
        states(&flapping.conditions[0])[MOST_KEPT - 1],
        "199-9000 True 199"
    );
}
