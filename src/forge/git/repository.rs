//! Running git in one folder, which is the user's clone or a temporary repository.

use std::path::{Path, PathBuf};

use crate::fault::{Fault, Result};
use crate::stop::Stop;
use crate::tools::{GIT, Run};
use crate::version::Commit;

/// A hook inherits these, and they would point git at another repository.
const LOCATING_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];
pub const NO_LAZY_FETCH: &str = "GIT_NO_LAZY_FETCH";
const VARIABLES: [(&str, &str); 7] = [
    // Nothing may stop to ask for a password.
    ("GIT_TERMINAL_PROMPT", "0"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
    // Neither a replacement ref nor a graft may stand in for real history. Grafts are turned
    // off by naming a file that cannot exist.
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_GRAFT_FILE", "/dev/null/none"),
    (NO_LAZY_FETCH, "1"),
    ("LC_ALL", "C"),
];

/// One entry of git's configuration.
#[derive(Clone)]
pub struct Setting {
    pub name: String,
    pub value: String,
}

pub struct Repository {
    folder: PathBuf,
    /// On top of the repository's own.
    settings: Vec<Setting>,
    stop: Stop,
}

impl Repository {
    pub fn new(folder: &Path, settings: &[Setting], stop: &Stop) -> Self {
        Self {
            folder: folder.to_owned(),
            settings: settings.to_vec(),
            stop: stop.clone(),
        }
    }

    pub fn command(&self, args: &[&str]) -> Run {
        let mut run = GIT.run(["-C"]).arg(&self.folder).args(args);
        for name in LOCATING_VARIABLES {
            run = run.without_env(name);
        }
        for (name, value) in VARIABLES {
            run = run.env(name, value);
        }
        with_settings(run, &self.settings)
    }

    /// What git prints, if it succeeds.
    pub async fn output(&self, args: &[&str]) -> Result<String> {
        self.command(args).output(&self.stop).await
    }

    /// The id of the object that `name` stands for, if there is one here.
    pub async fn resolve(&self, name: &str) -> Result<Option<Commit>> {
        let run = self.command(&["rev-parse", "--verify", "--quiet", "--end-of-options", name]);
        let finished = run.finish(&self.stop).await?;
        if !finished.succeeded() {
            return Ok(None);
        }
        Ok(finished.stdout.trim().parse().ok())
    }

    /// `resolve` would take a name that ends as `git describe`'s do for that commit, ref or no ref.
    pub async fn has_ref(&self, name: &str) -> Result<bool> {
        let run = self.command(&["show-ref", "--verify", "--quiet", "--", name]);
        Ok(run.finish(&self.stop).await?.succeeded())
    }

    /// A branch whose name looks like a commit id does not count.
    pub async fn has_commit(&self, commit: &Commit) -> Result<bool> {
        Ok(self.whole_id(commit).await?.is_some())
    }

    /// Whether `commit` is `tip` or one of its ancestors, as far as the history here goes.
    pub async fn is_ancestor(&self, commit: &Commit, tip: &Commit) -> Result<bool> {
        let Some(whole) = self.whole_id(commit).await? else {
            return Ok(false);
        };
        let run = self.command(&["merge-base", "--is-ancestor", whole.as_str(), tip.as_str()]);
        let finished = run.finish(&self.stop).await?;
        match finished.code {
            Some(0) => Ok(true),
            Some(1) => Ok(false),
            _ => Err(Fault::unknown(finished.complaint()).about("git")),
        }
    }

    async fn whole_id(&self, commit: &Commit) -> Result<Option<Commit>> {
        let found = self.resolve(&format!("{commit}^{{commit}}")).await?;
        Ok(found.filter(|whole| commit.is_named_by(whole.as_str())))
    }
}

/// Settings go by the environment, since a URL may hold a password. They are numbered after any
/// that the user gives in the same way.
fn with_settings(mut run: Run, settings: &[Setting]) -> Run {
    let inherited = std::env::var("GIT_CONFIG_COUNT").unwrap_or_default();
    let mut count: usize = inherited.parse().unwrap_or(0);
    for setting in settings {
        run = run.env(format!("GIT_CONFIG_KEY_{count}"), &setting.name);
        run = run.env(format!("GIT_CONFIG_VALUE_{count}"), &setting.value);
        count += 1;
    }
    run.env("GIT_CONFIG_COUNT", count.to_string())
}
