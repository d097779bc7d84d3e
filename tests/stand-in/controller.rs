//! A stand-in for two controllers that cannot be built here. `DEFECT` plants one bug in it.
//!
//! It is a test fixture, and no part of the installed product.

mod conditions;
mod intents;

use std::io::{Read, Write};
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use kube::Client;
use kube::api::{
    Api, ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, WatchParams,
};
use serde_json::Value;
use tokio::sync::Notify;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Group, version, kind and plural.
type Kind = [&'static str; 4];
const GATEWAY: Kind = ["gateway.networking.k8s.io", "v1", "Gateway", "gateways"];

fn has_defect(name: &str) -> bool {
    std::env::var("DEFECT").is_ok_and(|defect| defect == name)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn condition<'a>(status: &'a Value, kind: &str) -> &'a Value {
    items(&status["conditions"])
        .find(|condition| condition["type"] == kind)
        .unwrap_or(&Value::Null)
}

#[derive(Clone)]
struct Cluster(Client);

impl Cluster {
    /// An empty namespace stands for all of them.
    fn api(&self, [group, version, kind, plural]: Kind, namespace: &str) -> Api<DynamicObject> {
        let resource =
            ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, kind), plural);
        match namespace {
            "" => Api::all_with(self.0.clone(), &resource),
            _ => Api::namespaced_with(self.0.clone(), namespace, &resource),
        }
    }

    async fn list(&self, kind: Kind) -> Outcome<Vec<Value>> {
        let objects = self.api(kind, "").list(&Default::default()).await?.items;
        Ok(objects
            .into_iter()
            .map(serde_json::to_value)
            .collect::<Result<_, _>>()?)
    }

    /// A write that changes nothing leaves the resourceVersion alone.
    async fn apply(&self, kind: Kind, mut object: Value) -> Outcome<Value> {
        (object["apiVersion"], object["kind"]) = (
            format!("{}/{}", kind[0], kind[1])
                .trim_start_matches('/')
                .into(),
            kind[2].into(),
        );
        let (api, name) = (
            self.api(kind, text(&object["metadata"]["namespace"])),
            text(&object["metadata"]["name"]),
        );
        Ok(serde_json::to_value(
            api.patch(
                name,
                &PatchParams::apply("stand-in").force(),
                &Patch::Apply(&object),
            )
            .await?,
        )?)
    }

    /// Runs `reconcile` whenever an object of one of these kinds changes.
    async fn control(&self, kinds: &[Kind], reconcile: impl AsyncFn(&Self) -> Outcome) {
        let changed = Arc::new(Notify::new());
        for kind in kinds {
            let (api, changed) = (self.api(*kind, ""), changed.clone());
            tokio::spawn(async move {
                loop {
                    if let Ok(events) = api
                        .watch(&WatchParams::default().disable_bookmarks(), "0")
                        .await
                    {
                        events.for_each(async |_| changed.notify_one()).await;
                    }
                    tokio::time::sleep(Duration::from_millis(500)).await;
                }
            });
        }
        loop {
            changed.notified().await;
            while let Err(error) = reconcile(self).await {
                println!("reconciling again after: {error}");
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        }
    }
}

fn serve_probes() -> Outcome {
    for mut connection in std::net::TcpListener::bind("0.0.0.0:8081")?
        .incoming()
        .flatten()
    {
        let status = if has_defect("never-ready") {
            "503 Service Unavailable"
        } else {
            "200 OK"
        };
        let _ = connection
            .read(&mut [0; 1024])
            .and_then(|_| write!(connection, "HTTP/1.1 {status}\r\nContent-Length: 0\r\n\r\n"));
    }
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome {
    println!("the stand-in has started");
    if has_defect("crash-at-start") {
        return Err("the planted crash at start".into());
    }
    let cluster = Cluster(Client::try_default().await?);
    if has_defect("logs-secrets") {
        println!(
            "{:?}",
            cluster
                .list(["", "v1", "Secret", "secrets"])
                .await?
                .iter()
                .filter(|secret| secret["type"] == "Opaque")
                .collect::<Vec<_>>()
        );
    }
    std::thread::spawn(serve_probes);
    // As with leader election, it is ready long before it may act.
    let lease_seconds = std::env::var("LEASE_SECONDS").map_or(Ok(0), |text| text.parse())?;
    tokio::time::sleep(Duration::from_secs(lease_seconds)).await;
    let late_crash = async {
        tokio::time::sleep(Duration::from_secs(6)).await;
        assert!(!has_defect("late-crash"), "the planted late crash");
    };
    tokio::join!(
        cluster.control(intents::watched(), intents::reconcile),
        cluster.control(&conditions::WATCHED, conditions::reconcile),
        late_crash
    );
    Ok(())
}
