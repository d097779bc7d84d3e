//! The phases that look at how the release fares.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::state::Runner;
use crate::check_id::CheckId;
use crate::proof::cluster::object::title;
use crate::proof::halt::{Halt, halt_if_any};
use crate::proof::health::{start_cron_jobs, wait_for_rollout};
use crate::proof::input::InputImage;
use crate::proof::scenario::format::Step;
use crate::proof::scenario::run_steps;
use crate::proof::symptoms;
use crate::proof::timing::seconds_since;
use crate::report::Judgement;
use crate::text::{count, list};

/// How long a workload that the scenario disturbed has to become ready again.
const READY_AGAIN_WITHIN: Duration = Duration::from_secs(30);

impl Runner<'_, '_, '_> {
    pub async fn roll_out(&mut self) -> Result<(), Halt> {
        self.rollout =
            wait_for_rollout(self.pods, self.scenario.ready_within(), self.session).await?;
        self.rolled_out_at = Instant::now();
        let (_, replaced) = self.releases();
        if replaced.is_some() {
            self.pods
                .adopt_survivors(&self.session.watches.log(), jiff::Timestamp::now());
        }
        Ok(())
    }

    pub async fn cron_jobs(&mut self) -> Result<(), Halt> {
        let jobs = start_cron_jobs(&self.pods.workloads, self.session).await?;
        if !jobs.is_empty() {
            self.pods.workloads.extend(jobs);
            wait_for_rollout(self.pods, self.scenario.ready_within(), self.session).await?;
        }
        Ok(())
    }

    pub fn confirm_image(&self) -> Result<(), Halt> {
        let log = self.session.watches.log();
        halt_if_any(self.pods.lack_of_proof(&self.rollout.idle, &log))?;
        halt_if_any(self.pods.lack_of_image(&log))
    }

    pub async fn steps(&mut self, steps: &[Step]) -> Result<(), Halt> {
        run_steps(
            steps,
            self.scenario,
            self.session,
            &mut self.proof.steps,
            &mut self.remembered,
        )
        .await
    }

    pub async fn scenario_steps(&mut self) -> Result<(), Halt> {
        let definition = &self.scenario.definition;
        self.steps(&definition.steps).await?;
        let steps = count(self.proof.steps.count(), "step");
        let message = format!("{}: all {steps} held", definition.name);
        self.proof.pass(CheckId::ProofScenario, message);
        Ok(())
    }

    pub async fn settle(&self, time: Duration) -> Result<(), Halt> {
        let watches = &self.session.watches;
        sleep_until(self.rolled_out_at + time).await;
        watches.catch_up(&[self.pods.stream]).await?;
        halt_if_any(self.pods.trouble(&watches.log()))
    }

    /// Only now is it known that the three things which every proof shows have held throughout.
    pub async fn confirm_ready(&mut self) -> Result<(), Halt> {
        let rollout = wait_for_rollout(self.pods, READY_AGAIN_WITHIN, self.session).await?;
        let message = format!("{} became ready", list(rollout.ready));
        self.proof.pass(CheckId::ProofReady, message);
        for idle in rollout.idle {
            let (title, reason) = (title(&idle.workload), idle.reason);
            let gap = format!("running {title}, which {reason}");
            let judgement = Judgement::unverified(gap, format!("{title} {reason}"))
                .remedy("give --values or a --scenario that starts it");
            self.proof.add(CheckId::ProofReady, judgement);
        }
        self.record_running_images();

        let seconds = seconds_since(self.rolled_out_at);
        self.proof.record.watched_seconds = Some(seconds);
        let message = format!("no container restarted, up to {seconds:.0} s after it was ready");
        self.proof.pass(CheckId::ProofRestarts, message);
        Ok(())
    }

    fn record_running_images(&mut self) {
        let log = self.session.watches.log();
        let loaded = self.release.images.iter().zip(&self.pods.images);
        let running: BTreeMap<&String, _> = loaded
            .map(|(loaded, image)| (&loaded.whole.title, self.pods.containers_of(image, &log)))
            .collect();
        for InputImage { title, .. } in &self.release.input.images {
            let judgement = match running
                .get(title)
                .filter(|containers| !containers.is_empty())
            {
                Some(containers) => {
                    Judgement::passed(format!("the verified image runs in {}", list(containers)))
                }
                None => Judgement::unverified(format!("running {title}"), "no container ran it")
                    .remedy("give --values or a --scenario that starts it"),
            };
            self.proof
                .add(CheckId::ProofImage, judgement.of_image(title));
        }
    }

    pub async fn read_logs(&mut self) -> Result<(), Halt> {
        let judgement = symptoms::in_logs(self.scenario, self.pods, self.session).await;
        self.proof.add(CheckId::ProofLogs, judgement);
        Ok(())
    }
}
