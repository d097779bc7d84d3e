//! Signs that a release does not work, although its pods are ready.

use super::cluster::{Session, audit_log};
use super::diagnostics::{LogSpan, censor, container_logs};
use super::health::{ReleasePods, judge_permissions, repeated_error};
use super::scenario::Scenario;
use crate::report::Judgement;
use crate::text::{clip, count};

const LONGEST_LINE: usize = 600;

pub async fn in_logs(scenario: &Scenario, pods: &ReleasePods, session: &Session<'_>) -> Judgement {
    let logs = container_logs(pods, LogSpan::LastMinute, session).await;
    if logs.is_empty() {
        return Judgement::unverified("the containers' logs", "none could be read");
    }
    let mut all = logs.iter();
    let Some((container, line)) = all.find_map(|(name, log)| Some((name, repeated_error(log)?)))
    else {
        let logs = count(logs.len(), "log");
        return Judgement::passed(format!("no error of a watch is repeated in {logs}"));
    };
    let line = censor(scenario, pods, session).await.clean(line);
    Judgement::warned(format!(
        "{container} is ready, but keeps failing to watch the API"
    ))
    .contrast("no such error", clip(&line, LONGEST_LINE))
    .remedy(
        "Ship the CRD or the permission that it lacks, or install it in a scenario's `setup`. \
             To see whether it gives up, give --settle 3m.",
    )
}

/// Nobody asks for this, so a log that cannot be read leaves no proof incomplete.
pub async fn in_audit_log(pods: &ReleasePods, session: &Session<'_>) -> Vec<Judgement> {
    let unverified = |why| vec![Judgement::unverified("the release's permissions", why)];
    if !session.cluster.is_own {
        return unverified(
            "only a cluster of relproof's own has an audit log for it to read".into(),
        );
    }
    let is_releases = pods.requests(&session.watches.log());
    match audit_log::read(session.cluster, &session.context.stop).await {
        Ok(events) => judge_permissions(events.filter(is_releases)),
        Err(fault) => unverified(fault.message),
    }
}
