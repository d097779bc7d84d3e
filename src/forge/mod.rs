//! What git and GitHub say about a commit.

mod git;
mod github;

pub use git::{Checkout, Git};
pub use github::GitHub;
