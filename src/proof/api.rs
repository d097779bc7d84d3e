//! Kubernetes objects of any kind, and a record of those that relproof made.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use kube::api::{
    Api, ApiResource, DeleteParams, DynamicObject, GroupVersionKind, Patch, PatchParams,
    Preconditions,
};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::fault::{Fault, Result, present, with_causes};
use crate::text::clip;
use crate::yaml;

const MANAGER: &str = "relproof";
const REQUEST_TIME: Duration = Duration::from_secs(30);
/// How long a new kind or webhook may take to be served.
const WARM_UP: Duration = Duration::from_secs(20);
pub const POLL: Duration = Duration::from_millis(100);

/// The objects of one kind, in one namespace or in all.
#[derive(Clone)]
pub struct Collection {
    pub api: Api<DynamicObject>,
    pub resource: ApiResource,
    pub namespace: Option<String>,
}

#[derive(Clone)]
pub struct Handle {
    pub collection: Collection,
    pub name: String,
    pub uid: String,
}

pub struct Kubernetes {
    pub client: Client,
    kinds: RefCell<HashMap<(String, String), (ApiResource, bool)>>,
    /// In order of creation.
    pub created: RefCell<Vec<Handle>>,
    pub finalizers: RefCell<Vec<(Handle, String)>>,
    /// The Secrets that passed through, so that their data can be kept out of the report.
    pub secrets: RefCell<Vec<Value>>,
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten()
}

pub fn title(object: &Value) -> String {
    format!(
        "{}/{}",
        text(&object["kind"]),
        text(&object["metadata"]["name"])
    )
}

/// One request, with a deadline. Only a webhook's refusal is the release's doing.
pub async fn call<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T> {
    match tokio::time::timeout(REQUEST_TIME, request).await {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(kube::Error::Api(status))) => {
            let said = format!(
                "the API server answered {}: {}",
                status.code,
                clip(&status.message, 700)
            );
            Err(match status.code {
                404 => Fault::missing(said),
                _ if status.message.contains("webhook") => Fault::broken(said),
                _ => Fault::unknown(said),
            })
        }
        // A credential plug-in's output is part of this error.
        Ok(Err(kube::Error::Auth(_))) => Err(Fault::unknown("cannot log in to the cluster")),
        Ok(Err(error)) => Err(Fault::unknown(format!(
            "cannot reach the cluster: {}",
            clip(&with_causes(&error), 300)
        ))),
        Err(_) => Err(Fault::unknown("the API server did not answer")),
    }
}

impl Collection {
    /// Items of a list lack their kind, so it is put back.
    pub fn value(&self, object: DynamicObject) -> Value {
        let mut value = serde_json::to_value(object).unwrap_or_default();
        (value["apiVersion"], value["kind"]) = (
            self.resource.api_version.as_str().into(),
            self.resource.kind.as_str().into(),
        );
        value["metadata"]
            .as_object_mut()
            .map(|metadata| metadata.remove("managedFields"));
        value
    }

    pub async fn get(&self, name: &str) -> Result<Option<Value>> {
        Ok(present(call(self.api.get(name)).await)?.map(|object| self.value(object)))
    }

    pub async fn list(&self) -> Result<(Vec<Value>, String)> {
        let listed = call(self.api.list(&Default::default())).await?;
        Ok((
            listed
                .items
                .into_iter()
                .map(|object| self.value(object))
                .collect(),
            listed.metadata.resource_version.unwrap_or_default(),
        ))
    }

    pub fn handle(&self, object: &Value) -> Handle {
        let (name, uid) = (
            text(&object["metadata"]["name"]).to_owned(),
            text(&object["metadata"]["uid"]).to_owned(),
        );
        Handle {
            collection: self.clone(),
            name,
            uid,
        }
    }
}

impl Handle {
    /// `None` once this very object is gone, even if another has taken its name.
    pub async fn get(&self) -> Result<Option<Value>> {
        Ok(self
            .collection
            .get(&self.name)
            .await?
            .filter(|object| object["metadata"]["uid"] == self.uid.as_str()))
    }

    pub async fn patch(&self, patch: &Value, is_status: bool) -> Result<()> {
        let (api, parameters, patch) = (
            &self.collection.api,
            PatchParams {
                field_manager: Some(MANAGER.into()),
                ..PatchParams::default()
            }
            .validation_strict(),
            Patch::Merge(patch),
        );
        if is_status {
            call(api.patch_status(&self.name, &parameters, &patch)).await
        } else {
            call(api.patch(&self.name, &parameters, &patch)).await
        }
        .map(drop)
    }

    pub async fn set_finalizer(&self, name: &str, is_wanted: bool) -> Result<()> {
        let mut outcome = Ok(());
        // The controller may write between the read and the patch.
        for _ in 0..20 {
            let Some(object) = self.get().await? else {
                return if is_wanted {
                    Err(Fault::missing("it is gone"))
                } else {
                    Ok(())
                };
            };
            let others = items(&object["metadata"]["finalizers"])
                .map(text)
                .filter(|other| *other != name);
            let finalizers: Vec<&str> = others.chain(is_wanted.then_some(name)).collect();
            let patch = json!({"metadata": {"finalizers": finalizers, "resourceVersion": object["metadata"]["resourceVersion"]}});
            outcome = self.patch(&patch, false).await;
            if !outcome
                .as_ref()
                .is_err_and(|fault| fault.message.contains("answered 409"))
            {
                break;
            }
        }
        outcome
    }

    pub async fn delete(&self) -> Result<()> {
        // A workload counts as gone only once its pods are.
        let has_pods = matches!(self.collection.resource.group.as_str(), "apps" | "batch");
        let parameters = if has_pods {
            DeleteParams::foreground()
        } else {
            DeleteParams::background()
        }
        .preconditions(Preconditions {
            uid: Some(self.uid.clone()),
            resource_version: None,
        });
        match self.get().await? {
            Some(_) => {
                present(call(self.collection.api.delete(&self.name, &parameters)).await).map(drop)
            }
            None => Ok(()),
        }
    }
}

impl Kubernetes {
    pub async fn connect(kubeconfig: &Path, is_own: bool) -> Result<Self> {
        let unusable = || Fault::unknown("the cluster's kubeconfig cannot be used");
        let file = Kubeconfig::read_from(kubeconfig).map_err(|_| unusable())?;
        let mut config = Config::from_custom_kubeconfig(file, &KubeConfigOptions::default())
            .await
            .map_err(|_| unusable())?;
        config.proxy_url = config.proxy_url.filter(|_| !is_own);
        let (kinds, created, finalizers, secrets) = Default::default();
        Ok(Self {
            client: Client::try_from(config).map_err(|_| unusable())?,
            kinds,
            created,
            finalizers,
            secrets,
        })
    }

    /// `namespace` is passed over for a kind that has none.
    pub async fn collection(
        &self,
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
    ) -> Result<Collection> {
        let key = (api_version.to_owned(), kind.to_owned());
        let known = self.kinds.borrow().get(&key).cloned();
        let (resource, is_namespaced) = match known {
            Some(known) => known,
            None => self.discover(api_version, kind).await?,
        };
        self.kinds
            .borrow_mut()
            .insert(key, (resource.clone(), is_namespaced));
        let namespace = namespace.filter(|_| is_namespaced);
        let api = match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &resource),
            None => Api::all_with(self.client.clone(), &resource),
        };
        Ok(Collection {
            api,
            resource,
            namespace: namespace.map(str::to_owned),
        })
    }

    async fn discover(&self, api_version: &str, kind: &str) -> Result<(ApiResource, bool)> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let served = match group {
            "" => call(self.client.list_core_api_resources(api_version)).await,
            _ => call(self.client.list_api_group_resources(api_version)).await,
        };
        let missing = |why: String| {
            Fault::missing(why).remedy("Correct it, or install its CRD in the scenario's `setup`.")
        };
        let mut served = present(served)?
            .ok_or_else(|| missing(format!("the cluster does not serve {api_version}")))?
            .resources;
        served.retain(|resource| !resource.name.contains('/'));
        let kinds: Vec<&str> = served
            .iter()
            .map(|resource| resource.kind.as_str())
            .collect();
        let found = served
            .iter()
            .find(|resource| resource.kind == kind)
            .ok_or_else(|| missing(yaml::unknown("kind", kind, &kinds)))?;
        Ok((
            ApiResource::from_gvk_with_plural(
                &GroupVersionKind::gvk(group, version, kind),
                &found.name,
            ),
            found.namespaced,
        ))
    }

    pub async fn collection_of(
        &self,
        object: &Value,
        default_namespace: &str,
    ) -> Result<Collection> {
        let namespace = object["metadata"]["namespace"]
            .as_str()
            .unwrap_or(default_namespace);
        self.collection(
            text(&object["apiVersion"]),
            text(&object["kind"]),
            Some(namespace),
        )
        .await
    }

    /// Applies server-side, with namespaces and CRDs first, and returns once new CRDs are served.
    pub async fn apply(&self, objects: &[Value], default_namespace: &str) -> Result<()> {
        let is_crd = |object: &Value| object["kind"] == "CustomResourceDefinition";
        let (first, rest): (Vec<&Value>, Vec<&Value>) = objects
            .iter()
            .partition(|object| is_crd(object) || object["kind"] == "Namespace");
        for object in &first {
            self.apply_one(object, default_namespace).await?;
        }
        for crd in first
            .into_iter()
            .filter(|object| is_crd(object))
            .map(|object| &object["spec"])
        {
            for version in items(&crd["versions"]).filter(|version| version["served"] == true) {
                let api_version = format!("{}/{}", text(&crd["group"]), text(&version["name"]));
                warming_up(
                    || self.collection(&api_version, text(&crd["names"]["kind"]), None),
                    |_| true,
                )
                .await?;
            }
        }
        for object in rest {
            warming_up(
                || self.apply_one(object, default_namespace),
                |fault| fault.message.contains("failed calling webhook"),
            )
            .await?;
        }
        Ok(())
    }

    async fn apply_one(&self, object: &Value, default_namespace: &str) -> Result<()> {
        if object["kind"] == "Secret" {
            self.secrets.borrow_mut().push(object.clone());
        }
        let apply = async {
            let (collection, name) = (
                self.collection_of(object, default_namespace).await?,
                text(&object["metadata"]["name"]),
            );
            let is_new = collection.get(name).await?.is_none();
            let stored = call(collection.api.patch(
                name,
                &PatchParams::apply(MANAGER).force(),
                &Patch::Apply(object),
            ))
            .await?;
            self.created
                .borrow_mut()
                .extend(is_new.then(|| collection.handle(&collection.value(stored))));
            Ok(())
        };
        apply
            .await
            .map_err(|fault: Fault| fault.about(title(object)))
    }

    pub async fn ensure_namespace(&self, name: &str) -> Result<()> {
        let namespace =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        match self.collection_of(&namespace, "").await?.get(name).await? {
            Some(_) => Ok(()),
            None => self.apply_one(&namespace, "").await,
        }
    }

    /// Takes off the finalizers that relproof added, and deletes what it made since `mark`, last first. It goes on
    /// after an error.
    pub async fn undo_since(&self, mark: usize) -> Vec<Fault> {
        let mut faults = Vec::new();
        for (handle, name) in self.finalizers.take() {
            faults.extend(handle.set_finalizer(&name, false).await.err());
        }
        let made = self.created.borrow_mut().split_off(mark);
        for handle in made.iter().rev() {
            faults.extend(handle.delete().await.err());
        }
        let end = Instant::now() + Duration::from_secs(60);
        for handle in made {
            while let Ok(Some(object)) = handle.get().await {
                if Instant::now() > end {
                    faults.push(Fault::unknown(format!(
                        "{} is still being deleted",
                        title(&object)
                    )));
                    break;
                }
                sleep(POLL).await;
            }
        }
        faults
    }
}

async fn warming_up<T, F: Future<Output = Result<T>>>(
    attempt: impl Fn() -> F,
    passes: impl Fn(&Fault) -> bool,
) -> Result<T> {
    let end = Instant::now() + WARM_UP;
    loop {
        match attempt().await {
            Err(fault) if passes(&fault) && Instant::now() < end => sleep(POLL).await,
            outcome => return outcome,
        }
    }
}
