//! Runs a verified release in a cluster, and judges how it behaves.

mod api;
mod assertions;
mod cluster;
mod diagnostics;
mod health;
mod input;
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
pub use self::input::Input;
pub use self::run::{Proof, Settings, Venue, prove};
use self::scenario::Scenario;
use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::{Blame, Fault};
use crate::report::Judgement;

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
struct Halt {
    judgement: Box<Judgement>,
    /// `None` leaves the blame with the check that is under way.
    check: Option<CheckId>,
}

fn halt<T>(reason: impl Into<Halt>) -> Result<T, Halt> {
    Err(reason.into())
}

impl From<Judgement> for Halt {
    fn from(judgement: Judgement) -> Self {
        Self {
            judgement: Box::new(judgement),
            check: None,
        }
    }
}

impl Judgement {
    fn halts(self, check: CheckId) -> Halt {
        Halt {
            judgement: Box::new(self),
            check: Some(check),
        }
    }
}

impl From<Fault> for Halt {
    /// What is missing from a cluster may be a slip in the scenario.
    fn from(fault: Fault) -> Self {
        Self::from(if fault.blame == Blame::Broken {
            Judgement::of_fault(&fault)
        } else {
            Judgement::unread(&fault)
        })
    }
}

fn seconds(since: Instant) -> f64 {
    since.elapsed().as_millis() as f64 / 1000.0
}
