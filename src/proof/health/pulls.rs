//! Pods that wait for an image to be pulled, which says nothing about the release.

use itertools::Itertools;
use serde_json::Value;

use super::container::containers;
use super::pods::ReleasePods;
use super::trouble::{LOAD_IT, Obstacle, cannot_pull, obstacle};
use crate::proof::cluster::object::{self, text, title, uid};
use crate::proof::cluster::{Log, Session};
use crate::report::Judgement;

/// A pod from after this position whose image cannot be pulled. It may be a hook's, which helm
/// would wait for until its time is up.
pub fn unpullable_since(position: usize, pods: &ReleasePods, log: &Log) -> Option<Judgement> {
    let new_pods = log.current_since(position, pods.stream);
    let mut all = new_pods.into_iter().flat_map(containers);
    let stuck = all.find(|container| obstacle(*container) == Some(Obstacle::CannotPull))?;
    Some(cannot_pull(stuck).remedy(LOAD_IT))
}

/// The result in place of a failure to be ready in time, if a pull is still under way.
pub async fn excuse_for_pull(pods: &ReleasePods, session: &Session<'_>) -> Option<Judgement> {
    let suspects: Vec<Value> = {
        let log = session.watches.log();
        pods.with_their_helpers(&log).into_iter().cloned().collect()
    };
    let is_waiting =
        |pod: &&Value| containers(pod).any(|container| container.waiting().is_object());
    let waiting = suspects.iter().filter(is_waiting);
    for (namespace, pods) in waiting.into_group_map_by(|pod| object::namespace(pod)) {
        let events = session.api.collection("v1", "Event", namespace);
        let events = events.await.ok()?.list().await.ok()?.objects;
        for pod in pods {
            if let Some(pulling) = unfinished_pull(pod, &events) {
                let message = format!("{} still waited for its image: {pulling}", title(pod));
                let remedy = format!("{LOAD_IT} Or raise `install.readyWithin`.");
                return Some(Judgement::unknown(message).remedy(remedy));
            }
        }
    }
    None
}

/// A pod's status reads the same during a pull as during any other wait. Only its events tell.
fn unfinished_pull<'a>(pod: &Value, events: &'a [Value]) -> Option<&'a str> {
    let with_reason = |reason: &'static str| {
        let of_pod = events
            .iter()
            .filter(|event| event["involvedObject"]["uid"] == uid(pod));
        of_pod.filter(move |event| event["reason"] == reason)
    };
    let container = |event: &'a Value| &event["involvedObject"]["fieldPath"];
    let is_over =
        |pulling| with_reason("Pulled").any(|pulled| container(pulled) == container(pulling));
    let pulling = with_reason("Pulling").find(|pulling| !is_over(pulling))?;
    Some(text(&pulling["message"]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pull_is_unfinished_until_that_very_container_is_pulled() {
        let event = |reason: &str, pod: &str, container: &str| {
            let involved = json!({"uid": pod, "fieldPath": container});
            json!({"reason": reason, "message": container, "involvedObject": involved})
        };
        let pod = json!({"metadata": {"uid": "1"}});
        let mut events = vec![
            event("Pulling", "1", "sidecar"),
            event("Pulled", "1", "manager"),
            event("Pulled", "2", "sidecar"),
        ];
        assert_eq!(unfinished_pull(&pod, &events), Some("sidecar"));
        events.push(event("Pulled", "1", "sidecar"));
        assert_eq!(unfinished_pull(&pod, &events), None);
    }
}
