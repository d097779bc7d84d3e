//! `relproof audit`.

use clap::Args;

use super::options::{self, Environment, Standards};
use super::output::{Output, complain};
use crate::audit::{self, Selection};
use crate::checks;
use crate::fault::{Fault, Result};
use crate::oci::{Name, Source};
use crate::report::render::{self, Format};
use crate::report::{self, AUDIT_SCHEMA, PolicyRecord};

const EXAMPLES: &str = "\
An audit comes as text, json or markdown.

Examples:
  relproof audit ghcr.io/appthrust/dns-api
  relproof audit ghcr.io/appthrust/dns-api --versions '>=0.2.0, <0.3.0' --format markdown
  relproof audit ghcr.io/appthrust/dns-api --tags '0.2.*' --chart oci://ghcr.io/appthrust/charts/dns-api";

/// Verify many tags, and show since when each check fails
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Audit {
    /// HOST/PATH, with no tag
    #[arg(value_name = "REPOSITORY")]
    name: Name,
    /// Only versions in this range, as Cargo writes one
    #[arg(long, value_name = "RANGE")]
    versions: Option<semver::VersionReq>,
    /// Only tags that match this pattern, in which * stands for anything; repeatable
    #[arg(long, value_name = "PATTERN")]
    tags: Vec<String>,
    #[command(flatten)]
    standards: Standards,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    environment: Environment,
}

impl Audit {
    pub async fn run(self) -> Result<u8> {
        let mut formats = self
            .output
            .output
            .iter()
            .map(|(format, _)| format)
            .chain([&self.output.format]);
        if formats.any(|format| !matches!(format, Format::Text | Format::Json | Format::Markdown)) {
            return Err(Fault::unknown("an audit comes as text, json or markdown"));
        }
        self.output.prepare()?;
        let mut audit = report::Audit {
            schema: AUDIT_SCHEMA.into(),
            repository: self.name.to_string(),
            ..report::Audit::default()
        };
        if let Err(fault) = self.fill(&mut audit).await {
            complain(&fault);
            audit.error = Some(fault.message);
        }
        self.output.emit(
            |format| render::audit::audit(&audit, format),
            audit.error.is_some(),
            audit.verdict,
            None,
        )
    }

    async fn fill(&self, report: &mut report::Audit) -> Result<()> {
        let context = self.environment.context()?;
        let policies = self.standards.policies(&context.limits)?;
        let rules_for =
            |source: &Source| options::rules(source, &policies, self.standards.assertions());
        let policy =
            checks::policy_record(&rules_for(&Source::Registry(self.name.tagged("latest")))?);
        report.policy = PolicyRecord {
            channel: String::new(),
            ..policy
        };
        let selection = Selection {
            versions: self.versions.clone(),
            patterns: self.tags.clone(),
        };
        let judged = audit::audit(&self.name, &selection, rules_for, &context).await?;
        let worst = judged.iter().map(|judged| judged.tag.verdict).max();
        report.verdict = worst.ok_or_else(|| {
            Fault::unknown(format!("{} has no tag that matches", self.name))
                .remedy("Widen --versions or --tags.")
        })?;
        report.failures = audit::failures(&judged);
        report.tags = judged.into_iter().map(|judged| judged.tag).collect();
        Ok(())
    }
}
