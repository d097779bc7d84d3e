//! As dns-api does: one EndpointRecordSet for each Gateway that has an address and an accepted
//! route.

use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use crate::{Cluster, GATEWAY, Kind, Outcome, condition, has_defect, items, text};

const ROUTE: Kind = ["gateway.networking.k8s.io", "v1", "HTTPRoute", "httproutes"];
const INTENT: Kind = [
    "endpoint.dns.appthrust.io",
    "v1alpha1",
    "EndpointRecordSet",
    "endpointrecordsets",
];
const NAMESPACE: &str = "dns-api-system";
const GATEWAY_LABEL: &str = "gateway.endpoint.dns.appthrust.io/gateway-name";

pub fn watched() -> &'static [Kind] {
    if has_defect("watches-only-parents") {
        &[GATEWAY, ROUTE]
    } else {
        &[GATEWAY, ROUTE, INTENT]
    }
}

fn wanted(gateway: &Value, routes: &[Value]) -> Option<Value> {
    let name = text(&gateway["metadata"]["name"]);
    let is_accepted = |parent: &Value| {
        parent["parentRef"]["name"] == name && condition(parent, "Accepted")["status"] == "True"
    };
    let accepted = routes
        .iter()
        .filter(|route| items(&route["status"]["parents"]).any(is_accepted));
    let hostnames: Vec<&Value> = accepted
        .flat_map(|route| items(&route["spec"]["hostnames"]))
        .collect();
    let targets = gateway["status"]["addresses"]
        .as_array()
        .filter(|_| !hostnames.is_empty())?;
    let labels =
        json!({"app.kubernetes.io/managed-by": "dns-api-gateway-endpoint", GATEWAY_LABEL: name});
    Some(json!({
        "metadata": {"name": format!("{name}-5d41402abc"), "namespace": NAMESPACE, "labels": labels},
        "spec": {"hostnames": hostnames, "targets": targets},
    }))
}

pub async fn reconcile(cluster: &Cluster) -> Outcome {
    let (routes, existing) = (cluster.list(ROUTE).await?, cluster.list(INTENT).await?);
    let wanted: Vec<Value> = cluster
        .list(GATEWAY)
        .await?
        .iter()
        .filter_map(|gateway| wanted(gateway, &routes))
        .collect();
    let is_same = |a: &Value, b: &Value| a["metadata"]["name"] == b["metadata"]["name"];
    for mut intent in wanted.iter().cloned() {
        let current = existing.iter().find(|current| is_same(current, &intent));
        let is_terminating = |current: &Value| current["metadata"]["deletionTimestamp"].is_string();
        if current.is_some_and(is_terminating) && !has_defect("writes-to-terminating") {
            continue;
        }
        if current.is_none() && has_defect("touches-parents") {
            let stamp = Patch::Merge(
                json!({"metadata": {"annotations": {"example.com/nudged": fastrand::u64(..).to_string()}}}),
            );
            cluster
                .api(ROUTE, "default")
                .patch(
                    text(&routes[0]["metadata"]["name"]),
                    &PatchParams::default(),
                    &stamp,
                )
                .await?;
        }
        if has_defect("needless-rewrites")
            && current.is_some_and(|current| current["metadata"]["finalizers"].is_null())
        {
            rewrite_later(
                cluster.clone(),
                text(&intent["metadata"]["name"]).to_owned(),
            );
        }
        if let Some(current) = current.filter(|_| has_defect("ignores-new-address")) {
            intent["spec"] = current["spec"].clone();
        }
        cluster.apply(INTENT, intent).await?;
    }
    for intent in existing
        .iter()
        .filter(|intent| !wanted.iter().any(|wanted| is_same(wanted, intent)))
    {
        let has_moved = intent["metadata"]["generation"].as_u64() > Some(1);
        if !(has_defect("ignores-withdrawal") && has_moved) || routes.is_empty() {
            cluster
                .api(INTENT, NAMESPACE)
                .delete(text(&intent["metadata"]["name"]), &Default::default())
                .await?;
        }
    }
    Ok(())
}

/// A resync that stamps the object: too rare to keep the controller from looking quiet.
fn rewrite_later(cluster: Cluster, name: String) {
    static LATEST: std::sync::Mutex<Option<tokio::task::AbortHandle>> = std::sync::Mutex::new(None);
    let task = tokio::spawn(async move {
        tokio::time::sleep(std::time::Duration::from_millis(2800)).await;
        let stamp = Patch::Merge(
            json!({"metadata": {"annotations": {"example.com/synced": fastrand::u64(..).to_string()}}}),
        );
        cluster
            .api(INTENT, NAMESPACE)
            .patch(&name, &PatchParams::default(), &stamp)
            .await
    });
    if let Some(earlier) = LATEST
        .lock()
        .ok()
        .and_then(|mut latest| latest.replace(task.abort_handle()))
    {
        earlier.abort();
    }
}
