//! `relproof prove`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::environment::Environment;
use super::examples::help_ending_in;
use super::inputs::Inputs;
use super::options::{self, Expectations};
use super::output::Output;
use crate::fault::{Fault, Result};
use crate::oci::{Reference, Source};
use crate::policy::{LocationTemplate, Route, Variable};
use crate::proof::scenario::Overrides;
use crate::proof::{Settings, Venue};
use crate::prove::{Baseline, ImageOrigin, Job, Request};
use crate::report::Command;

const EXAMPLES: &str = "\
Examples:
  relproof prove ghcr.io/appthrust/dns-api:0.2.8 \\
      --chart oci://ghcr.io/appthrust/charts/dns-api:0.2.8
  relproof prove ghcr.io/appthrust/dns-api:0.2.8 \\
      --baseline ghcr.io/appthrust/dns-api:0.2.7
  relproof prove ghcr.io/appthrust/dns-api:0.2.8 --upgrade
  relproof prove --build . --chart deploy/charts/dns-api \\
      --scenario policies/scenarios/dns-api.yaml
  relproof prove ghcr.io/appthrust/dns-api:0.2.8 \\
      --kubeconfig ~/.kube/config --context staging";

/// Verify, then run the release in a throwaway Kind cluster, or with nothing to install in a container
#[derive(Args)]
#[command(help_template = help_ending_in(EXAMPLES))]
pub struct Prove {
    #[arg(value_name = "REF", help = options::REF_HELP, value_parser = options::SOURCE)]
    #[arg(required_unless_present = "build", conflicts_with = "build")]
    source: Option<Source>,
    /// Build the Dockerfile in this folder, and prove that; not authoritative
    #[arg(long, value_name = "DIR")]
    build: Option<PathBuf>,
    /// The name that this candidate will have once it is promoted
    #[arg(long = "as", value_name = "REF", value_parser = options::tagged)]
    final_name: Option<Reference>,
    /// A scenario to run, each in a cluster of its own; repeatable [default: those that the policy
    /// requires]
    #[arg(long, value_name = "FILE")]
    scenario: Vec<PathBuf>,
    /// The release's namespace
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,
    /// How long the workloads must stay up once they are ready [default: the scenario's, or 10s]
    #[arg(long, value_name = "TIME", value_parser = options::duration)]
    settle: Option<Duration>,
    /// Install the previous release first, and upgrade to this one; then roll back and uninstall
    #[arg(long)]
    upgrade: bool,
    /// Run the chart's own tests
    #[arg(long)]
    helm_test: bool,
    /// With nothing to install: an argument for the container, in place of the image's CMD;
    /// repeatable
    #[arg(long = "arg", value_name = "WORD", allow_hyphen_values = true)]
    args: Vec<String>,
    /// A variable for that container, and for the policy's commands; repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// An earlier release, on which the scenario must fail at an assertion
    #[arg(long, value_name = "REF", conflicts_with = "kubeconfig")]
    baseline: Option<Source>,
    /// Its chart or bundle [default: this one's repository, at the baseline's version]
    #[arg(long, value_name = "REF", requires = "baseline", value_parser = options::LOCATION)]
    baseline_chart: Option<LocationTemplate>,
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
    /// In that cluster, let `apply` replace objects that were already there
    #[arg(long, requires = "kubeconfig")]
    overwrite: bool,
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
        let mut inputs = self.environment.inputs();
        let job = inputs.collect(|inputs| self.prepare(inputs));
        self.output.claim_files(&inputs)?;
        let work = async { job?.run(&self.environment.context()?).await };
        self.output
            .report(Command::Prove, self.image().to_string(), work)
            .await
    }

    /// clap sees that there is either a REF or `--build`.
    fn image(&self) -> ImageOrigin {
        match &self.source {
            Some(source) => ImageOrigin::Existing(source.clone()),
            None => ImageOrigin::Build(self.build.clone().unwrap_or_default()),
        }
    }

    fn prepare(&self, inputs: &mut Inputs) -> Result<Job> {
        for image in self.source.iter().chain(&self.baseline) {
            inputs.add_image(image);
        }
        inputs.add(&self.scenario);
        inputs.add(self.build.iter().chain(&self.kubeconfig));
        inputs.add_packages(&self.baseline_chart);
        let limits = self.environment.limits();
        let policies = self.expectations.policies(&limits, inputs)?;
        let job = Job::new(self.request()?, policies, &limits)?;
        inputs.add(job.scenarios().flat_map(|scenario| &scenario.files));
        Ok(job)
    }

    fn request(&self) -> Result<Request> {
        let mut options = self.expectations.options(self.final_name.as_slice());
        // Here `--values` are part of what each scenario installs with, and no sets of their own.
        options.values.clear();
        let baseline = self.baseline.clone().map(|source| Baseline {
            source,
            package: self.baseline_chart.clone(),
        });
        Ok(Request {
            image: self.image(),
            options,
            scenario_files: self.scenario.clone(),
            route: Route::upgrade_if(self.upgrade),
            overrides: Overrides {
                values: self.expectations.standards.values.clone(),
                namespace: self.namespace.clone(),
            },
            baseline,
            settings: Settings {
                venue: self.venue(),
                settle: self.settle,
                helm_test: self.helm_test,
                args: self.args.clone(),
                env: self.variables()?,
                artifacts: self.artifacts.clone(),
            },
        })
    }

    /// Parsed here, since clap would quote a value that may be a secret.
    fn variables(&self) -> Result<Vec<Variable>> {
        let parse = |text: &String| {
            text.parse()
                .map_err(|why: String| Fault::unknown(why).about("--env"))
        };
        self.env.iter().map(parse).collect()
    }

    fn venue(&self) -> Venue {
        match &self.kubeconfig {
            Some(kubeconfig) => Venue::Existing {
                kubeconfig: kubeconfig.clone(),
                context: self.context.clone(),
                install: self.install,
                overwrite: self.overwrite,
            },
            None => Venue::Kind {
                node_image: self.node_image.clone().filter(|image| !image.is_empty()),
                keep: self.keep,
            },
        }
    }
}
