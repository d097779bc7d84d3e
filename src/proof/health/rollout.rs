//! Waiting for the release's workloads to be ready.

use std::time::Duration;

use humantime::format_duration;
use serde_json::Value;

use super::container::{Container, containers};
use super::delay::{MAY_NEED_LONGER, not_ready};
use super::pods::ReleasePods;
use super::pulls::excuse_for_pull;
use super::workload::{
    Idle, Workload, has_failed, idleness, is_at_work, is_ready, is_task, why_failed,
};
use crate::fault::Result;
use crate::proof::cluster::object::title;
use crate::proof::cluster::{Log, Session, Stream, Verb};
use crate::proof::halt::{Halt, halt_if_any};
use crate::report::Judgement;
use crate::text::list;

/// A Job may be gone before an installation returns, so this comes first. In a user's cluster,
/// relproof may be allowed to watch only the release's namespace.
pub async fn watch_jobs(namespace: &str, session: &mut Session<'_>) {
    for namespace in [None, Some(namespace)] {
        if session.watch("batch/v1", "Job", namespace).await.is_ok() {
            return;
        }
    }
}

pub async fn wait_for_rollout(
    pods: &ReleasePods,
    within: Duration,
    session: &mut Session<'_>,
) -> Result<Rollout, Halt> {
    let workloads = watch_workloads(pods, session).await?;
    let mut streams: Vec<Stream> = workloads.iter().map(|workload| workload.stream).collect();
    streams.push(pods.stream);
    let watches = &session.watches;
    watches.catch_up(&streams).await?;

    let mut rollout = Rollout::default();
    let is_over = |log: &Log| {
        rollout = if pods.is_installed() {
            Rollout::of_workloads(&workloads, log)
        } else {
            // With nothing installed, the pods that run the image are all that is known of it.
            Rollout::of_objects(&pods.current(log))
        };
        rollout.unready.is_empty() || rollout.failure.is_some()
    };
    watches.wait_until(within, is_over).await?;

    watches.catch_up(&streams).await?;
    halt_if_any(pods.trouble(&watches.log()))?;
    if let Some(failure) = rollout.failure.take() {
        let log = watches.log();
        let mut all = pods.current(&log).into_iter().flat_map(containers);
        let crashed = all.find(|container| container.has_ended_badly());
        return Err(Halt::from(failure).with_crash_log(crashed.and_then(Container::log_of_ending)));
    }
    if rollout.unready.is_empty() {
        return Ok(rollout);
    }
    halt_if_any(excuse_for_pull(pods, session).await)?;
    Err(rollout
        .lateness(within, &pods.current(&watches.log()))
        .into())
}

struct WatchedWorkload<'a> {
    workload: &'a Workload,
    stream: Stream,
}

async fn watch_workloads<'a>(
    pods: &'a ReleasePods,
    session: &mut Session<'_>,
) -> Result<Vec<WatchedWorkload<'a>>> {
    let mut watched = Vec::new();
    for workload in &pods.workloads {
        let collection = session
            .api
            .collection_of(&workload.manifest, &workload.namespace)
            .await?;
        let stream = session.watches.cover(collection).await?;
        watched.push(WatchedWorkload { workload, stream });
    }
    Ok(watched)
}

/// How far it has come, with each object by its title.
#[derive(Default)]
pub struct Rollout {
    pub ready: Vec<String>,
    pub idle: Vec<Idle>,
    unready: Vec<String>,
    /// Those of the unready that are Jobs, of which no outcome has been seen and no failure.
    unfinished: Vec<String>,
    failure: Option<Judgement>,
}

impl Rollout {
    fn of_objects(objects: &[&Value]) -> Self {
        let mut rollout = Self::default();
        for object in objects {
            rollout.add(object);
        }
        rollout
    }

    fn of_workloads(workloads: &[WatchedWorkload], log: &Log) -> Self {
        let mut rollout = Self::default();
        for WatchedWorkload { workload, stream } in workloads {
            let last = log
                .of_stream(*stream)
                .rfind(|change| workload.is(&change.object));
            let is_task = is_task(&workload.manifest);
            match last {
                Some(change) if change.verb != Verb::Deleted => rollout.add(&change.object),
                // A Job may be cleaned away once it has ended, and its last state says how.
                Some(change) if is_task && has_ended(&change.object) => rollout.add(&change.object),
                _ => {
                    let title = title(&workload.manifest);
                    rollout.unfinished.extend(is_task.then(|| title.clone()));
                    rollout.unready.push(title);
                }
            }
        }
        rollout
    }

    fn add(&mut self, object: &Value) {
        let title = title(object);
        if has_failed(object) {
            let failure = Judgement::failed(format!("{title} failed"))
                .contrast("it completes", why_failed(object))
                .remedy("Read the events and the logs.");
            self.failure.get_or_insert(failure);
        } else if !is_ready(object) {
            self.unfinished
                .extend(is_at_work(object).then(|| title.clone()));
            self.unready.push(title);
        } else if let Some(reason) = idleness(object) {
            let workload = object.clone();
            self.idle.push(Idle { workload, reason });
        } else {
            self.ready.push(title);
        }
    }

    fn lateness(&self, within: Duration, pods: &[&Value]) -> Judgement {
        if self.unready != self.unfinished {
            return not_ready(&self.unready, within, pods);
        }
        let (jobs, within) = (list(&self.unfinished), format_duration(within));
        Judgement::unknown(format!("{jobs} was not seen to finish within {within}"))
            .remedy(MAY_NEED_LONGER)
    }
}

fn has_ended(job: &Value) -> bool {
    is_ready(job) || has_failed(job)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::proof::fixtures::{OBJECTS, assert_failed, log_of};
    use crate::report::Outcome;

    /// `states` are laid over its manifest, one by one.
    fn roll_out(kind: &str, states: &[(Verb, Value)]) -> Rollout {
        let manifest = json!({"kind": kind, "metadata": {"name": "app", "namespace": "ns"}});
        let changes = states.iter().cloned().map(|(verb, mut state)| {
            state["kind"] = kind.into();
            state["metadata"] = manifest["metadata"].clone();
            (verb, state)
        });
        let log = log_of(changes);
        let workload = WatchedWorkload {
            workload: &Workload {
                manifest,
                namespace: "ns".into(),
            },
            stream: OBJECTS,
        };
        Rollout::of_workloads(&[workload], &log)
    }

    fn ended(how: &str) -> Value {
        json!({"status": {"conditions": [{"type": how, "status": "True", "reason": "Why"}]}})
    }

    #[test]
    fn a_workload_that_is_absent_is_not_ready() {
        assert_eq!(roll_out("Deployment", &[]).unready, ["Deployment/app"]);
        assert_eq!(roll_out("Job", &[]).unready, ["Job/app"]);
    }

    #[test]
    fn a_job_that_is_gone_is_judged_by_its_last_state() {
        let gone_as = |state| roll_out("Job", &[(Verb::Added, json!({})), (Verb::Deleted, state)]);
        assert_eq!(gone_as(ended("Complete")).ready, ["Job/app"]);
        assert_failed(gone_as(ended("Failed")).failure, "Job/app failed", "Why");
        assert_eq!(gone_as(json!({})).unready, ["Job/app"]);
    }

    #[test]
    fn a_job_that_only_needs_longer_is_not_blamed() {
        let late = |failed: u32| {
            let state = json!({"status": {"ready": 1, "failed": failed}});
            let rollout = roll_out("Job", &[(Verb::Added, state)]);
            rollout.lateness(Duration::ZERO, &[]).outcome
        };
        assert_eq!((late(0), late(1)), (Outcome::Unknown, Outcome::Failed));
    }

    #[test]
    fn what_runs_no_pod_is_not_counted_as_ready() {
        for (kind, state) in [
            ("Deployment", json!({"spec": {"replicas": 0}})),
            (
                "DaemonSet",
                json!({"status": {"desiredNumberScheduled": 0}}),
            ),
            ("Job", json!({"spec": {"suspend": true}})),
            ("CronJob", json!({"spec": {"suspend": true}})),
        ] {
            let rollout = roll_out(kind, &[(Verb::Added, state)]);
            assert_eq!((rollout.ready.len(), rollout.idle.len()), (0, 1), "{kind}");
        }
    }
}
