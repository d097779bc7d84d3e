//! All that a cluster holds, of every kind.

use std::collections::BTreeMap;

use futures::StreamExt;
use kube::api::{ApiResource, DynamicObject, ListParams, ObjectMeta};
use kube::discovery::{Discovery, Scope, verbs};
use kube::{Api, Client};

use super::object::full_title;
use super::request::send;
use crate::fault::Result;

const LISTS_AT_ONCE: usize = 8;
const KUBERNETES_ITSELF: [&str; 5] = [
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubelet",
    "kubeadm",
];

/// By UID.
pub type Inventory = BTreeMap<String, Item>;

#[derive(Clone, PartialEq, Eq)]
pub struct Item {
    pub kind: String,
    /// Such as `Secret default/app`.
    pub title: String,
    pub is_terminating: bool,
    /// It comes and goes with what it belongs to, as a Service's endpoints do.
    pub is_kubernetes_own: bool,
}

/// In one namespace or in all, and outside any. A kind that cannot be listed is passed over.
pub(super) async fn take(namespace: Option<&str>, client: &Client) -> Result<Inventory> {
    let discovery = send(Discovery::new(client.clone()).run_aggregated()).await?;
    let kinds = discovery
        .groups()
        .flat_map(|group| group.resources_by_stability());
    let kinds =
        kinds.filter(|(kind, can)| can.supports_operation(verbs::LIST) && kind.kind != "Event");
    let lists = futures::stream::iter(kinds).map(|(kind, can)| {
        let namespace = namespace.filter(|_| can.scope == Scope::Namespaced);
        items_of(kind, namespace, client.clone())
    });
    let lists: Vec<Inventory> = lists.buffer_unordered(LISTS_AT_ONCE).collect().await;
    Ok(lists.into_iter().flatten().collect())
}

async fn items_of(kind: ApiResource, namespace: Option<&str>, client: Client) -> Inventory {
    let api: Api<DynamicObject> = match namespace {
        Some(namespace) => Api::namespaced_with(client, namespace, &kind),
        None => Api::all_with(client, &kind),
    };
    let listed = send(api.list_metadata(&ListParams::default())).await;
    let all = listed.into_iter().flatten().map(|object| object.metadata);
    let item = |metadata: ObjectMeta| {
        let item = Item {
            title: full_title(
                &kind.kind,
                metadata.namespace.as_deref(),
                metadata.name.as_ref()?,
            ),
            kind: kind.kind.clone(),
            is_terminating: metadata.deletion_timestamp.is_some(),
            // Kubernetes makes a StatefulSet's claims too, and leaves them.
            is_kubernetes_own: is_written_by_kubernetes_alone(&metadata)
                && kind.kind != "PersistentVolumeClaim",
        };
        Some((metadata.uid?, item))
    };
    all.filter_map(item).collect()
}

fn is_written_by_kubernetes_alone(metadata: &ObjectMeta) -> bool {
    let entries = metadata.managed_fields.iter().flatten();
    let mut writers = entries.filter_map(|entry| entry.manager.as_deref());
    writers.all(|writer| KUBERNETES_ITSELF.contains(&writer))
}
