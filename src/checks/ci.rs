//! CI succeeded on the exact commits.

use super::case::Whole;
use super::record::{Check, Run, Unchecked};
use crate::check_id::CheckId;
use crate::release::{CiFacts, PullRequest, RunFact, RunState};
use crate::report::Judgement;
use crate::spec::CiRules;
use crate::version::Commit;

const NO_RUNS: Unchecked = Unchecked {
    what: "CI runs",
    remedy: "set `ci` in the policy",
};

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::CiCommit,
        title: "The named workflows and checks succeeded on the merge commit",
        about: "Runs are matched by name, event and ref, and each workflow's newest decides, as \
                its latest attempt. A failure in a merge queue stands, and a skipped run gives \
                way to one of its workflow that ran. Only `success` counts. The run that is \
                asking is left out. One that is still pending is unknown.",
        blind: "What a workflow really tested. A branch and a tag of the same name.",
        gap: Some(NO_RUNS),
        run: Run::Once(commit),
    },
    Check {
        id: CheckId::CiPullRequest,
        title: "The commit came from a pull request whose head passed",
        about: "The pull request is the merged one whose merge commit this is. The runs under \
                `ci.pullRequest` must have succeeded on its head. A candidate has to be that head, \
                or the merge commit itself, which is what a merge queue tests.",
        blind: "Reviews and approvals.",
        gap: Some(NO_RUNS),
        run: Run::Once(pull_request),
    },
];

fn with_facts(
    whole: &Whole,
    is_required: fn(&CiRules) -> bool,
    judge: impl Fn(&CiFacts) -> Vec<Judgement>,
) -> Vec<Judgement> {
    match (&whole.target.ci, &whole.release.history.ci) {
        (Some(rules), Some(Ok(facts))) if is_required(rules) => judge(facts),
        (Some(rules), Some(Err(fault))) if is_required(rules) => vec![Judgement::unread(fault)],
        _ => vec![Judgement::skipped("the policy does not require it")],
    }
}

fn judge_run(run: &RunFact, commit: &Commit) -> Judgement {
    let wanted = &run.wanted;
    let commit = commit.short();
    match &run.state {
        Err(fault) => Judgement::unread(&fault.clone().about(wanted)),
        Ok(RunState::Concluded { conclusion, url }) if conclusion == "success" => {
            Judgement::passed(format!("{wanted} succeeded on {commit}")).linking(url)
        }
        Ok(RunState::Concluded { conclusion, url }) => {
            Judgement::failed(format!("{wanted} did not succeed on {commit}"))
                .linking(url)
                .contrast("success", conclusion)
                .remedy("Mend it, or run it again.")
        }
        Ok(RunState::Pending { url }) => {
            Judgement::unknown(format!("{wanted} is still running on {commit}"))
                .linking(url)
                .remedy("Wait for it with --ci-wait or ci.wait.")
        }
        Ok(RunState::Absent(seen)) => {
            Judgement::failed(format!("{wanted} has not run on {commit}"))
                .contrast(wanted, if seen.is_empty() { "no runs" } else { seen })
                .remedy(
                    "Check its name, event and ref. If it may be yet to start, wait for it with \
                     --ci-wait or ci.wait.",
                )
        }
        Ok(RunState::Asking) => Judgement::skipped(format!("{wanted} is the run that is asking")),
    }
}

fn commit(whole: &Whole) -> Vec<Judgement> {
    let judge = |ci: &CiFacts| {
        ci.runs
            .iter()
            .map(|run| judge_run(run, &ci.commit))
            .collect()
    };
    with_facts(whole, |rules| rules.on_commit.is_some(), judge)
}

fn pull_request(whole: &Whole) -> Vec<Judgement> {
    let judge = |ci: &CiFacts| match &ci.pull_request {
        None => Vec::new(),
        Some(Err(fault)) => vec![Judgement::unread(&fault.clone().about("the pull request"))],
        Some(Ok(None)) => {
            let message = format!(
                "{} is not the merge commit of a pull request",
                ci.commit.short()
            );
            vec![Judgement::failed(message).remedy(
                "Release what a pull request merged. Just after a merge, wait for GitHub to \
                 list it with --ci-wait or ci.wait.",
            )]
        }
        Some(Ok(Some(pull))) => {
            let tested = whole.spec.options.tested_commit.as_ref();
            let head = judge_head(
                pull,
                tested.filter(|it| !it.is_named_by(ci.commit.as_str())),
            );
            let runs = pull.runs.iter().map(|run| judge_run(run, &pull.head));
            [head].into_iter().chain(runs).collect()
        }
    };
    with_facts(whole, |rules| rules.on_pull_request.is_some(), judge)
}

fn judge_head(pull: &PullRequest, tested: Option<&Commit>) -> Judgement {
    let PullRequest { number, head, .. } = pull;
    match tested {
        Some(tested) if !tested.is_named_by(head.as_str()) => Judgement::failed(format!(
            "the candidate is not the head of pull request {number}"
        ))
        .contrast(head, tested)
        .remedy("Test the commit that was merged."),
        _ => Judgement::passed(format!(
            "pull request {number} was merged from the head {head}"
        )),
    }
}
