//! What a commit holds.

use super::origin::Origin;
use super::repository::{NO_LAZY_FETCH, Repository};
use super::source::{Git, no_origin};
use crate::fault::{Fault, Result};
use crate::version::Commit;

/// Everywhere that a commit may be reached from, the likeliest first.
const ALL_REFS: [&str; 3] = [
    "+refs/heads/*:refs/remotes/origin/*",
    "+refs/tags/*:refs/tags/*",
    "+refs/pull/*/head:refs/pull/*",
];

impl Git {
    /// The id of the commit's tree.
    pub async fn tree(&self, commit: &Commit) -> Result<String> {
        let repository = self.repository_with(commit).await?;
        let show = ["cat-file", "commit", commit.as_str()];
        let text = repository.output(&show).await?;
        let first_line = text.lines().next().unwrap_or_default();
        match first_line.strip_prefix("tree ") {
            Some(tree) => Ok(tree.to_owned()),
            None => Err(Fault::unknown(format!("git gave no tree for {commit}"))),
        }
    }

    pub async fn file(&self, commit: &Commit, path: &str) -> Result<String> {
        let repository = self.repository_with(commit).await?;
        let run = repository.command(&["cat-file", "blob", &format!("{commit}:{path}")]);
        // Commits are fetched without their files, so git has to get this one.
        run.without_env(NO_LAZY_FETCH).output(&self.stop).await
    }

    /// The paths of the Go modules that the commit holds, in any folder.
    pub async fn go_modules(&self, commit: &Commit) -> Result<Vec<String>> {
        const NO_MATCH: i32 = 1;

        let repository = self.repository_with(commit).await?;
        let search = [
            "grep",
            "-h",
            "--text",
            "--no-color",
            "--no-line-number",
            "--no-column",
            "-E",
        ];
        let run = repository
            .command(&search)
            .args(["^[[:space:]]*module[[:space:]]", commit.as_str()])
            .args(["--", ":(top,glob)**/go.mod"]);
        let found = run.without_env(NO_LAZY_FETCH).finish(&self.stop).await?;
        let has_none = found.code == Some(NO_MATCH) && found.stderr.is_empty();
        if !found.succeeded() && !has_none {
            return Err(Fault::unknown(found.complaint()).about("git"));
        }
        found.stdout.lines().map(module_path).collect()
    }

    /// Whether the clone has the commit, or origin gives it when asked by its id.
    pub async fn knows(&self, commit: &Commit) -> Result<bool> {
        if let Some(clone) = &self.clone
            && clone.repository.has_commit(commit).await?
        {
            return Ok(true);
        }
        match &self.origin {
            Some(origin) => fetch_by_id(origin, commit).await,
            None => Ok(false),
        }
    }

    /// Fetches the commit if need be.
    async fn repository_with(&self, commit: &Commit) -> Result<&Repository> {
        if let Some(clone) = &self.clone
            && clone.repository.has_commit(commit).await?
        {
            return Ok(&clone.repository);
        }
        let origin = self.origin.as_ref().ok_or_else(no_origin)?;
        fetch_commit(origin, commit).await?;
        origin.fetched().await
    }
}

/// From a line `module PATH`, where the path may be quoted and a comment may follow.
fn module_path(line: &str) -> Result<String> {
    let directive = line.split("//").next().unwrap_or_default();
    match directive.split_whitespace().nth(1) {
        Some(path) if path != "(" => Ok(path.trim_matches(['"', '`']).to_owned()),
        _ => Err(Fault::unknown("a go.mod names its module on another line")),
    }
}

/// Whether the commit is there afterwards. Not every server gives one by its id.
async fn fetch_by_id(origin: &Origin, commit: &Commit) -> Result<bool> {
    let fetched = origin.fetched().await?;
    if commit.is_whole() && !fetched.has_commit(commit).await? {
        let _ = origin.fetch(commit.as_str()).await;
    }
    fetched.has_commit(commit).await
}

/// Fetches more and more, until the commit is there.
async fn fetch_commit(origin: &Origin, commit: &Commit) -> Result<()> {
    if fetch_by_id(origin, commit).await? {
        return Ok(());
    }
    let fetched = origin.fetched().await?;
    for refspec in ALL_REFS {
        origin.fetch(refspec).await?;
        if fetched.has_commit(commit).await? {
            return Ok(());
        }
    }
    let message = format!("the commit {commit} is not in the repository");
    Err(Fault::unknown(message))
}
