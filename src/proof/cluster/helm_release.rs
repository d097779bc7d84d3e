//! What helm calls a release: one installation of a chart.

use serde_json::Value;

use super::access::Cluster;
use crate::fault::{Fault, Result};
use crate::kubernetes::hook_events;
use crate::stop::Stop;
use crate::tools::{Helm, Run};
use crate::yaml;

/// helm 3 lists only some states unless asked, and helm 4 has no `--all`.
const EVERY_STATE: [&str; 6] = [
    "--deployed",
    "--failed",
    "--pending",
    "--superseded",
    "--uninstalled",
    "--uninstalling",
];

#[derive(Clone, PartialEq, Eq)]
pub struct HelmRelease {
    pub name: String,
    pub namespace: String,
}

impl HelmRelease {
    /// Completes a helm command with the cluster, the namespace and the release's name.
    pub fn complete(&self, command: Run, cluster: &Cluster) -> Run {
        self.in_namespace(command, cluster).args(["--", &self.name])
    }

    /// Asks for a list, since `helm status` fails alike for a release that is absent and for a
    /// cluster that does not answer.
    pub async fn exists(&self, helm: &Helm, cluster: &Cluster, stop: &Stop) -> Result<bool> {
        let list = helm
            .run(["list", "--short", &format!("--filter=^{}$", self.name)])
            .args(EVERY_STATE);
        let names = self.in_namespace(list, cluster).output(stop).await?;
        Ok(names.lines().any(|name| name == self.name))
    }

    /// What it has installed, without its hooks.
    pub async fn manifests(
        &self,
        helm: &Helm,
        cluster: &Cluster,
        stop: &Stop,
    ) -> Result<Vec<Value>> {
        self.objects(helm.run(["get", "manifest"]), cluster, stop)
            .await
    }

    pub async fn hooks(&self, helm: &Helm, cluster: &Cluster, stop: &Stop) -> Result<Vec<Value>> {
        self.objects(helm.run(["get", "hooks"]), cluster, stop)
            .await
    }

    async fn objects(&self, command: Run, cluster: &Cluster, stop: &Stop) -> Result<Vec<Value>> {
        let text = self.complete(command, cluster).output(stop).await?;
        yaml::objects(&text).map_err(Fault::unknown)
    }

    pub(super) fn owns(&self, stored: &Value) -> bool {
        let annotations = &stored["metadata"]["annotations"];
        annotations["meta.helm.sh/release-name"] == self.name.as_str()
            && annotations["meta.helm.sh/release-namespace"] == self.namespace.as_str()
    }

    fn in_namespace(&self, command: Run, cluster: &Cluster) -> Run {
        cluster.connect(command.arg(format!("--namespace={}", self.namespace)))
    }
}

pub fn is_hook(manifest: &Value) -> bool {
    manifest["metadata"]["annotations"]["helm.sh/hook"].is_string()
}

/// The chart tells helm not to delete it.
pub(super) fn is_kept(manifest: &Value) -> bool {
    manifest["metadata"]["annotations"]["helm.sh/resource-policy"].is_string()
}

/// `helm test` runs it.
pub fn is_test(manifest: &Value) -> bool {
    let events = hook_events(manifest);
    events
        .iter()
        .any(|event| event == "test" || event == "test-success")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_test_is_known_in_any_case_as_helm_knows_it() {
        let hook = |events| json!({"metadata": {"annotations": {"helm.sh/hook": events}}});
        assert!(is_test(&hook("post-install, Test")));
        assert!(!is_test(&hook("post-install")));
    }
}
