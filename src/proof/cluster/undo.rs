//! Taking what relproof made out of a user's cluster.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::collection::Handle;
use super::helm_release::{HelmRelease, is_hook, is_kept};
use super::ledger::{Ledger, Part};
use super::object::{self, title};
use super::request::POLL_INTERVAL;
use super::session::Session;
use crate::fault::{Fault, Result};
use crate::stop::Stop;
use crate::tools::Helm;

const GONE_WITHIN: Duration = Duration::from_secs(120);

/// The scenario's objects go first, while the controller is still there to finalize them. It goes
/// on after a fault, and gives the first.
pub async fn undo(mut session: Session<'_>) -> Result<()> {
    let mut outcomes = vec![remove_scenario_objects(&session.ledger).await];
    for release in session.ledger.helm_releases.clone().iter().rev() {
        outcomes.push(uninstall(release, &mut session).await);
    }
    let ledger = &session.ledger;
    outcomes.push(delete_hooks(ledger).await);
    outcomes.push(delete_all(&ledger.created(Part::Release)).await);
    outcomes.push(delete_all(&ledger.created(Part::SetUp)).await);
    outcomes.into_iter().collect()
}

pub async fn remove_scenario_objects(ledger: &Ledger) -> Result<()> {
    let mut outcomes = Vec::new();
    for finalizer in &ledger.finalizers {
        outcomes.push(finalizer.object.remove_finalizer(&finalizer.name).await);
    }
    outcomes.push(delete_all(&ledger.created(Part::Scenario)).await);
    outcomes.into_iter().collect()
}

async fn delete_hooks(ledger: &Ledger) -> Result<()> {
    let mut left = Vec::new();
    for (collection, name) in &ledger.hooks {
        let stored = collection.get(name).await?;
        let made_by_helm = stored.filter(|stored| is_hook(stored) && !is_kept(stored));
        left.extend(made_by_helm.map(|stored| collection.handle(&stored)));
    }
    delete_all(&Vec::from_iter(&left)).await
}

/// Deletes the last first, and waits until all are gone.
async fn delete_all(objects: &[&Handle]) -> Result<()> {
    let mut outcomes = Vec::new();
    for object in objects.iter().rev() {
        outcomes.push(object.delete().await);
    }
    outcomes.push(wait_until_gone(objects).await);
    outcomes.into_iter().collect()
}

async fn wait_until_gone(objects: &[&Handle]) -> Result<()> {
    let deadline = Instant::now() + GONE_WITHIN;
    for object in objects {
        while let Some(stored) = object.get().await? {
            if Instant::now() > deadline {
                let message = format!("{} is still being deleted", title(&stored));
                return Err(Fault::unknown(message));
            }
            sleep(POLL_INTERVAL).await;
        }
    }
    Ok(())
}

/// helm is not asked to wait. Now and then helm 4's wait ends early, with success or with an
/// error, or misses a deletion and times out.
async fn uninstall(release: &HelmRelease, session: &mut Session<'_>) -> Result<()> {
    let (helm, stop) = (Helm::new()?, Stop::never());
    // An installation that fails early leaves no release.
    if release.exists(&helm, session.cluster, &stop).await == Ok(false) {
        return Ok(());
    }
    let recorded = session.record_hooks(release, &stop).await;
    let leaving = objects_that_helm_deletes(&helm, release, session).await;
    let run = async |option: Option<&str>| {
        let command = helm.run(["uninstall", "--ignore-not-found", "--cascade=foreground"]);
        release
            .complete(command.args(option), session.cluster)
            .output(&stop)
            .await
    };
    // A hook that fails must not leave the release running.
    if run(None).await.is_err() {
        run(Some("--no-hooks")).await?;
    }
    recorded.and(wait_until_gone(&Vec::from_iter(&leaving?)).await)
}

async fn objects_that_helm_deletes(
    helm: &Helm,
    release: &HelmRelease,
    session: &Session<'_>,
) -> Result<Vec<Handle>> {
    let manifests = release
        .manifests(helm, session.cluster, &Stop::never())
        .await?;
    let mut objects = Vec::new();
    for manifest in manifests.iter().filter(|manifest| !is_kept(manifest)) {
        let api = &session.api;
        let collection = api.collection_of(manifest, &release.namespace).await?;
        if let Some(stored) = collection.get(object::name(manifest)).await? {
            objects.push(collection.handle(&stored));
        }
    }
    Ok(objects)
}
