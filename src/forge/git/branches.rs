//! Whether a commit was merged into a branch.

use super::clone::LocalClone;
use super::origin::Origin;
use super::ref_name::check_ref_name;
use super::source::{Git, no_origin};
use crate::fault::{Fault, Result};
use crate::version::Commit;

impl Git {
    pub async fn is_on_branch(&self, commit: &Commit, branch: &str) -> Result<bool> {
        let branch = branch
            .strip_prefix("refs/heads/")
            .or(branch.strip_prefix("origin/"))
            .unwrap_or(branch);
        check_ref_name(branch)?;
        match (&self.clone, &self.origin) {
            (Some(clone), Some(origin)) => in_clone_of(origin, clone, commit, branch).await,
            (Some(clone), None) => in_lone_clone(clone, commit, branch).await,
            (None, Some(origin)) => by_fetching(origin, commit, branch).await,
            (None, None) => Err(no_origin()),
        }
    }
}

/// Origin says where the branch is. A local branch may hold commits that were never pushed, and
/// the clone's copy of origin's may hold some that origin has since dropped.
async fn in_clone_of(
    origin: &Origin,
    clone: &LocalClone,
    commit: &Commit,
    branch: &str,
) -> Result<bool> {
    let repository = &clone.repository;
    let tip = match origin.look_up(&remote_name(branch)).await {
        Ok(tip) => tip,
        Err(_) if was_checked_out_from(clone, commit, branch).await? => return Ok(true),
        Err(fault) => return Err(fault),
    };
    // The clone saves a fetch if it already has the history between the two.
    if let Some(tip) = tip
        && repository.has_commit(&tip).await?
        && repository.is_ancestor(commit, &tip).await?
    {
        return Ok(true);
    }
    by_fetching(origin, commit, branch).await
}

/// actions/checkout fetches a branch into a shallow clone for the job at hand, and may leave no
/// token to ask origin with.
async fn was_checked_out_from(clone: &LocalClone, commit: &Commit, branch: &str) -> Result<bool> {
    if !clone.is_shallow {
        return Ok(false);
    }
    match clone.repository.resolve(&fetched_name(branch)).await? {
        Some(tip) => clone.repository.is_ancestor(commit, &tip).await,
        None => Ok(false),
    }
}

async fn in_lone_clone(clone: &LocalClone, commit: &Commit, branch: &str) -> Result<bool> {
    let repository = &clone.repository;
    let Some(tip) = repository.resolve(&format!("refs/heads/{branch}")).await? else {
        let message = format!("the repository has no branch {branch}");
        return Err(Fault::unknown(message));
    };
    let is_on_branch = repository.is_ancestor(commit, &tip).await?;
    if !is_on_branch && clone.is_shallow {
        return Err(no_origin());
    }
    Ok(is_on_branch)
}

async fn by_fetching(origin: &Origin, commit: &Commit, branch: &str) -> Result<bool> {
    let name = fetched_name(branch);
    let refspec = format!("+{}:{name}", remote_name(branch));
    origin.fetch(&refspec).await?;
    let repository = origin.fetched().await?;
    let Some(tip) = repository.resolve(&name).await? else {
        return Err(Fault::unknown("the branch could not be fetched"));
    };
    repository.is_ancestor(commit, &tip).await
}

/// `HEAD` stands for origin's default branch.
fn remote_name(branch: &str) -> String {
    match branch {
        "HEAD" => branch.to_owned(),
        _ => format!("refs/heads/{branch}"),
    }
}

fn fetched_name(branch: &str) -> String {
    format!("refs/remotes/origin/{branch}")
}
