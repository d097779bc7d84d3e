//! The connection to an API server, and the kinds that it serves.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use k8s_openapi::api::core::v1::Pod;
use kube::api::{ApiResource, GroupVersionKind, LogParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use serde_json::Value;

use super::access::Cluster;
use super::collection::Collection;
use super::inventory::{self, Inventory};
use super::object::{self, text};
use super::proxy::{self, ProxyRequest, Reply};
use super::request::send;
use crate::fault::{Fault, Result, present};
use crate::yaml;

pub struct Api {
    client: Client,
    /// For requests to a pod, whose 429 or 503 is an answer.
    client_without_retries: Client,
    /// A cache of what discovery has found.
    served: RefCell<HashMap<GroupVersionKind, ServedKind>>,
    /// By API version.
    schemas: RefCell<HashMap<String, Rc<Value>>>,
}

#[derive(Clone)]
struct ServedKind {
    resource: ApiResource,
    is_namespaced: bool,
}

impl Api {
    pub async fn connect(cluster: &Cluster) -> Result<Self> {
        let unusable = || Fault::unknown("the cluster's kubeconfig cannot be used");
        let file = Kubeconfig::read_from(cluster.kubeconfig()).map_err(|_| unusable())?;
        let mut config = Config::from_custom_kubeconfig(file, &KubeConfigOptions::default())
            .await
            .map_err(|_| unusable())?;
        if cluster.is_own {
            config.proxy_url = None;
        }
        let mut without_retries = config.clone();
        without_retries.default_retry = false;
        Ok(Self {
            client_without_retries: Client::try_from(without_retries).map_err(|_| unusable())?,
            client: Client::try_from(config).map_err(|_| unusable())?,
            served: RefCell::default(),
            schemas: RefCell::default(),
        })
    }

    /// Such as `v1.34.0`.
    pub async fn version(&self) -> Result<String> {
        Ok(send(self.client.apiserver_version()).await?.git_version)
    }

    /// Such as `apps/v1`.
    pub async fn api_versions(&self) -> Result<Vec<String>> {
        let groups = send(self.client.list_api_groups()).await?.groups;
        let versions = groups.into_iter().flat_map(|group| group.versions);
        Ok(versions.map(|version| version.group_version).collect())
    }

    /// The OpenAPI v3 document of one version of one group. Null if it cannot be had, as for a
    /// moment after a CRD is applied.
    pub async fn schemas(&self, api_version: &str) -> Rc<Value> {
        if let Some(known) = self.schemas.borrow().get(api_version) {
            return known.clone();
        }
        let root = if api_version.contains('/') {
            "apis"
        } else {
            "api"
        };
        let request =
            http::Request::get(format!("/openapi/v3/{root}/{api_version}")).body(Vec::new());
        let Ok(request) = request else {
            return Rc::default();
        };
        let document: Rc<Value> =
            Rc::new(send(self.client.request(request)).await.unwrap_or_default());
        // A built-in group's is large, and never changes.
        if !api_version.contains('.') {
            self.schemas
                .borrow_mut()
                .insert(api_version.to_owned(), document.clone());
        }
        document
    }

    pub async fn inventory(&self, namespace: Option<&str>) -> Result<Inventory> {
        inventory::take(namespace, &self.client).await
    }

    pub async fn proxy(&self, request: ProxyRequest<'_>) -> Result<Reply> {
        proxy::send(request, &self.client_without_retries).await
    }

    pub async fn pod_log(&self, pod: &Value, parameters: &LogParams) -> Result<String> {
        let namespace = object::namespace(pod).unwrap_or_default();
        let pods = kube::Api::<Pod>::namespaced(self.client.clone(), namespace);
        send(pods.logs(object::name(pod), parameters)).await
    }

    /// `namespace` is passed over for a kind that has none.
    pub async fn collection(
        &self,
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
    ) -> Result<Collection> {
        let served = self.served_kind(api_version, kind).await?;
        let namespace = if served.is_namespaced {
            namespace
        } else {
            None
        };
        let client = self.client.clone();
        let api = match namespace {
            Some(namespace) => kube::Api::namespaced_with(client, namespace, &served.resource),
            None => kube::Api::all_with(client, &served.resource),
        };
        Ok(Collection {
            api,
            resource: served.resource,
            namespace: namespace.map(str::to_owned),
        })
    }

    /// The collection that a manifest belongs in.
    pub async fn collection_of(
        &self,
        manifest: &Value,
        default_namespace: &str,
    ) -> Result<Collection> {
        let api_version = text(&manifest["apiVersion"]);
        let namespace = object::namespace(manifest).unwrap_or(default_namespace);
        self.collection(api_version, object::kind(manifest), Some(namespace))
            .await
    }

    async fn served_kind(&self, api_version: &str, kind: &str) -> Result<ServedKind> {
        let (group, version) = object::group_and_version(api_version);
        let wanted = GroupVersionKind::gvk(group, version, kind);
        if let Some(known) = self.served.borrow().get(&wanted) {
            return Ok(known.clone());
        }
        let found = self.discover(api_version, &wanted).await?;
        self.served.borrow_mut().insert(wanted, found.clone());
        Ok(found)
    }

    async fn discover(&self, api_version: &str, wanted: &GroupVersionKind) -> Result<ServedKind> {
        let list = if wanted.group.is_empty() {
            send(self.client.list_core_api_resources(api_version)).await
        } else {
            send(self.client.list_api_group_resources(api_version)).await
        };
        let Some(mut list) = present(list)? else {
            return Err(not_served(format!(
                "the cluster does not serve {api_version}"
            )));
        };
        // A subresource, such as `pods/status`, is listed under its parent's kind.
        list.resources.retain(|listed| !listed.name.contains('/'));
        let resources = list.resources;

        let Some(found) = resources.iter().find(|listed| listed.kind == wanted.kind) else {
            let kinds: Vec<&str> = resources
                .iter()
                .map(|listed| listed.kind.as_str())
                .collect();
            return Err(not_served(yaml::unknown("kind", &wanted.kind, &kinds)));
        };
        Ok(ServedKind {
            resource: ApiResource::from_gvk_with_plural(wanted, &found.name),
            is_namespaced: found.namespaced,
        })
    }
}

fn not_served(message: String) -> Fault {
    Fault::missing(message).remedy("Correct it, or install its CRD in the scenario's `setup`.")
}
