//! Removing this run's cluster, and those that other runs left behind.

use std::collections::BTreeSet;

use super::access::{Cluster, Owner, is_own_name};
use super::kind;
use crate::fault::{Fault, Result};
use crate::stop::Stop;

/// Of a user's cluster, only the copy of the kubeconfig goes. It runs to its end whatever signal or
/// deadline has come.
pub async fn remove(cluster: &Cluster) -> Result<()> {
    if cluster.is_own {
        let remedy = format!("Run `relproof clean {}`.", cluster.name);
        let deleted = kind::delete(cluster).await;
        deleted.map_err(|fault| fault.remedy(remedy))?;
    }
    cluster.remove_folder()
}

/// Removes what killed and kept runs left, and says what became of each. A cluster counts as
/// relproof's only if its folder is here too, or the user names it.
pub async fn clean(named: &[String], stop: &Stop) -> Result<Vec<String>> {
    if let Some(name) = named.iter().find(|name| !is_own_name(name)) {
        let message = format!("{name} is not a name that relproof gives a cluster");
        return Err(Fault::unknown(message).remedy("Remove it with `kind delete cluster`."));
    }
    let mut names = leftovers(stop).await?;
    if !named.is_empty() {
        names.retain(|name| named.contains(name));
    }
    let mut lines = Vec::new();
    for name in names {
        let line = match Cluster::owner(&name) {
            Owner::StillRunning => format!("left {name}: its run is still going"),
            Owner::Unknown(_) if named.is_empty() => {
                format!("left {name}: it may be another user's, so name it to remove it")
            }
            Owner::Ended(cluster) | Owner::Unknown(cluster) => {
                remove(&cluster).await?;
                format!("removed {name}")
            }
        };
        lines.push(line);
    }
    Ok(lines)
}

/// The Kind clusters and the temporary folders that are named as relproof names its clusters.
async fn leftovers(stop: &Stop) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::from_iter(kind::list(stop).await?);
    if let Ok(entries) = std::fs::read_dir(std::env::temp_dir()) {
        let readable = entries.flatten();
        names.extend(readable.filter_map(|entry| entry.file_name().into_string().ok()));
    }
    names.retain(|name| is_own_name(name));
    Ok(names)
}
