//! What a clone says of itself, without asking its origin.

use std::path::Path;

use super::repository::Repository;
use crate::stop::Stop;
use crate::text::without_url_secrets;
use crate::version::Commit;

const USUAL_BRANCHES: [&str; 2] = ["main", "master"];

/// Each answer is only a hint, so one that cannot be had is `None`.
pub struct Checkout(Repository);

impl Checkout {
    pub fn at(folder: &Path, stop: &Stop) -> Self {
        Self(Repository::new(folder, &[], stop))
    }

    pub async fn origin_url(&self) -> Option<String> {
        let url = self
            .0
            .output(&["config", "--get", "remote.origin.url"])
            .await
            .ok()?;
        Some(without_url_secrets(url.trim()))
    }

    /// Origin's, or else a usual one. The branch that is checked out may be anyone's work.
    pub async fn default_branch(&self) -> Option<String> {
        if let Ok(name) = self
            .0
            .output(&["symbolic-ref", "refs/remotes/origin/HEAD"])
            .await
        {
            return name
                .trim()
                .strip_prefix("refs/remotes/origin/")
                .map(str::to_owned);
        }
        for branch in USUAL_BRANCHES {
            for place in ["refs/remotes/origin", "refs/heads"] {
                if self.0.has_ref(&format!("{place}/{branch}")).await.ok()? {
                    return Some(branch.to_owned());
                }
            }
        }
        None
    }

    pub async fn file(&self, commit: &Commit, path: &Path) -> Option<String> {
        let name = format!("{commit}:{}", path.display());
        self.0.output(&["cat-file", "blob", &name]).await.ok()
    }
}
