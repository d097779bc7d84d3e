//! The phases that put things into the cluster, and take them out again.

use super::state::Runner;
use crate::check_id::CheckId;
use crate::policy::Route;
use crate::proof::cluster::{Part, remove_scenario_objects};
use crate::proof::halt::Halt;
use crate::proof::health::{Scope, with_hooks_watched};
use crate::proof::install::{self, Installation, Survey};
use crate::proof::leftovers;
use crate::proof::phase::{Change, Stage};
use crate::proof::scenario::{Lookup, applied_by};
use crate::report::Judgement;
use crate::text::{count, list_some};

const MOST_VALUES_NAMED: usize = 12;

impl Runner<'_, '_, '_> {
    pub async fn survey(&mut self) -> Result<(), Halt> {
        let (scenario, context) = (self.scenario, self.session.context);
        let is_installing = matches!(self.pods.scope, Scope::Absent);
        let mut installations = Vec::new();
        if let Some(previous) = self.previous {
            let installation = self.installation(&previous.release).await;
            installations
                .push(installation.map_err(|fault| Halt::from(fault).of_previous(&previous.name))?);
        }
        if is_installing {
            installations.push(self.installation(self.release).await?);
        }
        let session = &mut *self.session;
        Lookup { scenario, session }
            .record_the_users_objects()
            .await?;

        let mut survey = Survey::new(session);
        if is_installing {
            install::survey_set_up(scenario, &mut survey).await?;
        }
        for (installation, route) in installations
            .iter()
            .zip([Route::FirstInstallation, Route::Upgrade])
        {
            installation.survey(route, &mut survey).await?;
        }
        let applied = applied_by(scenario, &context.limits)?;
        survey
            .manifests(&applied, scenario.namespace(), Part::Scenario)
            .await?;
        Ok(survey.conclude()?)
    }

    pub async fn set_up(&mut self) -> Result<(), Halt> {
        let node = &self.release.images[0].image.platform;
        Ok(install::set_up(self.scenario, node, self.session).await?)
    }

    pub async fn take_inventory(&mut self) -> Result<(), Halt> {
        self.inventory = self.session.api.inventory(self.inventory_namespace()).await;
        Ok(())
    }

    pub async fn change(&mut self, change: Change) -> Result<(), Halt> {
        let installation = self.installation(self.releases().0).await?;
        self.session.watches.end_those_on_custom_kinds();
        let manifests = with_hooks_watched(self.pods, self.session, async |session| match change {
            Change::Install => installation.install(session).await,
            Change::Upgrade => installation.upgrade(session).await,
            Change::RollBack => installation.roll_back(session).await,
        })
        .await?;
        if self.stage == Stage::Release {
            self.record_change(change, manifests.len(), &installation);
        }
        self.pods
            .adopt(manifests, self.scenario.release_namespace());
        if change != Change::Install {
            self.delete_pods_that_wait_for_it().await?;
        }
        Ok(())
    }

    fn record_change(&mut self, change: Change, objects: usize, installation: &Installation) {
        let objects = count(objects, "object");
        if change == Change::Install {
            self.proof
                .pass(CheckId::ProofInstall, format!("installed {objects}"));
        } else {
            let message = format!("upgraded from {}, to {objects}", self.previous_name());
            self.proof.pass(CheckId::ProofUpgrade, message);
        }
        let overridden = installation.overridden_values();
        if !overridden.is_empty() {
            let paths = list_some(&overridden, MOST_VALUES_NAMED);
            let gap = format!("the chart's own values for {paths}");
            let judgement = Judgement::unverified(gap, format!("the proof overrides {paths}"))
                .remedy("prove it without those values");
            self.proof.add(CheckId::ProofInstall, judgement);
        }
    }

    /// As the users of a workload with the strategy `OnDelete` have to.
    async fn delete_pods_that_wait_for_it(&self) -> Result<(), Halt> {
        let watches = &self.session.watches;
        let waiting: Vec<_> = self
            .pods
            .awaiting_deletion(&watches.log())
            .into_iter()
            .cloned()
            .collect();
        for pod in waiting {
            let pods = self.session.api.collection_of(&pod, "").await?;
            pods.handle(&pod).delete().await?;
        }
        Ok(())
    }

    pub async fn helm_test(&mut self) -> Result<(), Halt> {
        let installation = self.installation(self.release).await?;
        let test = async |session: &mut _| installation.test(session).await;
        let tests = with_hooks_watched(self.pods, self.session, test).await?;
        let message = format!("the chart's {} passed", count(tests, "test"));
        self.proof.pass(CheckId::ProofHelmTest, message);
        Ok(())
    }

    /// The scenario's objects go first, while the controller is still there to finalize them.
    pub async fn uninstall(&mut self) -> Result<(), Halt> {
        let installation = self.installation(self.release).await?;
        self.session.watches.end_those_on_custom_kinds();
        remove_scenario_objects(&self.session.ledger).await?;
        let uninstall = async |session: &mut _| installation.uninstall(session).await;
        with_hooks_watched(self.pods, self.session, uninstall).await?;

        let left = leftovers::find(&self.inventory, self.inventory_namespace(), self.session).await;
        self.proof
            .add(CheckId::ProofUninstall, leftovers::judge(&left));
        let titles = left.into_iter().flatten().map(|item| item.title);
        self.proof.record.left_after_uninstall = titles.collect();
        Ok(())
    }
}
