//! Verifies a release, and proves each scenario on it.

use std::fmt;
use std::path::{Path, PathBuf};

use tokio::sync::OnceCell;

use super::{baseline, local};
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::forge::Git;
use crate::limits::Limits;
use crate::oci::Source;
use crate::policy::{LocationTemplate, Policies, Values};
use crate::proof::scenario::{Overrides, Scenario};
use crate::proof::{Input, Settings, prove};
use crate::release::Package;
use crate::report::{Command, Finding, ProofRecord, Report, Verdict};
use crate::spec::{Options, Purpose, Spec};
use crate::verify::{Verified, check_files, verify};

/// Where the image comes from.
pub enum ImageOrigin {
    Existing(Source),
    /// A folder with a Dockerfile.
    Build(PathBuf),
}

impl fmt::Display for ImageOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Existing(source) => source.fmt(f),
            Self::Build(folder) => folder.display().fmt(f),
        }
    }
}

/// An earlier release, on which each scenario must fail at an assertion.
pub struct Baseline {
    pub source: Source,
    /// Its chart or bundle, where that cannot be worked out.
    pub package: Option<LocationTemplate>,
}

/// What the command line asks for.
pub struct Request {
    pub image: ImageOrigin,
    pub options: Options,
    /// With none, those that the policy requires.
    pub scenario_files: Vec<PathBuf>,
    pub overrides: Overrides,
    pub baseline: Option<Baseline>,
    pub settings: Settings,
}

/// A request that has been checked, with all that it needs from this machine.
pub struct Job {
    request: Request,
    policies: Policies,
    /// As far as it is known before an image is built.
    provisional_spec: Spec,
    pub scenarios: Vec<Scenario>,
}

impl Request {
    fn spec(&self, source: &Source, policies: &Policies, mut options: Options) -> Result<Spec> {
        if matches!(source, Source::Daemon(_)) {
            options.purpose = Purpose::Run;
        }
        let spec = Spec::resolve(source, policies, options)?;
        check_files(&spec)?;
        match &self.baseline {
            Some(baseline) => spec.with_baseline(&baseline.source, baseline.package.as_ref()),
            None => Ok(spec),
        }
    }

    fn scenarios(&self, spec: &Spec, limits: &Limits) -> Result<Vec<Scenario>> {
        let proofs = spec.proofs();
        // No file is the scenario that the release becomes ready and stays up.
        let mut files: Vec<Option<&Path>> = match (&self.scenario_files[..], &proofs.required[..]) {
            ([], []) => vec![None],
            ([], required) => required
                .iter()
                .map(|proof| proof.scenario.as_deref())
                .collect(),
            (given, _) => given.iter().map(|path| Some(path.as_path())).collect(),
        };
        files.dedup();
        files
            .into_iter()
            .map(|file| Scenario::load(file, &proofs.values, &self.overrides, limits))
            .collect()
    }
}

impl Job {
    pub fn new(request: Request, policies: Policies, limits: &Limits) -> Result<Self> {
        let source = match &request.image {
            ImageOrigin::Existing(source) => source.clone(),
            ImageOrigin::Build(_) => local::unbuilt(),
        };
        let spec = request.spec(&source, &policies, request.options.clone())?;
        let scenarios = request.scenarios(&spec, limits)?;
        Ok(Self {
            request,
            policies,
            provisional_spec: spec,
            scenarios,
        })
    }

    fn check(&self) -> Result<()> {
        let target = self.provisional_spec.first_target();
        let has_package = target.has_package();
        let is_installing = self.request.settings.venue.is_installing();
        let needs_package = |scenario: &Scenario| scenario.definition.install.manifests.is_empty();
        if is_installing && !has_package && self.scenarios.iter().any(needs_package) {
            return Err(Fault::unknown("there is nothing to install").remedy(
                "Give --chart, --kustomize or --manifests, or name a chart in the policy.",
            ));
        }
        if self.request.baseline.is_some() && !self.scenarios.iter().any(has_steps) {
            return Err(Fault::unknown("--baseline needs a scenario with steps")
                .remedy("Give one with --scenario."));
        }
        Ok(())
    }

    pub async fn run(&self, context: &Context) -> Result<Report> {
        self.check()?;
        let spec = self.final_spec(context).await?;
        let release = LazyRelease::new(&spec, context);
        let earlier = spec
            .baseline
            .as_deref()
            .map(|spec| LazyRelease::new(spec, context));

        let mut results = Vec::new();
        let mut records = Vec::new();
        for scenario in &self.scenarios {
            // The cluster starts while the release is read, and the reading ends even if it does
            // not.
            let input = async { Input::new(release.verified().await) };
            let proving = prove(scenario, input, &self.request.settings, context);
            let (proof, _) = tokio::join!(proving, release.verified());
            results.extend(proof.results);
            if let Some(earlier) = earlier.as_ref().filter(|_| has_steps(scenario)) {
                results.extend(self.try_baseline(scenario, &proof.record, earlier).await);
            }
            records.push(proof.record);
        }
        let verified = release.verified().await;
        let git_tree = self.git_tree(verified, context).await;
        for record in &mut records {
            record.git_tree.clone_from(&git_tree);
        }
        Ok(report(verified, results, records))
    }

    /// Builds the image if there is none yet, and adds the names and values that it will run with.
    async fn final_spec(&self, context: &Context) -> Result<Spec> {
        let mut options = self.provisional_spec.options.clone();
        if options.purpose == Purpose::Run && options.final_names.is_empty() {
            options.local_names = local::names_in_manifests(&self.provisional_spec, context).await;
        }
        for scenario in self
            .scenarios
            .iter()
            .filter(|scenario| !scenario.values.merged.is_empty())
        {
            let name = format!("of the proof {}", scenario.definition.name);
            let values = Values {
                files: Vec::new(),
                inline: scenario.values.merged.clone(),
            };
            options.proof_values.insert(name, values);
        }
        let source = match &self.request.image {
            ImageOrigin::Existing(source) => source.clone(),
            ImageOrigin::Build(folder) => {
                local::build(folder, options.dockerfile.as_deref(), context).await?
            }
        };
        self.request.spec(&source, &self.policies, options)
    }

    async fn try_baseline(
        &self,
        scenario: &Scenario,
        on_release: &ProofRecord,
        earlier: &LazyRelease<'_>,
    ) -> Vec<Finding> {
        if on_release.verdict != Verdict::Accepted {
            return vec![baseline::not_run()];
        }
        // Whatever the checks make of it, the earlier release is run.
        let input = async { Input::of_baseline(earlier.verified().await) };
        let proof = prove(scenario, input, &self.request.settings, earlier.context).await;
        baseline::judge(&earlier.spec.images[0].source, proof)
    }

    /// Of the folder that the image was built from, or else of the chart's.
    async fn git_tree(&self, verified: &Verified, context: &Context) -> Option<String> {
        let chart = verified.first_target().release.packages.readable_chart();
        let folder = match (
            &self.request.image,
            chart.map(|chart| &chart.bundle.package),
        ) {
            (ImageOrigin::Build(folder), _) | (_, Some(Package::Folder(folder))) => folder,
            _ => return None,
        };
        Git::working_tree(folder, &context.stop).await.ok()
    }
}

fn has_steps(scenario: &Scenario) -> bool {
    !scenario.definition.steps.is_empty()
}

fn report(verified: &Verified, results: Vec<Finding>, proofs: Vec<ProofRecord>) -> Report {
    let finished = proofs
        .iter()
        .filter(|proof| proof.verdict != Verdict::Incomplete);
    let ran_on: Vec<String> = finished
        .filter_map(|proof| proof.platform.clone())
        .collect();
    let results = [verified.results(), results].concat();
    Report {
        proofs,
        ..verified.report(Command::Prove, results, &ran_on)
    }
}

/// A release that is verified when it is first needed, and only once.
struct LazyRelease<'a> {
    spec: &'a Spec,
    context: &'a Context,
    verified: OnceCell<Verified>,
}

impl<'a> LazyRelease<'a> {
    fn new(spec: &'a Spec, context: &'a Context) -> Self {
        Self {
            spec,
            context,
            verified: OnceCell::new(),
        }
    }

    async fn verified(&self) -> &Verified {
        // Boxed, since a debug build keeps several copies of this large future on the stack.
        self.verified
            .get_or_init(|| Box::pin(verify(self.spec, self.context)))
            .await
    }
}
