//! The runs on a commit and on its pull request, waited for while they are undecided.

use std::time::Duration;

use futures::FutureExt;
use tokio::time::Instant;

use super::api::{Api, own_run_id};
use super::matching::{Activity, Severity, severity};
use super::replies::{CheckRun, Pull, shown};
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::policy::{RequiredRun, RunName};
use crate::release::{CiFacts, PullRequest, RunFact, Trees};
use crate::text::list;
use crate::version::Commit;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

pub struct GitHub<'a> {
    api: Api<'a>,
    context: &'a Context,
}

impl<'a> GitHub<'a> {
    /// `repository` is `OWNER/NAME`. The API's address and the token come from the environment.
    pub fn new(repository: &str, context: &'a Context) -> Result<Self> {
        let api = Api::new(repository, context)?;
        Ok(Self { api, context })
    }

    /// The pull request is looked for only if `on_pull_request` is given, even as an empty list.
    pub async fn facts(
        &self,
        commit: &Commit,
        on_commit: &[RequiredRun],
        on_pull_request: Option<&[RequiredRun]>,
        wait: Duration,
    ) -> Result<CiFacts> {
        let commit = self.api.whole_commit(commit).await?;
        let pull_request = async {
            let required = on_pull_request?;
            Some(self.pull_request(&commit, required, wait).await)
        };
        let (runs, pull_request) = tokio::join!(self.runs(&commit, on_commit, wait), pull_request);
        Ok(CiFacts {
            commit,
            runs,
            pull_request,
        })
    }

    /// `None` if no pull request was merged as this commit.
    async fn pull_request(
        &self,
        merge: &Commit,
        required: &[RequiredRun],
        wait: Duration,
    ) -> Result<Option<PullRequest>> {
        let pulls = self.api.pulls(merge).await?;
        let Some(pull) = pulls.into_iter().find(|pull| was_merged_as(pull, merge)) else {
            return Ok(None);
        };
        let head: Commit = shown(&pull.head.unwrap_or_default().sha)
            .parse()
            .map_err(|_| Fault::unknown("GitHub gave the pull request no head"))?;
        let (runs, trees) =
            tokio::join!(self.runs(&head, required, wait), self.trees(&head, merge));
        Ok(Some(PullRequest {
            number: pull.number.unwrap_or(0),
            head,
            runs,
            trees,
        }))
    }

    async fn trees(&self, head: &Commit, merge: &Commit) -> Result<Trees> {
        let (of_tested, of_merge) = tokio::try_join!(self.api.tree(head), self.api.tree(merge))?;
        Ok(Trees {
            tested: head.clone(),
            of_tested,
            of_merge,
        })
    }

    /// Asks again, for as long as `wait`, while a run is undecided and none has failed.
    async fn runs(
        &self,
        commit: &Commit,
        required: &[RequiredRun],
        wait: Duration,
    ) -> Vec<RunFact> {
        if required.is_empty() {
            return Vec::new();
        }
        let deadline = Instant::now() + wait;
        let mut pause = FIRST_PAUSE;
        loop {
            let facts = self.runs_now(commit, required).await;
            let Some(undecided) = first_with(&facts, Severity::Undecided) else {
                return facts;
            };
            if Instant::now() >= deadline || first_with(&facts, Severity::Failed).is_some() {
                return facts;
            }
            let label = format!("waiting for {}", undecided.wanted);
            let _waiting = self.context.progress.step(&label);
            let sleep = tokio::time::sleep_until(deadline.min(Instant::now() + pause));
            if self.context.stop.guard(sleep.map(Ok)).await.is_err() {
                return facts;
            }
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    async fn runs_now(&self, commit: &Commit, required: &[RequiredRun]) -> Vec<RunFact> {
        let activity = self.activity(commit, required).await;
        let fact = |run: &RequiredRun| RunFact {
            wanted: describe(run),
            state: match &activity {
                Ok(activity) => Ok(activity.state_of(run)),
                Err(fault) => Err(fault.clone()),
            },
        };
        required.iter().map(fact).collect()
    }

    /// Asks only for the lists that `required` needs.
    async fn activity(&self, commit: &Commit, required: &[RequiredRun]) -> Result<Activity> {
        let check_names: Vec<&str> = required.iter().filter_map(check_name).collect();
        let check_runs = async {
            if check_names.is_empty() {
                return Ok(Vec::new());
            }
            self.api.check_runs(commit).await
        };
        let (workflow_runs, check_runs) =
            tokio::try_join!(self.api.workflow_runs(commit), check_runs)?;
        let statuses = if check_names.iter().all(|name| has_check(&check_runs, name)) {
            Vec::new()
        } else {
            self.api.statuses(commit).await?
        };
        Ok(Activity {
            workflow_runs,
            check_runs,
            statuses,
            own_run_id: own_run_id(),
        })
    }
}

fn was_merged_as(pull: &Pull, commit: &Commit) -> bool {
    pull.merged_at.is_some() && pull.merge_commit_sha.as_deref() == Some(commit.as_str())
}

fn check_name(run: &RequiredRun) -> Option<&str> {
    match &run.name {
        RunName::Check(name) => Some(name),
        RunName::Workflow(_) => None,
    }
}

fn has_check(checks: &[CheckRun], name: &str) -> bool {
    checks.iter().any(|run| run.name.as_deref() == Some(name))
}

fn first_with(facts: &[RunFact], wanted: Severity) -> Option<&RunFact> {
    let mut facts = facts.iter();
    facts.find(|fact| fact.state.as_ref().map(severity) == Ok(wanted))
}

/// Such as "the workflow CI (push, main)".
fn describe(run: &RequiredRun) -> String {
    let name = match &run.name {
        RunName::Workflow(name) => format!("the workflow {name}"),
        RunName::Check(name) => format!("the check {name}"),
    };
    let trigger = list(run.event.iter().chain(&run.git_ref));
    if trigger.is_empty() {
        name
    } else {
        format!("{name} ({trigger})")
    }
}
