//! `relproof audit`.

use clap::Args;

use super::environment::Environment;
use super::examples::help_ending_in;
use super::inputs::Inputs;
use super::options::Standards;
use super::output::{Finished, Output, complain};
use crate::audit::{self, Selection};
use crate::fault::{Fault, Result};
use crate::oci::Name;
use crate::report::render::{self, Format};
use crate::report::{AUDIT_SCHEMA, AuditReport};
use crate::spec::{GivenPrevious, Options, Purpose};
use crate::version::Range;

const EXAMPLES: &str = "\
Examples:
  relproof audit ghcr.io/appthrust/dns-api
  relproof audit ghcr.io/appthrust/dns-api --versions '>=0.2.0, <0.3.0' \\
      --format markdown
  relproof audit ghcr.io/appthrust/dns-api --tags '0.2.*' \\
      --chart oci://ghcr.io/appthrust/charts/dns-api";

/// Verify many tags, and show since when each check fails
#[derive(Args)]
#[command(after_help = "An audit comes as text, json, markdown or html.")]
#[command(help_template = help_ending_in(EXAMPLES))]
pub struct Audit {
    /// HOST/PATH, with no tag
    #[arg(value_name = "REPOSITORY")]
    name: Name,
    /// Only versions in this range, as Cargo writes one
    #[arg(long, value_name = "RANGE")]
    versions: Option<Range>,
    /// Only tags that match this pattern, in which * stands for anything; repeatable
    #[arg(long, value_name = "PATTERN")]
    tags: Vec<String>,
    /// Do not compare each release with the one before it
    #[arg(long, value_name = "none", value_parser = ["none"], hide_possible_values = true)]
    previous: Option<String>,
    #[command(flatten)]
    standards: Standards,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    environment: Environment,
}

impl Audit {
    pub async fn run(self) -> Result<u8> {
        let is_offered = |format| {
            matches!(
                format,
                Format::Text | Format::Json | Format::Markdown | Format::Html
            )
        };
        if !self.output.formats().all(is_offered) {
            return Err(Fault::unknown(
                "an audit comes as text, json, markdown or html",
            ));
        }
        let mut inputs = self.environment.inputs();
        let audit = inputs.collect(|inputs| self.prepare(inputs));
        self.output.claim_files(&inputs)?;
        let mut report = AuditReport {
            schema: AUDIT_SCHEMA.into(),
            repository: self.name.to_string(),
            ..AuditReport::default()
        };
        let work = async { audit?.run(&mut report, &self.environment.context()?).await };
        if let Err(fault) = work.await {
            complain(&fault);
            report.error = Some(fault.message);
        }
        self.output.emit(&Finished {
            render: &|format, view| render::audit::audit(&report, format, view),
            verdict: report.verdict,
            digest: None,
            is_only_an_error: report.error.is_some(),
        })
    }

    fn prepare(&self, inputs: &mut Inputs) -> Result<audit::Audit> {
        Ok(audit::Audit {
            name: self.name.clone(),
            selection: Selection {
                versions: self.versions.clone(),
                patterns: self.tags.clone(),
            },
            policies: self
                .standards
                .policies(&self.environment.limits(), inputs)?,
            options: Options {
                purpose: Purpose::Audit,
                previous: Vec::from_iter(self.previous.as_ref().map(|_| GivenPrevious::None)),
                ..self.standards.options()
            },
        })
    }
}
