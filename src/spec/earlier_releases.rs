//! The specs of earlier releases that are only to be run.

use super::image::ImageSpec;
use super::options::{GivenImage, Options, Purpose};
use super::previous::PreviousSearch;
use super::previous_packages::Earlier;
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
            manifests: self.options.manifests.clone(),
            ..self.options_to_run(source.tag().as_deref())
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
        let baseline = self.for_other_release(source, options)?;
        self.baseline = Some(Box::new(baseline));
        Ok(self)
    }

    /// The previous release, with the kind of package that this one is installed from.
    pub fn of_previous(&self, earlier: &Earlier) -> Result<Self> {
        let target = self.first_target();
        let unknown = |what: &str| {
            Fault::unknown(format!("nothing says where its {what} is"))
                .remedy("Name it with --previous, which can be given more than once.")
        };
        let source = self
            .previous_image(earlier)
            .ok_or_else(|| unknown("image"))?;
        let mut options = Options {
            version: earlier.version.clone(),
            ..self.options_to_run(earlier.tag.as_deref())
        };

        let as_it_was = self.earlier_target(target, earlier);
        let prefers_manifests = !self.options.manifests.is_empty();
        if target.chart.rules().is_some() && !prefers_manifests {
            let chart = as_it_was.chart.rules().ok_or_else(|| unknown("chart"))?;
            options.chart = Some(chart.location.clone());
            options.kube_version.clone_from(&self.options.kube_version);
        } else if target.bundle.rules().is_some() && !prefers_manifests {
            let bundle = as_it_was.bundle.rules().ok_or_else(|| unknown("bundle"))?;
            options.bundle = Some(bundle.location.clone());
            options.overlays.clone_from(&self.options.overlays);
        } else if !target.manifests.is_empty() && as_it_was.manifests.is_empty() {
            return Err(unknown("file of manifests"));
        } else {
            options.manifests = as_it_was.manifests;
        }
        self.for_other_release(&source, options)
    }

    fn previous_image(&self, earlier: &Earlier) -> Option<Source> {
        let target = self.first_target();
        if let Some(PreviousSearch::Image(source)) = self.previous_search(target) {
            return Some(source);
        }
        let repository = self.main_image()?.repository_of_releases(target)?;
        Some(Source::Registry(repository.tagged(earlier.tag.as_deref()?)))
    }

    fn options_to_run(&self, tag: Option<&str>) -> Options {
        let mut options = Options {
            purpose: Purpose::Run,
            ..Options::default()
        };
        // Its chart names it as this release is named, wherever it is kept.
        if let Some(tag) = tag {
            let names = self.images.iter().flat_map(ImageSpec::own_names);
            options.local_names = names.map(|name| name.tagged(tag)).collect();
            let earlier = |given: &GivenImage| GivenImage {
                source: Source::Registry(given.name.tagged(tag)),
                ..given.clone()
            };
            options.companions = self.options.companions.iter().map(earlier).collect();
        }
        options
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
