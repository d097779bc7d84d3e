//! What relproof has done to a cluster, so that it can be undone.

use serde_json::Value;

use super::collection::Handle;
use super::helm_release::HelmRelease;

#[derive(Default)]
pub struct Ledger {
    /// In order of creation.
    pub(super) created: Vec<Handle>,
    /// How many objects had been created when the installation ended.
    pub(super) end_of_installation: Option<usize>,
    pub(super) finalizers: Vec<AddedFinalizer>,
    pub(super) helm_releases: Vec<HelmRelease>,
    /// The Secrets that were applied, so that their data can be kept out of the report.
    pub secrets: Vec<Value>,
}

pub(super) struct AddedFinalizer {
    pub object: Handle,
    pub name: String,
}

impl Ledger {
    pub fn record_object(&mut self, object: Handle) {
        self.created.push(object);
    }

    pub fn record_finalizer(&mut self, object: &Handle, name: &str) {
        self.finalizers.push(AddedFinalizer {
            object: object.clone(),
            name: name.to_owned(),
        });
    }

    pub fn record_helm_release(&mut self, release: HelmRelease) {
        self.helm_releases.push(release);
    }

    /// What is created from now on is the scenario's.
    pub fn end_installation(&mut self) {
        self.end_of_installation = Some(self.created.len());
    }
}
