//! Runs a verified release in a cluster, and judges how it behaves.

mod api;
mod assertions;
mod cluster;
mod diagnostics;
mod health;
mod install;
mod load;
mod matching;
mod run;
pub mod scenario;
mod steps;
mod trial;
mod watch;

use std::cell::{Cell, RefCell};
use std::time::Duration;

use tokio::time::Instant;

pub use self::cluster::clean;
pub use self::run::{Candidate, Proof, Settings, Venue, prove};
use self::scenario::Scenario;
use crate::context::Context;
use crate::fault::{Blame, Fault};
use crate::report::Finding;

/// One scenario in one cluster.
struct Session<'a> {
    context: &'a Context,
    scenario: &'a Scenario,
    cluster: &'a cluster::Cluster,
    kubernetes: &'a api::Kubernetes,
    watches: &'a watch::Watches,
    began: Instant,
    /// How many objects had been made when the installation ended.
    installed_mark: Cell<Option<usize>>,
    /// Name and namespace of those installed in a user's cluster.
    helm_releases: RefCell<Vec<(String, String)>>,
}

impl Session<'_> {
    fn ready_within(&self) -> Duration {
        scenario::time(
            self.scenario.definition.install.ready_within.as_ref(),
            Duration::from_secs(180),
        )
    }
}

/// The failed or unknown result that ends a proof.
struct Halt(Box<Finding>);

fn halt<T>(finding: Finding) -> Result<T, Halt> {
    Err(Halt(Box::new(finding)))
}

impl From<Fault> for Halt {
    /// What is missing from a cluster may be a slip in the scenario.
    fn from(fault: Fault) -> Self {
        Self(Box::new(if fault.blame == Blame::Broken {
            Finding::of_fault(&fault)
        } else {
            Finding::unread(&fault)
        }))
    }
}

fn seconds(since: Instant) -> f64 {
    since.elapsed().as_millis() as f64 / 1000.0
}
