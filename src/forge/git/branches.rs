//! Whether a commit was merged into a branch.

use std::cmp::Reverse;

use super::clone::LocalClone;
use super::origin::Origin;
use super::ref_name::check_ref_name;
use super::source::{Git, no_origin};
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::text::glob;
use crate::version::{Commit, Version};

impl Git {
    /// The first branch that holds the commit, of those that `wanted` names or matches.
    pub async fn branch_with(
        &self,
        commit: &Commit,
        wanted: &str,
        limits: &Limits,
    ) -> Result<Option<String>> {
        let wanted = wanted
            .strip_prefix("refs/heads/")
            .or(wanted.strip_prefix("origin/"))
            .unwrap_or(wanted);
        let branches = if wanted.contains(['*', '?']) {
            self.branches_matching(wanted, limits).await?
        } else {
            vec![wanted.to_owned()]
        };
        for branch in branches {
            if self.is_on_branch(commit, &branch).await? {
                return Ok(Some(branch));
            }
        }
        Ok(None)
    }

    /// At least one. Each may cost a fetch, so the likeliest, with the highest number, is first.
    async fn branches_matching(&self, pattern: &str, limits: &Limits) -> Result<Vec<String>> {
        let mut branches = match (&self.clone, &self.origin) {
            (Some(clone), Some(origin)) if clone.is_bare => {
                [origin.branches().await?, clone.branches().await?].concat()
            }
            (_, Some(origin)) => origin.branches().await?,
            (Some(clone), None) => clone.branches().await?,
            (None, None) => return Err(no_origin()),
        };
        branches.retain(|branch| glob(pattern, branch));
        if branches.is_empty() {
            return Err(Fault::unknown("the repository has no branch that matches"));
        }
        limits.enforce(
            Limit::Branches,
            branches.len() as u64,
            "the list of those that match",
        )?;
        branches.sort_by_cached_key(|branch| {
            let numbered = branch.trim_start_matches(|c: char| !c.is_ascii_digit());
            Reverse(Version::parse(numbered))
        });
        Ok(branches)
    }

    async fn is_on_branch(&self, commit: &Commit, branch: &str) -> Result<bool> {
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
/// the clone's copy of origin's may hold some that origin has since dropped. A bare
/// repository answers for the branches that only it has.
async fn in_clone_of(
    origin: &Origin,
    clone: &LocalClone,
    commit: &Commit,
    branch: &str,
) -> Result<bool> {
    let repository = &clone.repository;
    let tip = match origin.look_up(&remote_name(branch)).await {
        Ok(None) if clone.is_bare => return in_lone_clone(clone, commit, branch).await,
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
