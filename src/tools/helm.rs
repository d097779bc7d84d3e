//! helm, given only what relproof has checked and none of the user's settings.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use itertools::Itertools;
use tempfile::TempDir;

use super::process::{Finished, Run, path_argument};
use super::programs::HELM;
use super::reused_values::copy_with_defaults;
use super::scratch::scratch_folder;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::files;
use crate::kubernetes::schema::built_in;
use crate::limits::{Limit, Limits};
use crate::oci::Digest;
use crate::policy::format::Values;
use crate::release::Package;
use crate::spec::AssumedCluster;

/// What helm says when a sound chart lacks something that only its user can give.
const NEEDS_INPUT: [&str; 3] = [
    "execution error at",
    "values don't meet the specifications",
    "missing in charts/ directory",
];
const NEEDS_OTHER_KUBERNETES: &str = "chart requires kubeVersion";
/// What helm says of a values file, which is the user's and not the release's.
const BAD_VALUES: &str = "failed to parse";
/// It is about an option that relproof's users cannot give.
const ADVICE: &str = "Use --debug flag to render out invalid YAML";

/// What came of rendering a chart that is not at fault.
#[derive(Debug)]
pub enum Templated {
    Manifests(String),
    /// It lacks something that only its user can give.
    NeedsInput {
        complaint: String,
    },
}

/// What a chart is rendered for.
#[derive(Clone, Copy)]
pub enum Occasion<'a> {
    Install,
    Upgrade,
    /// With these defaults in place of its own.
    ReusingValues(&'a [u8]),
}

/// Renders a chart with its defaults and then `values`. The fault is broken if the chart is.
pub async fn template(
    chart: &Package,
    values: Option<&Values>,
    occasion: Occasion<'_>,
    cluster: &AssumedCluster,
    context: &Context,
) -> Result<Templated> {
    let helm = Helm::new()?;
    let chart = match occasion {
        Occasion::Install | Occasion::Upgrade => helm.chart(chart)?,
        Occasion::ReusingValues(defaults) => helm.copy(chart, defaults, &context.limits)?,
    };
    let apis = built_in_apis().chain(cluster.api_versions.clone());
    let run = helm
        .run(["template", "release", "--include-crds"])
        .arg(chart)
        .args(matches!(occasion, Occasion::Upgrade).then_some("--is-upgrade"))
        .args(["--kube-version", &cluster.kube_version])
        .args(apis.map(|api| format!("--api-versions={api}")))
        .args(helm.values(values, &context.limits)?);
    interpret(run.finish(&context.stop).await?)
}

/// A chart may ask for `policy/v1/PodDisruptionBudget` or `apiregistration.k8s.io/v1`, which only
/// a real cluster tells helm of.
pub fn built_in_apis() -> impl Iterator<Item = String> {
    built_in::kinds()
        .filter(|(api_version, _)| built_in::is_stable(api_version))
        .flat_map(|(api_version, kind)| [api_version.to_owned(), format!("{api_version}/{kind}")])
        .unique()
}

fn interpret(mut finished: Finished) -> Result<Templated> {
    if finished.succeeded() {
        return Ok(Templated::Manifests(finished.stdout));
    }
    finished.stderr = finished.stderr.replace(ADVICE, "");
    let complaint = finished.complaint();
    let says = |words: &str| finished.stderr.contains(words);
    match finished.code {
        Some(_) if NEEDS_INPUT.into_iter().any(says) => Ok(Templated::NeedsInput { complaint }),
        Some(_) if says(NEEDS_OTHER_KUBERNETES) => Err(Fault::unknown(complaint)
            .remedy("Give --kube-version, or set chart.kubeVersion in the policy.")),
        Some(1) if !says(BAD_VALUES) => Err(Fault::broken(complaint)),
        _ => Err(Fault::unknown(complaint)),
    }
}

/// A home for helm's runs and the files that they read, removed when this is dropped.
pub struct Helm {
    home: TempDir,
}

impl Helm {
    pub fn new() -> Result<Self> {
        Ok(Self {
            home: scratch_folder()?,
        })
    }

    pub fn run<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Run {
        HELM.run(args).isolated(self.home.path(), &[])
    }

    /// The argument that names a chart.
    pub fn chart(&self, package: &Package) -> Result<PathBuf> {
        match package {
            Package::Archive(bytes) => self.write(".tgz", bytes),
            Package::Folder(folder) => path_argument(folder),
        }
    }

    fn copy(&self, chart: &Package, defaults: &[u8], limits: &Limits) -> Result<PathBuf> {
        let folder = self.home.path().join("chart");
        std::fs::create_dir(&folder).map_err(Fault::scratch)?;
        copy_with_defaults(chart, defaults, &folder, limits)?;
        Ok(folder)
    }

    /// The options for sets of values, of which the last wins.
    pub fn values<'a>(
        &self,
        sets: impl IntoIterator<Item = &'a Values>,
        limits: &Limits,
    ) -> Result<Vec<OsString>> {
        let mut options = Vec::new();
        for set in sets {
            for file in &set.files {
                let content = files::read(file, Limit::FileSize, limits)?;
                options.extend(self.values_option(&content)?);
            }
            let inline = serde_json::Value::from(set.inline.clone()).to_string();
            options.extend(self.values_option(inline.as_bytes())?);
        }
        Ok(options)
    }

    /// Names a copy, because helm would read a comma in a path as a list, and a URL as a download.
    pub fn values_option(&self, content: &[u8]) -> Result<[OsString; 2]> {
        Ok(["--values".into(), self.write(".yaml", content)?.into()])
    }

    fn write(&self, suffix: &str, bytes: &[u8]) -> Result<PathBuf> {
        let name = format!("{}{suffix}", Digest::of(bytes).hex());
        let path = self.home.path().join(name);
        std::fs::write(&path, bytes).map_err(Fault::scratch)?;
        Ok(path)
    }
}
