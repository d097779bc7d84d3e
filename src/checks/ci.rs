//! CI succeeded on the exact commits.

use super::{Case, Check};
use crate::check_id::CheckId;
use crate::release::{CiFacts, RunFact, RunState};
use crate::report::Judgement;
use crate::version::Commit;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::CiCommit,
        title: "The named workflows and checks succeeded on the merge commit",
        about: "Runs are matched by name, event and ref, and each workflow's newest decides, as its latest attempt. Only `success` \
                counts. The run that is asking is left out. One that is still pending is unknown.",
        blind: "What a workflow really tested. A branch and a tag of the same name.",
        gap: "CI runs",
        run: Some(commit),
    },
    Check {
        id: CheckId::CiPullRequest,
        title: "The commit came from a pull request whose head passed",
        about: "The pull request is the merged one whose merge commit this is. Its head is the candidate, and the runs \
                under `ci.pullRequest` must have succeeded on it.",
        blind: "Reviews and approvals.",
        gap: "CI runs",
        run: Some(pull_request),
    },
];

fn with_facts(
    case: &Case,
    is_wanted: bool,
    judge: impl Fn(&CiFacts) -> Vec<Judgement>,
) -> Vec<Judgement> {
    match case.release.ci.as_ref().filter(|_| is_wanted) {
        None => vec![Judgement::skipped("the policy does not require it")],
        Some(Err(fault)) => vec![Judgement::unread(fault)],
        Some(Ok(facts)) => judge(facts),
    }
}

fn run(fact: &RunFact, commit: &Commit) -> Judgement {
    let (wanted, commit) = (&fact.wanted, commit.short());
    match &fact.state {
        Err(fault) => Judgement::unread(&fault.clone().about(wanted)),
        Ok(RunState::Concluded { conclusion, url }) if conclusion == "success" => {
            Judgement::passed(format!("{wanted} succeeded on {commit}: {url}"))
        }
        Ok(RunState::Concluded { conclusion, url }) => {
            Judgement::failed(format!("{wanted} did not succeed on {commit}: {url}"))
                .contrast("success", conclusion)
                .remedy("Mend it, or run it again.")
        }
        Ok(RunState::Pending { url }) => Judgement::unknown(format!("{wanted} is still running on {commit}: {url}"))
            .remedy("Wait for it with --ci-wait or ci.wait."),
        Ok(RunState::Absent(seen)) => Judgement::failed(format!("{wanted} has not run on {commit}"))
            .contrast(wanted, if seen.is_empty() { "no runs" } else { seen })
            .remedy("Check its name, event and ref. If it may be yet to start, wait for it with --ci-wait or ci.wait."),
        Ok(RunState::Asking) => Judgement::skipped(format!("{wanted} is the run that is asking")),
    }
}

fn commit(case: &Case) -> Vec<Judgement> {
    with_facts(case, case.rules.channel.ci.commit.is_some(), |ci| {
        ci.runs.iter().map(|fact| run(fact, &ci.commit)).collect()
    })
}

fn pull_request(case: &Case) -> Vec<Judgement> {
    with_facts(
        case,
        case.rules.channel.ci.pull_request.is_some(),
        |ci| match &ci.pull_request {
            None => Vec::new(),
            Some(Err(fault)) => vec![Judgement::unread(&fault.clone().about("the pull request"))],
            Some(Ok(None)) => vec![
                Judgement::failed(format!(
                    "{} is not the merge commit of a pull request",
                    ci.commit.short()
                ))
                .remedy("Release what a pull request merged."),
            ],
            Some(Ok(Some(pull))) => {
                let head = match &case.rules.asserted.candidate {
                    Some(given) if !given.is_named_by(pull.head.as_str()) => {
                        Judgement::failed(format!(
                            "the candidate is not the head of pull request {}",
                            pull.number
                        ))
                        .contrast(&pull.head, given)
                        .remedy("Test the commit that was merged.")
                    }
                    _ => Judgement::passed(format!(
                        "pull request {} was merged from the head {}",
                        pull.number, pull.head
                    )),
                };
                [head]
                    .into_iter()
                    .chain(pull.runs.iter().map(|fact| run(fact, &pull.head)))
                    .collect()
            }
        },
    )
}
