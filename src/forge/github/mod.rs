//! Workflow runs, check runs and pull requests, by GitHub's REST API.

mod api;
mod facts;
mod matching;
mod replies;

pub use self::facts::GitHub;
