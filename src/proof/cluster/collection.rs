//! Reading and writing the objects of one kind, and one object among them.

use std::fmt;

use kube::api::{
    ApiResource, DeleteParams, DynamicObject, ListParams, Patch, PatchParams, Preconditions,
};
use serde_json::{Value, json};

use super::object::{self, text};
use super::request::{ApiResult, ErrorKind, send, try_send};
use crate::fault::{Fault, Result, present};

const FIELD_MANAGER: &str = "relproof";
const MOST_FINALIZER_ATTEMPTS: usize = 20;

/// The objects of one kind, in one namespace or in all.
#[derive(Clone)]
pub struct Collection {
    pub(super) api: kube::Api<DynamicObject>,
    pub(super) resource: ApiResource,
    pub namespace: Option<String>,
}

/// A collection's objects at one moment.
pub struct Listing {
    pub objects: Vec<Value>,
    pub resource_version: String,
}

/// One object, as opposed to any other that has had or will have its name.
#[derive(Clone)]
pub struct Handle {
    collection: Collection,
    name: String,
    pub uid: String,
}

impl Collection {
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.resource == other.resource && self.namespace == other.namespace
    }

    /// Items of a list lack their kind, so it is put back.
    pub(super) fn to_json(&self, object: DynamicObject) -> Value {
        let mut value = serde_json::to_value(object).unwrap_or_default();
        value["apiVersion"] = self.resource.api_version.as_str().into();
        value["kind"] = self.resource.kind.as_str().into();
        if let Some(metadata) = value["metadata"].as_object_mut() {
            metadata.remove("managedFields");
        }
        value
    }

    pub async fn get(&self, name: &str) -> Result<Option<Value>> {
        let stored = present(send(self.api.get(name)).await)?;
        Ok(stored.map(|object| self.to_json(object)))
    }

    pub async fn list(&self) -> Result<Listing> {
        let list = send(self.api.list(&ListParams::default())).await?;
        let objects = list.items.into_iter().map(|object| self.to_json(object));
        Ok(Listing {
            objects: objects.collect(),
            resource_version: list.metadata.resource_version.unwrap_or_default(),
        })
    }

    /// Applies server-side.
    pub(super) async fn apply(&self, manifest: &Value) -> ApiResult<Handle> {
        let parameters = PatchParams::apply(FIELD_MANAGER).force();
        Ok(self.handle(&self.send_apply(manifest, parameters).await?))
    }

    /// Whether applying the manifest would leave the stored object as it is.
    pub(super) async fn already_holds(&self, manifest: &Value, stored: &Value) -> bool {
        let parameters = PatchParams::apply(FIELD_MANAGER).force().dry_run();
        let outcome = self.send_apply(manifest, parameters).await;
        outcome.is_ok_and(|outcome| outcome == *stored)
    }

    async fn send_apply(&self, manifest: &Value, parameters: PatchParams) -> ApiResult<Value> {
        let (name, patch) = (object::name(manifest), Patch::Apply(manifest));
        Ok(self.to_json(try_send(self.api.patch(name, &parameters, &patch)).await?))
    }

    pub fn handle(&self, stored: &Value) -> Handle {
        Handle {
            collection: self.clone(),
            name: object::name(stored).to_owned(),
            uid: object::uid(stored).to_owned(),
        }
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Collection {
            resource,
            namespace,
            ..
        } = &self.collection;
        object::full_title(&resource.kind, namespace.as_deref(), &self.name).fmt(f)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FinalizerEdit {
    Add,
    Remove,
}

impl Handle {
    /// `None` once this very object is gone, even if another has taken its name.
    pub async fn get(&self) -> Result<Option<Value>> {
        let stored = self.collection.get(&self.name).await?;
        Ok(stored.filter(|stored| object::uid(stored) == self.uid))
    }

    pub async fn patch(&self, fields: &Value) -> Result<()> {
        self.try_patch(fields).await.map_err(|error| error.fault)
    }

    async fn try_patch(&self, fields: &Value) -> ApiResult<()> {
        let api = &self.collection.api;
        try_send(api.patch(&self.name, &strict(), &Patch::Merge(fields))).await?;
        Ok(())
    }

    pub async fn patch_status(&self, status: &Value) -> Result<()> {
        let api = &self.collection.api;
        let patch = Patch::Merge(json!({"status": status}));
        send(api.patch_status(&self.name, &strict(), &patch)).await?;
        Ok(())
    }

    pub async fn add_finalizer(&self, name: &str) -> Result<()> {
        self.edit_finalizers(FinalizerEdit::Add, name).await
    }

    pub async fn remove_finalizer(&self, name: &str) -> Result<()> {
        self.edit_finalizers(FinalizerEdit::Remove, name).await
    }

    /// The controller may write between the read and the patch, so a conflict is tried again.
    async fn edit_finalizers(&self, edit: FinalizerEdit, name: &str) -> Result<()> {
        let mut attempts = 1;
        while let Err(error) = self.edit_finalizers_once(edit, name).await {
            if error.kind != ErrorKind::Conflict || attempts == MOST_FINALIZER_ATTEMPTS {
                return Err(error.fault);
            }
            attempts += 1;
        }
        Ok(())
    }

    async fn edit_finalizers_once(&self, edit: FinalizerEdit, name: &str) -> ApiResult<()> {
        let Some(stored) = self.get().await? else {
            return match edit {
                FinalizerEdit::Add => Err(Fault::missing("it is gone").into()),
                FinalizerEdit::Remove => Ok(()),
            };
        };
        let mut finalizers: Vec<&str> = object::finalizers(&stored).map(text).collect();
        finalizers.retain(|other| *other != name);
        if edit == FinalizerEdit::Add {
            finalizers.push(name);
        }
        let patch = json!({"metadata": {
            "finalizers": finalizers,
            "resourceVersion": stored["metadata"]["resourceVersion"],
        }});
        self.try_patch(&patch).await
    }

    pub async fn delete(&self) -> Result<()> {
        if self.get().await?.is_none() {
            return Ok(());
        }
        // A workload counts as gone only once its pods are.
        let has_pods = matches!(self.collection.resource.group.as_str(), "apps" | "batch");
        let parameters = if has_pods {
            DeleteParams::foreground()
        } else {
            DeleteParams::background()
        };
        let parameters = parameters.preconditions(Preconditions {
            uid: Some(self.uid.clone()),
            resource_version: None,
        });
        present(send(self.collection.api.delete(&self.name, &parameters)).await)?;
        Ok(())
    }
}

/// A misspelt field is refused, where by default it would be dropped.
fn strict() -> PatchParams {
    let parameters = PatchParams {
        field_manager: Some(FIELD_MANAGER.into()),
        ..PatchParams::default()
    };
    parameters.validation_strict()
}
