//! What the command line asks to be proved.

use std::fmt;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::fault::Result;
use crate::limits::Limits;
use crate::oci::Source;
use crate::policy::{ImageCommand, LocationTemplate, Policies, Route};
use crate::proof::scenario::{Overrides, Scenario};
use crate::proof::{Settings, Venue};
use crate::spec::{Options, Purpose, Spec};
use crate::verify::check_files;

/// Where the image comes from.
pub enum ImageOrigin {
    Existing(Source),
    /// A folder with a Dockerfile.
    Build(PathBuf),
}

impl fmt::Display for ImageOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Existing(source) => source.fmt(f),
            Self::Build(folder) => folder.display().fmt(f),
        }
    }
}

/// An earlier release, on which each scenario must fail at an assertion.
pub struct Baseline {
    pub source: Source,
    /// Its chart or bundle, where that cannot be worked out.
    pub package: Option<LocationTemplate>,
}

/// What the command line asks for.
pub struct Request {
    pub image: ImageOrigin,
    pub options: Options,
    /// With none, those that the policy requires.
    pub scenario_files: Vec<PathBuf>,
    pub route: Route,
    pub overrides: Overrides,
    pub baseline: Option<Baseline>,
    pub settings: Settings,
}

/// One proof to run.
pub struct Planned {
    pub scenario: Scenario,
    pub route: Route,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Cluster,
    /// There is nothing to install, and nothing else that needs a cluster.
    Container,
}

impl Request {
    pub(super) fn spec(
        &self,
        source: &Source,
        policies: &Policies,
        mut options: Options,
    ) -> Result<Spec> {
        if matches!(source, Source::Daemon(_)) {
            options.purpose = Purpose::Run;
        }
        let spec = Spec::resolve(source, policies, options)?;
        check_files(&spec)?;
        match &self.baseline {
            Some(baseline) => spec.with_baseline(&baseline.source, baseline.package.as_ref()),
            None => Ok(spec),
        }
    }

    pub(super) fn proofs(&self, spec: &Spec, limits: &Limits) -> Result<Vec<Planned>> {
        let proofs = spec.proofs();
        // No file is the scenario that the release becomes ready and stays up.
        let mut wanted: Vec<(Option<&Path>, Route)> = Vec::new();
        for file in &self.scenario_files {
            wanted.push((Some(file), self.route));
        }
        for required in proofs
            .required
            .iter()
            .filter(|_| self.scenario_files.is_empty())
        {
            let file = required.scenario.as_deref();
            // An upgrade is no evidence of a first installation, so it comes on top of that.
            wanted.extend((self.route == Route::Upgrade).then_some((file, self.route)));
            // What already runs in a cluster is only looked at.
            let is_installing = self.settings.venue.is_installing();
            wanted.push((
                file,
                if is_installing {
                    required.route
                } else {
                    self.route
                },
            ));
        }
        if wanted.is_empty() {
            wanted.push((None, self.route));
        }
        let load = |(file, route)| {
            let scenario = Scenario::load(file, &proofs.values, &self.overrides, limits)?;
            let needs_cluster = spec.first_target().has_package()
                || scenario.needs_cluster()
                || route == Route::Upgrade
                || self.is_in_existing_cluster();
            let place = if needs_cluster {
                Place::Cluster
            } else {
                Place::Container
            };
            Ok(Planned {
                scenario,
                route,
                place,
            })
        };
        wanted.into_iter().unique().map(load).collect()
    }

    /// A look at an existing cluster is no evidence, and needs no Docker.
    pub(super) fn commands<'s>(&self, spec: &'s Spec) -> &'s [ImageCommand] {
        if self.is_in_existing_cluster() {
            &[]
        } else {
            &spec.proofs().commands
        }
    }

    fn is_in_existing_cluster(&self) -> bool {
        matches!(self.settings.venue, Venue::Existing { .. })
    }
}
