//! The API server's record of what service accounts asked for, in a cluster of relproof's own.

use std::io::{BufReader, Seek};
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::access::Cluster;
use crate::fault::{Fault, Result};
use crate::stop::Stop;
use crate::tools::DOCKER;

const POLICY_ON_NODE: &str = "/kind/audit-policy.yaml";
const LOG_FOLDER_ON_NODE: &str = "/var/log/kubernetes";
const LOG_ON_NODE: &str = "/var/log/kubernetes/audit.log";
/// Older requests are rotated away.
const LARGEST_LOG_MB: &str = "1000";
const COPY_INTERVAL: Duration = Duration::from_millis(500);

/// One stage of one request.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AuditEvent {
    #[serde(rename = "auditID")]
    pub id: String,
    pub verb: String,
    #[serde(rename = "requestURI")]
    pub uri: String,
    pub user: User,
    pub impersonated_user: Option<User>,
    /// `None` for a path such as `/metrics`.
    pub object_ref: Option<ObjectRef>,
    pub request_received_timestamp: jiff::Timestamp,
    pub annotations: Annotations,
    pub response_status: ResponseStatus,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ResponseStatus {
    pub message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct User {
    pub username: String,
    pub extra: Extra,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Extra {
    /// Of the pod that the token was made for.
    #[serde(rename = "authentication.kubernetes.io/pod-uid")]
    pub pod_uid: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ObjectRef {
    pub api_group: String,
    pub resource: String,
    pub subresource: String,
    pub namespace: String,
    pub name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Annotations {
    #[serde(rename = "authorization.k8s.io/decision")]
    pub decision: Option<Decision>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Allow,
    Forbid,
}

/// Writes a Kind configuration that turns the log on, and gives its path.
pub(super) fn write_kind_config(cluster: &Cluster) -> Result<PathBuf> {
    let arguments = [
        ("audit-policy-file", POLICY_ON_NODE),
        ("audit-log-path", LOG_ON_NODE),
        ("audit-log-maxsize", LARGEST_LOG_MB),
    ];
    let volume = |name: &str, path: &str, kind: &str| json!({"name": name, "hostPath": path, "mountPath": path, "pathType": kind});
    let volumes = [
        volume("audit-policy", POLICY_ON_NODE, "File"),
        volume("audit-log", LOG_FOLDER_ON_NODE, "DirectoryOrCreate"),
    ];
    // Kind applies the one that has its node's version of kubeadm's format.
    let patch = |version: &str, arguments: Value| {
        let patch = json!({
            "apiVersion": format!("kubeadm.k8s.io/{version}"),
            "kind": "ClusterConfiguration",
            "apiServer": {"extraArgs": arguments, "extraVolumes": volumes},
        });
        patch.to_string()
    };
    let as_list = arguments.map(|(name, value)| json!({"name": name, "value": value}));
    let config = json!({
        "apiVersion": "kind.x-k8s.io/v1alpha4",
        "kind": "Cluster",
        "kubeadmConfigPatches": [
            patch("v1beta3", Value::from_iter(arguments)),
            patch("v1beta4", Value::from_iter(as_list)),
        ],
    });
    cluster.lease.write("kind.json", config.to_string())
}

/// Copies the log's policy into the node as soon as that exists, and so before its API server
/// starts. A mount would fail wherever Docker cannot see this machine's temporary folder.
pub(super) async fn deliver_policy(cluster: &Cluster, stop: &Stop) -> Result<()> {
    let policy = json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}],
    });
    let path = cluster
        .lease
        .write("audit-policy.json", policy.to_string())?;
    loop {
        let copy = DOCKER
            .run(["cp"])
            .arg(&path)
            .arg(format!("{}:{POLICY_ON_NODE}", cluster.node()));
        if copy.finish(stop).await?.succeeded() {
            return Ok(());
        }
        tokio::time::sleep(COPY_INTERVAL).await;
    }
}

/// The log as it stands, from a temporary file.
pub async fn read(
    cluster: &Cluster,
    stop: &Stop,
) -> Result<impl Iterator<Item = AuditEvent> + use<>> {
    let mut file = tempfile::tempfile().map_err(Fault::scratch)?;
    let copy = DOCKER.run(["exec", &cluster.node(), "cat", LOG_ON_NODE]);
    let copy = copy.writing(file.try_clone().map_err(Fault::scratch)?);
    copy.output(stop).await?;
    file.rewind().map_err(Fault::scratch)?;
    let events = serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter();
    // The last line may be half written.
    Ok(events.map_while(Result::ok))
}
