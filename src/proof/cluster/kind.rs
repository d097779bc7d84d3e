//! Running `kind`, always with Docker and never with the user's kubeconfig.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::access::Cluster;
use super::audit_log;
use crate::fault::{Fault, Result};
use crate::oci::Platform;
use crate::stop::Stop;
use crate::text::clip;
use crate::tools::{DOCKER, KIND, Run, docker_platform};

const KIND_FINISHES_WITHIN: Duration = Duration::from_secs(600);
const STARTS_FINISH_WITHIN: Duration = Duration::from_secs(5);
const SECONDS_BEFORE_EACH_DELETION: [u64; 5] = [0, 1, 1, 2, 4];
const LONGEST_ERROR: usize = 700;

/// The platform that a node would have here. It also shows, before anything is begun, that Docker
/// and kind both work.
pub async fn node_platform(stop: &Stop) -> Result<Platform> {
    let platform = docker_platform(stop).await?;
    KIND.run(["version"]).output(stop).await?;
    Ok(platform)
}

/// A node on a busy machine may miss kind's limit on booting, so it gets a second try.
pub async fn create(cluster: &Cluster, node_image: Option<&str>, stop: &Stop) -> Result<()> {
    if create_once(cluster, node_image, stop).await.is_ok() {
        return Ok(());
    }
    kind(cluster, ["delete", "cluster"]).finish(stop).await?;
    create_once(cluster, node_image, stop).await
}

async fn create_once(cluster: &Cluster, node_image: Option<&str>, stop: &Stop) -> Result<()> {
    let creation = kind(cluster, ["create", "cluster"])
        .arg("--config")
        .arg(audit_log::write_kind_config(cluster)?)
        .args(node_image.map(|image| format!("--image={image}")));
    let finished = tokio::select! {
        finished = creation.finish(stop) => finished?,
        Err(fault) = audit_log::deliver_policy(cluster, stop) => return Err(fault),
    };
    if finished.succeeded() {
        return Ok(());
    }
    let said = first_error(&finished.stderr).unwrap_or_else(|| finished.complaint());
    let fault = Fault::unknown(format!("the cluster did not come up: {said}"));
    Err(fault.remedy(
        "Check that `kind create cluster` works here, and that the machine is not overloaded. \
         To use another node image, give --node-image.",
    ))
}

/// The line that kind marks as its error, and the next.
fn first_error(stderr: &str) -> Option<String> {
    let lines: Vec<&str> = stderr
        .lines()
        .skip_while(|line| !line.starts_with("ERROR"))
        .filter(|line| !line.trim().is_empty())
        .take(2)
        .collect();
    if lines.is_empty() {
        return None;
    }
    Some(clip(&lines.join(" "), LONGEST_ERROR))
}

pub async fn load(cluster: &Cluster, archive: &Path, stop: &Stop) -> Result<()> {
    let run = kind(cluster, ["load", "image-archive"]).arg(archive);
    run.output(stop).await?;
    Ok(())
}

/// The names of all the Kind clusters on this machine, whoever made them.
pub async fn list(stop: &Stop) -> Result<Vec<String>> {
    let run = with_docker(KIND.run(["get", "clusters"]));
    let names = run.output(stop).await?;
    Ok(names.lines().map(str::to_owned).collect())
}

/// Of a user's cluster, only the copy of the kubeconfig goes. It runs to its end whatever signal or
/// deadline has come.
pub async fn remove(cluster: &Cluster) -> Result<()> {
    if cluster.is_own {
        let remedy = format!("Run `relproof clean {}`.", cluster.name);
        delete(cluster)
            .await
            .map_err(|fault| fault.remedy(remedy))?;
    }
    cluster.lease.remove_folder()
}

/// The daemon may still be making a node whose `docker run` was interrupted, so it is asked until
/// there is none.
async fn delete(cluster: &Cluster) -> Result<()> {
    let stop = Stop::never();
    let_starts_finish(cluster, &stop).await;
    for pause in SECONDS_BEFORE_EACH_DELETION {
        tokio::time::sleep(Duration::from_secs(pause)).await;
        let deletion = kind(cluster, ["delete", "cluster"]).finish(&stop).await?;
        // kind writes the kubeconfig last, so with one there, no node is still being made.
        let node_may_appear = pause == 0 && !cluster.kubeconfig().exists();
        let has_nodes = has_nodes(cluster, &stop).await?;
        if deletion.succeeded() && !has_nodes && !node_may_appear {
            return Ok(());
        }
    }
    let message = format!("the cluster {} could not be removed", cluster.name);
    Err(Fault::unknown(message))
}

/// On cgroup v1, runc freezes a container for a moment as it starts it. A node that is killed in
/// that moment keeps a frozen process, and Docker can never remove it.
async fn let_starts_finish(cluster: &Cluster, stop: &Stop) {
    let script = "systemctl stop kubelet; while pidof runc; do sleep 0.1; done";
    let run = DOCKER.run(["exec", &cluster.node(), "sh", "-c", script]);
    // There may be no node yet.
    let _ = run.timeout(STARTS_FINISH_WITHIN).finish(stop).await;
}

async fn has_nodes(cluster: &Cluster, stop: &Stop) -> Result<bool> {
    let filter = format!("label=io.x-k8s.kind.cluster={}", cluster.name);
    let containers = DOCKER.run(["ps", "--all", "--quiet", "--filter", &filter]);
    Ok(!containers.output(stop).await?.is_empty())
}

fn kind(cluster: &Cluster, command: [&str; 2]) -> Run {
    let run = KIND
        .run(command)
        .args(["--name", &cluster.name])
        .isolated(&cluster.lease.folder, &["DOCKER_", "SSH_AUTH_SOCK"])
        .env("KUBECONFIG", cluster.kubeconfig())
        .env("DOCKER_CONFIG", docker_config().unwrap_or_default())
        .timeout(KIND_FINISHES_WITHIN);
    with_docker(run)
}

fn with_docker(kind: Run) -> Run {
    kind.env("KIND_EXPERIMENTAL_PROVIDER", "docker")
}

/// The user's own, which a child with another home would not find.
fn docker_config() -> Option<PathBuf> {
    match std::env::var_os("DOCKER_CONFIG") {
        Some(folder) => Some(folder.into()),
        None => Some(std::env::home_dir()?.join(".docker")),
    }
}
