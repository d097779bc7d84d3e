//! The release's git tag, branch, candidate and CI runs.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::join_all;
use tokio::sync::Mutex;

use crate::check_id::CheckId;
use crate::context::Context;
use crate::fault::{Blame, Fault, Result};
use crate::files;
use crate::forge::{Git, GitHub};
use crate::limits::Limit;
use crate::policy::format::{NONE, Run, VersionSource};
use crate::policy::{Claim, RequiredRun, Rules, Template};
use crate::release::{CiFacts, Dockerfile, GitFacts, GitTag, Trees};
use crate::text::without_url_secrets;
use crate::version::Commit;

/// Repositories stay open across the tags of an audit, so that each is fetched once.
#[derive(Default)]
pub struct Repositories(Mutex<HashMap<String, Result<Arc<Git>>>>);

impl Repositories {
    async fn open(&self, rules: &Rules, context: &Context) -> Option<Result<Arc<Git>>> {
        let (place, mut open) = (rules.channel.git.repository.as_ref()?, self.0.lock().await);
        if !open.contains_key(place) {
            open.insert(
                place.clone(),
                Git::open(place, &context.stop).await.map(Arc::new),
            );
        }
        open.get(place).cloned()
    }
}

pub struct History {
    pub revision: Option<Claim<Commit>>,
    pub git: Option<GitFacts>,
    pub ci: Option<Result<CiFacts>>,
}

/// `labelled` gives the commit that the labels name, and is awaited only if nothing better is known.
pub async fn read(
    repositories: &Repositories,
    rules: &Rules,
    version: Option<&str>,
    labelled: impl Future<Output = Option<Commit>>,
    context: &Context,
) -> History {
    let mut template = Template {
        version,
        tag: rules.tag.as_deref(),
        revision: None,
    };
    let git = repositories.open(rules, context).await;
    let tag = match &git {
        Some(git) => tag(git, rules, template).await,
        None => None,
    };
    let tagged = tag
        .as_ref()
        .and_then(|(name, tag)| Some((name, &tag.as_ref().ok()?.commit)));
    let claim = |value: &Commit, origin: String| Claim {
        value: value.clone(),
        origin,
        is_asserted: true,
    };
    let revision = match (&rules.asserted.revision, tagged) {
        (Some(given), Some((_, whole))) if given.is_named_by(whole.as_str()) => {
            Some(claim(whole, "--revision".into()))
        }
        (Some(given), _) => Some(claim(given, "--revision".into())),
        (None, tagged) => tagged.map(|(name, commit)| claim(commit, format!("the git tag {name}"))),
    };
    let commit = match &revision {
        Some(claim) => Some(claim.value.clone()),
        None => labelled.await,
    };
    template.revision = commit.as_ref().map(Commit::as_str);
    let known = || {
        commit.as_ref().ok_or_else(|| {
            Fault::unknown("the release's commit is not known").remedy("Give --revision.")
        })
    };

    let git_facts = async {
        let git = git.as_ref()?.as_ref().map_err(Clone::clone);
        let on_branch = async |branch: &String| {
            let name = template.fill(branch);
            let holds = async { git.clone()?.is_on_branch(known()?, &name.clone()?).await }.await;
            (name.unwrap_or_else(|_| branch.clone()), holds)
        };
        let branches = join_all(
            rules
                .branches
                .iter()
                .filter(|_| !rules.is_off(CheckId::GitBranch))
                .map(on_branch),
        )
        .await;
        let trees = async |candidate: &Commit| {
            let (git, candidate) = (git.clone()?, candidate.clone());
            Ok(Trees {
                of_merge: git.tree(known()?).await?,
                of_candidate: git.tree(&candidate).await?,
                candidate,
            })
        };
        let candidate =
            futures::future::OptionFuture::from(rules.asserted.candidate.as_ref().map(trees)).await;
        let repository = without_url_secrets(rules.channel.git.repository.as_ref()?);
        Some(GitFacts {
            repository,
            tag: tag.clone(),
            commit: commit.clone(),
            branches,
            candidate,
        })
    };
    let ci = async {
        let wanted = &rules.channel.ci;
        let is_wanted = |runs: &Option<_>, check: CheckId| runs.is_some() && !rules.is_off(check);
        let repository = wanted.repository.as_ref().filter(|_| {
            is_wanted(&wanted.commit, CheckId::CiCommit)
                || is_wanted(&wanted.pull_request, CheckId::CiPullRequest)
        })?;
        let wait = rules
            .asserted
            .ci_wait
            .or(wanted.wait.as_ref().map(|wait| wait.0.into()))
            .unwrap_or_default();
        Some(
            async {
                let commit = known()?;
                let fill_in = |runs: &[Run]| -> Result<Vec<RequiredRun>> {
                    let filled = runs.iter().map(|run| RequiredRun::filled_in(run, template));
                    filled.collect()
                };
                let on_commit = fill_in(wanted.commit.as_deref().unwrap_or_default())?;
                let on_pull_request = wanted.pull_request.as_deref().map(fill_in).transpose()?;
                GitHub::new(repository, context)?
                    .facts(commit, &on_commit, on_pull_request.as_deref(), wait)
                    .await
            }
            .await,
        )
    };
    let (git, ci) = tokio::join!(git_facts, ci);
    History { revision, git, ci }
}

async fn tag(
    git: &Result<Arc<Git>>,
    rules: &Rules,
    template: Template<'_>,
) -> Option<(String, Result<GitTag>)> {
    let stated = rules.channel.git.tag.as_deref();
    let pattern = stated.unwrap_or("v{version}");
    let has_no_version = template.version.is_none() || rules.channel.version == VersionSource::None;
    if pattern == NONE || (has_no_version && pattern.contains("{version}")) {
        return None;
    }
    let look_up = async |pattern: &str| match template.fill(pattern) {
        Ok(name) => (name.clone(), async { git.clone()?.tag(&name).await }.await),
        Err(fault) => (pattern.to_owned(), Err(fault)),
    };
    let first = look_up(pattern).await;
    // Unless a policy spells the tag, one without the `v` will do.
    if stated.is_none()
        && first
            .1
            .as_ref()
            .is_err_and(|fault| fault.blame == Blame::Missing)
    {
        return Some(look_up("{version}").await)
            .filter(|(_, tag)| tag.is_ok())
            .or(Some(first));
    }
    Some(first)
}

/// Only ever a hint, so one that cannot be had is left out.
pub async fn dockerfile(
    repositories: &Repositories,
    rules: &Rules,
    commit: Option<&Commit>,
    context: &Context,
) -> Option<Dockerfile> {
    if let Some(path) = &rules.asserted.dockerfile {
        return Some(Dockerfile {
            name: path.display().to_string(),
            text: files::read_text(path, Limit::FileSize, &context.limits).ok()?,
        });
    }
    let (commit, path) = (
        commit?,
        rules
            .channel
            .git
            .dockerfile
            .as_deref()
            .unwrap_or("Dockerfile"),
    );
    let text = repositories
        .open(rules, context)
        .await?
        .ok()?
        .file(commit, path)
        .await
        .ok()?;
    Some(Dockerfile {
        name: format!("{path} (at {})", commit.short()),
        text,
    })
}
