//! Going through the stages and their phases, and giving each halt to whoever is to blame.

use tokio::time::Instant;

use super::state::Runner;
use crate::check_id::CheckId;
use crate::proof::cluster::Inventory;
use crate::proof::halt::Halt;
use crate::proof::health::{Arrival, Rollout, Scope, watch_jobs};
use crate::proof::phase::{Phase, Stage};
use crate::proof::prepare::Prepared;
use crate::proof::record::Proof;
use crate::proof::scenario::{Remembered, Scenario};
use crate::proof::symptoms;
use crate::report::{Judgement, Outcome, Verdict};

const ONE_WAY: &str =
    "If this upgrade is meant to be one-way, set `install.rollback: false` in a scenario.";

/// Ends at the first phase that halts. What passed before that is in `proof`.
pub async fn run_stages(
    stages: &[(Stage, Vec<Phase>)],
    scenario: &Scenario,
    prepared: &mut Prepared<'_, '_>,
    proof: &mut Proof,
) -> Result<(), Halt> {
    let mut runner = Runner {
        scenario,
        session: &mut prepared.session,
        release: &prepared.release,
        previous: prepared.previous.as_ref(),
        pods: &mut prepared.pods,
        proof,
        stage: Stage::SetUp,
        rollout: Rollout::default(),
        rolled_out_at: Instant::now(),
        remembered: Remembered::new(),
        inventory: Ok(Inventory::new()),
    };
    for (stage, phases) in stages {
        runner.stage = *stage;
        let outcome = runner.run_stage(phases).await;
        runner.end_stage(outcome).await?;
        if Verdict::of(&runner.proof.results) == Verdict::Rejected {
            break;
        }
    }
    Ok(())
}

impl Runner<'_, '_, '_> {
    async fn run_stage(&mut self, phases: &[Phase]) -> Result<(), Halt> {
        for &phase in phases {
            let place = phase.label().map(|label| self.proof.phases.begin(label));
            let outcome = self.run_watched(phase).await;
            self.proof.steps.cut_off();
            if let Some(place) = place {
                let halt = outcome.as_ref().err();
                let ending = halt.map_or(Outcome::Passed, |halt| halt.judgement.outcome);
                self.proof.phases.end(place, ending);
            }
            outcome.map_err(|halt| halt.during(phase.check()))?;
        }
        Ok(())
    }

    async fn end_stage(&mut self, outcome: Result<(), Halt>) -> Result<(), Halt> {
        let previous = self.previous_name();
        match self.stage {
            Stage::SetUp | Stage::Uninstall => outcome,
            Stage::Previous => outcome.map_err(|halt| halt.of_previous(previous)),
            // A denial is often why a proof has failed.
            Stage::Release => {
                for judgement in symptoms::in_audit_log(self.pods, self.session).await {
                    self.proof.add(CheckId::ProofPermissions, judgement);
                }
                if self.previous.is_some() && !self.scenario.rolls_back() {
                    let gap = Judgement::unverified("rolling back", "the scenario leaves it out")
                        .remedy("take `install.rollback` out of the scenario");
                    self.proof.add(CheckId::ProofRollback, gap);
                }
                outcome?;
                // The audit log may go unread, but not because the run was cut short.
                let stopped = self.session.context.stop.check();
                stopped.map_err(|reason| Halt::from(reason).during(CheckId::ProofPermissions))
            }
            Stage::RollBack => outcome.map_err(|mut halt| {
                halt.judgement.remedy = None;
                *halt.judgement = halt.judgement.remedy_if_failed(ONE_WAY);
                halt.about(
                    CheckId::ProofRollback,
                    format!("rolling back to {previous}"),
                )
            }),
            Stage::UpgradeAgain => {
                let what = "upgrading again after a rollback";
                outcome.map_err(|halt| halt.about(CheckId::ProofRollback, what))?;
                let message = format!("it was rolled back to {previous}, and upgraded again");
                self.proof.pass(CheckId::ProofRollback, message);
                Ok(())
            }
        }
    }

    /// A crash, a signal or the deadline ends the phase at once.
    async fn run_watched(&mut self, phase: Phase) -> Result<(), Halt> {
        let context = self.session.context;
        let _shown = phase.label().map(|label| context.progress.step(label));
        match phase {
            Phase::Change(_) => context.stop.guard(self.expect_new_pods()).await?,
            Phase::Uninstall => self.pods.scope = Scope::Absent,
            _ => {}
        }
        let live_log = self.session.watches.live_log();
        // A phase changes which pods are the release's only as it ends, so a copy stays true.
        let pods = self.pods.clone();
        tokio::select! {
            biased;
            reason = context.stop.stopped() => Err(reason.into()),
            trouble = live_log.wait_for(|log| pods.trouble(log)) => Err(trouble?),
            // Boxed, since a debug build would copy the futures of all phases onto the stack.
            outcome = Box::pin(self.run_timed(phase)) => outcome,
        }
    }

    /// From here on, the pods that count are those of the stage's release.
    async fn expect_new_pods(&mut self) -> crate::fault::Result<()> {
        let namespace = self.scenario.release_namespace();
        watch_jobs(namespace, self.session).await;
        // Only for the timeline, so not where the watch could be forbidden and leave a gap.
        if self.session.cluster.is_own {
            let _ = self.session.watch("v1", "Event", Some(namespace)).await;
        }
        let watches = &self.session.watches;
        watches.catch_up(&[self.pods.stream]).await?;
        let (incoming, outgoing) = self.releases();
        self.pods.images.clone_from(&incoming.in_pods);
        self.pods.workloads.clear();
        self.pods.scope = Scope::Installed(Arrival {
            since: watches.log().end(),
            outgoing_images: outgoing.map_or(Vec::new(), |it| it.names_apart_from(incoming)),
            survivors: None,
        });
        Ok(())
    }

    async fn run_timed(&mut self, phase: Phase) -> Result<(), Halt> {
        let began = Instant::now();
        let outcome = match phase {
            Phase::Survey => self.survey().await,
            Phase::SetUp => self.set_up().await,
            Phase::TakeInventory => self.take_inventory().await,
            Phase::Change(change) => self.change(change).await,
            Phase::RollOut => self.roll_out().await,
            Phase::CronJobs => self.cron_jobs().await,
            Phase::ConfirmImage => self.confirm_image(),
            Phase::Preparation => {
                let prepared = self.steps(&self.scenario.definition.before_upgrade).await;
                // Its last step may have applied the new release's CRDs.
                self.session.watches.end_those_on_custom_kinds();
                prepared
            }
            Phase::Scenario => self.scenario_steps().await,
            Phase::HelmTest => self.helm_test().await,
            Phase::Settle(time) => self.settle(time).await,
            Phase::ConfirmReady => self.confirm_ready().await,
            Phase::ReadLogs => self.read_logs().await,
            Phase::Uninstall => self.uninstall().await,
        };
        if let Some(label) = phase.label() {
            self.proof.time(label, began);
        }
        outcome
    }
}
