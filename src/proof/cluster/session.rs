//! An open connection to a cluster, with all that has been seen and done through it.

use std::slice;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::access::Cluster;
use super::api::Api;
use super::collection::{Collection, Handle};
use super::helm_release::HelmRelease;
use super::ledger::{Ledger, Part};
use super::log::Stream;
use super::object::{self, items, text, title};
use super::request::{ApiError, ApiResult, ErrorKind, POLL_INTERVAL};
use super::watch::Watches;
use crate::context::Context;
use crate::fault::{Fault, Result, present};
use crate::stop::Stop;
use crate::text::list_some;
use crate::tools::Helm;

/// How long a new kind or webhook may take to be served.
const WARM_UP: Duration = Duration::from_secs(20);
const MOST_OBJECTS_NAMED: usize = 10;

/// It is lent to one part of the proof at a time. Its watches end when it is dropped.
pub struct Session<'a> {
    pub context: &'a Context,
    pub cluster: &'a Cluster,
    pub api: Api,
    pub watches: Watches,
    pub ledger: Ledger,
}

/// What an apply would find under its manifest's name.
pub enum Place {
    Free,
    /// An object that the run may write.
    Own,
    /// One of the user's that is already as the manifest has it, and that is only needed there.
    Provided(Handle),
    /// One of the user's.
    Taken(Handle),
}

/// The reason not to write to these objects of the user's.
pub fn would_replace(taken: &[Handle]) -> Fault {
    let names = list_some(taken, MOST_OBJECTS_NAMED);
    Fault::unknown(format!(
        "the proof would replace {names}, which it did not create"
    ))
    .remedy(
        "Use names that the cluster does not have, or give --overwrite. What is replaced is not \
         put back.",
    )
}

impl<'a> Session<'a> {
    pub async fn open(cluster: &'a Cluster, context: &'a Context) -> Result<Self> {
        Ok(Self {
            context,
            cluster,
            api: Api::connect(cluster).await?,
            watches: Watches::default(),
            ledger: Ledger::default(),
        })
    }

    /// Watches one kind, in one namespace or in all.
    pub async fn watch(
        &mut self,
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
    ) -> Result<Stream> {
        let collection = self.api.collection(api_version, kind, namespace).await?;
        self.watches.start(collection).await
    }

    /// Applies namespaces and CRDs first, and the rest once the new kinds are served.
    pub async fn apply(
        &mut self,
        manifests: &[Value],
        default_namespace: &str,
        part: Part,
    ) -> Result<()> {
        let applied = self.try_apply(manifests, default_namespace, part).await;
        applied.map_err(|error| error.fault)
    }

    /// As `apply`, for a caller that needs the kind of failure.
    pub async fn try_apply(
        &mut self,
        manifests: &[Value],
        default_namespace: &str,
        part: Part,
    ) -> ApiResult<()> {
        let (foundations, others): (Vec<&Value>, Vec<&Value>) = manifests
            .iter()
            .partition(|manifest| is_foundation(manifest));
        for manifest in foundations {
            self.apply_one(manifest, default_namespace, part).await?;
        }
        for crd in manifests.iter().filter(|manifest| is_crd(manifest)) {
            self.wait_until_served(crd).await?;
        }
        for manifest in others {
            let apply = async || self.apply_one(manifest, default_namespace, part).await;
            retry_during_warm_up(apply, |error| error.kind == ErrorKind::WebhookUnreachable)
                .await?;
        }
        Ok(())
    }

    pub async fn ensure_namespace(&mut self, name: &str) -> Result<()> {
        let namespaces = self.api.collection("v1", "Namespace", None).await?;
        if namespaces.get(name).await?.is_none() {
            let manifest =
                json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
            self.apply(&[manifest], name, Part::SetUp).await?;
        }
        Ok(())
    }

    async fn apply_one(
        &mut self,
        manifest: &Value,
        default_namespace: &str,
        part: Part,
    ) -> ApiResult<()> {
        let applied = self
            .apply_and_record(manifest, default_namespace, part)
            .await;
        applied.map_err(|error| error.about(title(manifest)))
    }

    async fn apply_and_record(
        &mut self,
        manifest: &Value,
        default_namespace: &str,
        part: Part,
    ) -> ApiResult<()> {
        if object::kind(manifest) == "Secret" {
            self.ledger.record_secret(part, manifest);
        }
        let collection = self.api.collection_of(manifest, default_namespace).await?;
        let place = self.place(manifest, &collection, part).await?;
        match &place {
            Place::Free | Place::Own => {}
            Place::Provided(_) => return Ok(()),
            Place::Taken(users) if self.cluster.may_be_overwritten => {
                self.ledger.changed.insert(users.to_string());
            }
            Place::Taken(users) => return Err(would_replace(slice::from_ref(users)).into()),
        }
        let stored = collection.apply(manifest).await?;
        if matches!(place, Place::Free) {
            self.ledger.record_object(part, stored);
        }
        Ok(())
    }

    /// It writes nothing.
    pub async fn place(
        &self,
        manifest: &Value,
        collection: &Collection,
        part: Part,
    ) -> Result<Place> {
        let Some(stored) = collection.get(object::name(manifest)).await? else {
            return Ok(Place::Free);
        };
        if self.cluster.is_own || self.ledger.has_made(collection, &stored) {
            return Ok(Place::Own);
        }
        // Any other object would go on to be treated as the proof's own.
        let is_only_needed = part == Part::SetUp || is_foundation(manifest);
        if is_only_needed && collection.already_holds(manifest, &stored).await {
            return Ok(Place::Provided(collection.handle(&stored)));
        }
        Ok(Place::Taken(collection.handle(&stored)))
    }

    /// Those of the release's present revision, whose names a dry run could not foresee if they
    /// are random.
    pub async fn record_hooks(&mut self, release: &HelmRelease, stop: &Stop) -> Result<()> {
        for hook in release.hooks(&Helm::new()?, self.cluster, stop).await? {
            let collection = self.api.collection_of(&hook, &release.namespace).await;
            if let Some(collection) = present(collection)? {
                self.ledger.record_hook(collection, object::name(&hook));
            }
        }
        Ok(())
    }

    async fn wait_until_served(&self, crd: &Value) -> ApiResult<()> {
        let spec = &crd["spec"];
        let kind = text(&spec["names"]["kind"]);
        for version in items(&spec["versions"]).filter(|version| version["served"] == true) {
            let api_version = format!("{}/{}", text(&spec["group"]), text(&version["name"]));
            let discover = async || Ok(self.api.collection(&api_version, kind, None).await?);
            retry_during_warm_up(discover, |_| true).await?;
        }
        Ok(())
    }
}

/// Other objects need it to be there first.
fn is_foundation(manifest: &Value) -> bool {
    is_crd(manifest) || object::kind(manifest) == "Namespace"
}

fn is_crd(manifest: &Value) -> bool {
    object::kind(manifest) == "CustomResourceDefinition"
}

async fn retry_during_warm_up<T>(
    mut attempt: impl AsyncFnMut() -> ApiResult<T>,
    is_transient: impl Fn(&ApiError) -> bool,
) -> ApiResult<T> {
    let deadline = Instant::now() + WARM_UP;
    loop {
        match attempt().await {
            Err(error) if is_transient(&error) && Instant::now() < deadline => {
                sleep(POLL_INTERVAL).await;
            }
            outcome => return outcome,
        }
    }
}
