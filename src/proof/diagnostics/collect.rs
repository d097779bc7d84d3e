//! Reading events and logs from the cluster. What cannot be read is left out: it is only a help.

use std::collections::{BTreeMap, BTreeSet};

use kube::api::LogParams;
use serde_json::Value;
use tokio::time::Instant;

use super::censor::Censor;
use super::timeline::{Timeline, describe_event};
use super::watched::Watched;
use crate::fault::Result;
use crate::proof::cluster::Session;
use crate::proof::cluster::object::{self, text};
use crate::proof::health::{ReleasePods, container_specs, log_name};
use crate::proof::scenario::Scenario;
use crate::report::Diagnostics;

/// Ends the name of the log of a container's previous run.
pub const PREVIOUS_RUN: &str = ".previous";
const MOST_PODS: usize = 20;
const MOST_LINES_OF_A_LOG: i64 = 2000;
const MOST_BYTES_OF_A_LOG: i64 = 4 << 20;

pub struct Collected {
    pub diagnostics: Diagnostics,
    /// Knows every Secret that was seen, for cleaning other text.
    pub censor: Censor,
}

/// The timeline is counted from `began`.
pub async fn collect(
    scenario: &Scenario,
    pods: &ReleasePods,
    session: &Session<'_>,
    began: Instant,
) -> Collected {
    let namespaces = namespaces(scenario, pods);
    let (censor, mut events, mut logs) = tokio::join!(
        censor(scenario, pods, session),
        list_in_each("Event", &namespaces, session),
        container_logs(pods, LogSpan::Whole, session)
    );

    for log in logs.values_mut() {
        *log = censor.clean(log);
    }
    events.sort_by(|a, b| time_of(a).cmp(time_of(b)));
    let event_line = |event| format!("{} {}", time_of(event), describe_event(event, &censor));
    let timeline = Timeline {
        watched: Watched::of(scenario, pods),
        censor: &censor,
        began,
    };
    let diagnostics = Diagnostics {
        folder: None,
        timeline: timeline.lines(&session.watches.log()),
        events: events.iter().map(event_line).collect(),
        logs,
    };
    Collected {
        diagnostics,
        censor,
    }
}

/// Those that the release or the scenario uses.
fn namespaces<'a>(scenario: &'a Scenario, pods: &'a ReleasePods) -> BTreeSet<&'a str> {
    let mut namespaces = BTreeSet::from([scenario.namespace(), scenario.release_namespace()]);
    let selectors = scenario.definition.objects.values();
    namespaces.extend(selectors.filter_map(|selector| selector.namespace.as_deref()));
    namespaces.extend(
        pods.workloads
            .iter()
            .map(|workload| workload.namespace.as_str()),
    );
    namespaces
}

async fn list_in_each(
    kind: &str,
    namespaces: &BTreeSet<&str>,
    session: &Session<'_>,
) -> Vec<Value> {
    let requests = namespaces
        .iter()
        .map(|namespace| list(kind, namespace, session));
    let lists = futures::future::join_all(requests).await;
    lists
        .into_iter()
        .flat_map(Result::unwrap_or_default)
        .collect()
}

async fn list(kind: &str, namespace: &str, session: &Session<'_>) -> Result<Vec<Value>> {
    let collection = session.api.collection("v1", kind, Some(namespace)).await?;
    Ok(collection.list().await?.objects)
}

/// A Secret may since have changed or gone, so those that were applied or watched count too.
pub async fn censor(scenario: &Scenario, pods: &ReleasePods, session: &Session<'_>) -> Censor {
    let stored = list_in_each("Secret", &namespaces(scenario, pods), session).await;
    let log = session.watches.log();
    let states = log.changes.iter().map(|change| &*change.object);
    let watched = states.filter(|state| object::kind(state) == "Secret");
    Censor::new(stored.iter().chain(&session.ledger.secrets).chain(watched))
}

fn time_of(event: &Value) -> &str {
    let created = text(&event["metadata"]["creationTimestamp"]);
    event["lastTimestamp"].as_str().unwrap_or(created)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LogSpan {
    /// Of the present run and the previous one.
    Whole,
    LastMinute,
}

/// Of each container, by a name that tells which.
pub async fn container_logs(
    pods: &ReleasePods,
    span: LogSpan,
    session: &Session<'_>,
) -> BTreeMap<String, String> {
    let (runs, since_seconds): (&[(bool, &str)], _) = match span {
        LogSpan::Whole => (&[(false, ""), (true, PREVIOUS_RUN)], None),
        LogSpan::LastMinute => (&[(false, "")], Some(60)),
    };
    let current: Vec<Value> = {
        let log = session.watches.log();
        pods.current(&log)
            .into_iter()
            .take(MOST_PODS)
            .cloned()
            .collect()
    };
    let mut logs = BTreeMap::new();
    for pod in &current {
        for spec in container_specs(pod) {
            let container = text(&spec["name"]);
            for &(previous, suffix) in runs {
                let parameters = LogParams {
                    container: Some(container.into()),
                    previous,
                    since_seconds,
                    tail_lines: Some(MOST_LINES_OF_A_LOG),
                    limit_bytes: Some(MOST_BYTES_OF_A_LOG),
                    ..LogParams::default()
                };
                if let Ok(log) = session.api.pod_log(pod, &parameters).await {
                    logs.insert(log_name(pod, container) + suffix, log);
                }
            }
        }
    }
    logs
}
