//! Which kind of release a tag stands for.

use super::format::{self, Chart, Ci, Git, Kustomize, Policy, VersionSource};
use crate::text::glob;
use crate::version;

pub const BUILT_IN: [&str; 3] = ["release", "floating", "edge"];

/// A channel's rules, laid over the policy's.
#[derive(Debug, Clone)]
pub struct Channel {
    pub name: String,
    pub version: VersionSource,
    pub moves: bool,
    pub git: Git,
    pub chart: Chart,
    pub kustomize: Kustomize,
    pub ci: Ci,
}

fn built_in(tag: Option<&str>) -> (&'static str, VersionSource, bool) {
    match tag {
        Some(tag) if version::parse(tag).is_some() => ("release", VersionSource::Tag, false),
        Some(tag) if version::series(tag).is_some() => ("floating", VersionSource::Label, true),
        Some("latest" | "stable") => ("floating", VersionSource::Label, true),
        Some("edge" | "main" | "master" | "nightly") => ("edge", VersionSource::None, true),
        _ => ("other", VersionSource::Label, false),
    }
}

impl Channel {
    pub fn of(tag: Option<&str>, policy: &Policy) -> Self {
        let (usual, ..) = built_in(tag);
        let matches = policy.channels.iter().flat_map(|(name, channel)| {
            let patterns = channel
                .tags
                .iter()
                .filter(|pattern| tag.is_some_and(|tag| glob(pattern, tag)));
            patterns.map(move |pattern| (pattern.replace('*', "").len(), name.as_str()))
        });
        let name = matches.max().map_or(usual, |(_, name)| name);
        let (_, version, moves) = match name {
            "release" => built_in(Some("1.0.0")),
            "floating" => built_in(Some("latest")),
            "edge" => built_in(Some("edge")),
            _ => built_in(tag),
        };
        let own: format::Channel = policy.channels.get(name).cloned().unwrap_or_default();
        let (git, chart, kustomize, ci) = (
            policy.git.clone(),
            policy.chart.clone(),
            policy.kustomize.clone(),
            policy.ci.clone(),
        );
        Self {
            name: name.to_owned(),
            version: own.version.unwrap_or(version),
            // A pattern that happens to take in a full version does not make it movable.
            moves: own.moves.unwrap_or(moves && usual != "release"),
            git: Git {
                repository: own.git.repository.or(git.repository),
                branch: own.git.branch.or(git.branch),
                tag: own.git.tag.or(git.tag),
                annotated: own.git.annotated.or(git.annotated),
                dockerfile: own.git.dockerfile.or(git.dockerfile),
            },
            chart: Chart {
                reference: own.chart.reference.or(chart.reference),
                version: own.chart.version.or(chart.version),
                app_version: own.chart.app_version.or(chart.app_version),
                values: own.chart.values.or(chart.values),
                kube_version: own.chart.kube_version.or(chart.kube_version),
            },
            kustomize: Kustomize {
                reference: own.kustomize.reference.or(kustomize.reference),
                overlays: own.kustomize.overlays.or(kustomize.overlays),
            },
            ci: Ci {
                repository: own.ci.repository.or(ci.repository),
                commit: own.ci.commit.or(ci.commit),
                pull_request: own.ci.pull_request.or(ci.pull_request),
                wait: own.ci.wait.or(ci.wait),
            },
        }
    }

    /// Whether verifying under this channel leaves out something that `other` demands.
    pub fn omits_rules_of(&self, other: &Self) -> bool {
        let differs = |own: &Option<String>, theirs: &Option<String>| {
            theirs.as_ref().is_some_and(|rule| rule != format::NONE) && own != theirs
        };
        let lacks = |own: &Option<Vec<format::Run>>, theirs: &Option<Vec<format::Run>>| {
            theirs.as_ref().is_some_and(|theirs| {
                own.as_ref()
                    .is_none_or(|own| theirs.iter().any(|run| !own.contains(run)))
            })
        };
        let texts = |it: &Self| {
            [
                &it.git.branch,
                &it.git.tag,
                &it.chart.reference,
                &it.chart.version,
                &it.chart.app_version,
                &it.kustomize.reference,
            ]
            .map(Clone::clone)
        };
        texts(self)
            .iter()
            .zip(&texts(other))
            .any(|(own, theirs)| differs(own, theirs))
            || (other.git.annotated == Some(true) && self.git.annotated != Some(true))
            || lacks(&self.ci.commit, &other.ci.commit)
            || lacks(&self.ci.pull_request, &other.ci.pull_request)
    }

    /// The strictest kind comes first: a promotion to several tags is verified as the strictest of them.
    pub fn rank(&self) -> u8 {
        match self.version {
            VersionSource::Tag => 0,
            VersionSource::Label if self.name != "other" => 1,
            VersionSource::None => 2,
            VersionSource::Label => 3,
        }
    }
}
