//! Installing the release: from plain manifests, its chart, or its kustomize bundle.

use std::path::PathBuf;

use serde_json::Value;

use super::helm::{HelmInstall, Readiness};
use super::survey::Survey;
use crate::context::Context;
use crate::fault::{Blame, Fault, Result};
use crate::limits::Limits;
use crate::policy::Route;
use crate::proof::cluster::{ApiError, ErrorKind, Part, Session};
use crate::proof::halt::Halt;
use crate::proof::input::Input;
use crate::proof::scenario::{Scenario, manifests};
use crate::release::{Bundle, Chart, Manifests, Package};
use crate::tools::kustomize;

pub enum Method<'a> {
    Manifests {
        of_scenario: &'a [PathBuf],
        of_release: &'a [Result<Manifests>],
    },
    Chart(&'a Chart),
    Kustomize {
        bundle: &'a Bundle,
        overlay: &'a str,
    },
}

impl<'a> Method<'a> {
    /// The manifests that the scenario and the command line ask for, or else the chart, the bundle
    /// or the policy's manifests. The fault is that of a package that cannot be read.
    pub fn choose(input: &'a Input, scenario: &'a Scenario) -> Result<Self> {
        let install = &scenario.definition.install;
        if !install.manifests.is_empty() || input.prefers_manifests {
            return Ok(Self::Manifests {
                of_scenario: &install.manifests,
                of_release: if input.prefers_manifests {
                    input.manifests
                } else {
                    &[]
                },
            });
        }
        if let Some(chart) = input.chart
            && install.overlay.is_none()
        {
            return readable(chart).map(Self::Chart);
        }
        if let Some(bundle) = input.bundle {
            return Ok(Self::Kustomize {
                bundle: readable(bundle)?,
                overlay: install.overlay.as_deref().unwrap_or(&input.overlay),
            });
        }
        if input.manifests.is_empty() || install.overlay.is_some() {
            return Err(Fault::unknown("there is no chart or bundle to install"));
        }
        Ok(Self::Manifests {
            of_scenario: &[],
            of_release: input.manifests,
        })
    }

    pub fn is_from_folder(&self) -> bool {
        let bundle = match self {
            Self::Manifests { .. } => return false,
            Self::Chart(chart) => &chart.bundle,
            Self::Kustomize { bundle, .. } => bundle,
        };
        matches!(bundle.package, Package::Folder(_))
    }
}

/// A release that is ready to be put into a cluster.
pub struct Installation<'a> {
    content: Content<'a>,
    namespace: &'a str,
}

enum Content<'a> {
    Manifests(Vec<Value>),
    Chart(HelmInstall<'a>),
}

impl<'a> Installation<'a> {
    /// The Helm release's. The previous release is installed under it too, whatever its chart is called.
    pub fn release_name(input: &Input<'a>, scenario: &'a Scenario) -> Option<&'a str> {
        let of_chart = input
            .chart
            .and_then(|chart| Some(&chart.as_ref().ok()?.metadata.name));
        let stated = scenario.definition.install.name.as_ref();
        stated.or(of_chart).map(String::as_str)
    }

    pub async fn of(
        input: &'a Input<'_>,
        name: Option<&'a str>,
        scenario: &'a Scenario,
        context: &Context,
    ) -> Result<Self> {
        let namespace = scenario.release_namespace();
        let Context { limits, stop, .. } = context;
        let content = match Method::choose(input, scenario)? {
            Method::Manifests {
                of_scenario,
                of_release,
            } => Content::Manifests(read_all(of_scenario, of_release, limits)?),
            Method::Chart(chart) => Content::Chart(HelmInstall {
                chart,
                name,
                namespace,
                values: &scenario.values,
                ready_within: scenario.ready_within(),
                readiness: Readiness::LeftToCaller,
            }),
            Method::Kustomize { bundle, overlay } => {
                let text = kustomize(bundle, overlay, limits, stop).await?;
                Content::Manifests(manifests::parse(&text)?)
            }
        };
        Ok(Self { content, namespace })
    }

    /// The dotted path of each of the chart's values that the proof sets.
    pub fn overridden_values(&self) -> Vec<String> {
        match &self.content {
            Content::Manifests(_) => Vec::new(),
            Content::Chart(chart) => chart.values.paths(),
        }
    }

    pub async fn survey(&self, route: Route, survey: &mut Survey<'_, '_>) -> Result<(), Halt> {
        match &self.content {
            Content::Manifests(manifests) => Ok(survey
                .manifests(manifests, self.namespace, Part::Release)
                .await?),
            Content::Chart(chart) => survey.chart(chart, route).await,
        }
    }

    /// Gives the manifests that were installed.
    pub async fn install(&self, session: &mut Session<'_>) -> Result<Vec<Value>> {
        match &self.content {
            Content::Manifests(manifests) => apply(manifests, self.namespace, session).await,
            Content::Chart(chart) => chart.run(session).await,
        }
    }

    /// Manifests are applied over the old ones, and nothing is pruned, as with `kubectl apply`.
    pub async fn upgrade(&self, session: &mut Session<'_>) -> Result<Vec<Value>> {
        match &self.content {
            Content::Manifests(_) => self.install(session).await,
            Content::Chart(chart) => chart.upgrade(session).await,
        }
    }

    /// This is the release that was installed first.
    pub async fn roll_back(&self, session: &mut Session<'_>) -> Result<Vec<Value>> {
        match &self.content {
            Content::Manifests(_) => self.install(session).await,
            Content::Chart(chart) => chart.roll_back(session).await,
        }
    }

    /// Gives the number of tests.
    pub async fn test(&self, session: &Session<'_>) -> Result<usize> {
        match &self.content {
            Content::Manifests(_) => Err(Fault::unknown(
                "--helm-test needs a chart, and none was installed",
            )),
            Content::Chart(chart) => chart.test(session).await,
        }
    }

    /// It does not wait for the objects to go.
    pub async fn uninstall(&self, session: &Session<'_>) -> Result<()> {
        if let Content::Chart(chart) = &self.content {
            return chart.uninstall(session).await;
        }
        for object in session.ledger.created(Part::Release).into_iter().rev() {
            object.delete().await?;
        }
        Ok(())
    }
}

/// That a package is missing or broken is for `chart.published` to fail.
fn readable<T>(package: &Result<T>) -> Result<&T> {
    package.as_ref().map_err(|fault| fault.clone().blameless())
}

fn read_all(
    paths: &[PathBuf],
    of_release: &[Result<Manifests>],
    limits: &Limits,
) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    for path in paths {
        all.extend(manifests::read(path, limits)?);
    }
    for file in of_release {
        let objects = readable(file)?.objects.list.iter();
        let values = objects.map(|object| object.value.clone());
        all.extend(manifests::identified(values.collect())?);
    }
    Ok(all)
}

async fn apply(
    manifests: &[Value],
    namespace: &str,
    session: &mut Session<'_>,
) -> Result<Vec<Value>> {
    let applied = session.try_apply(manifests, namespace, Part::Release).await;
    applied.map_err(blame)?;
    Ok(manifests.to_vec())
}

/// The API server's word that an object is invalid is a word on the release.
fn blame(ApiError { kind, fault }: ApiError) -> Fault {
    if kind == ErrorKind::Invalid {
        Fault::broken(fault.message)
    } else if fault.blame == Blame::Missing {
        fault.blameless()
    } else {
        fault
    }
}
