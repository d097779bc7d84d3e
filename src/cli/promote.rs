//! `relproof promote`.

use std::path::PathBuf;

use clap::Args;

use super::environment::Environment;
use super::examples::help_ending_in;
use super::inputs::Inputs;
use super::options::{self, Expectations};
use super::output::Output;
use crate::fault::Result;
use crate::oci::{Reference, Source};
use crate::policy::Location;
use crate::promote::{Order, Promotion, signature_path};
use crate::report::Command;

const EXAMPLES: &str = "\
Examples, which write only once --dry-run is taken out:
  relproof promote --dry-run ghcr.io/appthrust/dns-api:candidate \\
      --to ghcr.io/appthrust/dns-api:0.2.9
  relproof promote --dry-run oci:build/image \\
      --to ghcr.io/appthrust/dns-api:0.2.9 ghcr.io/appthrust/dns-api:latest \\
      --chart dns-api-0.2.9.tgz \\
      --chart-to oci://ghcr.io/appthrust/charts/dns-api \\
      --evidence amd64.json --evidence arm64.json";

/// Verify, then copy or tag by digest, only if accepted
#[derive(Args)]
#[command(help_template = help_ending_in(EXAMPLES))]
pub struct Promote {
    /// HOST/PATH:TAG, NAME:TAG@DIGEST, oci:DIR[:TAG] or oci-archive:FILE
    #[arg(value_name = "REF", value_parser = options::SOURCE)]
    source: Source,
    /// The tags to write
    #[arg(long, value_name = "REF", value_parser = options::tagged)]
    #[arg(required = true, num_args = 1..)]
    to: Vec<Reference>,
    /// A name that the chart may also use for it; --to implies this
    #[arg(long = "as", value_name = "REF", value_parser = options::tagged)]
    final_name: Option<Reference>,
    /// Where the chart goes: oci://HOST/PATH, under its own version; repeatable
    #[arg(long, value_name = "REF")]
    chart_to: Vec<Location>,
    /// The JSON report of a `prove` run; repeatable
    #[arg(long, value_name = "FILE")]
    evidence: Vec<PathBuf>,
    /// Let a floating tag move back to an older version
    #[arg(long)]
    allow_rollback: bool,
    /// Show the plan, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    expectations: Expectations,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    environment: Environment,
}

impl Promote {
    pub async fn run(self) -> Result<u8> {
        let mut inputs = self.environment.inputs();
        let promotion = inputs.collect(|inputs| self.prepare(inputs));
        self.output.claim_files(&inputs)?;
        let work = async { promotion?.run(&self.environment.context()?).await };
        self.output
            .report(Command::Promote, self.source.to_string(), work)
            .await
    }

    fn prepare(&self, inputs: &mut Inputs) -> Result<Promotion> {
        inputs.add_image(&self.source);
        inputs.add(&self.evidence);
        inputs.add(self.evidence.iter().map(|path| signature_path(path)));
        let limits = self.environment.limits();
        let policies = self.expectations.policies(&limits, inputs)?;
        let order = Order {
            chart_destinations: self.chart_to.clone(),
            also_known_as: self.final_name.clone(),
            evidence_files: self.evidence.clone(),
            allows_rollback: self.allow_rollback,
            is_dry_run: self.dry_run,
        };
        let options = self.expectations.options(&self.to);
        let promotion = Promotion::new(&self.source, &policies, options, order, &limits)?;
        inputs.add(promotion.scenarios().flat_map(|scenario| &scenario.files));
        Ok(promotion)
    }
}
