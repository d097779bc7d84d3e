//! Installing the release: from plain manifests, its chart, or its kustomize bundle.

use std::path::PathBuf;

use serde_json::Value;

use super::helm::{HelmInstall, Readiness};
use crate::context::Context;
use crate::fault::{Blame, Fault, Result};
use crate::limits::Limits;
use crate::proof::cluster::{ApiError, ErrorKind, Session};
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

/// Gives the manifests that were installed.
pub async fn release(
    input: &Input<'_>,
    scenario: &Scenario,
    session: &mut Session<'_>,
) -> Result<Vec<Value>> {
    let namespace = scenario.release_namespace();
    let Context { limits, stop, .. } = session.context;
    match Method::choose(input, scenario)? {
        Method::Manifests {
            of_scenario,
            of_release,
        } => {
            let mut objects = read_all(of_scenario, limits)?;
            for file in of_release {
                let values = readable(file)?
                    .objects
                    .list
                    .iter()
                    .map(|object| object.value.clone());
                objects.extend(manifests::identified(values.collect())?);
            }
            apply(objects, namespace, session).await
        }
        Method::Chart(chart) => {
            let install = HelmInstall {
                chart,
                name: scenario.definition.install.name.as_deref(),
                namespace,
                values: &scenario.values,
                ready_within: scenario.ready_within(),
                readiness: Readiness::LeftToCaller,
            };
            install.run(session).await
        }
        Method::Kustomize { bundle, overlay } => {
            let text = kustomize(&bundle.package, overlay, limits, stop).await?;
            apply(manifests::parse(&text)?, namespace, session).await
        }
    }
}

/// That a package is missing or broken is for `chart.published` to fail.
fn readable<T>(package: &Result<T>) -> Result<&T> {
    package.as_ref().map_err(|fault| fault.clone().blameless())
}

fn read_all(paths: &[PathBuf], limits: &Limits) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    for path in paths {
        all.extend(manifests::read(path, limits)?);
    }
    Ok(all)
}

async fn apply(
    manifests: Vec<Value>,
    namespace: &str,
    session: &mut Session<'_>,
) -> Result<Vec<Value>> {
    session
        .try_apply(&manifests, namespace)
        .await
        .map_err(blame)?;
    Ok(manifests)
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
