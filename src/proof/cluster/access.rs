//! A cluster's name and its private kubeconfig, whether relproof makes it or the user named it.

use std::path::{Path, PathBuf};

use kube::config::Kubeconfig;

use crate::fault::{Fault, Result};
use crate::proof::lease::Lease;
use crate::tools::Run;

const KUBECONFIG: &str = "kubeconfig";

pub struct Cluster {
    pub name: String,
    /// relproof makes it and removes it. Otherwise it is the user's.
    pub is_own: bool,
    /// The user lets an apply replace objects that were there.
    pub may_be_overwritten: bool,
    /// Its folder holds the kubeconfig.
    pub lease: Lease,
}

impl Cluster {
    /// Nothing exists in Docker until Kind creates it.
    pub fn own(lease: Lease) -> Self {
        Self {
            name: lease.name.clone(),
            is_own: true,
            may_be_overwritten: false,
            lease,
        }
    }

    /// Makes a private copy of the kubeconfig that holds the one context, so that no child can
    /// reach another.
    pub fn existing(kubeconfig: &Path, context: Option<&str>) -> Result<Self> {
        let config = read_one_context(kubeconfig, context)?;
        let cluster = Self {
            name: config.current_context.clone().unwrap_or_default(),
            is_own: false,
            ..Self::own(Lease::take()?)
        };
        let copy = serde_json::to_vec(&config).unwrap_or_default();
        cluster.lease.write(KUBECONFIG, copy)?;
        Ok(cluster)
    }

    /// The container that Kind makes for it.
    pub(super) fn node(&self) -> String {
        format!("{}-control-plane", self.name)
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.lease.folder.join(KUBECONFIG)
    }

    /// Points a child at this cluster. A user's cluster may need the user's environment to log in.
    /// relproof's own gets none of it.
    pub fn connect(&self, run: Run) -> Run {
        let run = if self.is_own {
            run.isolated(&self.lease.folder, &[])
        } else {
            run.inheriting()
        };
        run.env("KUBECONFIG", self.kubeconfig())
    }
}

/// The kubeconfig with only the named context, or else its current one.
fn read_one_context(path: &Path, context: Option<&str>) -> Result<Kubeconfig> {
    let shown = path.display();
    let absolute = std::path::absolute(path).map_err(Fault::scratch)?;
    // The parser's own message may quote a token.
    let mut config = Kubeconfig::read_from(absolute)
        .map_err(|_| Fault::unknown(format!("{shown} is not a readable kubeconfig")))?;

    let name = context.or(config.current_context.as_deref());
    let name = name.unwrap_or_default().to_owned();
    config.contexts.retain(|named| named.name == name);
    let first = config.contexts.first();
    let Some(chosen) = first.and_then(|named| named.context.clone()) else {
        let fault = Fault::unknown(format!("{shown} has no context `{name}`"));
        return Err(fault.remedy("Name one with --context."));
    };
    config.clusters.retain(|named| named.name == chosen.cluster);
    let user = chosen.user.as_ref();
    config.auth_infos.retain(|named| Some(&named.name) == user);
    config.current_context = Some(name);
    Ok(config)
}
