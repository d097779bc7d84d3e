//! The runs on a commit and on its pull request, waited for while they are undecided.

use std::time::Duration;

use futures::FutureExt;
use tokio::time::Instant;

use super::api::{Api, own_run_id};
use super::matching::{Activity, Severity, is_file_name, may_be_status, severity};
use super::replies::{CheckRun, Pull, WorkflowRun, shown};
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::policy::{RequiredRun, RunName};
use crate::release::{CiFacts, PullRequest, RunFact, Trees};
use crate::text::list;
use crate::version::Commit;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// GitHub may take some seconds to list a pull request under the commit that merged it.
const LONGEST_WAIT_FOR_PULL: Duration = Duration::from_secs(60);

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
        let Some(pull) = self.merged_as(merge, wait).await? else {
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

    async fn merged_as(&self, merge: &Commit, wait: Duration) -> Result<Option<Pull>> {
        let mut pauses = Pauses::within(wait.min(LONGEST_WAIT_FOR_PULL));
        loop {
            let pulls = self.api.pulls(merge).await?;
            let found = pulls.into_iter().find(|pull| was_merged_as(pull, merge));
            if found.is_some() || !pauses.wait_for("the pull request", self.context).await {
                self.context.stop.check()?;
                return Ok(found);
            }
        }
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
        let mut pauses = Pauses::within(wait);
        loop {
            let activity = self.activity(commit, required).await;
            let fact = |run: &RequiredRun| RunFact {
                wanted: describe(run),
                state: activity
                    .as_ref()
                    .map_err(Clone::clone)
                    .and_then(|it| it.state_of(run)),
            };
            let facts: Vec<RunFact> = required.iter().map(fact).collect();
            let awaited = first_awaited(&facts).filter(|_| activity.is_ok());
            let Some(awaited) = awaited else {
                return facts;
            };
            if !pauses.wait_for(&awaited.wanted, self.context).await {
                return facts;
            }
        }
    }

    /// Asks only for the lists that `required` needs.
    async fn activity(&self, commit: &Commit, required: &[RequiredRun]) -> Result<Activity> {
        let check_runs = async {
            if required.iter().all(|run| check_name(run).is_none()) {
                return Ok(Vec::new());
            }
            self.api.check_runs(commit).await
        };
        let (workflow_runs, check_runs) =
            tokio::try_join!(self.api.workflow_runs(commit), check_runs)?;
        let statuses = if required.iter().any(|run| needs_statuses(run, &check_runs)) {
            let read = self.api.statuses(commit).await;
            read.map_err(|fault| fault.about("it is no check run, and the statuses are unread"))
        } else {
            Ok(Vec::new())
        };
        let workflows = if required
            .iter()
            .any(|run| needs_workflows(run, &workflow_runs))
        {
            let read = self.api.workflows().await;
            read.map_err(|fault| fault.about("no run has that name, and the workflows are unread"))
        } else {
            Ok(Vec::new())
        };
        Ok(Activity {
            workflow_runs,
            check_runs,
            workflows,
            statuses,
            own_run_id: own_run_id(),
        })
    }
}

/// Growing pauses between one asking and the next.
struct Pauses {
    deadline: Instant,
    next: Duration,
}

impl Pauses {
    fn within(wait: Duration) -> Self {
        Self {
            deadline: Instant::now() + wait,
            next: FIRST_PAUSE,
        }
    }

    /// Whether to ask again.
    async fn wait_for(&mut self, what: &str, context: &Context) -> bool {
        if Instant::now() >= self.deadline {
            return false;
        }
        let _waiting = context.progress.step(&format!("waiting for {what}"));
        let sleep = tokio::time::sleep_until(self.deadline.min(Instant::now() + self.next));
        self.next = (self.next * 2).min(LONGEST_PAUSE);
        context.stop.guard(sleep.map(Ok)).await.is_ok()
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

fn needs_statuses(required: &RequiredRun, checks: &[CheckRun]) -> bool {
    let is_no_check_run = |name| checks.iter().all(|run| run.name.as_deref() != Some(name));
    may_be_status(required) && check_name(required).is_some_and(is_no_check_run)
}

fn needs_workflows(required: &RequiredRun, runs: &[WorkflowRun]) -> bool {
    let is_by_name = matches!(&required.name, RunName::Workflow(name) if !is_file_name(name));
    is_by_name && runs.iter().any(|run| run.workflow_id.is_some())
}

/// `None` once one has failed. One that is hidden by a denied list may yet appear in another.
fn first_awaited(facts: &[RunFact]) -> Option<&RunFact> {
    let severity_of = |fact: &RunFact| fact.state.as_ref().map_or(Severity::Undecided, severity);
    if facts
        .iter()
        .any(|fact| severity_of(fact) == Severity::Failed)
    {
        return None;
    }
    facts
        .iter()
        .find(|fact| severity_of(fact) == Severity::Undecided)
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
