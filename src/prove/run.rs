//! Verifies a release, and proves each scenario on it.

use super::check::check;
use super::releases::LazyRelease;
use super::request::{ImageOrigin, Place, Planned, Request};
use super::{baseline, local};
use crate::context::Context;
use crate::fault::Result;
use crate::forge::Git;
use crate::limits::Limits;
use crate::policy::{Policies, Route, Values};
use crate::proof::container::{prove_commands, prove_program};
use crate::proof::scenario::Scenario;
use crate::proof::{Input, Proof, prove};
use crate::release::Package;
use crate::report::{Command, Finding, ProofRecord, Report, Verdict};
use crate::spec::{Options, Purpose, Spec};
use crate::verify::{Verified, VerifiedTarget};

/// A request that has been checked, with all that it needs from this machine.
pub struct Job {
    request: Request,
    policies: Policies,
    /// As far as it is known before an image is built.
    provisional_spec: Spec,
    proofs: Vec<Planned>,
}

impl Job {
    pub fn new(request: Request, policies: Policies, limits: &Limits) -> Result<Self> {
        let source = match &request.image {
            ImageOrigin::Existing(source) => source.clone(),
            ImageOrigin::Build(_) => local::unbuilt(),
        };
        // Only the spec tells whether a proof will run it, so `--previous` is let through until then.
        let options = Options {
            runs_previous: true,
            ..request.options.clone()
        };
        let spec = request.spec(&source, &policies, options)?;
        let proofs = request.proofs(&spec, limits)?;
        Ok(Self {
            request,
            policies,
            provisional_spec: spec,
            proofs,
        })
    }

    pub fn scenarios(&self) -> impl Iterator<Item = &Scenario> {
        self.proofs.iter().map(|planned| &planned.scenario)
    }

    pub async fn run(&self, context: &Context) -> Result<Report> {
        check(&self.request, &self.proofs, &self.provisional_spec)?;
        let spec = self.final_spec(context).await?;
        let release = LazyRelease::new(&spec, context);
        let earlier = spec
            .baseline
            .as_deref()
            .map(|spec| LazyRelease::new(spec, context));

        let mut results = Vec::new();
        let mut records = Vec::new();
        for planned in &self.proofs {
            let scenario = &planned.scenario;
            let mut proof = self.prove(planned, &release).await;
            results.extend(proof.results);
            if let Some(earlier) = earlier.as_ref().filter(|_| scenario.has_steps()) {
                results.extend(
                    self.try_baseline(scenario, &mut proof.record, earlier)
                        .await,
                );
            }
            records.push(proof.record);
        }
        let verified = release.verified().await;
        if let Some(proof) = self.prove_commands(verified, context).await {
            results.extend(proof.results);
            records.push(proof.record);
        }
        let git_tree = self.git_tree(verified, context).await;
        for record in &mut records {
            record.git_tree.clone_from(&git_tree);
        }
        Ok(report(verified, results, records))
    }

    async fn prove(&self, planned: &Planned, release: &LazyRelease<'_>) -> Proof {
        let (scenario, settings, context) =
            (&planned.scenario, &self.request.settings, release.context);
        match planned.place {
            Place::Cluster => {
                // The cluster starts while the release is read, and the reading ends even if it
                // does not.
                let proving = prove(scenario, release.inputs(planned.route), settings, context);
                tokio::join!(proving, release.verified()).0
            }
            Place::Container => {
                let input = Input::new(release.verified().await);
                let launch = &release.spec.proofs().launch;
                let proving = prove_program(
                    scenario,
                    &input,
                    release.previous(),
                    launch,
                    settings,
                    context,
                );
                Box::pin(proving).await
            }
        }
    }

    async fn prove_commands(&self, verified: &Verified, context: &Context) -> Option<Proof> {
        let commands = self.request.commands(&verified.spec);
        if commands.is_empty() {
            return None;
        }
        let VerifiedTarget {
            target, release, ..
        } = verified.first_target();
        let placeholders = target.placeholders(release.history.merge_commit());
        let (input, settings) = (Input::new(verified), &self.request.settings);
        Some(
            Box::pin(prove_commands(
                commands,
                placeholders,
                &input,
                settings,
                context,
            ))
            .await,
        )
    }

    /// Builds the image if there is none yet, and adds the names and values that it will run with.
    async fn final_spec(&self, context: &Context) -> Result<Spec> {
        let mut options = self.provisional_spec.options.clone();
        let may_run_previous =
            |it: &Planned| it.route == Route::Upgrade || it.place == Place::Container;
        options.runs_previous = self.proofs.iter().any(may_run_previous);
        if options.purpose == Purpose::Run && options.final_names.is_empty() {
            options.local_names = local::names_in_manifests(&self.provisional_spec, context).await;
        }
        for scenario in self
            .scenarios()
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
        on_release: &mut ProofRecord,
        earlier: &LazyRelease<'_>,
    ) -> Vec<Finding> {
        if on_release.verdict != Verdict::Accepted {
            return vec![baseline::not_run()];
        }
        // Whatever the checks make of it, the earlier release is run.
        let input = async { Input::of_earlier(earlier.verified().await).into() };
        let proof = prove(scenario, input, &self.request.settings, earlier.context).await;
        let source = &earlier.spec.images[0].source;
        on_release.baseline = Some(baseline::record(source, &proof));
        baseline::judge(source, proof)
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
