//! Running a scenario's steps in order.

use std::collections::HashMap;

use tokio::time::sleep;

use super::format::{Delete, Expectation, Http, NoWrites, Step, Wait};
use super::goals::{Gone, HasEvent, ReachesState, Recreated};
use super::invariants::{Always, EventCount, Invariant, Never, Unchanged};
use super::load::Scenario;
use super::lookup::Lookup;
use super::step::{Operation, Span};
use super::vacuity::{Claim, no_time};
use super::{actions, http, waiting};
use crate::proof::cluster::{Handle, Session};
use crate::proof::halt::{Halt, halt_if_any};
use crate::proof::journal::Journal;
use crate::report::Outcome;

/// What `remember` has noted: the UIDs, by the name of the selection.
pub type Remembered = HashMap<String, Vec<String>>;

/// Each step is added to `journal` as it begins, so that is right even if this is cancelled.
pub async fn run_steps(
    steps: &[Step],
    scenario: &Scenario,
    session: &mut Session<'_>,
    journal: &mut Journal,
    remembered_uids: &mut Remembered,
) -> Result<(), Halt> {
    let mut runner = StepRunner {
        scenario,
        session,
        journal,
        last_action: 0,
        search_from: 0,
        remembered_uids,
    };
    runner.lookup().watch_everything().await?;
    runner.begin_action();
    runner.steps(steps).await
}

struct StepRunner<'a, 'c> {
    scenario: &'a Scenario,
    session: &'a mut Session<'c>,
    journal: &'a mut Journal,
    /// Where the log ended when the last action began.
    last_action: usize,
    /// Where in the log an `eventually` starts to look for a state: at the last action, or at the
    /// last state that one found.
    search_from: usize,
    remembered_uids: &'a mut Remembered,
}

impl<'a, 'c> StepRunner<'a, 'c> {
    fn lookup(&mut self) -> Lookup<'a, '_, 'c> {
        Lookup {
            scenario: self.scenario,
            session: self.session,
        }
    }

    async fn steps(&mut self, steps: &'a [Step]) -> Result<(), Halt> {
        for step in steps {
            if let Some(operation) = step.operation() {
                // Boxed, because an assertion may have steps of its own.
                Box::pin(self.step(step.title(), operation)).await?;
            }
        }
        Ok(())
    }

    async fn step(&mut self, title: String, operation: Operation<'a>) -> Result<(), Halt> {
        let _shown = self.session.context.progress.step(&title);
        let place = self.journal.begin(&title);
        let mut outcome = self.perform(operation).await;
        let own_outcome = match &mut outcome {
            Ok(()) => Outcome::Passed,
            Err(halt) if halt.step.is_none() => {
                halt.step = Some(operation.kind());
                let judgement = &mut halt.judgement;
                judgement.message = format!("step {}, {title}: {}", place + 1, judgement.message);
                judgement.outcome
            }
            Err(_of_an_inner_step) => Outcome::Skipped,
        };
        self.journal.end(place, own_outcome);
        outcome
    }

    async fn perform(&mut self, operation: Operation<'a>) -> Result<(), Halt> {
        match operation {
            Operation::Apply(apply) => {
                self.begin_action();
                actions::apply(apply, self.scenario, self.session).await
            }
            Operation::Run(command) => {
                self.begin_action();
                let outcome = actions::run(command, self.scenario, self.session).await;
                let began = self.last_action;
                outcome.and(
                    self.lookup()
                        .record_writes_since(began)
                        .await
                        .map_err(Halt::from),
                )
            }
            Operation::Patch(patch) => {
                let targets = self.begin_action_on(&patch.object).await?;
                actions::patch(patch, &targets).await
            }
            Operation::Status(patch) => {
                let targets = self.begin_action_on(&patch.object).await?;
                actions::patch_status(patch, &targets).await
            }
            Operation::AddFinalizer(finalizer) => {
                let targets = self.begin_action_on(&finalizer.object).await?;
                actions::add_finalizer(finalizer, &targets, self.session).await
            }
            Operation::RemoveFinalizer(finalizer) => {
                let targets = self.begin_action_on(&finalizer.object).await?;
                actions::remove_finalizer(finalizer, &targets).await
            }
            Operation::Delete(delete) => self.delete(delete).await,
            Operation::Remember(wait) => self.remember(wait).await,
            Operation::Quiet(no_writes) => self.quiet(no_writes).await,
            Operation::Eventually(expectation) => self.eventually(expectation).await,
            Operation::Always(expectation) => self.always(expectation).await,
            Operation::Never(expectation) | Operation::Exactly(expectation) => {
                self.never_or_exactly(expectation).await
            }
            Operation::Unchanged(no_writes) => self.unchanged(no_writes).await,
            Operation::Recreated(wait) => self.recreated(wait).await,
            Operation::Gone(wait) => self.gone(wait).await,
            Operation::Http(step) => self.http(step).await,
        }
    }

    fn begin_action(&mut self) {
        self.last_action = self.session.watches.log().end();
        self.search_from = self.last_action;
    }

    /// First waits for the objects to exist.
    async fn begin_action_on(&mut self, name: &'a str) -> Result<Vec<Handle>, Halt> {
        let within = self.scenario.step_within(None);
        let targets = self.lookup().targets(name, within).await?;
        for target in &targets {
            self.session.ledger.record_write(target);
        }
        self.begin_action();
        Ok(targets)
    }

    async fn delete(&mut self, delete: &'a Delete) -> Result<(), Halt> {
        let targets = self.begin_action_on(&delete.object).await?;
        actions::delete(&targets).await?;
        if delete.wait == Some(false) {
            return Ok(());
        }
        let within = self.scenario.step_within(None);
        let selection = self.lookup().watch(&delete.object).await?;
        actions::wait_for_deletion(&targets, selection, within, &self.session.watches).await
    }

    async fn remember(&mut self, wait: &'a Wait) -> Result<(), Halt> {
        let within = self.scenario.step_within(wait.within.as_ref());
        let targets = self.lookup().targets(&wait.object, within).await?;
        let uids = targets.into_iter().map(|target| target.uid).collect();
        self.remembered_uids.insert(wait.object.clone(), uids);
        Ok(())
    }

    async fn quiet(&mut self, no_writes: &'a NoWrites) -> Result<(), Halt> {
        let within = self.scenario.step_within(None);
        let quiet_time = no_writes.span().duration();
        let selections = self.lookup().selections(&no_writes.objects).await?;
        halt_if_any(no_time(no_writes.span()))?;
        waiting::until_quiet(selections, quiet_time, within, &self.session.watches).await
    }

    async fn eventually(&mut self, expectation: &'a Expectation) -> Result<(), Halt> {
        let within = self.scenario.step_within(expectation.within.as_ref());
        if let Some(event) = &expectation.event {
            let mut goal = HasEvent {
                events: self.lookup().events(&expectation.object, event).await?,
                start: self.last_action,
            };
            return waiting::reach(&mut goal, within, &self.session.watches).await;
        }
        let selection = self.lookup().selection(&expectation.object).await?;
        let mut goal = ReachesState::new(expectation, selection, self.search_from);
        waiting::reach(&mut goal, within, &self.session.watches).await?;
        self.search_from = goal.position;
        halt_if_any(self.lookup().doubt(expectation, Claim::IsSo).await?)
    }

    async fn recreated(&mut self, wait: &'a Wait) -> Result<(), Halt> {
        let within = self.scenario.step_within(wait.within.as_ref());
        let selection = self.lookup().selection(&wait.object).await?;
        let remembered = self.remembered_uids.get(selection.name);
        let mut goal = Recreated {
            selection,
            old_uids: remembered.cloned().unwrap_or_default(),
        };
        waiting::reach(&mut goal, within, &self.session.watches).await
    }

    async fn gone(&mut self, wait: &'a Wait) -> Result<(), Halt> {
        let within = self.scenario.step_within(wait.within.as_ref());
        let selection = self.lookup().selection(&wait.object).await?;
        waiting::reach(&mut Gone { selection }, within, &self.session.watches).await
    }

    async fn http(&mut self, step: &'a Http) -> Result<(), Halt> {
        let within = self.scenario.step_within(step.within.as_ref());
        let selection = self.lookup().selection(&step.object).await?;
        // A request may make the release act.
        self.begin_action();
        http::ask(step, selection, within, self.session).await
    }

    async fn always(&mut self, expectation: &'a Expectation) -> Result<(), Halt> {
        let selection = self.lookup().selection(&expectation.object).await?;
        let invariant = Always::new(expectation, selection, &self.session.watches.log());
        self.hold(invariant, expectation.span()).await?;
        halt_if_any(self.lookup().doubt(expectation, Claim::IsSo).await?)
    }

    async fn never_or_exactly(&mut self, expectation: &'a Expectation) -> Result<(), Halt> {
        if let Some(event) = &expectation.event {
            let events = self.lookup().events(&expectation.object, event).await?;
            let times = expectation.times.unwrap_or(0);
            let invariant = EventCount::new(events, times, &self.session.watches.log());
            self.hold(invariant, expectation.span()).await?;
            halt_if_any(no_time(expectation.span()))?;
            let mut events = self.lookup().events(&expectation.object, event).await?;
            return halt_if_any(events.doubt(&self.session.watches.log()));
        }
        let selection = self.lookup().selection(&expectation.object).await?;
        let invariant = Never::new(expectation, selection, &self.session.watches.log());
        self.hold(invariant, expectation.span()).await?;
        halt_if_any(self.lookup().doubt(expectation, Claim::NeverSo).await?)
    }

    async fn unchanged(&mut self, no_writes: &'a NoWrites) -> Result<(), Halt> {
        let selections = self.lookup().selections(&no_writes.objects).await?;
        let invariant = Unchanged::new(selections, &self.session.watches.log())?;
        halt_if_any(no_time(no_writes.span()))?;
        self.hold(invariant, no_writes.span()).await
    }

    /// Runs the span's steps and waits out its time, ending at the first violation.
    async fn hold(&mut self, mut invariant: impl Invariant, span: Span<'a>) -> Result<(), Halt> {
        let live_log = self.session.watches.live_log();
        let streams = invariant.streams();
        let lag = invariant.lag();
        let whole_span = async {
            self.steps(span.steps).await?;
            sleep(span.duration().max(lag)).await;
            self.session
                .watches
                .catch_up(&streams)
                .await
                .map_err(Halt::from)
        };
        tokio::select! {
            biased;
            violation = live_log.wait_for(|log| invariant.violation(log)) => {
                return Err(violation?.into());
            }
            ended = whole_span => ended?,
        }
        halt_if_any(invariant.violation(&self.session.watches.log()))?;
        halt_if_any(invariant.objection_at_end())
    }
}
