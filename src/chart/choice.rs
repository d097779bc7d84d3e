//! Which of a repository's charts belongs to a release.

use std::cmp::Reverse;
use std::fmt;

use super::metadata::Metadata;
use crate::version::{Version, VersionName, same_spelling};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Choice {
    Version(String),
    /// The chart of the usual version if it has this appVersion, or else the newest that has.
    Carrying {
        app_version: String,
        /// The release's own.
        usual_version: Option<String>,
    },
    Newest,
}

impl Choice {
    /// The version that is tried first. Where no chart fits, the chart of this version is taken
    /// even so, for the checks to say what is wrong with it.
    pub fn first_guess(&self) -> Option<&str> {
        match self {
            Self::Version(version) => Some(version),
            Self::Carrying { usual_version, .. } => usual_version.as_deref(),
            Self::Newest => None,
        }
    }

    pub fn is_first_guess(&self, version: &str) -> bool {
        self.first_guess()
            .is_some_and(|guess| same_spelling(guess, version))
    }

    pub fn fits(&self, chart: &Metadata) -> bool {
        match self {
            Self::Version(version) => same_spelling(version, &chart.version),
            Self::Carrying { app_version, .. } => {
                let carried = chart.app_version.as_deref();
                carried.is_some_and(|carried| VersionName::new(app_version).is_carried_as(carried))
            }
            Self::Newest => true,
        }
    }

    /// Sorts the versions into the order in which they are tried. Helm passes over a version with
    /// a suffix unless it is asked for one, so those come last.
    pub fn rank(&self, version: &str) -> impl Ord + use<> {
        let parsed = Version::parse(version);
        let is_stable = parsed.as_ref().is_some_and(Version::is_plain);
        Reverse((self.is_first_guess(version), is_stable, parsed))
    }
}

/// Reads as the end of "no chart has …".
impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version(version) => write!(f, "the version {version}"),
            Self::Carrying { app_version, .. } => write!(f, "the appVersion {app_version}"),
            Self::Newest => f.write_str("a version"),
        }
    }
}
