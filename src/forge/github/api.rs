//! Requests to GitHub about one repository, and the paging of its lists.

use reqwest::header::{ACCEPT, HeaderName};
use reqwest::{StatusCode, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::replies::{
    CheckRun, CommitStatus, GitCommit, Object, Pull, Refusal, Workflow, WorkflowRun, shown,
};
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::mismatch::explain_json;
use crate::net::Request;
use crate::text::clip;
use crate::version::Commit;

const PUBLIC_API: &str = "https://api.github.com";
const VERSION_HEADER: HeaderName = HeaderName::from_static("x-github-api-version");
const VERSION: &str = "2022-11-28";
const MOST_PAGES: usize = 100;
const MOST_PAGE_BYTES: u64 = 32 << 20;
const LONGEST_ERROR: usize = 200;

pub struct Api<'a> {
    /// The repository's URL in the API, ending in a slash.
    base: Url,
    token: Option<String>,
    context: &'a Context,
}

struct Page {
    body: Value,
    next: Option<Url>,
}

impl<'a> Api<'a> {
    pub fn new(repository: &str, context: &'a Context) -> Result<Self> {
        let api = variable("GITHUB_API_URL").unwrap_or_else(|| PUBLIC_API.into());
        let base = format!("{}/repos/{repository}/", api.trim_end_matches('/'));
        let base = Url::parse(&base)
            .map_err(|error| Fault::unknown(format!("GITHUB_API_URL is not a URL: {error}")))?;
        Ok(Self {
            base,
            token: variable("GITHUB_TOKEN").or_else(|| variable("GH_TOKEN")),
            context,
        })
    }

    /// The whole id of a commit that may be abbreviated.
    pub async fn whole_commit(&self, commit: &Commit) -> Result<Commit> {
        if commit.is_whole() {
            return Ok(commit.clone());
        }
        let found: Object = self.one(&format!("commits/{commit}")).await?;
        match shown(&found.sha).parse::<Commit>() {
            Ok(whole) if commit.is_named_by(whole.as_str()) => Ok(whole),
            _ => Err(Fault::unknown(format!(
                "GitHub does not know the commit {commit}"
            ))),
        }
    }

    pub async fn tree(&self, commit: &Commit) -> Result<String> {
        let found: GitCommit = self.one(&format!("git/commits/{commit}")).await?;
        let tree = shown(&found.tree.unwrap_or_default().sha);
        if tree.is_empty() {
            return Err(Fault::unknown(format!("GitHub gave no tree for {commit}")));
        }
        Ok(tree)
    }

    /// The pull requests that hold the commit, merged or not.
    pub async fn pulls(&self, commit: &Commit) -> Result<Vec<Pull>> {
        self.all(&format!("commits/{commit}/pulls"), "").await
    }

    pub async fn workflows(&self) -> Result<Vec<Workflow>> {
        self.all("actions/workflows", "workflows").await
    }

    pub async fn workflow_runs(&self, commit: &Commit) -> Result<Vec<WorkflowRun>> {
        let path = format!("actions/runs?head_sha={commit}");
        let mut runs: Vec<WorkflowRun> = self.all(&path, "workflow_runs").await?;
        runs.retain(|run| run.head_sha.as_deref() == Some(commit.as_str()));
        Ok(runs)
    }

    pub async fn check_runs(&self, commit: &Commit) -> Result<Vec<CheckRun>> {
        let path = format!("commits/{commit}/check-runs?filter=latest");
        self.all(&path, "check_runs").await
    }

    pub async fn statuses(&self, commit: &Commit) -> Result<Vec<CommitStatus>> {
        let path = format!("commits/{commit}/status");
        self.all(&path, "statuses").await
    }

    async fn one<T: DeserializeOwned + Default>(&self, path: &str) -> Result<T> {
        parse(&self.page(path).await?.body)
    }

    /// Every item of a list, which is the body itself or its field `key`.
    async fn all<T: DeserializeOwned + Default>(&self, path: &str, key: &str) -> Result<Vec<T>> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let mut target = format!("{path}{separator}per_page=100");
        let mut items = Vec::new();
        for _ in 0..MOST_PAGES {
            let page = self.page(&target).await?;
            let Some(listed) = page.body.as_array().or(page.body[key].as_array()) else {
                return Err(Fault::unknown("GitHub's answer holds no list"));
            };
            for item in listed {
                items.push(parse(item)?);
            }
            match page.next {
                Some(next) => target = next.into(),
                None => return Ok(items),
            }
        }
        Err(Fault::unknown(format!(
            "GitHub's list runs to more than {MOST_PAGES} pages"
        )))
    }

    async fn page(&self, target: &str) -> Result<Page> {
        let request = Request::get(target)
            .header(ACCEPT, "application/vnd.github+json")
            .header(VERSION_HEADER, VERSION);
        let http = &self.context.network.http;
        let fetch = http.fetch(&self.base, &request, self.token.as_deref(), MOST_PAGE_BYTES);
        // Boxed, since this large future would otherwise be part of every caller's, on the stack.
        let fetched = self.context.stop.guard(Box::pin(fetch)).await?;
        if fetched.status != StatusCode::OK {
            return Err(refusal(fetched.status, &fetched.body));
        }
        let body = serde_json::from_slice(&fetched.body)
            .map_err(|_| Fault::unknown("GitHub's answer is not JSON"))?;
        Ok(Page {
            body,
            next: fetched.next,
        })
    }
}

/// The id of the workflow run that relproof is part of, if there is one.
pub fn own_run_id() -> Option<u64> {
    variable("GITHUB_RUN_ID")?.parse().ok()
}

/// A workflow sets a variable to nothing when the secret behind it is absent.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Null stands for a reply with no fields.
fn parse<T: DeserializeOwned + Default>(reply: &Value) -> Result<T> {
    match serde::Deserialize::deserialize(reply) {
        Ok(parsed) => Ok(Option::unwrap_or_default(parsed)),
        Err(error) => {
            let cause = clip(&explain_json(&error), LONGEST_ERROR);
            Err(Fault::unknown(cause).about("GitHub's answer is not as documented"))
        }
    }
}

/// GitHub answers 404 for what a token may not see, so no refusal says anything about the release.
fn refusal(status: StatusCode, body: &[u8]) -> Fault {
    let refusal: Refusal = serde_json::from_slice(body).unwrap_or_default();
    let message = format!("GitHub answered {status}: {}", shown(&refusal.message));
    Fault::unknown(message).remedy(
        "Check ci.repository, and set GITHUB_TOKEN to a token that may read actions, checks, \
         statuses and pull requests.",
    )
}
