//! The remote: the refs that it lists, and the history that is fetched from it.

use std::collections::HashMap;

use tempfile::TempDir;
use tokio::sync::{Mutex, OnceCell};

use super::repository::{Repository, Setting};
use crate::fault::Result;
use crate::stop::Stop;
use crate::tools::scratch_folder;
use crate::version::Commit;

pub const URL_SETTING: &str = "remote.origin.url";

/// Each question goes to the remote once, and its answer or its fault is kept.
pub struct Origin {
    /// Those that reach the remote under the name `origin`.
    settings: Vec<Setting>,
    stop: Stop,
    scratch: OnceCell<Scratch>,
    /// A line for each ref: an id, a tab and a name.
    listing: OnceCell<Result<String>>,
    /// By refspec.
    fetches: Mutex<HashMap<String, Result<()>>>,
}

struct Scratch {
    repository: Repository,
    _folder: TempDir,
}

impl Origin {
    pub fn at(url: &str, stop: &Stop) -> Self {
        let url = Setting {
            name: URL_SETTING.into(),
            value: url.into(),
        };
        Self::with(vec![url], stop)
    }

    pub fn with(settings: Vec<Setting>, stop: &Stop) -> Self {
        Self {
            settings,
            stop: stop.clone(),
            scratch: OnceCell::new(),
            listing: OnceCell::new(),
            fetches: Mutex::default(),
        }
    }

    /// The id that the remote has now for a tag or a branch, which is given by its whole name.
    pub async fn look_up(&self, name: &str) -> Result<Option<Commit>> {
        let ending = format!("\t{name}");
        let mut lines = self.listing().await?.lines();
        Ok(lines.find_map(|line| line.strip_suffix(&ending)?.parse().ok()))
    }

    pub async fn branches(&self) -> Result<Vec<String>> {
        let lines = self.listing().await?.lines();
        let names = lines.filter_map(|line| Some(line.split_once("\trefs/heads/")?.1));
        Ok(names.map(str::to_owned).collect())
    }

    async fn listing(&self) -> Result<&str> {
        let list = || async {
            let args = ["ls-remote", "--tags", "--heads", "origin"];
            self.fetched().await?.output(&args).await
        };
        let listing = self.listing.get_or_init(list).await;
        listing.as_deref().map_err(Clone::clone)
    }

    /// Fetches commits, without their trees.
    pub async fn fetch(&self, refspec: &str) -> Result<()> {
        let mut fetches = self.fetches.lock().await;
        if let Some(outcome) = fetches.get(refspec) {
            return outcome.clone();
        }
        let options = ["--quiet", "--no-tags", "--no-auto-gc", "--filter=tree:0"];
        let run = self.fetched().await?.command(&["fetch"]).args(options);
        let run = run.args(["origin", refspec]);
        let outcome = run.output(&self.stop).await.map(drop);
        fetches.insert(refspec.to_owned(), outcome.clone());
        outcome
    }

    /// The temporary repository that holds what has been fetched so far.
    pub async fn fetched(&self) -> Result<&Repository> {
        let scratch = self.scratch.get_or_try_init(|| self.create_scratch());
        Ok(&scratch.await?.repository)
    }

    async fn create_scratch(&self) -> Result<Scratch> {
        let folder = scratch_folder()?;
        let repository = Repository::new(folder.path(), &self.settings, &self.stop);
        let init = ["init", "--quiet", "--bare", "--template="];
        repository.output(&init).await?;
        Ok(Scratch {
            repository,
            _folder: folder,
        })
    }
}
