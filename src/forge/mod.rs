//! What git and GitHub say about a commit.

mod git;
mod github;

pub use git::Git;
pub use github::GitHub;
