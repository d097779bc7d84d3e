//! Where the previous release's chart, bundle and manifests are.

use super::given_previous::GivenPrevious;
use super::packages::Wanted;
use super::resolve::Spec;
use super::target::Target;
use crate::policy::{LocationTemplate, Template};
use crate::version::VersionName;

/// What is known of the previous release once it is found.
#[derive(Debug, Clone, Default)]
pub struct Earlier {
    pub tag: Option<String>,
    pub version: Option<VersionName>,
}

impl Spec {
    /// The same rules for the previous release's packages. Those that nothing locates are left out.
    pub fn earlier_target(&self, target: &Target, earlier: &Earlier) -> Target {
        let mut as_it_was = target.at(earlier.version.clone(), earlier.tag.clone());
        let is_found = earlier.tag.is_some() || earlier.version.is_some();

        let mut given = self.given_package();
        if let Wanted::Yes(rules) = &mut as_it_was.chart {
            let is_given = given.take().is_some();
            match self.earlier_chart_location(target) {
                Some(location) if is_given || is_found => rules.location = location,
                _ => as_it_was.chart = Wanted::No,
            }
        }
        // A chart on its own goes by its own version, and not by the one that it carries.
        if let (Wanted::Yes(rules), None) = (&mut as_it_was.chart, self.main_image()) {
            rules.version = Some(Template::new("{tag}"));
        }

        if let Wanted::Yes(rules) = &mut as_it_was.bundle {
            let usual = rules.published.as_ref().unwrap_or(&rules.location);
            let usual = of_any_release(usual, target).filter(|_| is_found);
            match given.cloned().or(usual) {
                Some(location) => rules.location = location,
                None => as_it_was.bundle = Wanted::No,
            }
        }

        as_it_was.manifests = self.given_manifests();
        if as_it_was.manifests.is_empty() && is_found {
            as_it_was.manifests = usual_manifests(target);
        }
        as_it_was
    }

    /// A chart that an option names may only be waiting there, so the policy's place comes first.
    pub(super) fn earlier_chart_location(&self, target: &Target) -> Option<LocationTemplate> {
        let rules = target.chart.rules()?;
        if let Some(given) = self.given_package() {
            return Some(given.clone());
        }
        let published = rules.published.as_ref();
        let published = published.filter(|_| self.options.chart.is_some());
        let mut places = published
            .into_iter()
            .chain(&self.options.chart_destination)
            .chain([&rules.location]);
        places.find_map(|location| match self.main_image() {
            Some(_) => of_any_release(location, target),
            None => location.without_version(),
        })
    }

    pub(super) fn given_package(&self) -> Option<&LocationTemplate> {
        self.options.previous.iter().find_map(|given| match given {
            GivenPrevious::Package(location) => Some(location),
            _ => None,
        })
    }

    fn given_manifests(&self) -> Vec<LocationTemplate> {
        let location = |given: &GivenPrevious| match given {
            GivenPrevious::Manifests(location) => Some(location.clone()),
            _ => None,
        };
        self.options.previous.iter().filter_map(location).collect()
    }
}

/// All the files or none, since what is in one that is left out would seem to be new.
fn usual_manifests(target: &Target) -> Vec<LocationTemplate> {
    let all_of = |files: &[LocationTemplate]| {
        let earlier = files.iter().map(|file| of_any_release(file, target));
        earlier
            .collect::<Option<Vec<_>>>()
            .filter(|all| !all.is_empty())
    };
    if target.manifests.is_empty() {
        return Vec::new();
    }
    all_of(&target.policys_manifests)
        .or_else(|| all_of(&target.manifests))
        .unwrap_or_default()
}

/// The location with this release's version taken out of it. `None` if it is this release's alone.
fn of_any_release(location: &LocationTemplate, target: &Target) -> Option<LocationTemplate> {
    if !location.template().is_literal() {
        return Some(location.clone());
    }
    let with_placeholder = || location.with_placeholder_for(target.numbered_version()?.as_str());
    location.without_version().or_else(with_placeholder)
}
