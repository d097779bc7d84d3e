//! What git and GitHub say about the release's commit.

use super::provenance::Dockerfile;
use crate::fault::{Fault, Result};
use crate::spec::Claim;
use crate::version::Commit;

#[derive(Debug, Clone, Default)]
pub struct History {
    /// From the user, or else from the git tag.
    pub merge_commit: Option<Claim<Commit>>,
    pub git: Option<GitFacts>,
    pub ci: Option<Result<CiFacts>>,
    /// Read only where there is a wrong architecture to explain.
    pub dockerfile: Option<Dockerfile>,
    /// Read only where a Go program is from another commit.
    pub go_source: Option<GoSource>,
}

/// What shows a Go program to be from the git repository.
#[derive(Debug, Clone)]
pub struct GoSource {
    /// Those at the release's commit.
    pub modules: Vec<String>,
    /// Those of the programs' commits that the repository has.
    pub commits: Vec<Commit>,
}

impl History {
    pub fn merge_commit(&self) -> Option<&Commit> {
        self.merge_commit.as_ref().map(|claim| &claim.value)
    }

    pub fn tag(&self) -> Option<&TagLookup> {
        self.git.as_ref()?.tag.as_ref()
    }

    pub fn pull_request(&self) -> Option<&PullRequest> {
        match &self.ci {
            Some(Ok(CiFacts {
                pull_request: Some(Ok(pull)),
                ..
            })) => pull.as_ref(),
            _ => None,
        }
    }
}

#[derive(Debug, Clone)]
pub struct GitFacts {
    pub repository: String,
    pub tag: Option<TagLookup>,
    /// The commit that the other facts are about: the merge commit, or else the one in the labels.
    pub commit: Option<Commit>,
    pub branches: Vec<BranchLookup>,
    /// Where the user names the commit that was tested.
    pub trees: Option<Result<Trees>>,
}

#[derive(Debug, Clone)]
pub struct TagLookup {
    pub name: String,
    pub found: Result<GitTag>,
}

#[derive(Debug, Clone)]
pub struct BranchLookup {
    /// A name or a pattern.
    pub name: String,
    /// The branch that holds the commit, if one does.
    pub holder: Result<Option<String>>,
}

#[derive(Debug, Clone)]
pub struct GitTag {
    pub commit: Commit,
    /// The tag's own object, if it is annotated. A clone's lightweight tag cannot tell, since the
    /// remote's may not be.
    pub object: Result<Option<Commit>>,
    /// Why origin could not be asked, where this is only the clone's own tag.
    pub unconfirmed: Option<Fault>,
}

#[derive(Debug, Clone)]
pub struct Trees {
    pub tested: Commit,
    pub of_tested: String,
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
