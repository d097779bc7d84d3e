//! Waiting for the release's workloads to be ready, and whose fault it is if they are not.

use std::fmt::{self, Display};
use std::time::Duration;

use humantime::format_duration;
use serde_json::Value;

use super::container::containers;
use super::pods::{NO_PODS, ReleasePods};
use super::workload::{has_failed, is_ready};
use crate::fault::Result;
use crate::proof::cluster::object::{self, items, text, title};
use crate::proof::cluster::{Log, Session, Stream};
use crate::proof::halt::{Halt, halt_if_any};
use crate::report::Judgement;
use crate::text::{clip, list};

const LONGEST_MESSAGE: usize = 300;

/// Gives the titles of what is ready.
pub async fn wait_for_rollout(
    pods: &ReleasePods,
    within: Duration,
    session: &mut Session<'_>,
) -> Result<Vec<String>, Halt> {
    let workloads = watch_workloads(pods, session).await?;
    let watches = &session.watches;
    let mut rollout = Rollout::default();
    let is_over = |log: &Log| {
        rollout = if pods.is_installing {
            Rollout::of_workloads(&workloads, log)
        } else {
            // With nothing installed, the pods that run the image are all that is known of it.
            Rollout::of_objects(&pods.current(log))
        };
        rollout.unready.is_empty() || rollout.has_failed
    };
    watches.wait_until(within, is_over).await?;

    let mut streams: Vec<Stream> = workloads.iter().map(|workload| workload.stream).collect();
    streams.push(pods.stream);
    watches.catch_up(&streams).await?;
    let log = watches.log();
    halt_if_any(pods.trouble(&log))?;
    if rollout.unready.is_empty() {
        return Ok(rollout.present);
    }
    Err(not_ready(&rollout.unready, within, &pods.current(&log)).into())
}

struct WatchedWorkload<'a> {
    manifest: &'a Value,
    stream: Stream,
}

async fn watch_workloads<'a>(
    pods: &'a ReleasePods,
    session: &mut Session<'_>,
) -> Result<Vec<WatchedWorkload<'a>>> {
    let mut watched = Vec::new();
    for workload in &pods.workloads {
        let manifest = &workload.manifest;
        let collection = session
            .api
            .collection_of(manifest, &workload.namespace)
            .await?;
        let stream = session.watches.start(collection).await?;
        watched.push(WatchedWorkload { manifest, stream });
    }
    Ok(watched)
}

/// How far it has come, with each object by its title.
#[derive(Default)]
struct Rollout {
    present: Vec<String>,
    unready: Vec<String>,
    has_failed: bool,
}

impl Rollout {
    fn of_objects(objects: &[&Value]) -> Self {
        let mut rollout = Self::default();
        for object in objects {
            rollout.present.push(title(object));
            if !is_ready(object) {
                rollout.unready.push(title(object));
            }
            rollout.has_failed |= has_failed(object);
        }
        rollout
    }

    fn of_workloads(workloads: &[WatchedWorkload], log: &Log) -> Self {
        let stored = |workload: &WatchedWorkload| {
            let name = object::name(workload.manifest);
            let mut current = log.current(workload.stream).into_iter();
            current.find(|stored| object::name(stored) == name)
        };
        let present: Vec<&Value> = workloads.iter().filter_map(stored).collect();
        let mut rollout = Self::of_objects(&present);
        for WatchedWorkload { manifest, .. } in workloads {
            // A Job may be cleaned away once it has finished. Any other workload has to be there.
            let title = title(manifest);
            if object::kind(manifest) != "Job" && !rollout.present.contains(&title) {
                rollout.unready.push(title);
            }
        }
        rollout
    }
}

fn not_ready(unready: &[String], within: Duration, pods: &[&Value]) -> Judgement {
    let unready_pods = pods.iter().filter(|pod| !is_ready(pod));
    let delays: Vec<Delay> = unready_pods.map(|pod| Delay::of(pod)).collect();
    let within = format_duration(within);
    let message = format!("{} did not become ready within {within}", list(unready));
    // A node that is too small or too slow is no fault of the release.
    let judgement = if delays.iter().any(|delay| delay.cause != Cause::Release) {
        Judgement::unknown(message)
    } else {
        Judgement::failed(message)
    };
    let found = if delays.is_empty() {
        NO_PODS.into()
    } else {
        list(delays)
    };
    judgement
        .contrast("ready", found)
        .remedy("Read the events and the logs.")
}

/// What a pod that is not ready says of itself.
struct Delay<'a> {
    pod: &'a Value,
    /// A container's waiting state, or else a condition that is not met.
    explanation: Option<&'a Value>,
    cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    NoRoomOnNode,
    ImagePull,
    Release,
}

impl<'a> Delay<'a> {
    fn of(pod: &'a Value) -> Self {
        let mut waiting_states = containers(pod).map(|container| container.waiting());
        let mut conditions = items(&pod["status"]["conditions"]);
        let explanation = waiting_states
            .find(|waiting| waiting.is_object())
            .or_else(|| conditions.find(|condition| condition["status"] != "True"));
        Self {
            pod,
            explanation,
            cause: explanation.map_or(Cause::Release, Cause::of),
        }
    }
}

impl Cause {
    /// The scheduler has one reason for every refusal, so its words are read.
    fn of(explanation: &Value) -> Self {
        match text(&explanation["reason"]) {
            "ErrImagePull" | "ImagePullBackOff" => Self::ImagePull,
            _ if text(&explanation["message"]).contains("Insufficient") => Self::NoRoomOnNode,
            _ => Self::Release,
        }
    }
}

impl Display for Delay<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", title(self.pod))?;
        let Some(explanation) = self.explanation else {
            return Ok(());
        };
        let message = clip(text(&explanation["message"]), LONGEST_MESSAGE);
        write!(f, "{} {message}", text(&explanation["reason"]))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::proof::fixtures::OBJECTS;
    use crate::report::Outcome;

    fn judge_pod_with(status: Value) -> Judgement {
        let pod = json!({
            "kind": "Pod",
            "metadata": {"name": "app"},
            "spec": {"containers": [{"name": "manager"}]},
            "status": status,
        });
        not_ready(&["Deployment/app".into()], Duration::from_secs(1), &[&pod])
    }

    fn unschedulable(message: &str) -> Judgement {
        let condition = json!({"status": "False", "reason": "Unschedulable", "message": message});
        judge_pod_with(json!({"conditions": [condition]}))
    }

    #[test]
    fn a_pod_that_is_not_ready_fails_with_its_own_words() {
        let judgement = unschedulable("no such node");
        assert_eq!(judgement.outcome, Outcome::Failed);
        assert_eq!(
            judgement.found.unwrap(),
            "Pod/app: Unschedulable no such node"
        );
    }

    #[test]
    fn a_small_node_is_not_the_releases_fault() {
        assert_eq!(
            unschedulable("1 Insufficient cpu").outcome,
            Outcome::Unknown
        );
    }

    #[test]
    fn a_failed_pull_is_not_the_releases_fault() {
        let status = json!({"name": "manager", "state": {"waiting": {"reason": "ErrImagePull"}}});
        let judgement = judge_pod_with(json!({"containerStatuses": [status]}));
        assert_eq!(judgement.outcome, Outcome::Unknown);
    }

    #[test]
    fn a_workload_that_is_absent_is_not_ready() {
        let workload = WatchedWorkload {
            manifest: &json!({"kind": "Deployment", "metadata": {"name": "app"}}),
            stream: OBJECTS,
        };
        let rollout = Rollout::of_workloads(&[workload], &Log::default());
        assert_eq!(rollout.unready, ["Deployment/app"]);
    }
}
