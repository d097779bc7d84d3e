//! `helm install`, of the release's chart or of one that it needs.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use serde_json::Value;

use crate::fault::{Fault, Result};
use crate::proof::cluster::{HelmRelease, Part, Session, object};
use crate::proof::scenario::{InstallValues, manifests};
use crate::release::Chart;
use crate::tools::helm::built_in_apis;
use crate::tools::{Helm, Run};
use crate::{gather, yaml};

/// What helm says when the cluster, or what is missing from the set-up, is the trouble.
const NOT_THE_CHARTS_FAULT: [&str; 8] = [
    "no matches for kind",
    "cluster unreachable",
    "connection refused",
    "execution error at",
    "cannot re-use a name",
    "cannot reuse a name",
    "cannot be imported",
    "is forbidden",
];
/// For the work that helm's own timeout does not cover.
const EXTRA_TIME: Duration = Duration::from_secs(60);

pub struct HelmInstall<'a> {
    pub chart: &'a Chart,
    /// The Helm release's. The default is the chart's.
    pub name: Option<&'a str>,
    pub namespace: &'a str,
    pub values: &'a InstallValues,
    pub ready_within: Duration,
    pub readiness: Readiness,
}

/// Who waits for the chart's workloads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readiness {
    AwaitedByHelm,
    LeftToCaller,
}

impl HelmInstall<'_> {
    /// Gives the manifests that were installed.
    pub async fn run(&self, session: &mut Session<'_>) -> Result<Vec<Value>> {
        let helm = Helm::new()?;
        let chart_path = helm.chart(&self.chart.bundle.package)?;
        let must_be_undone = !session.cluster.is_own;
        if must_be_undone {
            self.require_free_name(session).await?;
            self.create_new_crds(session).await?;
            session.ledger.record_helm_release(self.release());
        }
        self.install(&helm, &chart_path, session).await?;
        self.installed_manifests(&helm, session).await
    }

    fn name(&self) -> &str {
        self.name.unwrap_or(&self.chart.metadata.name)
    }

    fn release(&self) -> HelmRelease {
        HelmRelease {
            name: self.name().to_owned(),
            namespace: self.namespace.to_owned(),
        }
    }

    fn on_release(&self, command: Run, session: &Session) -> Run {
        self.release().complete(command, session.cluster)
    }

    /// The objects that it would make, with its hooks. There are none if the chart renders only
    /// against a cluster.
    pub async fn preview(&self, session: &Session<'_>) -> Result<Vec<Value>> {
        let helm = Helm::new()?;
        let (version, apis) = tokio::try_join!(session.api.version(), session.api.api_versions())?;
        let apis = built_in_apis().chain(apis);
        let command = helm
            .run(["template", &format!("--kube-version={version}")])
            .args(apis.map(|api| format!("--api-versions={api}")))
            .args(self.values_options(&helm)?);
        let command = self.on_release(command, session);
        let command = command.arg(helm.chart(&self.chart.bundle.package)?);
        let rendered = command.finish(&session.context.stop).await?.stdout;
        Ok(manifests::parse(&rendered).unwrap_or_default())
    }

    fn values_options(&self, helm: &Helm) -> Result<Vec<OsString>> {
        let layers = self.values.layers.iter();
        let options = layers.map(|layer| helm.values_option(layer.as_bytes()));
        options.flatten_ok().collect()
    }

    pub async fn require_free_name(&self, session: &Session<'_>) -> Result<()> {
        let stop = &session.context.stop;
        if self
            .release()
            .exists(&Helm::new()?, session.cluster, stop)
            .await?
        {
            let message = format!("the cluster already has a Helm release {}", self.name());
            return Err(Fault::unknown(message).remedy("Leave out --install to check that one."));
        }
        Ok(())
    }

    /// helm never removes a chart's CRDs, so the new ones are made here, which records them.
    async fn create_new_crds(&self, session: &mut Session<'_>) -> Result<()> {
        let mut new_crds = Vec::new();
        for crd in gather::crds(&self.chart.bundle.package, &session.context.limits)? {
            let collection = session.api.collection_of(&crd, self.namespace).await?;
            if collection.get(object::name(&crd)).await?.is_none() {
                new_crds.push(crd);
            }
        }
        session.apply(&new_crds, self.namespace, Part::SetUp).await
    }

    async fn install(&self, helm: &Helm, chart_path: &Path, session: &Session<'_>) -> Result<()> {
        let seconds = self.ready_within.as_secs().max(1);
        let mut command = helm.run(["install", &format!("--timeout={seconds}s")]);
        if self.readiness == Readiness::AwaitedByHelm {
            command = command.arg("--wait");
        }
        if !session.cluster.is_own {
            command = command.arg("--skip-crds");
        }
        let command = command.args(self.values_options(helm)?);
        // helm's timeout applies to each of its waits, and hooks come before and after.
        let finished = self
            .on_release(command, session)
            .arg(chart_path)
            .timeout(2 * self.ready_within + EXTRA_TIME)
            .finish(&session.context.stop)
            .await?;
        if finished.succeeded() {
            Ok(())
        } else {
            Err(blame(finished.complaint()))
        }
    }

    async fn installed_manifests(&self, helm: &Helm, session: &Session<'_>) -> Result<Vec<Value>> {
        let get = self.on_release(helm.run(["get", "manifest"]), session);
        let text = get.output(&session.context.stop).await?;
        yaml::objects(&text).map_err(Fault::unknown)
    }
}

/// helm has one exit status for every failure, so its words are read.
fn blame(complaint: String) -> Fault {
    if NOT_THE_CHARTS_FAULT
        .iter()
        .any(|words| complaint.contains(words))
    {
        Fault::unknown(complaint)
            .remedy("Give the scenario the set-up and the values that the chart needs.")
    } else {
        Fault::broken(complaint)
    }
}

/// helm gave up waiting, as opposed to seeing something fail.
pub fn ran_out_of_time(fault: &Fault) -> bool {
    let says = |words: &&str| fault.message.contains(words);
    ["timed out waiting", "deadline exceeded"].iter().any(says)
}
