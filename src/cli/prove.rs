//! `relproof prove` and `relproof clean`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use tokio::sync::OnceCell;

use super::options::{self, Environment, Expectations};
use super::output::{Output, print};
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::forge::Git;
use crate::oci::{Reference, Source};
use crate::policy::{Assertions, Location, Policies, Rules};
use crate::proof::scenario::{Overrides, Scenario};
use crate::proof::{self, Input, Proof, Settings, Venue};
use crate::release::Release;
use crate::report::{Finding, Judgement, Outcome, Report, Verdict};
use crate::stop::Stop;
use crate::store::Store;
use crate::tools::{DOCKER, scratch_folder};
use crate::{checks, gather, text};

const EXAMPLES: &str = "\
Examples:
  relproof prove ghcr.io/appthrust/dns-api:0.2.8 --chart oci://ghcr.io/appthrust/charts/dns-api:0.2.8
  relproof prove ghcr.io/appthrust/dns-api:0.2.8 --baseline ghcr.io/appthrust/dns-api:0.2.7
  relproof prove --build . --chart deploy/charts/dns-api --scenario policies/scenarios/dns-api.yaml
  relproof prove ghcr.io/appthrust/dns-api:0.2.8 --kubeconfig ~/.kube/config --context staging";

/// Verify, then run the release in a throwaway Kind cluster
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Prove {
    #[arg(value_name = "REF", help = options::REF_HELP, required_unless_present = "build", conflicts_with = "build")]
    source: Option<Source>,
    /// Build the Dockerfile in this folder, and prove that; not authoritative
    #[arg(long, value_name = "DIR")]
    build: Option<PathBuf>,
    /// The name that this candidate will have once it is promoted
    #[arg(long = "as", value_name = "REF", value_parser = options::tagged)]
    final_name: Option<Reference>,
    /// A scenario to run, each in a cluster of its own; repeatable [default: those that the policy requires]
    #[arg(long, value_name = "FILE")]
    scenario: Vec<PathBuf>,
    /// Install these plain manifests rather than a chart; repeatable
    #[arg(long, value_name = "FILE")]
    manifests: Vec<PathBuf>,
    /// The release's namespace
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,
    /// How long the workloads must stay up once they are ready [default: the scenario's, or 10s]
    #[arg(long, value_name = "TIME", value_parser = options::duration)]
    settle: Option<Duration>,
    /// An earlier release, on which the scenario must fail at an assertion
    #[arg(long, value_name = "REF", conflicts_with = "kubeconfig")]
    baseline: Option<Source>,
    /// Its chart or bundle [default: this one's repository, at the baseline's version]
    #[arg(long, value_name = "REF", requires = "baseline")]
    baseline_chart: Option<String>,
    /// Kind's node image
    #[arg(long, value_name = "IMAGE", env = "RELPROOF_NODE_IMAGE")]
    node_image: Option<String>,
    /// Leave the cluster and its kubeconfig, and say how to get in
    #[arg(long, conflicts_with = "kubeconfig")]
    keep: bool,
    /// Check what runs in an existing cluster instead; not authoritative
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context in that kubeconfig [default: its current one]
    #[arg(long, value_name = "NAME", requires = "kubeconfig")]
    context: Option<String>,
    /// Install the set-up and the release in that cluster, and remove them afterwards
    #[arg(long, requires = "kubeconfig")]
    install: bool,
    /// Where the timeline, logs and events go if the proof does not pass
    #[arg(long, value_name = "DIR", default_value = "relproof-diagnostics")]
    artifacts: PathBuf,
    #[command(flatten)]
    expectations: Expectations,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    environment: Environment,
}

impl Prove {
    pub async fn run(self) -> Result<u8> {
        let reference = self.source.as_ref().map_or_else(
            || text::list(self.build.iter().map(|folder| folder.display())),
            ToString::to_string,
        );
        // Boxed, since a debug build keeps several copies of this large future on the stack.
        let report = Box::pin(self.report());
        self.output.report("prove", reference, report).await
    }

    fn scenarios(&self, rules: &Rules, context: &Context) -> Result<Vec<Scenario>> {
        let proofs = &rules.policy.proofs;
        let mut paths: Vec<Option<&Path>> = match (&self.scenario[..], &proofs.require[..]) {
            ([], []) => vec![None],
            ([], required) => required
                .iter()
                .map(|proof| proof.scenario.as_deref())
                .collect(),
            (given, _) => given.iter().map(|path| Some(path.as_path())).collect(),
        };
        paths.dedup();
        let overrides = Overrides {
            values: self.expectations.standards.values.clone(),
            manifests: self.manifests.clone(),
            namespace: self.namespace.clone(),
        };
        let scenarios = paths
            .into_iter()
            .map(|path| Scenario::load(path, &proofs.values, &overrides, &context.limits))
            .collect::<Result<Vec<_>>>()?;
        let has_package =
            rules.channel.chart.reference.is_some() || rules.channel.kustomize.reference.is_some();
        let is_installing = self.kubeconfig.is_none() || self.install;
        if is_installing
            && !has_package
            && scenarios
                .iter()
                .any(|scenario| scenario.definition.install.manifests.is_empty())
        {
            return Err(Fault::unknown("there is nothing to install").remedy(
                "Give --chart, --kustomize or --manifests, or name a chart in the policy.",
            ));
        }
        if self.baseline.is_some()
            && scenarios
                .iter()
                .all(|scenario| scenario.definition.steps.is_empty())
        {
            return Err(Fault::unknown("--baseline needs a scenario with steps")
                .remedy("Give one with --scenario."));
        }
        Ok(scenarios)
    }

    async fn report(&self) -> Result<Report> {
        let context = self.environment.context()?;
        let policies = self.expectations.standards.policies(&context.limits)?;
        let mut asserted = Assertions {
            values: Default::default(),
            ..self.expectations.assertions(self.final_name.as_slice())
        };
        let mut source = self
            .source
            .clone()
            .unwrap_or_else(|| Source::Daemon("sha256:".into()));
        asserted.is_unpublished = matches!(source, Source::Daemon(_));
        if asserted.is_unpublished && asserted.final_names.is_empty() {
            asserted.local_names = gather::names_in_manifests(
                &options::rules(&source, &policies, asserted.clone())?,
                &context,
            )
            .await;
        }
        let scenarios = self.scenarios(
            &options::rules(&source, &policies, asserted.clone())?,
            &context,
        )?;
        let baseline = self
            .baseline
            .as_ref()
            .map(|earlier| self.baseline_rules(earlier, &source, &policies, &asserted))
            .transpose()?;
        if let Some(folder) = &self.build {
            source = build(folder, asserted.dockerfile.as_deref(), &context).await?;
        }
        let rules = with_values(options::rules(&source, &policies, asserted)?, &scenarios);

        let venue = match &self.kubeconfig {
            Some(kubeconfig) => Venue::Existing {
                kubeconfig: kubeconfig.clone(),
                context: self.context.clone(),
                install: self.install,
            },
            None => Venue::Kind {
                node_image: self.node_image.clone().filter(|image| !image.is_empty()),
                keep: self.keep,
            },
        };
        let settings = Settings {
            venue,
            settle: self.settle,
            artifacts: self.artifacts.clone(),
        };
        let (verified, earlier) = (OnceCell::new(), OnceCell::new());
        let candidate = || verified.get_or_init(|| read(&source, rules.clone(), &context));
        let (mut results, mut records) = (Vec::new(), Vec::new());
        for scenario in &scenarios {
            let (proof, _) = tokio::join!(
                proof::prove(
                    scenario,
                    async { candidate().await.input() },
                    &settings,
                    &context
                ),
                candidate()
            );
            results.extend(proof.results);
            if let Some((source, rules)) = self
                .baseline
                .as_ref()
                .zip(baseline.as_ref())
                .filter(|_| !scenario.definition.steps.is_empty())
            {
                // Whatever `verify` thinks of it, the earlier release is run.
                let earlier = earlier.get_or_init(|| async {
                    Candidate {
                        unsound: Vec::new(),
                        ..read(source, rules.clone(), &context).await
                    }
                });
                results.extend(match proof.record.verdict {
                    Verdict::Accepted => judge_baseline(
                        source,
                        proof::prove(
                            scenario,
                            async { earlier.await.input() },
                            &settings,
                            &context,
                        )
                        .await,
                    ),
                    _ => vec![
                        Judgement::skipped("the scenario has to pass on this release first")
                            .by(CheckId::ProofBaseline),
                    ],
                });
            }
            records.push(proof.record);
        }
        let Candidate { release, rules, .. } = candidate().await;
        let chart_folder = rules
            .channel
            .chart
            .reference
            .as_deref()
            .map(Path::new)
            .filter(|path| path.is_dir());
        if let Some(folder) = self.build.as_deref().or(chart_folder) {
            let tree = Git::working_tree(folder, &context.stop).await.ok();
            records
                .iter_mut()
                .for_each(|record| record.git_tree.clone_from(&tree));
        }
        Ok(checks::report(
            "prove",
            release,
            rules,
            [checks::run(release, rules), results].concat(),
            records,
        ))
    }

    /// The same policy and the same repositories, at the earlier release's own version.
    fn baseline_rules(
        &self,
        earlier: &Source,
        source: &Source,
        policies: &Policies,
        asserted: &Assertions,
    ) -> Result<Rules> {
        let current = options::rules(source, policies, asserted.clone())?;
        let published = options::rules(
            source,
            policies,
            Assertions {
                chart: None,
                kustomize: None,
                values: Default::default(),
                overlays: Vec::new(),
                ..asserted.clone()
            },
        )?;
        let own =
            |now: &Option<String>, of_policy: &Option<String>| match (&self.baseline_chart, now) {
                (_, None) => Ok(None),
                (Some(given), _) => Ok(Some(given.clone())),
                (None, _)
                    if of_policy
                        .as_ref()
                        .is_some_and(|reference| reference.starts_with("oci://"))
                        && !now.as_ref().is_some_and(|now| now.starts_with("oci://")) =>
                {
                    Ok(of_policy.clone())
                }
                (None, Some(now)) if now.contains('{') => Ok(Some(now.clone())),
                (None, Some(now)) => match now.parse() {
                    Ok(
                        Location::Registry(Reference { name, .. }) | Location::Unversioned(name),
                    ) => Ok(Some(format!("oci://{name}"))),
                    _ => Err(Fault::unknown("the baseline's own chart is not known")
                        .remedy("Give it with --baseline-chart.")),
                },
            };
        let chart = own(
            &current.channel.chart.reference,
            &published.channel.chart.reference,
        )?;
        let kustomize = if chart.is_some() {
            None
        } else {
            own(
                &current.channel.kustomize.reference,
                &published.channel.kustomize.reference,
            )?
        };
        // Its chart names it as the release is named, wherever the baseline is kept.
        let local_names = current
            .own_names
            .iter()
            .filter_map(|name| Some(name.tagged(&earlier.tag()?)))
            .collect();
        let overlays = if kustomize.is_some() {
            asserted.overlays.clone()
        } else {
            Vec::new()
        };
        let asserted = Assertions {
            chart,
            kustomize,
            overlays,
            local_names,
            is_unpublished: true,
            ..Assertions::default()
        };
        Rules::new(earlier, policies.choose(current.name.as_ref())?, asserted)
    }
}

/// The chart is verified with the values that it will be installed with, too.
fn with_values(mut rules: Rules, scenarios: &[Scenario]) -> Rules {
    let sets = scenarios
        .iter()
        .filter(|scenario| !scenario.values.inline.is_empty());
    let sets = sets.map(|scenario| {
        (
            format!("of the proof {}", scenario.definition.name),
            scenario.values.clone(),
        )
    });
    rules
        .channel
        .chart
        .values
        .get_or_insert_default()
        .extend(sets);
    rules
}

/// A release that has been read.
struct Candidate {
    release: Release,
    store: Option<Store>,
    rules: Rules,
    unsound: Vec<String>,
}

impl Candidate {
    fn input(&self) -> Input<'_> {
        Input::new(
            &self.release,
            &self.rules,
            self.store.clone(),
            self.unsound.clone(),
        )
    }
}

async fn read(source: &Source, rules: Rules, context: &Context) -> Candidate {
    let (release, store) = gather::release(source, &rules, context).await;
    let report = checks::report(
        "verify",
        &release,
        &rules,
        checks::run(&release, &rules),
        Vec::new(),
    );
    let stops_a_start = |finding: &Finding| {
        finding.outcome == Outcome::Failed
            && (finding.check.family() == "start"
                || [
                    CheckId::BinaryArchitecture,
                    CheckId::IndexBlobs,
                    CheckId::IndexUnpack,
                ]
                .contains(&finding.check))
    };
    let unsound = report
        .results
        .into_iter()
        .filter(stops_a_start)
        .filter_map(|finding| finding.platform)
        .collect();
    Candidate {
        release,
        store,
        rules,
        unsound,
    }
}

fn judge_baseline(source: &Source, proof: Proof) -> Vec<Finding> {
    let (cleanup, own): (Vec<Finding>, Vec<Finding>) = proof
        .results
        .into_iter()
        .partition(|finding| finding.check == CheckId::ProofCleanup);
    let verdict = match own
        .into_iter()
        .find(|finding| finding.outcome >= Outcome::Unknown)
    {
        Some(end) if proof.failed_at_assertion => {
            Judgement::passed(format!("{source} fails at {}", end.message))
        }
        Some(end) if end.outcome == Outcome::Unknown => Judgement {
            expected: end.expected,
            found: end.found,
            remedy: end.remedy,
            ..Judgement::unknown(format!("the baseline {source}: {}", end.message))
        },
        Some(end) => Judgement::failed(format!(
            "the baseline {source} fails before any assertion does"
        ))
        .contrast("a failed assertion", end.message)
        .remedy("Choose a baseline that installs and runs, and has the bug."),
        None => Judgement::failed(format!(
            "the scenario passes on the baseline {source} too, so it cannot detect the bug"
        ))
        .contrast("a failed assertion", "every step held")
        .remedy("Assert what the fix changed."),
    };
    [verdict.by(CheckId::ProofBaseline)]
        .into_iter()
        .chain(cleanup)
        .collect()
}

async fn build(folder: &Path, dockerfile: Option<&Path>, context: &Context) -> Result<Source> {
    let (_shown, scratch) = (
        context
            .progress
            .step(&format!("building {}", folder.display())),
        scratch_folder()?,
    );
    let id_file = scratch.path().join("id");
    let run = DOCKER
        .run(["build", "--iidfile"])
        .arg(&id_file)
        .args(dockerfile.map(|file| format!("--file={}", file.display())))
        .arg("--")
        .arg(folder);
    run.timeout(Duration::from_secs(3600))
        .output(&context.stop)
        .await?;
    let id = std::fs::read_to_string(id_file)
        .map_err(|error| Fault::unknown(format!("docker build gave no image ID: {error}")))?;
    Ok(Source::Daemon(id.trim().to_owned()))
}

/// Remove the clusters that killed or kept proofs left behind
#[derive(Args)]
#[command(after_help = "Examples:\n  relproof clean\n  relproof clean relproof-3f9a61c07d2e")]
pub struct Clean {
    /// Only these [default: all of this user's whose run has ended]
    #[arg(value_name = "CLUSTER")]
    names: Vec<String>,
}

impl Clean {
    pub async fn run(self) -> Result<u8> {
        let said = proof::clean(&self.names, &Stop::never()).await?;
        print(&if said.is_empty() {
            "nothing to remove\n".into()
        } else {
            said.join("\n") + "\n"
        })
        .map(|()| 0)
    }
}
