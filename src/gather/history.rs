//! The release's git tag, branch, tested commit and CI runs.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;

use crate::context::Context;
use crate::fault::{Blame, Fault, Result};
use crate::files;
use crate::forge::{Checkout, Git, GitHub};
use crate::limits::{Limit, Limits};
use crate::memo::Memo;
use crate::policy::{Placeholders, RequiredRun, Template};
use crate::release::{
    BranchLookup, CiFacts, Dockerfile, GitFacts, GoSource, History, Release, TagLookup, Trees,
};
use crate::spec::{CiRules, Claim, Origin, Spec, Target};
use crate::text::without_url_secrets;
use crate::version::Commit;
use crate::workspace::Workspace;

/// Repositories stay open across the tags of an audit, so that each is fetched once.
#[derive(Default)]
pub struct Repositories(Memo<String, Result<Arc<Git>>>);

impl Repositories {
    /// `None` if the target has no repository.
    async fn open(&self, target: &Target, context: &Context) -> Option<Result<Arc<Git>>> {
        let place = target.git.repository.as_ref()?;
        let open = async { Git::open(place, &context.stop).await.map(Arc::new) };
        Some(self.0.get(place.clone(), open).await)
    }
}

/// All that is asked of GitHub about one commit.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CiQuery {
    repository: String,
    commit: Commit,
    on_commit: Vec<RequiredRun>,
    on_pull_request: Option<Vec<RequiredRun>>,
    wait: Duration,
}

pub struct HistoryReader<'a> {
    pub spec: &'a Spec,
    pub target: &'a Target,
    pub repositories: &'a Repositories,
    pub ci_answers: &'a Memo<CiQuery, Result<CiFacts>>,
    pub context: &'a Context,
}

impl HistoryReader<'_> {
    /// `labelled` gives the commit that the labels name, and is awaited only if no other is known.
    pub async fn read(&self, labelled: impl Future<Output = Option<Commit>>) -> History {
        let git = self.repositories.open(self.target, self.context).await;
        let tag = match &git {
            Some(git) => self.tag(git).await,
            None => None,
        };
        let merge_commit = merge_commit(self.spec.options.merge_commit.as_ref(), tag.as_ref())
            .or_else(|| self.target.described_commit());
        let commit = match &merge_commit {
            Some(claim) => Some(claim.value.clone()),
            None => labelled.await,
        };
        let git_facts = async { Some(self.git_facts(git.as_ref()?, tag, commit.as_ref()).await) };
        let ci_facts = async {
            Some(
                self.ci_facts(self.target.ci.as_ref()?, commit.as_ref())
                    .await,
            )
        };
        let (git, ci) = tokio::join!(git_facts, ci_facts);
        History {
            merge_commit,
            git,
            ci,
            ..History::default()
        }
    }

    /// The first of the target's tag names that is not certainly absent, or else the first of all.
    async fn tag(&self, git: &Result<Arc<Git>>) -> Option<TagLookup> {
        let mut first_absent = None;
        for name in self.target.git.tag.names() {
            let lookup = look_up_tag(git, name, self.target.placeholders(None)).await;
            if !lookup
                .found
                .as_ref()
                .is_err_and(|fault| fault.blame == Blame::Missing)
            {
                return Some(lookup);
            }
            first_absent.get_or_insert(lookup);
        }
        first_absent
    }

    async fn git_facts(
        &self,
        git: &Result<Arc<Git>>,
        tag: Option<TagLookup>,
        commit: Option<&Commit>,
    ) -> GitFacts {
        let rules = &self.target.git;
        let placeholders = self.target.placeholders(commit);
        let branches = rules
            .branches
            .iter()
            .map(|branch| look_up_branch(git, branch, commit, placeholders, &self.context.limits));
        let branches = join_all(branches).await;
        let trees = match &self.spec.options.tested_commit {
            Some(tested) => Some(trees(git, commit, tested).await),
            None => None,
        };
        GitFacts {
            repository: without_url_secrets(rules.repository.as_deref().unwrap_or_default()),
            tag,
            commit: commit.cloned(),
            branches,
            trees,
        }
    }

    async fn ci_facts(&self, rules: &CiRules, commit: Option<&Commit>) -> Result<CiFacts> {
        let placeholders = self.target.placeholders(commit);
        let fill = |runs: &Vec<RequiredRun<Template>>| {
            runs.iter().map(|run| run.fill(placeholders)).collect()
        };
        let query = CiQuery {
            repository: rules.repository.clone(),
            commit: known(commit)?.clone(),
            on_commit: rules
                .on_commit
                .as_ref()
                .map(fill)
                .transpose()?
                .unwrap_or_default(),
            on_pull_request: rules.on_pull_request.as_ref().map(fill).transpose()?,
            wait: rules.wait,
        };
        let ask = async {
            let github = GitHub::new(&query.repository, self.context)?;
            github
                .facts(
                    &query.commit,
                    &query.on_commit,
                    query.on_pull_request.as_deref(),
                    query.wait,
                )
                .await
        };
        self.ci_answers.get(query.clone(), ask).await
    }

    /// `None` unless a repository is given and can be read.
    pub async fn go_source(&self, history: &History, stamped: Vec<Commit>) -> Option<GoSource> {
        let commit = history.git.as_ref()?.commit.as_ref()?;
        let git = self
            .repositories
            .open(self.target, self.context)
            .await?
            .ok()?;
        let modules = git.go_modules(commit).await.ok()?;
        let mut commits = Vec::new();
        for commit in stamped {
            if git.knows(&commit).await.ok()? {
                commits.push(commit);
            }
        }
        Some(GoSource { modules, commits })
    }

    /// Only ever a hint, so one that cannot be had is left out.
    pub async fn dockerfile(&self, release: &Release) -> Option<Dockerfile> {
        if let Some(path) = &self.spec.options.dockerfile {
            let text = files::read_text(path, Limit::FileSize, &self.context.limits).ok()?;
            return Some(Dockerfile {
                name: path.display().to_string(),
                text,
            });
        }
        let Some(git) = &release.history.git else {
            return self.dockerfile_in_working_clone(release).await;
        };
        let commit = git.commit.as_ref()?;
        let path = self
            .target
            .git
            .dockerfile
            .as_deref()
            .unwrap_or("Dockerfile");
        let git = self
            .repositories
            .open(self.target, self.context)
            .await?
            .ok()?;
        let text = git.file(commit, path).await.ok()?;
        Some(Dockerfile {
            name: format!("{path} (at {})", commit.short()),
            text,
        })
    }

    /// As it was at the release's commit if the clone has that, and otherwise as it is now.
    async fn dockerfile_in_working_clone(&self, release: &Release) -> Option<Dockerfile> {
        let workspace = Workspace::find()?;
        let path = match &self.target.git.dockerfile {
            Some(named) => Path::new(named),
            None => workspace.dockerfile(self.spec.main_image()?.name().as_ref())?,
        };
        let labelled = release.images.first()?.statements.revision.as_ref();
        let checkout = Checkout::at(&workspace.top, &self.context.stop);
        if let Some(commit) = release.history.merge_commit().or(labelled)
            && let Some(text) = checkout.file(commit, path).await
        {
            let name = format!("{} (at {})", path.display(), commit.short());
            return Some(Dockerfile { name, text });
        }
        let text = files::read_text(
            &workspace.top.join(path),
            Limit::FileSize,
            &self.context.limits,
        )
        .ok()?;
        let name = format!("{} (as it is in this clone)", path.display());
        Some(Dockerfile { name, text })
    }
}

/// `--revision` comes before the git tag, which spells it in full where they agree.
fn merge_commit(given: Option<&Commit>, tag: Option<&TagLookup>) -> Option<Claim<Commit>> {
    let tagged = tag.and_then(|lookup| Some(&lookup.found.as_ref().ok()?.commit));
    if let Some(given) = given {
        let whole = tagged.filter(|whole| given.is_named_by(whole.as_str()));
        return Some(Claim::asserted(
            whole.unwrap_or(given).clone(),
            Origin::RevisionOption,
        ));
    }
    Some(Claim::asserted(
        tagged?.clone(),
        Origin::GitTag(tag?.name.clone()),
    ))
}

fn known(commit: Option<&Commit>) -> Result<&Commit> {
    commit.ok_or_else(|| {
        Fault::unknown("the release's commit is not known").remedy("Give --revision.")
    })
}

async fn look_up_tag(
    git: &Result<Arc<Git>>,
    name: &Template,
    placeholders: Placeholders<'_>,
) -> TagLookup {
    let filled = name.fill(placeholders);
    let found = async {
        let name = filled.clone()?;
        git.clone()?.tag(&name).await
    };
    TagLookup {
        found: found.await,
        name: filled.unwrap_or_else(|_| name.to_string()),
    }
}

async fn look_up_branch(
    git: &Result<Arc<Git>>,
    name: &Template,
    commit: Option<&Commit>,
    placeholders: Placeholders<'_>,
    limits: &Limits,
) -> BranchLookup {
    let filled = name.fill(placeholders);
    let holder = async {
        git.clone()?
            .branch_with(known(commit)?, &filled.clone()?, limits)
            .await
    };
    BranchLookup {
        holder: holder.await,
        name: filled.unwrap_or_else(|_| name.to_string()),
    }
}

async fn trees(git: &Result<Arc<Git>>, merge: Option<&Commit>, tested: &Commit) -> Result<Trees> {
    let git = git.clone()?;
    Ok(Trees {
        of_merge: git.tree(known(merge)?).await?,
        of_tested: git.tree(tested).await?,
        tested: tested.clone(),
    })
}
