//! What a promotion is asked to do besides its spec, and whether that can be done at all.

use std::path::PathBuf;

use super::companions;
use crate::fault::{Fault, Result};
use crate::oci::{Name, Reference, Source};
use crate::policy::Location;
use crate::spec::{ChartRules, ImageSpec, Spec};

#[derive(Debug, Clone, Default)]
pub struct Order {
    /// Where the chart goes.
    pub chart_destinations: Vec<Location>,
    /// From `--as`, which every target implies.
    pub also_known_as: Option<Reference>,
    /// The reports of `prove` runs.
    pub evidence_files: Vec<PathBuf>,
    pub allows_rollback: bool,
    pub is_dry_run: bool,
}

impl Order {
    pub fn check_names(&self, spec: &Spec) -> Result<()> {
        if let Some(name) = &self.also_known_as
            && !spec.options.final_names.contains(name)
        {
            let message = format!(
                "--as {name} is not among the targets, so it would never come to mean this image"
            );
            return Err(Fault::unknown(message));
        }
        spec.images
            .iter()
            .try_for_each(|image| self.check_image(image))?;
        companions::check(spec)
    }

    fn check_image(&self, image: &ImageSpec) -> Result<()> {
        if matches!(
            image.source,
            Source::Daemon(_) | Source::DockerArchive { .. }
        ) {
            return Err(Fault::unknown("an image from Docker has no digest to keep")
                .remedy("Push it as a candidate, or export it as an OCI layout."));
        }
        if let Some(shared) = image
            .final_names
            .iter()
            .find(|target| self.sends_chart_to(&target.name))
        {
            return Err(Fault::unknown(format!(
                "the image and the chart would both go to {}",
                shared.name
            ))
            .remedy("Give the chart a repository of its own."));
        }
        Ok(())
    }

    /// For a spec whose targets are in their final channels.
    pub fn check_charts(&self, spec: &Spec) -> Result<()> {
        let charts: Vec<&ChartRules> = spec
            .targets
            .iter()
            .filter_map(|target| target.chart.rules())
            .collect();
        if charts.is_empty() && !self.chart_destinations.is_empty() {
            return Err(Fault::unknown(
                "--chart-to needs --chart, or a chart in the policy",
            ));
        }
        charts
            .into_iter()
            .try_for_each(|chart| self.check_users_get(chart))
    }

    fn sends_chart_to(&self, name: &Name) -> bool {
        self.chart_destinations
            .iter()
            .any(|location| location.repository() == Some(name))
    }

    /// Verifying one chart must not let a release through whose users will get another.
    fn check_users_get(&self, chart: &ChartRules) -> Result<()> {
        let Some(published) = chart.published_repository() else {
            return Ok(());
        };
        if chart.location.repository().as_ref() == Some(&published)
            || self.sends_chart_to(&published)
        {
            return Ok(());
        }
        let message = format!(
            "users get the chart from oci://{published}, and this one neither comes from there \
             nor goes there"
        );
        Err(Fault::unknown(message).remedy(format!(
            "Give --chart-to oci://{published}, or leave out --chart."
        )))
    }
}
