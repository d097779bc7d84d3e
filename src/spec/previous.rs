//! How the previous release is found, and where its images are.

use super::claim::Origin;
use super::given_previous::GivenPrevious;
use super::image::ImageSpec;
use super::names::Demand;
use super::options::Purpose;
use super::resolve::{RenderDepth, Spec};
use super::target::Target;
use crate::check_id::CheckId;
use crate::fault::{Fault, Result};
use crate::oci::{Name, Source};
use crate::policy::LocationTemplate;
use crate::version::{TagShape, Version};

#[derive(Debug, Clone)]
pub enum PreviousSearch {
    Image(Source),
    Tag(String),
    /// The highest tag below the release's version.
    AmongTags {
        repository: Name,
        below: Version,
    },
    /// The highest version below that of a chart which is verified alone.
    AmongCharts(LocationTemplate),
    /// All that is known of it is its packages.
    Packages,
}

impl Spec {
    /// `None` where there is nothing to compare this target with.
    pub fn previous_search(&self, target: &Target) -> Option<PreviousSearch> {
        let given = &self.options.previous;
        for previous in given {
            match previous {
                GivenPrevious::None => return None,
                GivenPrevious::Tag(tag) => return Some(PreviousSearch::Tag(tag.clone())),
                GivenPrevious::Image(source) => return Some(PreviousSearch::Image(source.clone())),
                GivenPrevious::Package(_) | GivenPrevious::Manifests(_) => {}
            }
        }
        let is_release = !matches!(self.options.purpose, Purpose::Run | Purpose::Describe);
        let is_wanted = self.options.runs_previous || (is_release && self.compares());
        let usual = match self.main_image() {
            _ if !is_wanted => None,
            Some(main) => among_tags(main, target),
            None if self.render_depth == RenderDepth::Nothing => None,
            None => self.among_charts(target),
        };
        usual.or((!given.is_empty()).then_some(PreviousSearch::Packages))
    }

    fn among_charts(&self, target: &Target) -> Option<PreviousSearch> {
        let location = self.earlier_chart_location(target)?;
        let repository = location.without_version()?;
        let is_given_whole = self.is_previous_package_given() && repository != location;
        (!is_given_whole).then_some(PreviousSearch::AmongCharts(repository))
    }

    /// Whether the user asked for the previous release's images, and not just its packages.
    pub fn demand_for_previous_images(&self) -> Demand {
        let names_release = |given: &GivenPrevious| {
            matches!(given, GivenPrevious::Tag(_) | GivenPrevious::Image(_))
        };
        Demand::required_if(self.options.previous.iter().any(names_release))
    }

    pub fn demand_for_previous_packages(&self) -> Demand {
        Demand::required_if(!self.options.previous.is_empty())
    }

    pub fn is_previous_package_given(&self) -> bool {
        self.given_package().is_some()
    }

    pub fn tries_reused_values(&self) -> bool {
        !self.levels().is_off(CheckId::UpgradeValues)
    }

    fn compares(&self) -> bool {
        let mut checks = CheckId::all().filter(|check| check.family() == "upgrade");
        checks.any(|check| !self.levels().is_off(check))
    }

    /// What nothing would be compared with is an error, or it would pass in silence.
    pub(super) fn check_previous_is_used(&self) -> Result<()> {
        let given = &self.options.previous;
        let count = |is_it: fn(&GivenPrevious) -> bool| given.iter().filter(|it| is_it(it)).count();
        let nones = count(|given| matches!(given, GivenPrevious::None));
        let tags = count(|given| matches!(given, GivenPrevious::Tag(_)));
        let images = count(|given| matches!(given, GivenPrevious::Image(_)));
        let packages = count(|given| matches!(given, GivenPrevious::Package(_)));
        let files = count(|given| matches!(given, GivenPrevious::Manifests(_)));
        let any_target = |has: fn(&Target) -> bool| self.targets.iter().any(has);
        let has_package =
            any_target(|target| target.chart.rules().is_some() || target.bundle.rules().is_some());
        let has_manifests = any_target(|target| !target.manifests.is_empty());
        let main = self.main_image();
        let needs_rendering = packages + files > 0 || main.is_none();
        let is_run = self.options.runs_previous;

        let complaint = if nones == given.len() {
            return Ok(());
        } else if nones > 0 || tags + images > 1 || packages > 1 {
            "names more than one release"
        } else if !self.compares() && !is_run {
            "needs the checks upgrade.*, which the policy turns off"
        } else if needs_rendering && self.render_depth == RenderDepth::Nothing && !is_run {
            "needs the checks workload.*, which the policy turns off"
        } else if images > 0 && main.is_none() {
            "names an image, and none is verified; give a version or a package"
        } else if tags > 0 && main.is_some_and(|main| main.name().is_none()) {
            "needs a repository to find that tag in; write HOST/PATH:TAG, or give --as"
        } else if packages > 0 && !has_package {
            "names a package, and needs --chart or --kustomize to compare it with"
        } else if files > 0 && !has_manifests {
            "names manifests, and needs --manifests to compare them with"
        } else {
            return Ok(());
        };
        Err(Fault::unknown(format!("--previous {complaint}")))
    }
}

fn among_tags(main: &ImageSpec, target: &Target) -> Option<PreviousSearch> {
    let is_on_this_machine = !matches!(main.source, Source::Registry(_));
    if !target.is_versioned || (is_on_this_machine && target.final_name.is_none()) {
        return None;
    }
    let claim = target.version.as_ref()?;
    let version = claim.value.numbered()?;
    // A label such as 24.04 is often the base image's.
    let is_doubtful = claim.origin == Origin::VersionLabel
        && !matches!(TagShape::of(version.as_str()), TagShape::Full(_));
    let repository = main.repository_of_releases(target)?;
    (!is_doubtful && !version.is_placeholder()).then(|| PreviousSearch::AmongTags {
        repository,
        below: version.clone(),
    })
}

impl ImageSpec {
    /// Where its earlier releases are, wherever this one waits.
    pub fn repository_of_releases(&self, target: &Target) -> Option<Name> {
        if let Some(reference) = self.final_name_for(target) {
            return Some(reference.name);
        }
        let present = self.source.name();
        match self.published_names.first() {
            Some(_)
                if self
                    .published_names
                    .iter()
                    .any(|name| Some(name) == present.as_ref()) =>
            {
                present
            }
            published => published.cloned().or(present),
        }
    }
}
