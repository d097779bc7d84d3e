//! Which of the runs on a commit decides a requirement. No I/O.

use super::replies::{CheckRun, CommitStatus, RunProgress, Workflow, WorkflowRun, shown};
use crate::fault::Result;
use crate::policy::{QUEUE_EVENT, RequiredRun, RunName};
use crate::release::RunState;
use crate::text::{clip, list};

/// How many runs are named when the required one is absent.
const MOST_LISTED: usize = 12;
const LONGEST_STATE: usize = 40;

/// All that ran on one commit.
pub struct Activity {
    pub workflow_runs: Vec<WorkflowRun>,
    pub check_runs: Vec<CheckRun>,
    // A token may be denied these two, which matters only for a run that is not found otherwise.
    pub workflows: Result<Vec<Workflow>>,
    pub statuses: Result<Vec<CommitStatus>>,
    /// The workflow run that relproof is part of, which cannot have finished.
    pub own_run_id: Option<u64>,
}

/// A workflow run, a check run or a commit status that fits a requirement.
struct Match<'a> {
    /// A newer one has a higher id.
    id: Option<u64>,
    /// The workflow run that it is, or is part of.
    run: Option<&'a WorkflowRun>,
    state: RunState,
}

impl Match<'_> {
    fn workflow(&self) -> Option<&str> {
        self.run?.path.as_deref()
    }

    fn is_in_queue(&self) -> bool {
        self.run.is_some_and(is_in_queue)
    }

    fn is_skipped(&self) -> bool {
        matches!(&self.state, RunState::Concluded { conclusion, .. } if conclusion == "skipped")
    }

    /// A queued commit is run again when it lands, often without the tests. So what was skipped
    /// gives way to what ran, and only the queue overrules the queue.
    fn gives_way_to(&self, other: &Self) -> bool {
        if self.workflow() != other.workflow() {
            return false;
        }
        if self.is_skipped() != other.is_skipped() {
            return self.is_skipped();
        }
        other.id > self.id && (other.is_in_queue() || !self.is_in_queue())
    }
}

impl Activity {
    /// Within a workflow the newest match decides. Across workflows, the worst does. The fault is
    /// that of a list in which an absent run might have been found.
    pub fn state_of(&self, required: &RequiredRun) -> Result<RunState> {
        let mut matches = match &required.name {
            RunName::Workflow(name) => self.workflow_matches(name, required),
            RunName::Check(name) => self.check_matches(name, required),
        };
        if matches.is_empty() {
            let unread = match &required.name {
                RunName::Workflow(name) if !is_file_name(name) => self.workflows.as_ref().err(),
                RunName::Check(_) if may_be_status(required) => self.statuses.as_ref().err(),
                _ => None,
            };
            return match unread {
                Some(fault) => Err(fault.clone()),
                None => Ok(RunState::Absent(self.describe())),
            };
        }
        matches.retain(|found| found.state != RunState::Asking);
        let stands = |found: &&Match| !matches.iter().any(|other| found.gives_way_to(other));
        let standing = matches.iter().filter(stands);
        let worst = standing.max_by_key(|found| severity(&found.state));
        Ok(worst.map_or(RunState::Asking, |found| found.state.clone()))
    }

    /// By the end of its file's path, or by its workflow's name. Where no workflow is known
    /// by that name, as after a renaming, the name of any run of its workflow counts.
    fn is_named(&self, run: &WorkflowRun, name: &str) -> bool {
        let path_and_ref = run.path.as_deref().unwrap_or_default();
        let path = path_and_ref.split('@').next().unwrap_or_default();
        if path == name || path.ends_with(&format!("/{name}")) {
            return true;
        }
        let workflows = self.workflows.iter().flatten();
        let mut namesakes = workflows
            .filter(|it| it.name.as_deref() == Some(name))
            .peekable();
        if namesakes.peek().is_none() {
            let is_sibling = |other: &&WorkflowRun| other.path == run.path;
            let mut siblings = self.workflow_runs.iter().filter(is_sibling);
            return siblings.any(|sibling| sibling.name.as_deref() == Some(name));
        }
        namesakes.any(|workflow| workflow.id == run.workflow_id)
    }

    fn workflow_matches(&self, name: &str, required: &RequiredRun) -> Vec<Match<'_>> {
        let mut matches = Vec::new();
        for run in &self.workflow_runs {
            if !self.is_named(run, name) || !has_trigger(run, required) {
                continue;
            }
            let state = if self.is_own(run) {
                RunState::Asking
            } else {
                run_state(&run.progress)
            };
            matches.push(Match {
                id: run.id,
                run: Some(run),
                state,
            });
        }
        matches
    }

    fn check_matches(&self, name: &str, required: &RequiredRun) -> Vec<Match<'_>> {
        let needs_workflow_run = !may_be_status(required);
        let mut matches = Vec::new();
        for check in &self.check_runs {
            if check.name.as_deref() != Some(name) {
                continue;
            }
            let run = self.workflow_run_of(check);
            if needs_workflow_run && !run.is_some_and(|run| has_trigger(run, required)) {
                continue;
            }
            let state = if self.is_asking(check) {
                RunState::Asking
            } else {
                run_state(&check.progress)
            };
            matches.push(Match {
                id: check.id,
                run,
                state,
            });
        }
        if !needs_workflow_run {
            matches.extend(self.status_matches(name));
        }
        matches
    }

    fn status_matches(&self, name: &str) -> Vec<Match<'_>> {
        self.statuses
            .iter()
            .flatten()
            .filter(|status| status.context.as_deref() == Some(name))
            .map(|status| Match {
                id: status.id,
                run: None,
                state: status_state(status),
            })
            .collect()
    }

    fn workflow_run_of(&self, check: &CheckRun) -> Option<&WorkflowRun> {
        let suite = check.check_suite.as_ref()?.id?;
        let mut runs = self.workflow_runs.iter();
        runs.find(|run| run.check_suite_id == Some(suite))
    }

    fn is_own(&self, run: &WorkflowRun) -> bool {
        self.own_run_id.is_some() && run.id == self.own_run_id
    }

    /// The asking job is unfinished. If a sibling is too, there is no telling which is which, and
    /// both are pending.
    fn is_asking(&self, check: &CheckRun) -> bool {
        let may_be_asking = |check: &CheckRun| {
            let run = self.workflow_run_of(check);
            !check.progress.is_completed() && run.is_some_and(|run| self.is_own(run))
        };
        let unfinished = self.check_runs.iter().filter(|other| may_be_asking(other));
        may_be_asking(check) && unfinished.count() == 1
    }

    /// Such as "Release (push, main), lint".
    fn describe(&self) -> String {
        let workflows = self.workflow_runs.iter().map(|run| {
            let name = shown(&run.name);
            format!(
                "{name} ({}, {})",
                shown(&run.event),
                shown(&run.head_branch)
            )
        });
        let checks = self.check_runs.iter().map(|check| shown(&check.name));
        list(workflows.chain(checks).take(MOST_LISTED))
    }
}

pub fn is_file_name(name: &str) -> bool {
    name.ends_with(".yml") || name.ends_with(".yaml")
}

/// Only a workflow run has an event and a ref.
pub fn may_be_status(required: &RequiredRun) -> bool {
    required.event.is_none() && required.git_ref.is_none()
}

fn is_in_queue(run: &WorkflowRun) -> bool {
    run.event.as_deref() == Some(QUEUE_EVENT)
}

/// Whether it ran for the event and the ref that are required, if any are.
fn has_trigger(run: &WorkflowRun, required: &RequiredRun) -> bool {
    let has_event = required.event.is_none() || run.event == required.event;
    let has_ref = required.git_ref.as_deref().is_none_or(|git_ref| {
        let short_name = git_ref
            .trim_start_matches("refs/heads/")
            .trim_start_matches("refs/tags/");
        run.head_branch.as_deref() == Some(short_name)
    });
    has_event && has_ref
}

fn run_state(progress: &RunProgress) -> RunState {
    let url = shown(&progress.html_url);
    if progress.is_completed() {
        let conclusion = shown(&progress.conclusion);
        RunState::Concluded { conclusion, url }
    } else {
        RunState::Pending { url }
    }
}

fn status_state(status: &CommitStatus) -> RunState {
    let url = shown(&status.target_url);
    match status.state.as_deref() {
        None | Some("pending") => RunState::Pending { url },
        Some(state) => {
            let conclusion = clip(state, LONGEST_STATE);
            RunState::Concluded { conclusion, url }
        }
    }
}

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Harmless,
    /// Waiting may yet bring a success.
    Undecided,
    Failed,
}

pub fn severity(state: &RunState) -> Severity {
    match state {
        RunState::Asking => Severity::Harmless,
        RunState::Concluded { conclusion, .. } if conclusion == "success" => Severity::Harmless,
        RunState::Pending { .. } | RunState::Absent(_) => Severity::Undecided,
        RunState::Concluded { .. } => Severity::Failed,
    }
}
