//! The log, as a line for each change to the scenario's objects and the release's pods. No I/O.

use std::collections::HashMap;

use serde_json::Value;
use tokio::time::Instant;

use super::censor::Censor;
use super::watched::Watched;
use crate::proof::cluster::difference::differences;
use crate::proof::cluster::object::{self, fields, items, number, text, title};
use crate::proof::cluster::{Change, Log, Verb};
use crate::proof::health::is_ready;
use crate::text::clip;

pub const LONGEST_LINE: usize = 400;

pub struct Timeline<'a> {
    pub watched: Watched<'a>,
    pub censor: &'a Censor,
    /// Times are counted from here.
    pub began: Instant,
}

/// The last state of each object that the timeline follows, by UID.
type Followed<'l> = HashMap<&'l str, &'l Value>;

impl Timeline<'_> {
    pub fn lines(&self, log: &Log) -> Vec<String> {
        let mut followed = Followed::new();
        let mut lines: Vec<String> = Vec::new();
        for change in log.distinct() {
            let Some(description) = self.describe(change, &followed) else {
                followed.remove(change.uid());
                continue;
            };
            followed.insert(change.uid(), &change.object);

            // A pod is often written with no change to the little that is shown of it.
            let is_repeat = lines
                .last()
                .is_some_and(|last| last.ends_with(&description));
            if is_repeat && self.watched.is_release_pod(&change.object) {
                continue;
            }
            let seconds = (change.at - self.began).as_secs_f64();
            let description = clip(&self.censor.clean(&description), LONGEST_LINE);
            lines.push(format!("{seconds:8.3}s {description}"));
        }
        lines
    }

    /// `None` for a change that is of no interest.
    fn describe(&self, change: &Change, followed: &Followed) -> Option<String> {
        let object = &*change.object;
        let is_new_event = object::kind(object) == "Event" && change.verb != Verb::Listed;
        if is_new_event && followed.contains_key(text(&object["involvedObject"]["uid"])) {
            return Some(describe_event(object, self.censor));
        }
        let is_selected = self.watched.is_selected(object);
        if !is_selected && !self.watched.is_release_pod(object) {
            return None;
        }
        let what = match (change.verb, followed.get(change.uid())) {
            (Verb::Deleted, _) => "deleted".into(),
            _ if !is_selected => describe_pod(object),
            (_, Some(before)) => differences(before, object).join("; "),
            (Verb::Listed, None) => format!("is there, UID {}", change.uid()),
            (_, None) => format!("created, UID {}", change.uid()),
        };
        // A change to a Secret's data leaves no difference to show.
        let what = if what.is_empty() { "changed" } else { &what };
        Some(format!("{} {what}", title(object)))
    }
}

pub fn describe_event(event: &Value, censor: &Censor) -> String {
    let involved = &event["involvedObject"];
    let repeats = match number(&event["count"]) {
        0 | 1 => String::new(),
        count => format!(" ({count} times)"),
    };
    format!(
        "{}/{} event {} {}{repeats}: {}",
        text(&involved["kind"]),
        text(&involved["name"]),
        text(&event["type"]),
        text(&event["reason"]),
        clip(&censor.clean(text(&event["message"])), LONGEST_LINE)
    )
}

fn describe_pod(pod: &Value) -> String {
    let phase = if is_ready(pod) {
        "Ready"
    } else {
        text(&pod["status"]["phase"])
    };
    let mut parts = vec![phase.to_owned()];
    parts.extend(items(&pod["status"]["containerStatuses"]).map(describe_container));
    parts.join("; ")
}

fn describe_container(status: &Value) -> String {
    let name = text(&status["name"]);
    // The state has one key: waiting, running or terminated.
    let Some((state, details)) = fields(&status["state"]).next() else {
        return name.to_owned();
    };
    let description = format!("{name} {state} {}", text(&details["reason"]));
    description.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::fixtures::{event, log_of, map, parse, pods_of_app};

    #[test]
    fn it_follows_the_selected_objects_and_the_events_about_them() {
        let version = |number: &str, mut object: Value| {
            object["metadata"]["resourceVersion"] = number.into();
            object
        };
        let mut about_map = event("e1", 2);
        about_map["involvedObject"]["uid"] = "1".into();
        let log = log_of([
            (Verb::Added, version("1", map("1", "a"))),
            (Verb::Listed, version("1", map("1", "a"))),
            (Verb::Added, about_map),
            (Verb::Added, event("e2", 1)),
            (Verb::Modified, version("2", map("1", "b"))),
            (Verb::Deleted, version("3", map("1", "b"))),
        ]);
        let timeline = Timeline {
            watched: Watched {
                selectors: &parse("map: {apiVersion: v1, kind: ConfigMap}"),
                pods: &pods_of_app(),
            },
            censor: &Censor::new([]),
            // After every change, which makes each time zero.
            began: Instant::now(),
        };
        assert_eq!(
            timeline.lines(&log),
            [
                "   0.000s ConfigMap/map created, UID 1",
                "   0.000s ConfigMap/map event Warning Failed (2 times): no luck",
                "   0.000s ConfigMap/map data.key: \"b\"",
                "   0.000s ConfigMap/map deleted",
            ]
        );
    }
}
