//! The parts of GitHub's replies that relproof reads. Any field may be null or missing.

use serde::Deserialize;

use crate::text::clip;

const LONGEST_TEXT: usize = 200;

/// A field's text, cut to a length that is fit for a message.
pub fn shown(field: &Option<String>) -> String {
    clip(field.as_deref().unwrap_or_default(), LONGEST_TEXT)
}

/// The body of an answer that is not a success.
#[derive(Debug, Default, Deserialize)]
pub struct Refusal {
    pub message: Option<String>,
}

/// A commit or a tree.
#[derive(Debug, Default, Deserialize)]
pub struct Object {
    pub sha: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
pub struct GitCommit {
    pub tree: Option<Object>,
}

#[derive(Debug, Default, Deserialize)]
pub struct Pull {
    pub number: Option<u64>,
    pub merged_at: Option<String>,
    /// An open pull request has one too, for its trial merge.
    pub merge_commit_sha: Option<String>,
    pub head: Option<Object>,
}

#[derive(Debug, Default, Deserialize)]
pub struct Workflow {
    pub id: Option<u64>,
    pub name: Option<String>,
}

/// A run is listed as its latest attempt.
#[derive(Debug, Default, Deserialize)]
pub struct WorkflowRun {
    pub id: Option<u64>,
    pub workflow_id: Option<u64>,
    pub check_suite_id: Option<u64>,
    /// Its workflow's, unless that sets `run-name`.
    pub name: Option<String>,
    /// The workflow's file, which `@` and a ref may follow.
    pub path: Option<String>,
    pub event: Option<String>,
    /// The branch or the tag that it ran for.
    pub head_branch: Option<String>,
    pub head_sha: Option<String>,
    #[serde(flatten)]
    pub progress: RunProgress,
}

/// A job of a workflow run, or what another app reports.
#[derive(Debug, Default, Deserialize)]
pub struct CheckRun {
    pub id: Option<u64>,
    pub name: Option<String>,
    pub check_suite: Option<CheckSuite>,
    #[serde(flatten)]
    pub progress: RunProgress,
}

/// Ties a check run to its workflow run.
#[derive(Debug, Default, Deserialize)]
pub struct CheckSuite {
    pub id: Option<u64>,
}

/// How far a workflow run or a check run has got.
#[derive(Debug, Default, Deserialize)]
pub struct RunProgress {
    pub status: Option<String>,
    pub conclusion: Option<String>,
    pub html_url: Option<String>,
}

impl RunProgress {
    pub fn is_completed(&self) -> bool {
        self.status.as_deref() == Some("completed")
    }
}

#[derive(Debug, Default, Deserialize)]
pub struct CommitStatus {
    pub id: Option<u64>,
    /// Its name.
    pub context: Option<String>,
    pub state: Option<String>,
    pub target_url: Option<String>,
}
