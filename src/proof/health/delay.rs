//! Whose fault it is that the workloads are not ready in time. No I/O.

use std::fmt::{self, Display};
use std::time::Duration;

use humantime::format_duration;
use serde_json::Value;

use super::container::containers;
use super::pods::NO_PODS;
use super::workload::is_ready;
use crate::proof::cluster::object::{items, text, title};
use crate::report::Judgement;
use crate::text::{clip, list};

pub const MAY_NEED_LONGER: &str = "If it needs longer, raise `install.readyWithin` in a scenario.";
const LONGEST_MESSAGE: usize = 300;

pub fn not_ready(unready: &[String], within: Duration, pods: &[&Value]) -> Judgement {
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
        let mut statuses = containers(self.pod).map(|it| &it.last_termination()["exitCode"]);
        if let Some(status) = statuses.find(|status| status.is_number() && **status != 0) {
            return write!(f, "exit status {status}");
        }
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
}
