//! As network-services-operator does: a Gateway under each HTTPProxy, and `DNSRecordsProgrammed` on
//! both.

use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use crate::{Cluster, GATEWAY, Kind, Outcome, condition, has_defect, items, text};

const PROXY: Kind = [
    "networking.datumapis.com",
    "v1alpha",
    "HTTPProxy",
    "httpproxies",
];
const DOMAIN: Kind = ["networking.datumapis.com", "v1alpha", "Domain", "domains"];
const ZONE: Kind = [
    "dns.networking.miloapis.com",
    "v1alpha1",
    "DNSZone",
    "dnszones",
];
const RECORD: Kind = [
    "dns.networking.miloapis.com",
    "v1alpha1",
    "DNSRecordSet",
    "dnsrecordsets",
];
pub const WATCHED: [Kind; 5] = [PROXY, GATEWAY, DOMAIN, ZONE, RECORD];
const TYPE: &str = "DNSRecordsProgrammed";
const HOSTNAME: &str = "dns.datumapis.com/hostname";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Programmed,
    DomainPending,
    ZonePending,
    Customer,
    Failed,
}

fn owned_by(proxy: &Value, name: &str) -> Value {
    let owner = json!({"apiVersion": "networking.datumapis.com/v1alpha", "kind": "HTTPProxy", "name": proxy["metadata"]["name"], "uid": proxy["metadata"]["uid"]});
    json!({"name": name, "namespace": proxy["metadata"]["namespace"], "ownerReferences": [owner]})
}

/// `None` for a hostname that is not under managed DNS.
async fn state(cluster: &Cluster, proxy: &Value, hostname: &str) -> Outcome<Option<State>> {
    let covering = |objects: Vec<Value>| {
        objects
            .into_iter()
            .find(|object| hostname.ends_with(&format!(".{}", text(&object["spec"]["domainName"]))))
    };
    let (Some(domain), Some(zone)) = (
        covering(cluster.list(DOMAIN).await?),
        covering(cluster.list(ZONE).await?),
    ) else {
        return Ok(None);
    };
    let (domain, zone) = (&domain["status"], &zone["status"]);
    let is_taken = |record: &Value| {
        record["metadata"]["annotations"][HOSTNAME] == hostname
            && record["metadata"]["ownerReferences"].is_null()
    };
    let mut metadata = owned_by(proxy, hostname);
    metadata["annotations"] = json!({HOSTNAME: hostname});
    Ok(Some(match () {
        () if condition(domain, "Verified")["status"] != "True"
            || condition(zone, "Accepted")["reason"] == "DNSZoneInUse" =>
        {
            State::Customer
        }
        () if condition(zone, "Programmed")["status"] != "True" => State::ZonePending,
        () if domain["nameservers"].is_null() => State::DomainPending,
        () if !items(&domain["nameservers"])
            .any(|server| items(&zone["nameservers"]).any(|own| *own == server["hostname"])) =>
        {
            State::Customer
        }
        () if cluster.list(RECORD).await?.iter().any(is_taken) => State::Failed,
        () => cluster
            .apply(RECORD, json!({"metadata": metadata}))
            .await
            .map_or(State::Failed, |_| State::Programmed),
    }))
}

fn reason(states: &[State]) -> Option<&'static str> {
    let is_pending = |state: &State| matches!(state, State::DomainPending | State::ZonePending);
    Some(match states.iter().max()? {
        _ if has_defect("pending-hides-failure") && states.iter().any(is_pending) => "Pending",
        State::Programmed => "AllRecordsCreated",
        State::Customer if has_defect("customer-wait-is-pending") => "Pending",
        state if is_pending(state) && !has_defect("wait-is-failure") => "Pending",
        _ => "PartialFailure",
    })
}

async fn store(cluster: &Cluster, kind: Kind, object: &Value, reason: Option<&str>) -> Outcome {
    let status = |reason: &str| {
        if reason == "AllRecordsCreated" {
            "True"
        } else {
            "False"
        }
    };
    let conditions: Vec<Value> = reason
        .map(|reason| json!({"type": TYPE, "status": status(reason), "reason": reason}))
        .into_iter()
        .collect();
    let (metadata, patch) = (
        &object["metadata"],
        Patch::Merge(json!({"status": {"conditions": conditions}})),
    );
    cluster
        .api(kind, text(&metadata["namespace"]))
        .patch_status(text(&metadata["name"]), &PatchParams::default(), &patch)
        .await?;
    Ok(())
}

async fn warn(cluster: &Cluster, gateway: &Value) -> Outcome {
    let metadata = &gateway["metadata"];
    let about = json!({"kind": "Gateway", "name": metadata["name"], "namespace": metadata["namespace"], "uid": metadata["uid"]});
    let name = format!("{}.{:x}", text(&metadata["name"]), fastrand::u64(..));
    let event = json!({"metadata": {"name": name, "namespace": metadata["namespace"]}, "involvedObject": about, "type": "Warning", "reason": "DNSRecordFailed"});
    cluster
        .apply(["", "v1", "Event", "events"], event)
        .await
        .map(drop)
}

pub async fn reconcile(cluster: &Cluster) -> Outcome {
    for proxy in cluster.list(PROXY).await? {
        let listeners: Vec<Value> = items(&proxy["spec"]["hostnames"])
            .map(|hostname| json!({"hostname": hostname}))
            .collect();
        let metadata = owned_by(&proxy, text(&proxy["metadata"]["name"]));
        let gateway = cluster
            .apply(
                GATEWAY,
                json!({"metadata": metadata, "spec": {"listeners": listeners}}),
            )
            .await?;
        let mut states = Vec::new();
        for hostname in items(&proxy["spec"]["hostnames"]) {
            states.extend(state(cluster, &proxy, text(hostname)).await?);
        }
        let (before, now) = (
            condition(&gateway["status"], TYPE)["reason"].as_str(),
            reason(&states),
        );
        if now.is_none() && has_defect("stale-condition") {
            continue;
        }
        if has_defect("brief-false-failure") && states == [State::DomainPending] {
            store(cluster, GATEWAY, &gateway, Some("PartialFailure")).await?;
        }
        store(cluster, GATEWAY, &gateway, now).await?;
        store(cluster, PROXY, &proxy, now).await?;
        let is_warning = now == Some("PartialFailure")
            || (now == Some("Pending") && has_defect("pending-warns"));
        if is_warning && (before != now || has_defect("repeats-event")) && !has_defect("no-event") {
            warn(cluster, &gateway).await?;
        }
    }
    Ok(())
}
