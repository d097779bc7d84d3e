//! The pods that helm waits for, of which it says little.

use kube::api::LogParams;
use serde_json::Value;

use super::container::containers;
use super::delay::MAY_NEED_LONGER;
use super::pods::ReleasePods;
use super::pulls::{excuse_for_pull, unpullable_since};
use crate::fault::{Blame, Fault, Result};
use crate::proof::cluster::object::title;
use crate::proof::cluster::{Log, Session};
use crate::proof::halt::{Halt, halt_if_any};
use crate::report::Judgement;

const LINES_SHOWN: i64 = 10;
const MOST_BYTES_READ: i64 = 1 << 20;

/// Does work that may run hooks. It ends early if one cannot be pulled, and shows a failed one's log.
pub async fn with_hooks_watched<'s, T>(
    pods: &ReleasePods,
    session: &mut Session<'s>,
    work: impl AsyncFnOnce(&mut Session<'s>) -> Result<T>,
) -> Result<T, Halt> {
    let live_log = session.watches.live_log();
    let began = session.watches.log().end();
    // In a user's cluster, a new pod may be anyone's.
    let is_own = session.cluster.is_own;
    let stuck = |log: &Log| unpullable_since(began, pods, log).filter(|_| is_own);
    let done = tokio::select! {
        stuck = live_log.wait_for(stuck) => return Err(stuck?.into()),
        done = work(session) => done,
    };
    let fault = match done {
        Err(fault) if fault.blame == Blame::Broken => fault,
        other => return Ok(other?),
    };
    if ran_out_of_time(&fault) {
        halt_if_any(excuse_for_pull(pods, session).await)?;
        halt_if_any(still_at_work(began, pods, &session.watches.log()))?;
    }
    let failure = Judgement::of_fault(&fault);
    Err(match log_of_failed(began, pods, session).await {
        Some(log) => failure.contrast("exit status 0", log).into(),
        None => failure.into(),
    })
}

/// helm gave up waiting, as opposed to seeing something fail.
fn ran_out_of_time(fault: &Fault) -> bool {
    let says = |words: &&str| fault.message.contains(words);
    ["timed out waiting", "deadline exceeded"].iter().any(says)
}

/// The result in place of a failure, if a hook may only need longer.
fn still_at_work(since: usize, pods: &ReleasePods, log: &Log) -> Option<Judgement> {
    let mut tasks = log.current_since(since, pods.stream);
    tasks.retain(|pod| pod["spec"]["restartPolicy"] != "Always");
    let has_failed = |pod: &&Value| {
        pod["status"]["phase"] == "Failed" || containers(pod).any(|it| it.restarts() > 0)
    };
    if tasks.iter().any(has_failed) {
        return None;
    }
    let running = tasks
        .iter()
        .find(|pod| pod["status"]["phase"] == "Running")?;
    let message = format!("{} was still at work when helm gave up", title(running));
    Some(Judgement::unknown(message).remedy(MAY_NEED_LONGER))
}

async fn log_of_failed(since: usize, pods: &ReleasePods, session: &Session<'_>) -> Option<String> {
    session.watches.catch_up(&[pods.stream]).await.ok()?;
    let new_pods: Vec<Value> = {
        let log = session.watches.log();
        log.current_since(since, pods.stream)
            .into_iter()
            .cloned()
            .collect()
    };
    let mut all = new_pods.iter().flat_map(containers);
    let failed = all.find(|it| it.has_ended_badly())?;
    let parameters = LogParams {
        container: Some(failed.name().into()),
        tail_lines: Some(LINES_SHOWN),
        limit_bytes: Some(MOST_BYTES_READ),
        ..LogParams::default()
    };
    let log = session
        .api
        .pod_log(failed.pod, &parameters)
        .await
        .unwrap_or_default();
    let (title, status) = (failed.title(), &failed.last_termination()["exitCode"]);
    Some(
        format!("exit status {status} from {title}\n{log}")
            .trim_end()
            .to_owned(),
    )
}
