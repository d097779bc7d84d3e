//! `relproof verify`.

use clap::Args;

use super::environment::Environment;
use super::examples::help_ending_in;
use super::inputs::Inputs;
use super::options::{self, Expectations};
use super::output::Output;
use crate::fault::Result;
use crate::oci::{Reference, Source};
use crate::report::Command;
use crate::spec::Spec;
use crate::text::list;
use crate::verify::{check_files, verify};

const EXAMPLES: &str = "\
Examples:
  relproof verify ghcr.io/appthrust/dns-api:0.2.8
  relproof verify ghcr.io/appthrust/dns-api:0.2.8 \\
      --git-repo . --git-branch main \\
      --require-platform linux/amd64,linux/arm64 \\
      --chart oci://ghcr.io/appthrust/charts/dns-api:0.2.8
  relproof verify oci:build/image --as ghcr.io/appthrust/dns-api:0.2.9 \\
      --output json=report.json
  relproof verify --chart app --chart-repo https://charts.example.com";

/// Check a published release, running nothing from its images
///
/// With no REF, it checks the chart, bundle or manifests, and every image that they deploy.
#[derive(Args)]
#[command(help_template = help_ending_in(EXAMPLES))]
pub struct Verify {
    #[arg(value_name = "REF", help = options::REF_HELP, value_parser = options::SOURCE)]
    source: Option<Source>,
    /// The name that this candidate will have once it is promoted
    #[arg(long = "as", value_name = "REF", value_parser = options::tagged, requires = "source")]
    final_name: Option<Reference>,
    #[command(flatten)]
    expectations: Expectations,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    environment: Environment,
}

impl Verify {
    pub async fn run(self) -> Result<u8> {
        let mut inputs = self.environment.inputs();
        let spec = inputs.collect(|inputs| self.prepare(inputs));
        self.output.claim_files(&inputs)?;
        let work = async {
            let verified = verify(&spec?, &self.environment.context()?).await;
            Ok(verified.report(Command::Verify, verified.results(), &[]))
        };
        self.output
            .report(Command::Verify, list(&self.source), work)
            .await
    }

    fn prepare(&self, inputs: &mut Inputs) -> Result<Spec> {
        if let Some(source) = &self.source {
            inputs.add_image(source);
        }
        let options = self.expectations.options(self.final_name.as_slice());
        let policies = self
            .expectations
            .policies(&self.environment.limits(), inputs)?;
        let spec = match &self.source {
            Some(source) => Spec::resolve(source, &policies, options)?,
            None => Spec::of_packages(&policies, options)?,
        };
        check_files(&spec)?;
        Ok(spec)
    }
}
