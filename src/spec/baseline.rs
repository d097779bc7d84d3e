//! The spec of the earlier release on which a scenario must fail.

use super::image::ImageSpec;
use super::options::{GivenImage, Options, Purpose};
use super::resolve::Spec;
use crate::fault::{Fault, Result};
use crate::oci::Source;
use crate::policy::LocationTemplate;

impl Spec {
    /// The earlier release has the same policy and the same repositories, at its own version.
    /// `package` is its chart or bundle, where the user names that.
    pub fn with_baseline(
        mut self,
        source: &Source,
        package: Option<&LocationTemplate>,
    ) -> Result<Self> {
        let mut options = Options {
            purpose: Purpose::Run,
            manifests: self.options.manifests.clone(),
            ..Options::default()
        };
        let target = self.first_target();
        if let Some(chart) = target.chart.rules() {
            options.chart = Some(earlier_package(
                package,
                &chart.location,
                chart.published.as_ref(),
            )?);
        } else if let Some(bundle) = target.bundle.rules() {
            options.bundle = Some(earlier_package(
                package,
                &bundle.location,
                bundle.published.as_ref(),
            )?);
            options.overlays = self.options.overlays.clone();
        }
        // Its chart names it as this release is named, wherever it is kept.
        if let Some(tag) = source.tag() {
            let names = self.images.iter().flat_map(ImageSpec::own_names);
            options.local_names = names.map(|name| name.tagged(&tag)).collect();
            let earlier = |given: &GivenImage| GivenImage {
                source: Source::Registry(given.name.tagged(&tag)),
                ..given.clone()
            };
            options.companions = self.options.companions.iter().map(earlier).collect();
        }
        let baseline = self.for_other_release(source, options)?;
        self.baseline = Some(Box::new(baseline));
        Ok(self)
    }
}

fn earlier_package(
    given: Option<&LocationTemplate>,
    current: &LocationTemplate,
    published: Option<&LocationTemplate>,
) -> Result<LocationTemplate> {
    if let Some(given) = given {
        return Ok(given.in_repository_if_versioned(current.classic_repository()));
    }
    if let Some(published) = published
        && current.is_on_this_machine()
    {
        return Ok(published.clone());
    }
    if !current.template().is_literal() {
        return Ok(current.clone());
    }
    current.without_version().ok_or_else(|| {
        Fault::unknown("the baseline's own chart is not known")
            .remedy("Give it with --baseline-chart.")
    })
}
