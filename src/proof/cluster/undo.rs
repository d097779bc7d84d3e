//! Taking what relproof made out of a user's cluster.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::access::Cluster;
use super::collection::Handle;
use super::ledger::{HelmRelease, Ledger};
use super::object::title;
use super::request::POLL_INTERVAL;
use crate::fault::{Fault, Result};
use crate::stop::Stop;
use crate::tools::Helm;

const GONE_WITHIN: Duration = Duration::from_secs(60);

/// The scenario's objects go first, while the controller is still there to finalize them. It goes
/// on after a fault, and gives the first.
pub async fn undo(ledger: Ledger, cluster: &Cluster) -> Result<()> {
    let end_of_installation = ledger.end_of_installation.unwrap_or(ledger.created.len());
    let (of_installation, of_scenario) = ledger.created.split_at(end_of_installation);

    let mut outcomes = Vec::new();
    for finalizer in &ledger.finalizers {
        outcomes.push(finalizer.object.remove_finalizer(&finalizer.name).await);
    }
    outcomes.push(delete_all(of_scenario).await);
    for release in ledger.helm_releases.iter().rev() {
        outcomes.push(uninstall(release, cluster).await);
    }
    outcomes.push(delete_all(of_installation).await);
    outcomes.into_iter().collect()
}

/// Deletes the last first, and waits until all are gone.
async fn delete_all(objects: &[Handle]) -> Result<()> {
    let mut outcomes = Vec::new();
    for object in objects.iter().rev() {
        outcomes.push(object.delete().await);
    }
    let deadline = Instant::now() + GONE_WITHIN;
    for object in objects {
        outcomes.push(wait_until_gone(object, deadline).await);
    }
    outcomes.into_iter().collect()
}

async fn wait_until_gone(object: &Handle, deadline: Instant) -> Result<()> {
    while let Ok(Some(stored)) = object.get().await {
        if Instant::now() > deadline {
            let message = format!("{} is still being deleted", title(&stored));
            return Err(Fault::unknown(message));
        }
        sleep(POLL_INTERVAL).await;
    }
    Ok(())
}

async fn uninstall(release: &HelmRelease, cluster: &Cluster) -> Result<()> {
    let helm = Helm::new()?;
    let run = helm.run([
        "uninstall",
        "--ignore-not-found",
        "--wait",
        "--cascade=foreground",
        &format!("--namespace={}", release.namespace),
        "--",
        &release.name,
    ]);
    cluster.connect(run).output(&Stop::never()).await?;
    Ok(())
}
