//! `relproof promote`.

use std::path::PathBuf;

use clap::Args;

use super::options::{self, Environment, Expectations};
use super::output::Output;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::oci::{Reference, Source};
use crate::policy::{Assertions, Location, Rules};
use crate::promote::{self, Order, Requirement};
use crate::proof::scenario::{Overrides, Scenario};
use crate::report::{Outcome, Report, Verdict};
use crate::{checks, gather};

const EXAMPLES: &str = "\
Examples:
  relproof promote ghcr.io/appthrust/dns-api:candidate --to ghcr.io/appthrust/dns-api:0.2.9 --dry-run
  relproof promote oci:build/image --to ghcr.io/appthrust/dns-api:0.2.9 ghcr.io/appthrust/dns-api:latest \\
      --chart dns-api-0.2.9.tgz --chart-to oci://ghcr.io/appthrust/charts/dns-api \\
      --evidence amd64.json --evidence arm64.json";

/// Verify, then copy or tag by digest, only if accepted
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Promote {
    /// HOST/PATH:TAG, NAME:TAG@DIGEST, oci:DIR[:TAG] or oci-archive:FILE
    #[arg(value_name = "REF")]
    source: Source,
    /// The tags to write
    #[arg(long, value_name = "REF", required = true, num_args = 1.., value_parser = options::tagged)]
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
        if let Some((_, path)) = self
            .output
            .output
            .iter()
            .find(|(_, path)| self.evidence.contains(path))
        {
            return Err(Fault::unknown(format!(
                "{} is both evidence and an output",
                path.display()
            )));
        }
        self.output
            .report("promote", self.source.to_string(), self.report())
            .await
    }

    fn rules(&self, context: &Context) -> Result<Rules> {
        if matches!(
            self.source,
            Source::Daemon(_) | Source::DockerArchive { .. }
        ) {
            return Err(Fault::unknown("an image from Docker has no digest to keep")
                .remedy("Push it as a candidate, or export it as an OCI layout."));
        }
        if let Some(name) = self
            .final_name
            .as_ref()
            .filter(|name| !self.to.contains(name))
        {
            return Err(Fault::unknown(format!(
                "--as {name} is not among the targets, so it would never come to mean this image"
            )));
        }
        if let Some(shared) = self.to.iter().find(|target| {
            self.chart_to
                .iter()
                .any(|chart| chart.repository() == Some(&target.name))
        }) {
            return Err(Fault::unknown(format!(
                "the image and the chart would both go to {}",
                shared.name
            ))
            .remedy("Give the chart a repository of its own."));
        }
        let policies = self.expectations.standards.policies(&context.limits)?;
        policies.require_governed(
            &self
                .to
                .iter()
                .map(|target| &target.name)
                .collect::<Vec<_>>(),
        )?;
        let asserted = Assertions {
            is_chart_moving: !self.chart_to.is_empty(),
            ..self.expectations.assertions(&self.to)
        };
        let rules = options::rules(&self.source, &policies, asserted)?;
        if !self.chart_to.is_empty() && rules.channel.chart.reference.is_none() {
            return Err(Fault::unknown(
                "--chart-to needs --chart, or a chart in the policy",
            ));
        }
        let places = rules
            .channel
            .chart
            .reference
            .iter()
            .filter_map(|reference| reference.replace(['{', '}'], "").parse().ok())
            .chain(self.chart_to.clone());
        let names: Vec<_> = places
            .filter_map(|place: Location| place.repository().cloned())
            .collect();
        match rules.chart_repository.as_ref().filter(|published| !names.contains(published)) {
            Some(published) => Err(Fault::unknown(format!(
                "users get the chart from oci://{published}, and this one neither comes from there nor goes there"
            ))
            .remedy(format!("Give --chart-to oci://{published}, or leave out --chart."))),
            None => Ok(rules),
        }
    }

    async fn report(&self) -> Result<Report> {
        let context = self.environment.context()?;
        let rules = self.rules(&context)?;
        let proofs = &rules.policy.proofs;
        let requirement = |proof: &crate::policy::format::Proof| {
            let scenario = Scenario::load(
                proof.scenario.as_deref(),
                &proofs.values,
                &Overrides::default(),
                &context.limits,
            )?;
            let (scenario_digest, values_digest) = (
                scenario.digest.to_string(),
                scenario.values_digest().to_string(),
            );
            let platforms = proof
                .platforms
                .iter()
                .map(|platform| platform.0.clone())
                .collect();
            Ok(Requirement {
                name: scenario.definition.name,
                scenario_digest,
                values_digest,
                platforms,
            })
        };
        let required = proofs
            .require
            .iter()
            .map(requirement)
            .collect::<Result<Vec<_>>>()?;
        let evidence = self
            .evidence
            .iter()
            .map(|path| promote::read_evidence(path, &context.limits))
            .collect::<Result<Vec<_>>>()?;

        let (release, store) = gather::release(&self.source, &rules, &context).await;
        let mut report = checks::report(
            "promote",
            &release,
            &rules,
            checks::run(&release, &rules),
            Vec::new(),
        );
        let weighed = promote::weigh(
            &evidence,
            &required,
            proofs.signer.as_ref(),
            &report,
            release.template(&rules),
            &context,
        )
        .await;
        let proved: Vec<String> = weighed
            .iter()
            .filter(|finding| finding.outcome == Outcome::Passed)
            .filter_map(|finding| finding.platform.clone())
            .collect();
        report.not_verified = checks::not_verified(&release, &rules, &report.results, &proved);
        report.extend(weighed);
        if let Some(store) = store.filter(|_| report.verdict == Verdict::Accepted) {
            let order = Order {
                charts: self.chart_to.clone(),
                allows_rollback: self.allow_rollback,
                is_dry_run: self.dry_run,
            };
            promote::promote(&mut report, &release, &store, &rules, &order, &context).await;
        }
        Ok(report)
    }
}
