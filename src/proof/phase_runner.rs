//! Carrying out a proof's phases, while its pods are watched for trouble.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::cluster::Part;
use super::cluster::object::title;
use super::halt::{Halt, halt_if_any};
use super::health::{
    Rollout, Scope, excuse_for_pull, start_cron_jobs, unpullable_since, wait_for_rollout,
    watch_jobs,
};
use super::input::InputImage;
use super::install::{self, Installation, Survey};
use super::phase::Phase;
use super::prepare::Prepared;
use super::record::Proof;
use super::scenario::{Lookup, Scenario, applied_by, run_steps};
use super::symptoms;
use super::timing::seconds_since;
use crate::check_id::CheckId;
use crate::report::Judgement;
use crate::text::{count, list, list_some};

/// How long a workload that the scenario disturbed has to become ready again.
const READY_AGAIN_WITHIN: Duration = Duration::from_secs(30);
const MOST_VALUES_NAMED: usize = 12;

/// Ends at the first phase that halts. What passed before that is in `proof`.
pub async fn run_phases(
    phases: &[Phase],
    scenario: &Scenario,
    prepared: &mut Prepared<'_, '_>,
    proof: &mut Proof,
) -> Result<(), Halt> {
    let mut runner = PhaseRunner {
        scenario,
        prepared,
        proof,
        rolled_out_at: Instant::now(),
        rollout: Rollout::default(),
    };
    for &phase in phases {
        let outcome = runner.run_watched(phase).await;
        outcome.map_err(|halt| halt.during(phase.check()))?;
    }
    Ok(())
}

struct PhaseRunner<'r, 'a, 'i> {
    scenario: &'r Scenario,
    prepared: &'r mut Prepared<'a, 'i>,
    proof: &'r mut Proof,
    /// When the last roll-out ended. Settling is counted from here.
    rolled_out_at: Instant,
    rollout: Rollout,
}

impl PhaseRunner<'_, '_, '_> {
    /// A crash, a signal or the deadline ends the phase at once.
    async fn run_watched(&mut self, phase: Phase) -> Result<(), Halt> {
        let context = self.prepared.session.context;
        let _shown = phase.label().map(|label| context.progress.step(label));
        if phase == Phase::Install {
            let Prepared { session, pods, .. } = self.prepared;
            watch_jobs(self.scenario.release_namespace(), session).await;
            session.watches.catch_up(&[pods.stream]).await?;
            pods.scope = Scope::Installed {
                since: session.watches.log().end(),
            };
        }
        let live_log = self.prepared.session.watches.live_log();
        // A phase changes which pods are the release's only as it ends, so a copy stays true.
        let pods = self.prepared.pods.clone();
        tokio::select! {
            biased;
            reason = context.stop.stopped() => Err(reason.into()),
            trouble = live_log.wait_for(|log| pods.trouble(log)) => Err(trouble?),
            outcome = self.run_timed(phase) => outcome,
        }
    }

    async fn run_timed(&mut self, phase: Phase) -> Result<(), Halt> {
        let began = Instant::now();
        let outcome = match phase {
            Phase::Survey => self.survey().await,
            Phase::SetUp => self.set_up().await,
            Phase::Install => self.install().await,
            Phase::RollOut => self.roll_out().await,
            Phase::ConfirmImage => self.confirm_image(),
            Phase::Scenario => self.scenario_steps().await,
            Phase::Settle(time) => self.settle(time).await,
            Phase::ConfirmReady => self.confirm_ready().await,
            Phase::ReadLogs => self.read_logs().await,
        };
        if let Some(label) = phase.label() {
            self.proof.time(label, began);
        }
        outcome
    }

    async fn survey(&mut self) -> Result<(), Halt> {
        let Prepared {
            session,
            input,
            pods,
            ..
        } = self.prepared;
        let (scenario, context) = (self.scenario, session.context);
        Lookup { scenario, session }
            .record_the_users_objects()
            .await?;

        let mut survey = Survey::new(session);
        if matches!(pods.scope, Scope::Awaited) {
            install::survey_set_up(scenario, &mut survey).await?;
            Installation::of(input, scenario, context)
                .await?
                .survey(&mut survey)
                .await?;
        }
        let applied = applied_by(scenario, &context.limits)?;
        survey
            .manifests(&applied, scenario.namespace(), Part::Scenario)
            .await?;
        Ok(survey.conclude()?)
    }

    async fn set_up(&mut self) -> Result<(), Halt> {
        let Prepared { session, image, .. } = self.prepared;
        Ok(install::set_up(self.scenario, &image.platform, session).await?)
    }

    async fn install(&mut self) -> Result<(), Halt> {
        let Prepared {
            session,
            input,
            pods,
            ..
        } = self.prepared;
        let installation = Installation::of(input, self.scenario, session.context).await?;
        let live_log = session.watches.live_log();
        let (began, is_own) = (session.watches.log().end(), session.cluster.is_own);
        let stuck = |log: &_| unpullable_since(began, pods, log).filter(|_| is_own);
        let installed = tokio::select! {
            stuck = live_log.wait_for(stuck) => return Err(stuck?.into()),
            installed = installation.install(session) => installed,
        };
        if installed.as_ref().is_err_and(install::ran_out_of_time) {
            halt_if_any(excuse_for_pull(pods, session).await)?;
        }
        let manifests = installed?;
        let message = format!("installed {}", count(manifests.len(), "object"));
        self.proof.pass(CheckId::ProofInstall, message);
        let overridden = installation.overridden_values();
        if !overridden.is_empty() {
            let gap = format!(
                "the chart's own values for {}",
                list_some(&overridden, MOST_VALUES_NAMED)
            );
            let judgement = Judgement::unverified(gap, "the proof overrides them");
            self.proof.add(CheckId::ProofInstall, judgement);
        }
        pods.adopt(manifests, self.scenario.release_namespace());
        Ok(())
    }

    async fn roll_out(&mut self) -> Result<(), Halt> {
        let Prepared { session, pods, .. } = self.prepared;
        let within = self.scenario.ready_within();
        self.rollout = wait_for_rollout(pods, within, session).await?;
        let jobs = start_cron_jobs(&pods.workloads, session).await?;
        if !jobs.is_empty() {
            pods.workloads.extend(jobs);
            wait_for_rollout(pods, within, session).await?;
        }
        self.rolled_out_at = Instant::now();
        Ok(())
    }

    fn confirm_image(&self) -> Result<(), Halt> {
        let Prepared { session, pods, .. } = &*self.prepared;
        let log = session.watches.log();
        halt_if_any(pods.lack_of_image(&log))?;
        halt_if_any(pods.lack_of_proof(&self.rollout.idle, &log))
    }

    async fn scenario_steps(&mut self) -> Result<(), Halt> {
        let records = &mut self.proof.record.steps;
        run_steps(self.scenario, &mut self.prepared.session, records).await?;
        let name = &self.scenario.definition.name;
        let message = format!("{name}: all {} held", count(records.len(), "step"));
        self.proof.pass(CheckId::ProofScenario, message);
        Ok(())
    }

    async fn settle(&self, time: Duration) -> Result<(), Halt> {
        let Prepared { session, pods, .. } = &*self.prepared;
        sleep_until(self.rolled_out_at + time).await;
        session.watches.catch_up(&[pods.stream]).await?;
        halt_if_any(pods.trouble(&session.watches.log()))
    }

    async fn read_logs(&mut self) -> Result<(), Halt> {
        let Prepared { session, pods, .. } = &*self.prepared;
        let judgement = symptoms::in_logs(self.scenario, pods, session).await;
        self.proof.add(CheckId::ProofLogs, judgement);
        Ok(())
    }

    fn record_running_images(&mut self) {
        let Prepared {
            session,
            pods,
            input,
            companions,
            ..
        } = &*self.prepared;
        let log = session.watches.log();
        let loaded = input.images[..1]
            .iter()
            .chain(companions.iter().map(|companion| &companion.whole));
        let running: BTreeMap<&String, _> = loaded
            .zip(&pods.images)
            .map(|(whole, image)| (&whole.title, pods.containers_of(image, &log)))
            .collect();
        for InputImage { title, .. } in &input.images {
            let judgement = match running
                .get(title)
                .filter(|containers| !containers.is_empty())
            {
                Some(containers) => {
                    Judgement::passed(format!("the verified image runs in {}", list(containers)))
                }
                None => Judgement::unverified(format!("running {title}"), "no container ran it"),
            };
            self.proof
                .add(CheckId::ProofImage, judgement.of_image(title));
        }
    }

    /// Only now is it known that the three things which every proof shows have held throughout.
    async fn confirm_ready(&mut self) -> Result<(), Halt> {
        let Prepared { session, pods, .. } = self.prepared;
        let rollout = wait_for_rollout(pods, READY_AGAIN_WITHIN, session).await?;
        let message = format!("{} became ready", list(rollout.ready));
        self.proof.pass(CheckId::ProofReady, message);
        for idle in rollout.idle {
            let (title, reason) = (title(&idle.workload), idle.reason);
            let gap = format!("running {title}, which {reason}");
            self.proof.add(
                CheckId::ProofReady,
                Judgement::unverified(gap, format!("{title} {reason}")),
            );
        }

        self.record_running_images();

        let seconds = seconds_since(self.rolled_out_at);
        self.proof.record.watched_seconds = Some(seconds);
        let message = format!("no container restarted, up to {seconds:.0} s after it was ready");
        self.proof.pass(CheckId::ProofRestarts, message);
        Ok(())
    }
}
