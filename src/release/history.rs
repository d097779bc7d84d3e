//! What git and GitHub say about the release's commit.

use crate::fault::{Fault, Result};
use crate::version::Commit;

#[derive(Debug, Clone)]
pub struct GitFacts {
    pub repository: String,
    pub tag: Option<(String, Result<GitTag>)>,
    /// The commit that the other facts are about: the merge commit, or else the one in the labels.
    pub commit: Option<Commit>,
    /// Whether each branch holds the commit.
    pub branches: Vec<(String, Result<bool>)>,
    pub candidate: Option<Result<Trees>>,
}

#[derive(Debug, Clone)]
pub struct GitTag {
    pub commit: Commit,
    /// The tag's own object, if it is annotated. A clone's lightweight tag cannot tell, since the remote's may not be.
    pub object: Result<Option<Commit>>,
    /// Why origin could not be asked, where this is only the clone's own tag.
    pub unconfirmed: Option<Fault>,
}

#[derive(Debug, Clone)]
pub struct Trees {
    pub candidate: Commit,
    pub of_candidate: String,
    pub of_merge: String,
}

#[derive(Debug, Clone)]
pub struct CiFacts {
    pub commit: Commit,
    pub runs: Vec<RunFact>,
    /// The inner `None` is a commit that no merged pull request brought.
    pub pull_request: Option<Result<Option<PullRequest>>>,
}

#[derive(Debug, Clone)]
pub struct PullRequest {
    pub number: u64,
    pub head: Commit,
    pub runs: Vec<RunFact>,
    pub trees: Result<Trees>,
}

#[derive(Debug, Clone)]
pub struct RunFact {
    /// Such as "the workflow CI (push, main)".
    pub wanted: String,
    pub state: Result<RunState>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RunState {
    /// With a list of what did run.
    Absent(String),
    Pending {
        url: String,
    },
    Concluded {
        conclusion: String,
        url: String,
    },
    /// The only match is the run that is asking.
    Asking,
}
