//! What helm calls a release: one installation of a chart.

use super::access::Cluster;
use crate::tools::Run;

pub struct HelmRelease {
    pub name: String,
    pub namespace: String,
}

impl HelmRelease {
    /// Completes a helm command with the cluster, the namespace and the release's name.
    pub fn complete(&self, command: Run, cluster: &Cluster) -> Run {
        let command = command.arg(format!("--namespace={}", self.namespace));
        cluster.connect(command).args(["--", &self.name])
    }
}
