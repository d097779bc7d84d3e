//! A repository's tags, branches and trees, from a clone where that is enough and from its remote where it is not.
//!
//! The user's clone is only read. What has to be fetched goes to a temporary repository, without any files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tokio::sync::{Mutex, OnceCell};

use crate::fault::{Fault, Result};
use crate::release::GitTag;
use crate::stop::Stop;
use crate::text::{clip, without_url_secrets};
use crate::tools::{GIT, Run, scratch_folder};
use crate::version::Commit;

pub struct Git {
    clone: Option<PathBuf>,
    is_shallow: bool,
    /// The settings that reach the remote, if there is one, under the name `origin`.
    remote: Option<Vec<(String, String)>>,
    stop: Stop,
    scratch: OnceCell<TempDir>,
    remote_tags: OnceCell<Result<String>>,
    fetched: Mutex<HashMap<String, Result<()>>>,
}

fn git(folder: &Path, args: &[&str]) -> Run {
    let run = GIT.run(["-C".as_ref(), folder.as_os_str()]).args(args);
    let run = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"]
        .into_iter()
        .fold(run, Run::without_env);
    // Nothing may stop to ask for a password, and a replacement ref must not stand in for real history.
    [
        ("GIT_TERMINAL_PROMPT", "0"),
        ("SSH_ASKPASS", "false"),
        ("SSH_ASKPASS_REQUIRE", "force"),
        ("LC_ALL", "C"),
    ]
    .into_iter()
    .chain([("GIT_NO_REPLACE_OBJECTS", "1"), ("GIT_NO_LAZY_FETCH", "1")])
    .fold(run, |run, (name, value)| run.env(name, value))
}

fn check_ref_name(name: &str) -> Result<()> {
    let is_valid = !name.is_empty()
        && !name.contains("..")
        && !name.contains(|c: char| c.is_control() || " ~^:?*[\\{".contains(c));
    if is_valid {
        Ok(())
    } else {
        Err(Fault::unknown(format!(
            "`{}` cannot be the name of a git tag or branch",
            clip(name, 100)
        )))
    }
}

impl Git {
    pub async fn open(place: &str, stop: &Stop) -> Result<Self> {
        let (scratch, remote_tags, fetched) = Default::default();
        let mut this = Self {
            clone: None,
            is_shallow: false,
            remote: None,
            stop: stop.clone(),
            scratch,
            remote_tags,
            fetched,
        };
        let path = Path::new(place);
        if !path.is_dir() {
            if !place.contains(':') || place.starts_with('-') {
                return Err(Fault::unknown(format!(
                    "{} is neither a folder nor a URL",
                    without_url_secrets(place)
                )));
            }
            this.remote = Some(vec![("remote.origin.url".into(), place.into())]);
            return Ok(this);
        }
        this.is_shallow = git(path, &["rev-parse", "--is-shallow-repository"])
            .output(stop)
            .await?
            .trim()
            == "true";
        this.clone = Some(path.to_owned());
        // actions/checkout keeps its token in the clone's own settings.
        let wanted = r"^(http|credential|url)\.|^core\.sshcommand$|^remote\.origin\.url$";
        let listed = git(
            path,
            &[
                "config",
                "--local",
                "--includes",
                "-z",
                "--get-regexp",
                wanted,
            ],
        )
        .finish(stop)
        .await?
        .stdout;
        let settings = listed
            .split('\0')
            .filter_map(|setting| setting.split_once('\n'));
        let absolute = |(name, value): (&str, &str)| {
            let beside = path
                .join(value)
                .canonicalize()
                .ok()
                .filter(|_| name == "remote.origin.url");
            (
                name.to_owned(),
                beside.map_or_else(|| value.to_owned(), |path| path.display().to_string()),
            )
        };
        let settings: Vec<(String, String)> = settings.map(absolute).collect();
        this.remote = Some(settings)
            .filter(|settings| settings.iter().any(|(name, _)| name == "remote.origin.url"));
        Ok(this)
    }

    /// `None` if the clone has no such object, or there is no clone.
    async fn local(&self, name: &str) -> Result<Option<Commit>> {
        let Some(clone) = &self.clone else {
            return Ok(None);
        };
        self.resolve(git(clone, &[]), name).await
    }

    async fn resolve(&self, run: Run, name: &str) -> Result<Option<Commit>> {
        let finished = run
            .args(["rev-parse", "--verify", "--quiet", "--end-of-options", name])
            .finish(&self.stop)
            .await?;
        Ok(finished
            .stdout
            .trim()
            .parse()
            .ok()
            .filter(|_| finished.succeeded()))
    }

    /// A command in the temporary repository. Settings go by the environment, since a URL may hold a password.
    async fn remotely(&self, args: &[&str]) -> Result<Run> {
        let settings = self.remote.as_ref().ok_or_else(|| {
            Fault::unknown("the clone does not have it, and has no remote named origin to ask")
                .remedy("Fetch the whole history, or give the repository's URL.")
        })?;
        let create = || async {
            let folder = scratch_folder()?;
            git(folder.path(), &["init", "--quiet", "--bare", "--template="])
                .output(&self.stop)
                .await
                .map(|_| folder)
        };
        let run = git(self.scratch.get_or_try_init(create).await?.path(), args);
        let first = std::env::var("GIT_CONFIG_COUNT")
            .ok()
            .and_then(|count| count.parse().ok())
            .unwrap_or(0usize);
        let run = run.env("GIT_CONFIG_COUNT", (first + settings.len()).to_string());
        Ok(settings
            .iter()
            .zip(first..)
            .fold(run, |run, ((name, value), place)| {
                run.env(format!("GIT_CONFIG_KEY_{place}"), name)
                    .env(format!("GIT_CONFIG_VALUE_{place}"), value)
            }))
    }

    async fn fetch(&self, refspec: &str) -> Result<()> {
        let mut fetched = self.fetched.lock().await;
        if let Some(outcome) = fetched.get(refspec) {
            return outcome.clone();
        }
        let run = self
            .remotely(&[
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-auto-gc",
                "--filter=tree:0",
                "origin",
                refspec,
            ])
            .await?;
        let outcome = run.output(&self.stop).await.map(drop);
        fetched.insert(refspec.to_owned(), outcome.clone());
        outcome
    }

    pub async fn tag(&self, name: &str) -> Result<GitTag> {
        check_ref_name(name)?;
        let (object, commit) = (
            self.local(&format!("refs/tags/{name}")).await?,
            self.local(&format!("refs/tags/{name}^{{commit}}")).await?,
        );
        let own = object.zip(commit).map(|(object, commit)| GitTag {
            object: Ok(Some(object).filter(|object| *object != commit)),
            commit,
        });
        let is_annotated = own
            .as_ref()
            .is_some_and(|tag| matches!(tag.object, Ok(Some(_))));
        match own {
            Some(tag)
                if (is_annotated && !self.is_shallow)
                    || (self.remote.is_none() && (is_annotated || !self.is_shallow)) =>
            {
                Ok(tag)
            }
            None if self.remote.is_none() && !self.is_shallow => {
                Err(Fault::missing("the repository has no such tag"))
            }
            // actions/checkout turns the tag that it checks out into a lightweight one, and fetches no others.
            own => match (self.remote_tag(name).await, own) {
                (Err(fault), Some(tag)) if fault.blame == crate::fault::Blame::Unknown => {
                    Ok(if is_annotated {
                        tag
                    } else {
                        GitTag {
                            object: Err(fault),
                            ..tag
                        }
                    })
                }
                (theirs, _) => theirs,
            },
        }
    }

    async fn remote_tag(&self, name: &str) -> Result<GitTag> {
        let list = || async {
            self.remotely(&["ls-remote", "--tags", "origin"])
                .await?
                .output(&self.stop)
                .await
        };
        let listed = self
            .remote_tags
            .get_or_init(list)
            .await
            .as_ref()
            .map_err(Clone::clone)?;
        let find = |suffix: &str| {
            let wanted = format!("\trefs/tags/{name}{suffix}");
            listed
                .lines()
                .find_map(|line| line.strip_suffix(&wanted)?.parse::<Commit>().ok())
        };
        match (find(""), find("^{}")) {
            (object, Some(commit)) => Ok(GitTag {
                commit,
                object: Ok(object),
            }),
            (Some(commit), None) => Ok(GitTag {
                commit,
                object: Ok(None),
            }),
            (None, None) => Err(Fault::missing("the remote has no such tag")),
        }
    }

    pub async fn is_on_branch(&self, commit: &Commit, branch: &str) -> Result<bool> {
        let branch = branch
            .strip_prefix("refs/heads/")
            .or(branch.strip_prefix("origin/"))
            .unwrap_or(branch);
        check_ref_name(branch)?;
        let theirs = format!("refs/remotes/origin/{branch}");
        // Where there is a remote, a local branch may hold commits that were never pushed.
        let known = if self.remote.is_some() {
            theirs.clone()
        } else {
            format!("refs/heads/{branch}")
        };
        if let (Some(clone), Some(tip)) = (&self.clone, self.local(&known).await?) {
            let holds = self
                .holds(|| async { Ok(git(clone, &[])) }, &tip, commit)
                .await?;
            if holds || (self.remote.is_none() && !self.is_shallow) {
                return Ok(holds);
            }
        } else if self.remote.is_none() {
            return Err(Fault::unknown(format!(
                "the repository has no branch {branch}"
            )));
        }
        self.fetch(&format!("+refs/heads/{branch}:{theirs}"))
            .await?;
        let tip = self.resolve(self.remotely(&[]).await?, &theirs).await?;
        self.holds(
            || self.remotely(&[]),
            &tip.ok_or_else(|| Fault::unknown("the branch could not be fetched"))?,
            commit,
        )
        .await
    }

    async fn holds<F: Future<Output = Result<Run>>>(
        &self,
        run: impl Fn() -> F,
        tip: &Commit,
        commit: &Commit,
    ) -> Result<bool> {
        let Some(whole) = self.commit_in(run().await?, commit).await? else {
            return Ok(false);
        };
        let finished = run()
            .await?
            .args(["merge-base", "--is-ancestor", whole.as_str(), tip.as_str()])
            .finish(&self.stop)
            .await?;
        match finished.code {
            Some(code @ (0 | 1)) => Ok(code == 0),
            _ => Err(Fault::unknown(finished.complaint()).about("git")),
        }
    }

    /// A branch whose name looks like a commit id does not count.
    async fn commit_in(&self, run: Run, commit: &Commit) -> Result<Option<Commit>> {
        Ok(self
            .resolve(run, &format!("{commit}^{{commit}}"))
            .await?
            .filter(|whole| commit.is_named_by(whole.as_str())))
    }

    /// Runs git where the commit is, fetching it if need be.
    async fn at(&self, commit: &Commit, args: &[&str]) -> Result<Run> {
        if let Some(clone) = &self.clone
            && self.commit_in(git(clone, &[]), commit).await?.is_some()
        {
            return Ok(git(clone, args));
        }
        let by_id = commit.is_whole().then(|| commit.to_string());
        let everywhere = [
            "+refs/heads/*:refs/remotes/origin/*",
            "+refs/tags/*:refs/tags/*",
            "+refs/pull/*/head:refs/pull/*",
        ];
        let mut trouble = Fault::unknown(format!("the commit {commit} is not in the repository"));
        for refspec in [None]
            .into_iter()
            .chain(by_id.as_deref().into_iter().chain(everywhere).map(Some))
        {
            if let Some(refspec) = refspec
                && let Err(fault) = self.fetch(refspec).await
                && refspec.starts_with('+')
            {
                trouble = fault;
                break;
            }
            if self
                .commit_in(self.remotely(&[]).await?, commit)
                .await?
                .is_some()
            {
                return self.remotely(args).await;
            }
        }
        Err(trouble)
    }

    pub async fn tree(&self, commit: &Commit) -> Result<String> {
        let text = self
            .at(commit, &["cat-file", "commit", commit.as_str()])
            .await?
            .output(&self.stop)
            .await?;
        let tree = text
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("tree "));
        tree.map(str::to_owned)
            .ok_or_else(|| Fault::unknown(format!("git gave no tree for {commit}")))
    }

    pub async fn file(&self, commit: &Commit, path: &str) -> Result<String> {
        let run = self
            .at(commit, &["cat-file", "blob", &format!("{commit}:{path}")])
            .await?;
        run.without_env("GIT_NO_LAZY_FETCH")
            .output(&self.stop)
            .await
    }

    /// The tree that a folder is checked out at, marked if the files differ from it.
    pub async fn working_tree(folder: &Path, stop: &Stop) -> Result<String> {
        let tree = git(folder, &["rev-parse", "HEAD^{tree}"])
            .output(stop)
            .await?;
        let changes = git(folder, &["--no-optional-locks", "status", "--porcelain"])
            .output(stop)
            .await?;
        Ok(format!(
            "{}{}",
            tree.trim(),
            if changes.is_empty() {
                ""
            } else {
                " with uncommitted changes"
            }
        ))
    }
}
