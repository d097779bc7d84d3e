//! The user's clone, and the way to its origin.

use std::path::Path;

use super::origin::{Origin, URL_SETTING};
use super::repository::{Repository, Setting};
use crate::fault::Result;
use crate::stop::Stop;

/// The settings that it takes to reach origin. actions/checkout keeps its token among them.
const ACCESS_SETTINGS: &str = r"^(http|credential|url)\.|^core\.sshcommand$|^remote\.origin\.url$";

pub struct LocalClone {
    pub repository: Repository,
    pub is_shallow: bool,
    /// Nobody works in it, so its branches are no one's unpushed work.
    pub is_bare: bool,
}

impl LocalClone {
    pub async fn open(folder: &Path, stop: &Stop) -> Result<Self> {
        let repository = Repository::new(folder, &[], stop);
        let questions = [
            "rev-parse",
            "--is-shallow-repository",
            "--is-bare-repository",
        ];
        let answers = repository.output(&questions).await?;
        let is_yes = |place: usize| answers.lines().nth(place) == Some("true");
        Ok(Self {
            is_shallow: is_yes(0),
            is_bare: is_yes(1),
            repository,
        })
    }

    pub async fn branches(&self) -> Result<Vec<String>> {
        let list = ["for-each-ref", "--format=%(refname:strip=2)", "refs/heads"];
        let listed = self.repository.output(&list).await?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// Whether it was made as actions/checkout makes one for a tag: shallow, with no branch
    /// fetched. Its commit then came by a tag of origin's.
    pub async fn is_checkout_of_tag(&self) -> Result<bool> {
        if !self.is_shallow {
            return Ok(false);
        }
        let first_fetched_branch = ["for-each-ref", "--count=1", "refs/remotes"];
        let listed = self.repository.output(&first_fetched_branch).await?;
        Ok(listed.is_empty())
    }
}

/// `None` if the clone in `folder` has no remote named origin.
pub async fn origin_of(folder: &Path, stop: &Stop) -> Result<Option<Origin>> {
    let query = ["config", "--local", "--includes", "-z", "--get-regexp"];
    let run = Repository::new(folder, &[], stop).command(&query);
    // It fails when no setting matches.
    let listed = run.arg(ACCESS_SETTINGS).finish(stop).await?.stdout;
    let settings: Vec<Setting> = listed
        .split('\0')
        .filter_map(|entry| parse_setting(entry, folder))
        .collect();
    let has_url = settings.iter().any(|setting| setting.name == URL_SETTING);
    Ok(has_url.then(|| Origin::with(settings, stop)))
}

/// A URL that is a path starts from the clone, and is made absolute to work from elsewhere.
fn parse_setting(entry: &str, folder: &Path) -> Option<Setting> {
    let (name, value) = entry.split_once('\n')?;
    let mut value = value.to_owned();
    if name == URL_SETTING
        && let Ok(absolute) = folder.join(&value).canonicalize()
    {
        value = absolute.display().to_string();
    }
    let name = name.to_owned();
    Some(Setting { name, value })
}
