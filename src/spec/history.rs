//! What git and CI must say about a target's commit.

use std::time::Duration;

use super::channel::Channel;
use super::options::{Options, Purpose};
use crate::check_id::CheckId;
use crate::policy::{CiSection, GitSection, Policy, RequiredRun, Setting, Template, VersionSource};
use crate::version::{Version, VersionName};

#[derive(Debug, Clone)]
pub struct GitRules {
    /// A path or a URL.
    pub repository: Option<String>,
    /// The commit must be on each of these, or for a pattern on some branch that matches it.
    pub branches: Vec<Template>,
    pub tag: GitTagRule,
    /// The policy spells the tag, so there has to be a repository to look in.
    pub is_tag_spelt: bool,
    pub must_be_annotated: bool,
    /// The Dockerfile's path in the repository.
    pub dockerfile: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GitTagRule {
    /// The policy switches it off, or the release has no version to name one.
    None,
    /// The channel demands a git tag, and the image has no version to name one.
    LacksVersion,
    /// The policy does not spell the tag, so the first of these that exists will do.
    Usual(Vec<Template>),
    Spelt(Template),
}

impl GitTagRule {
    /// The names to look for, in order.
    pub fn names(&self) -> &[Template] {
        match self {
            Self::None | Self::LacksVersion => &[],
            Self::Usual(names) => names,
            Self::Spelt(name) => std::slice::from_ref(name),
        }
    }
}

impl GitRules {
    /// `stated` is the version in the image's label or annotation.
    pub(super) fn resolve(
        channel: &Channel,
        version: Option<&VersionName>,
        stated: Option<&Version>,
        policy: &Policy,
        options: &Options,
    ) -> Self {
        let section = match options.purpose {
            Purpose::Run => &GitSection::default(),
            _ => &channel.sections.git,
        };
        let repository = options
            .git_repository
            .as_ref()
            .or(section.repository.value())
            .cloned();
        let mut branches: Vec<Template> = section.branch.value().cloned().into_iter().collect();
        if repository.is_some() {
            branches.extend(options.git_branch.clone());
        }
        branches.dedup();
        if policy.levels.is_off(CheckId::GitBranch) {
            branches.clear();
        }
        let mut tag = match options.purpose {
            Purpose::Run if version.is_none() => GitTagRule::None,
            _ => tag_rule(&section.tag, channel, version, policy),
        };
        if let GitTagRule::Usual(names) = &mut tag
            && repository.is_some()
            && let Some(build) = stated.filter(|stated| is_build_of(stated, version))
        {
            names.extend(spellings(build.as_str()));
        }
        Self {
            repository,
            branches,
            is_tag_spelt: section.tag.value().is_some() && tag != GitTagRule::None,
            tag,
            must_be_annotated: section.annotated == Some(true),
            dockerfile: section.dockerfile.clone(),
        }
    }

    /// Whether the image's label could add a name to look for.
    pub(super) fn depends_on_stated_version(&self) -> bool {
        self.repository.is_some() && matches!(self.tag, GitTagRule::Usual(_))
    }
}

fn tag_rule(
    setting: &Setting<Template>,
    channel: &Channel,
    version: Option<&VersionName>,
    policy: &Policy,
) -> GitTagRule {
    if setting.is_off() {
        return GitTagRule::None;
    }
    let own = &channel.own.git;
    let has_own_rule = own.tag.value().is_some() || own.annotated == Some(true);
    let spelt = setting.value().cloned();
    if let Some(version) = version
        && (has_own_rule || names_a_git_tag(version, channel))
    {
        return spelt.map_or_else(|| GitTagRule::Usual(usual_tags(version)), GitTagRule::Spelt);
    }
    let stands_for_release = channel.follows_releases() && policy.file.is_some();
    match spelt {
        Some(name) if !name.depends_on_version() => GitTagRule::Spelt(name),
        _ if has_own_rule || stands_for_release => GitTagRule::LacksVersion,
        _ => GitTagRule::None,
    }
}

/// A version such as `1.4.0-9-gabc1234` says itself that its commit has no tag.
fn names_a_git_tag(version: &VersionName, channel: &Channel) -> bool {
    channel.version_source != VersionSource::None
        && !version.numbered().is_some_and(Version::is_after_a_tag)
}

/// Build metadata or a flavour is often added after tagging, so the version without it is tried last.
fn usual_tags(version: &VersionName) -> Vec<Template> {
    let mut names = Vec::from(spellings(version.as_str()));
    if let Some(version) = version.numbered() {
        for plainer in [version.without_build(), version.without_flavour()]
            .iter()
            .flatten()
        {
            names.extend(spellings(plainer.as_str()));
        }
    }
    names
}

fn spellings(version: &str) -> [Template; 2] {
    [Template::new(format!("v{version}")), Template::new(version)]
}

/// An image's tag cannot hold the `+` of `1.4.0+b7`, though its git tag can.
fn is_build_of(stated: &Version, version: Option<&VersionName>) -> bool {
    let bare = stated.without_build();
    version.is_some_and(|version| bare.is_some_and(|bare| bare.as_str() == version.as_str()))
}

#[derive(Debug, Clone)]
pub struct CiRules {
    /// `OWNER/NAME`.
    pub repository: String,
    pub on_commit: Option<Vec<RequiredRun<Template>>>,
    /// An empty list requires only that there is a pull request.
    pub on_pull_request: Option<Vec<RequiredRun<Template>>>,
    pub wait: Duration,
}

impl CiRules {
    /// `None` where there is nothing to ask.
    pub(super) fn resolve(section: &CiSection, policy: &Policy, options: &Options) -> Option<Self> {
        let asks_of_commit = section.commit.is_some() && !policy.levels.is_off(CheckId::CiCommit);
        let asks_of_pull_request =
            section.pull_request.is_some() && !policy.levels.is_off(CheckId::CiPullRequest);
        if options.purpose == Purpose::Run || !(asks_of_commit || asks_of_pull_request) {
            return None;
        }
        Some(Self {
            repository: section.repository.clone()?,
            on_commit: section.commit.clone(),
            on_pull_request: section.pull_request.clone(),
            wait: options.ci_wait.or(section.wait).unwrap_or_default(),
        })
    }
}
