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
use crate::release::{Bundle, Chart, Package};
use crate::tools::kustomize;

pub enum Method<'a> {
    Manifests(&'a [PathBuf]),
    Chart(&'a Chart),
    Kustomize {
        bundle: &'a Bundle,
        overlay: &'a str,
    },
}

impl<'a> Method<'a> {
    /// What the scenario asks for, or else the chart, or else the bundle.
    pub fn choose(input: &'a Input, scenario: &'a Scenario) -> Option<Self> {
        let install = &scenario.definition.install;
        if !install.manifests.is_empty() {
            return Some(Self::Manifests(&install.manifests));
        }
        if let Some(Ok(chart)) = input.chart
            && install.overlay.is_none()
        {
            return Some(Self::Chart(chart));
        }
        Some(Self::Kustomize {
            bundle: input.bundle?.as_ref().ok()?,
            overlay: install.overlay.as_deref().unwrap_or(&input.overlay),
        })
    }

    pub fn is_from_folder(&self) -> bool {
        let bundle = match self {
            Self::Manifests(_) => return false,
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
    match Method::choose(input, scenario) {
        Some(Method::Manifests(paths)) => apply(read_all(paths, limits)?, namespace, session).await,
        Some(Method::Chart(chart)) => {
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
        Some(Method::Kustomize { bundle, overlay }) => {
            let text = kustomize(&bundle.package, overlay, limits, stop).await?;
            apply(manifests::parse(&text)?, namespace, session).await
        }
        None => Err(Fault::unknown("there is no chart or bundle to install")),
    }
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
