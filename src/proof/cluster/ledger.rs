//! What relproof has done to a cluster, so that it can be undone.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::collection::{Collection, Handle};
use super::helm_release::{HelmRelease, is_hook};
use super::object::{self, full_title};

/// What an object is applied for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    SetUp,
    Release,
    Scenario,
}

#[derive(Default)]
pub struct Ledger {
    /// In order of creation.
    created: Vec<(Part, Handle)>,
    pub(super) finalizers: Vec<AddedFinalizer>,
    pub(super) helm_releases: Vec<HelmRelease>,
    /// The names of the charts' hooks, which helm may leave behind.
    pub(super) hooks: Vec<(Collection, String)>,
    /// The Secrets that were applied, so that their data can be kept out of the report.
    pub secrets: Vec<Value>,
    /// The names of those that came from the set-up or a step, and not from the release.
    pub given_secrets: BTreeSet<String>,
    /// Of what the scenario selected in a user's cluster, before the first write.
    uids_at_start: HashSet<String>,
    /// The user's objects that were written, by their full titles.
    pub changed: BTreeSet<String>,
}

pub(super) struct AddedFinalizer {
    pub object: Handle,
    pub name: String,
}

impl Ledger {
    pub(super) fn record_object(&mut self, part: Part, object: Handle) {
        self.created.push((part, object));
    }

    pub(super) fn record_secret(&mut self, part: Part, manifest: &Value) {
        self.secrets.push(manifest.clone());
        if part != Part::Release {
            self.given_secrets.insert(object::name(manifest).to_owned());
        }
    }

    pub fn record_finalizer(&mut self, object: &Handle, name: &str) {
        self.finalizers.push(AddedFinalizer {
            object: object.clone(),
            name: name.to_owned(),
        });
    }

    pub fn record_helm_release(&mut self, release: HelmRelease) {
        if !self.helm_releases.contains(&release) {
            self.helm_releases.push(release);
        }
    }

    /// One that has the name of an object of the user's is not the run's to remove.
    pub fn record_hook(&mut self, collection: Collection, name: &str) {
        let title = full_title(
            &collection.resource.kind,
            collection.namespace.as_deref(),
            name,
        );
        if !name.is_empty() && !self.changed.contains(&title) && !self.has_hook(&collection, name) {
            self.hooks.push((collection, name.to_owned()));
        }
    }

    fn has_hook(&self, collection: &Collection, name: &str) -> bool {
        let mut hooks = self.hooks.iter();
        hooks.any(|(other, other_name)| other.is_same_as(collection) && other_name == name)
    }

    pub fn record_as_the_users(&mut self, stored: &Value) {
        self.uids_at_start.insert(object::uid(stored).to_owned());
    }

    /// Call it before the write, since a request that is cut off may still have had its effect.
    pub fn record_write(&mut self, target: &Handle) {
        if self.uids_at_start.contains(&target.uid) {
            self.changed.insert(target.to_string());
        }
    }

    /// In order of creation.
    pub fn created(&self, part: Part) -> Vec<&Handle> {
        let of_part = self.created.iter().filter(|(other, _)| *other == part);
        of_part.map(|(_, object)| object).collect()
    }

    /// Whether this run made it, by itself or through helm.
    pub(super) fn has_made(&self, collection: &Collection, stored: &Value) -> bool {
        let mut created = self.created.iter();
        created.any(|(_, object)| object.uid == object::uid(stored))
            || (is_hook(stored) && self.has_hook(collection, object::name(stored)))
            || self
                .helm_releases
                .iter()
                .any(|release| release.owns(stored))
    }
}
