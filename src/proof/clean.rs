//! Removing what other runs have left behind.

use std::collections::BTreeSet;

use super::cluster::{Cluster, kind};
use super::container::docker;
use super::lease::{Holder, Lease, is_lease_name};
use crate::fault::{Fault, Result};
use crate::stop::Stop;

/// Removes what killed and kept runs left, and says what became of each. A cluster or a container
/// counts as relproof's only if its folder is here too, or the user names it.
pub async fn clean(named: &[String], stop: &Stop) -> Result<Vec<String>> {
    if let Some(name) = named.iter().find(|name| !is_lease_name(name)) {
        let message = format!("{name} is not a name that relproof gives a cluster");
        return Err(Fault::unknown(message).remedy("Remove it with `kind delete cluster`."));
    }
    let mut names = BTreeSet::from_iter(docker::leases(stop).await?);
    // Whoever runs only containers has no kind.
    let clusters = kind::list(stop).await.ok();
    names.extend(clusters.iter().flatten().cloned());
    names.extend(temporary_folders());
    names.retain(|name| is_lease_name(name) && (named.is_empty() || named.contains(name)));

    let mut lines = Vec::new();
    for name in names {
        let line = match Lease::holder(&name) {
            Holder::StillRunning => format!("left {name}: its run is still going"),
            Holder::Unknown(_) if named.is_empty() => {
                format!("left {name}: it may be another user's, so name it to remove it")
            }
            Holder::Ended(lease) | Holder::Unknown(lease) => {
                docker::remove_all(&lease).await?;
                let cluster = Cluster::own(lease);
                if clusters.is_some() || cluster.kubeconfig().exists() {
                    kind::remove(&cluster).await?;
                }
                cluster.lease.remove_folder()?;
                format!("removed {name}")
            }
        };
        lines.push(line);
    }
    Ok(lines)
}

fn temporary_folders() -> impl Iterator<Item = String> {
    let entries = std::fs::read_dir(std::env::temp_dir())
        .into_iter()
        .flatten();
    entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok())
}
