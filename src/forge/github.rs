//! Workflow runs, check runs and pull requests, by GitHub's REST API.

use std::time::Duration;

use futures::FutureExt;
use reqwest::header::{ACCEPT, HeaderName};
use reqwest::{StatusCode, Url};
use serde_json::Value;
use tokio::time::Instant;

use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::policy::Template;
use crate::policy::format::{Ci, Run};
use crate::release::{CiFacts, PullRequest, RunFact, RunState, Trees};
use crate::store::Request;
use crate::text::{clip, list};
use crate::version::Commit;

const MOST_PAGES: usize = 100;
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

pub struct GitHub<'a> {
    /// The repository's URL in the API, ending in a slash.
    base: Url,
    token: Option<String>,
    /// The workflow run that relproof is part of, which cannot have finished.
    own_run: Option<u64>,
    context: &'a Context,
}

/// All that ran on one commit.
struct Activity {
    runs: Vec<Value>,
    checks: Vec<Value>,
    statuses: Vec<Value>,
}

fn text(value: &Value) -> String {
    clip(value.as_str().unwrap_or_default(), 200)
}

impl<'a> GitHub<'a> {
    pub fn new(repository: &str, context: &'a Context) -> Result<Self> {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let api = variable("GITHUB_API_URL").unwrap_or_else(|| "https://api.github.com".into());
        let base = Url::parse(&format!(
            "{}/repos/{repository}/",
            api.trim_end_matches('/')
        ));
        Ok(Self {
            base: base
                .map_err(|error| Fault::unknown(format!("GITHUB_API_URL is not a URL: {error}")))?,
            token: variable("GITHUB_TOKEN").or_else(|| variable("GH_TOKEN")),
            own_run: variable("GITHUB_RUN_ID").and_then(|id| id.parse().ok()),
            context,
        })
    }

    async fn page(&self, target: &str) -> Result<(Value, Option<Url>)> {
        let request = Request::get(target)
            .header(ACCEPT, "application/vnd.github+json")
            .header(
                HeaderName::from_static("x-github-api-version"),
                "2022-11-28",
            );
        let fetch =
            self.context
                .network
                .http
                .fetch(&self.base, &request, self.token.as_deref(), 32 << 20);
        let fetched = self.context.stop.guard(fetch).await?;
        match (fetched.status, serde_json::from_slice::<Value>(&fetched.body)) {
            (StatusCode::OK, Ok(body)) => Ok((body, fetched.next)),
            (StatusCode::OK, Err(_)) => Err(Fault::unknown("GitHub's answer is not JSON")),
            // GitHub answers 404 for what a token may not see, so no refusal says anything about the release.
            (status, body) => Err(Fault::unknown(format!(
                "GitHub answered {status}: {}",
                text(&body.unwrap_or_default()["message"])
            ))
            .remedy(
                "Check ci.repository, and set GITHUB_TOKEN to a token that may read actions, checks and pull requests.",
            )),
        }
    }

    /// Every item of a list, which is the body itself or its field `key`.
    async fn all(&self, path: &str, key: &str) -> Result<Vec<Value>> {
        let (mut items, mut target) = (
            Vec::new(),
            format!(
                "{path}{}per_page=100",
                if path.contains('?') { '&' } else { '?' }
            ),
        );
        for _ in 0..MOST_PAGES {
            let (body, next) = self.page(&target).await?;
            let page = body
                .as_array()
                .or(body[key].as_array())
                .ok_or_else(|| Fault::unknown("GitHub's answer holds no list"))?;
            items.extend(page.iter().cloned());
            let Some(next) = next else { return Ok(items) };
            target = next.into();
        }
        Err(Fault::unknown(format!(
            "GitHub's list runs to more than {MOST_PAGES} pages"
        )))
    }

    pub async fn facts(
        &self,
        rules: &Ci,
        commit: &Commit,
        template: Template<'_>,
        wait: Duration,
    ) -> Result<CiFacts> {
        let commit = if commit.is_whole() {
            commit.clone()
        } else {
            self.whole(commit).await?
        };
        let runs = self.runs(
            rules.commit.as_deref().unwrap_or_default(),
            &commit,
            template,
            wait,
        );
        let pull_request = async {
            Some(
                self.pull_request(rules.pull_request.as_ref()?, &commit, template, wait)
                    .await,
            )
        };
        let (runs, pull_request) = tokio::join!(runs, pull_request);
        Ok(CiFacts {
            commit,
            runs,
            pull_request,
        })
    }

    async fn whole(&self, commit: &Commit) -> Result<Commit> {
        let (found, _) = self.page(&format!("commits/{commit}")).await?;
        let whole = text(&found["sha"])
            .parse()
            .ok()
            .filter(|whole: &Commit| commit.is_named_by(whole.as_str()));
        whole.ok_or_else(|| Fault::unknown(format!("GitHub does not know the commit {commit}")))
    }

    async fn pull_request(
        &self,
        wanted: &[Run],
        commit: &Commit,
        template: Template<'_>,
        wait: Duration,
    ) -> Result<Option<PullRequest>> {
        let all = self.all(&format!("commits/{commit}/pulls"), "").await?;
        let merged = all.iter().find(|pull| {
            pull["merged_at"].is_string() && pull["merge_commit_sha"] == commit.as_str()
        });
        let Some(pull) = merged else { return Ok(None) };
        let head: Commit = text(&pull["head"]["sha"])
            .parse()
            .map_err(|_| Fault::unknown("GitHub gave the pull request no head"))?;
        let tree = async |commit: &Commit| {
            let tree = text(&self.page(&format!("git/commits/{commit}")).await?.0["tree"]["sha"]);
            if tree.is_empty() {
                Err(Fault::unknown(format!("GitHub gave no tree for {commit}")))
            } else {
                Ok(tree)
            }
        };
        let (runs, trees) = tokio::join!(self.runs(wanted, &head, template, wait), async {
            tokio::try_join!(tree(&head), tree(commit))
        });
        let trees = trees.map(|(of_candidate, of_merge)| Trees {
            candidate: head.clone(),
            of_candidate,
            of_merge,
        });
        Ok(Some(PullRequest {
            number: pull["number"].as_u64().unwrap_or(0),
            head,
            runs,
            trees,
        }))
    }

    /// Asks again, for as long as `wait`, while a run is pending or has yet to appear and none has failed.
    async fn runs(
        &self,
        wanted: &[Run],
        commit: &Commit,
        template: Template<'_>,
        wait: Duration,
    ) -> Vec<RunFact> {
        let (end, mut pause) = (Instant::now() + wait, Duration::from_millis(500));
        loop {
            let activity = self.activity(wanted, commit).await;
            let judge = |run: &Run| {
                let git_ref = run
                    .git_ref
                    .as_deref()
                    .map(|git_ref| template.fill(git_ref))
                    .transpose();
                let state = git_ref.clone().and_then(|git_ref| {
                    Ok(self.state(
                        run,
                        git_ref.as_deref(),
                        activity.as_ref().map_err(Clone::clone)?,
                    ))
                });
                RunFact {
                    wanted: describe(run, git_ref.ok().flatten()),
                    state,
                }
            };
            let facts: Vec<RunFact> = wanted.iter().map(judge).collect();
            let is_open = |fact: &RunFact| {
                matches!(
                    fact.state,
                    Ok(RunState::Pending { .. } | RunState::Absent(_))
                )
            };
            let has_failed = |fact: &RunFact| matches!(&fact.state, Ok(RunState::Concluded { conclusion, .. }) if conclusion != "success");
            let Some(open) = facts
                .iter()
                .find(|fact| is_open(fact) && Instant::now() < end)
            else {
                return facts;
            };
            let _waiting = self
                .context
                .progress
                .step(&format!("waiting for {}", open.wanted));
            let nap = tokio::time::sleep_until(end.min(Instant::now() + pause)).map(Ok);
            if facts.iter().any(has_failed) || self.context.stop.guard(nap).await.is_err() {
                return facts;
            }
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    async fn activity(&self, wanted: &[Run], commit: &Commit) -> Result<Activity> {
        let needs_checks = wanted.iter().any(|run| run.check.is_some());
        let ask = async |is_needed: bool, path: String, key: &str| {
            if is_needed {
                self.all(&path, key).await
            } else {
                Ok(Vec::new())
            }
        };
        let (mut runs, checks) = tokio::try_join!(
            ask(
                !wanted.is_empty(),
                format!("actions/runs?head_sha={commit}"),
                "workflow_runs"
            ),
            ask(
                needs_checks,
                format!("commits/{commit}/check-runs?filter=latest"),
                "check_runs"
            ),
        )?;
        runs.retain(|run| run["head_sha"] == commit.as_str());
        let is_no_check_run =
            |name: &String| checks.iter().all(|check| check["name"] != name.as_str());
        let needs_statuses = wanted
            .iter()
            .filter_map(|run| run.check.as_ref())
            .any(is_no_check_run);
        Ok(Activity {
            runs,
            statuses: ask(
                needs_statuses,
                format!("commits/{commit}/status"),
                "statuses",
            )
            .await?,
            checks,
        })
    }

    /// Within a workflow the newest match decides, and a run is listed as its latest attempt. Across them, the worst does.
    fn state(&self, wanted: &Run, git_ref: Option<&str>, activity: &Activity) -> RunState {
        let git_ref = git_ref.map(|name| {
            name.trim_start_matches("refs/heads/")
                .trim_start_matches("refs/tags/")
        });
        let is_narrowed = wanted.event.is_some() || git_ref.is_some();
        let fits = |run: &Value| {
            wanted
                .event
                .as_ref()
                .is_none_or(|event| run["event"] == event.as_str())
                && git_ref.is_none_or(|name| run["head_branch"] == name)
        };
        let is_own = |run: &Value| self.own_run.is_some() && run["id"].as_u64() == self.own_run;
        let run_of = |check: &Value| {
            activity.runs.iter().find(|run| {
                check["check_suite"]["id"].is_number()
                    && run["check_suite_id"] == check["check_suite"]["id"]
            })
        };
        let matches: Vec<(&Value, bool)> = match (&wanted.workflow, wanted.check.as_deref()) {
            (Some(name), _) => {
                let is_named = |run: &Value| {
                    let path = text(&run["path"]);
                    let path = path.split('@').next().unwrap_or_default();
                    run["name"] == name.as_str()
                        || path == name
                        || path.ends_with(&format!("/{name}"))
                };
                activity
                    .runs
                    .iter()
                    .filter(|run| is_named(run) && fits(run))
                    .map(|run| (run, is_own(run)))
                    .collect()
            }
            (None, name) => {
                let named = activity
                    .checks
                    .iter()
                    .filter(|check| check["name"].as_str() == name);
                let checks = named.filter(|check| !is_narrowed || run_of(check).is_some_and(fits));
                let statuses = activity
                    .statuses
                    .iter()
                    .filter(|status| status["context"].as_str() == name && !is_narrowed);
                // The asking job is unfinished. If a sibling is too, there is no telling which is which, and both are pending.
                let is_open = |check: &Value| {
                    check["status"] != "completed" && run_of(check).is_some_and(is_own)
                };
                let is_asking = |check: &Value| {
                    is_open(check)
                        && activity
                            .checks
                            .iter()
                            .filter(|other| is_open(other))
                            .count()
                            == 1
                };
                checks
                    .map(|check| (check, is_asking(check)))
                    .chain(statuses.map(|status| (status, false)))
                    .collect()
            }
        };
        let workflow = |found: &Value| {
            run_of(found).map_or_else(|| text(&found["path"]), |run| text(&run["path"]))
        };
        let others = || {
            matches
                .iter()
                .filter(|(_, is_asking)| !is_asking)
                .map(|(found, _)| *found)
        };
        let is_newest = |found: &&Value| {
            others().all(|other| {
                workflow(other) != workflow(found) || other["id"].as_u64() <= found["id"].as_u64()
            })
        };
        let severity = |state: &RunState| match state {
            RunState::Concluded { conclusion, .. } if conclusion == "success" => 0,
            RunState::Concluded { .. } => 2,
            _ => 1,
        };
        others()
            .filter(is_newest)
            .map(state_of)
            .max_by_key(severity)
            .unwrap_or_else(|| {
                let seen = activity.runs.iter().map(|run| {
                    format!(
                        "{} ({}, {})",
                        text(&run["name"]),
                        text(&run["event"]),
                        text(&run["head_branch"])
                    )
                });
                let seen = seen.chain(activity.checks.iter().map(|check| text(&check["name"])));
                if matches.is_empty() {
                    RunState::Absent(list(seen.take(12)))
                } else {
                    RunState::Asking
                }
            })
    }
}

/// Of a workflow run, a check run or a commit status.
fn state_of(found: &Value) -> RunState {
    let url = text(if found["html_url"].is_string() {
        &found["html_url"]
    } else {
        &found["target_url"]
    });
    match (found["status"].as_str(), found["state"].as_str()) {
        (Some("completed"), _) => RunState::Concluded {
            conclusion: text(&found["conclusion"]),
            url,
        },
        (None, Some(state)) if state != "pending" => RunState::Concluded {
            conclusion: clip(state, 40),
            url,
        },
        _ => RunState::Pending { url },
    }
}

fn describe(run: &Run, git_ref: Option<String>) -> String {
    let name = match (&run.workflow, &run.check) {
        (Some(workflow), _) => format!("the workflow {workflow}"),
        (None, check) => format!("the check {}", check.as_deref().unwrap_or_default()),
    };
    match list(run.event.iter().chain(&git_ref)) {
        narrowing if narrowing.is_empty() => name,
        narrowing => format!("{name} ({narrowing})"),
    }
}
