//! What helm does with the release's chart, or with one that it needs.

use std::ffi::OsString;
use std::time::Duration;

use itertools::Itertools;
use serde_json::Value;

use super::blame::{blame, blame_for_upgrade};
use super::rehearsal::require_room;
use crate::fault::{Fault, Result};
use crate::gather;
use crate::proof::cluster::object::title;
use crate::proof::cluster::{HelmRelease, Part, Session, is_test, object};
use crate::proof::scenario::{InstallValues, manifests};
use crate::release::Chart;
use crate::tools::helm::built_in_apis;
use crate::tools::{Helm, Run};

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
        let mut command = vec!["install"];
        if !session.cluster.is_own {
            self.require_free_name(session).await?;
            self.create_new_crds(session).await?;
            command.push("--skip-crds");
        }
        if self.readiness == Readiness::AwaitedByHelm {
            command.push("--wait");
        }
        self.deliver(&command, blame, session).await
    }

    /// As a user's would, it leaves `crds/` alone. Gives the manifests that are now installed.
    pub async fn upgrade(&self, session: &mut Session<'_>) -> Result<Vec<Value>> {
        let limits = session.context.limits;
        let blame = |complaint| {
            let crds = gather::crds(&self.chart.bundle.package, &limits);
            blame_for_upgrade(complaint, &crds.unwrap_or_default())
        };
        self.deliver(&["upgrade"], blame, session).await
    }

    /// Runs a command that takes the chart and its values.
    async fn deliver(
        &self,
        words: &[&str],
        blame: impl Fn(String) -> Fault,
        session: &mut Session<'_>,
    ) -> Result<Vec<Value>> {
        let helm = Helm::new()?;
        let (chart, values) = (
            helm.chart(&self.chart.bundle.package)?,
            self.values_options(&helm)?,
        );
        let command = |options: &[&str], session: &Session| {
            let command = helm.run(words).args(options).args(&values);
            self.with_hooks(command, session).arg(&chart)
        };
        if !session.cluster.is_own {
            let rehearsal = command(&["--dry-run=server", "--output=json"], session);
            let rehearsed = finish(rehearsal, &blame, session).await?;
            require_room(&rehearsed, self.release(), session).await?;
        }
        finish(command(&[], session), &blame, session).await?;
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
    pub async fn preview(&self, option: Option<&str>, session: &Session<'_>) -> Result<Vec<Value>> {
        let helm = Helm::new()?;
        let (version, apis) = tokio::try_join!(session.api.version(), session.api.api_versions())?;
        let apis = built_in_apis().chain(apis);
        let command = helm
            .run(["template", &format!("--kube-version={version}")])
            .args(option)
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
        let mut crds = gather::crds(&self.chart.bundle.package, &session.context.limits)?;
        if !crds.is_empty() {
            // Only helm can tell which subcharts the values turn off.
            let rendered = self.preview(Some("--include-crds"), session).await?;
            let is_rendered = |crd: &Value| rendered.iter().any(|other| title(other) == title(crd));
            crds.retain(|crd| rendered.is_empty() || is_rendered(crd));
        }
        for crd in crds {
            let collection = session.api.collection_of(&crd, self.namespace).await?;
            if collection.get(object::name(&crd)).await?.is_none() {
                new_crds.push(crd);
            }
        }
        session.apply(&new_crds, self.namespace, Part::SetUp).await
    }

    /// To the first revision. Gives the manifests that are now installed.
    pub async fn roll_back(&self, session: &mut Session<'_>) -> Result<Vec<Value>> {
        let helm = Helm::new()?;
        let command = self.with_hooks(helm.run(["rollback"]), session).arg("1");
        finish(command, blame, session).await?;
        self.installed_manifests(&helm, session).await
    }

    /// Gives the number of tests.
    pub async fn test(&self, session: &Session<'_>) -> Result<usize> {
        let (helm, stop) = (Helm::new()?, &session.context.stop);
        let hooks = self.release().hooks(&helm, session.cluster, stop).await?;
        let runs = |hook: &&Value| is_test(hook) && matches!(object::kind(hook), "Pod" | "Job");
        let tests = hooks.iter().filter(runs).count();
        if tests == 0 {
            return Err(Fault::unknown("the chart has no test with these values")
                .remedy("Give the values that turn its tests on, or leave out --helm-test."));
        }
        finish(self.with_hooks(helm.run(["test"]), session), blame, session).await?;
        Ok(tests)
    }

    /// It waits for hooks, and not for the objects to go.
    pub async fn uninstall(&self, session: &Session<'_>) -> Result<()> {
        let helm = Helm::new()?;
        let command = helm.run(["uninstall", "--cascade=foreground"]);
        finish(self.with_hooks(command, session), blame, session).await?;
        Ok(())
    }

    /// Completes a command that may wait for hooks.
    fn with_hooks(&self, command: Run, session: &Session) -> Run {
        let seconds = self.ready_within.as_secs().max(1);
        let command = self.on_release(command.arg(format!("--timeout={seconds}s")), session);
        // helm's timeout applies to each of its waits, and hooks come before and after.
        command.timeout(2 * self.ready_within + EXTRA_TIME)
    }

    async fn installed_manifests(
        &self,
        helm: &Helm,
        session: &mut Session<'_>,
    ) -> Result<Vec<Value>> {
        let stop = &session.context.stop;
        if !session.cluster.is_own {
            session.record_hooks(&self.release(), stop).await?;
        }
        self.release().manifests(helm, session.cluster, stop).await
    }
}

/// Gives its standard output.
async fn finish(
    command: Run,
    blame: impl FnOnce(String) -> Fault,
    session: &Session<'_>,
) -> Result<String> {
    let finished = command.finish(&session.context.stop).await?;
    if finished.succeeded() {
        Ok(finished.stdout)
    } else {
        Err(blame(finished.complaint()))
    }
}
