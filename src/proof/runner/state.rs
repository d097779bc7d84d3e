//! What the phases of one proof share.

use tokio::time::Instant;

use crate::fault::Result;
use crate::proof::cluster::{Inventory, Session};
use crate::proof::health::{ReleasePods, Rollout};
use crate::proof::input::Named;
use crate::proof::install::Installation;
use crate::proof::phase::Stage;
use crate::proof::prepare::Loaded;
use crate::proof::record::Proof;
use crate::proof::scenario::{Remembered, Scenario};

pub struct Runner<'r, 'a, 'i> {
    pub scenario: &'r Scenario,
    pub session: &'r mut Session<'a>,
    pub release: &'r Loaded<'i>,
    pub previous: Option<&'r Named<Loaded<'i>>>,
    /// Of the release that the stage judges.
    pub pods: &'r mut ReleasePods,
    pub proof: &'r mut Proof,
    pub stage: Stage,
    pub rollout: Rollout,
    /// When the last roll-out ended. Settling is counted from here.
    pub rolled_out_at: Instant,
    pub remembered: Remembered,
    /// From before the previous release was installed.
    pub inventory: Result<Inventory>,
}

impl<'r, 'i> Runner<'r, '_, 'i> {
    /// The release that the stage judges, and the one whose place it takes.
    pub fn releases(&self) -> (&'r Loaded<'i>, Option<&'r Loaded<'i>>) {
        let previous = self.previous.map(|previous| &previous.release);
        match (self.stage, previous) {
            (Stage::Previous, Some(previous)) => (previous, None),
            (Stage::RollBack, Some(previous)) => (previous, Some(self.release)),
            _ => (self.release, previous),
        }
    }

    pub fn previous_name(&self) -> &'r str {
        self.previous.map_or("", |previous| &previous.name)
    }

    pub async fn installation(&self, of: &'r Loaded<'i>) -> Result<Installation<'r>> {
        let name = Installation::release_name(&self.release.input, self.scenario);
        Installation::of(&of.input, name, self.scenario, self.session.context).await
    }

    /// In a user's cluster, only the release's is looked through.
    pub fn inventory_namespace(&self) -> Option<&'r str> {
        (!self.session.cluster.is_own).then(|| self.scenario.release_namespace())
    }
}
