//! One policy and one command line, joined into what this release is held to.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;

use super::format::{Level, NONE, Policy, Values, VersionSource};
use super::{Channel, Loaded};
use crate::check_id::CheckId;
use crate::fault::{Fault, Result};
use crate::oci::{Name, Platform, Reference, Source};
use crate::text::glob;
use crate::version::{self, Commit};

/// What the command line asserts.
#[derive(Debug, Clone, Default)]
pub struct Assertions {
    /// The names that the image will have.
    pub final_names: Vec<Reference>,
    /// Names that mean the image, but say nothing of its version.
    pub local_names: Vec<Reference>,
    /// Only its behaviour is of interest, so the policy's rules on how it is published do not apply.
    pub is_unpublished: bool,
    pub revision: Option<Commit>,
    pub candidate: Option<Commit>,
    pub version: Option<String>,
    pub platforms: Vec<Platform>,
    pub git_repository: Option<String>,
    pub git_branch: Option<String>,
    pub dockerfile: Option<PathBuf>,
    pub chart: Option<String>,
    /// The chart is a candidate too, on its way to another repository.
    pub is_chart_moving: bool,
    pub values: BTreeMap<String, Values>,
    pub kustomize: Option<String>,
    pub overlays: Vec<String>,
    pub ci_wait: Option<std::time::Duration>,
}

/// A value, where it came from, and whether the user stands behind it or it is only inferred.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Claim<T> {
    pub value: T,
    pub origin: String,
    pub is_asserted: bool,
}

#[derive(Debug, Clone)]
pub struct Rules {
    pub file: Option<crate::yaml::File>,
    /// Policies that were found, where none of them names this image.
    pub passed_over: Option<String>,
    pub policy: Policy,
    /// The options fill in and add to the channel's rules.
    pub channel: Channel,
    pub asserted: Assertions,
    /// The name and tag that the release is verified as.
    pub name: Option<Name>,
    pub tag: Option<String>,
    /// Every repository that is this image's own.
    pub own_names: Vec<Name>,
    /// References that mean the digest under test, whatever a registry says of them now.
    pub aliases: Vec<Reference>,
    /// `None` where it is to come from the label, or there is none.
    pub version: Option<Claim<String>>,
    pub platforms: Vec<Platform>,
    pub branches: Vec<String>,
    /// Where the policy says that users get the chart, wherever `--chart` finds it now.
    pub chart_repository: Option<Name>,
}

impl Rules {
    pub fn new(source: &Source, loaded: Option<&Loaded>, asserted: Assertions) -> Result<Self> {
        let mut policy = loaded
            .map(|loaded| loaded.policy.clone())
            .unwrap_or_default();
        if asserted.is_unpublished {
            policy = Policy {
                platforms: Vec::new(),
                labels: BTreeMap::new(),
                signatures: Vec::new(),
                public: false,
                ..policy
            };
        }
        let governed: Vec<Name> = loaded
            .iter()
            .flat_map(|loaded| loaded.names())
            .cloned()
            .collect();
        let chief = asserted
            .final_names
            .iter()
            .min_by_key(|name| Channel::of(name.tag.as_deref(), &policy).rank());
        let tag = chief.map_or_else(|| source.tag(), |name| name.tag.clone());
        let name = chief
            .map(|name| name.name.clone())
            .or_else(|| source.name())
            .or_else(|| governed.first().cloned());
        let mut channel = Channel::of(tag.as_deref(), &policy);
        if let Some(other) = asserted
            .final_names
            .iter()
            .find(|name| channel.omits_rules_of(&Channel::of(name.tag.as_deref(), &policy)))
        {
            return Err(Fault::unknown(format!(
                "the channel of {other} has rules that the {} channel lacks",
                channel.name
            ))
            .remedy("Promote to that tag in a command of its own."));
        }
        if channel.git.repository.as_deref() == Some(NONE) {
            channel.git = Default::default();
        }
        if asserted.is_unpublished {
            (channel.git, channel.ci) = Default::default();
            if !matches!(source, Source::Registry(_)) {
                (
                    channel.chart.version,
                    channel.chart.app_version,
                    channel.version,
                ) = (None, None, VersionSource::None);
            }
        }

        let from_tag = tag
            .as_ref()
            .filter(|_| channel.version == VersionSource::Tag)
            .map(|tag| Claim {
                value: version::bare(tag).replacen('_', "+", 1),
                origin: format!("the tag {tag}"),
                is_asserted: chief.is_some() || loaded.is_some(),
            });
        let from_option = asserted.version.as_ref().map(|value| Claim {
            value: version::bare(value).to_owned(),
            origin: "--expect-version".into(),
            is_asserted: true,
        });

        // What is on this machine has no name but the one that the policy gives it.
        let is_local = !matches!(source, Source::Registry(_));
        let local_names = governed
            .iter()
            .filter(|_| is_local && chief.is_none())
            .cloned();
        let current = source
            .name()
            .into_iter()
            .chain(local_names)
            .filter_map(|name| Some(name.tagged(&source.tag()?)));
        let aliases: Vec<Reference> = asserted
            .final_names
            .iter()
            .chain(&asserted.local_names)
            .cloned()
            .chain(current)
            .collect();
        let own_names = aliases
            .iter()
            .map(|alias| alias.name.clone())
            .chain(source.name())
            .chain(governed)
            .collect();

        let published = channel
            .chart
            .reference
            .as_deref()
            .and_then(|reference| reference.strip_prefix("oci://")?.rsplit_once('/'));
        let chart_repository = published.and_then(|(path, last)| {
            format!("{path}/{}", last.split([':', '@']).next()?)
                .parse()
                .ok()
        });
        if channel.kustomize.reference.is_some() {
            channel
                .kustomize
                .overlays
                .get_or_insert_with(|| vec![".".into()]);
        }
        let pick = |option: &Option<String>, rule: Option<String>| {
            option.clone().or(rule.filter(|rule| rule != NONE))
        };
        channel.chart.reference = pick(&asserted.chart, channel.chart.reference);
        channel.kustomize.reference = pick(&asserted.kustomize, channel.kustomize.reference);
        channel.git.repository = pick(&asserted.git_repository, channel.git.repository);
        channel
            .chart
            .values
            .get_or_insert_default()
            .extend(asserted.values.clone());
        channel
            .kustomize
            .overlays
            .get_or_insert_default()
            .extend(asserted.overlays.clone());
        let mut branches: Vec<String> = pick(&None, channel.git.branch.clone())
            .into_iter()
            .chain(asserted.git_branch.clone())
            .collect();
        branches.dedup();
        let mut platforms: Vec<Platform> = policy
            .platforms
            .iter()
            .map(|platform| platform.0.clone())
            .collect();
        platforms.extend(asserted.platforms.iter().cloned());
        platforms.sort();
        platforms.dedup();

        let (file, version) = (
            loaded.map(|loaded| loaded.file.clone()),
            from_option.or(from_tag),
        );
        let rules = Self {
            file,
            passed_over: None,
            policy,
            channel,
            asserted,
            name,
            tag,
            own_names,
            aliases,
            version,
            platforms,
            branches,
            chart_repository,
        };
        rules.check_usable().map(|()| rules)
    }

    /// An assertion that nothing would act on is an error, or it would pass in silence.
    fn check_usable(&self) -> Result<()> {
        let (channel, asserted) = (&self.channel, &self.asserted);
        let needs = |option: &str, other: &str| {
            Err(Fault::unknown(format!(
                "{option} needs {other}, or the same in a policy"
            )))
        };
        match () {
            () if asserted.git_branch.is_some() && channel.git.repository.is_none() => {
                needs("--git-branch", "--git-repo")
            }
            () if asserted.candidate.is_some() && channel.git.repository.is_none() => {
                needs("--candidate", "--git-repo")
            }
            () if !asserted.values.is_empty() && channel.chart.reference.is_none() => {
                needs("--values", "--chart")
            }
            () if !asserted.overlays.is_empty() && channel.kustomize.reference.is_none() => {
                needs("--overlay", "--kustomize")
            }
            () => {
                let sets = channel.chart.values.iter().flat_map(|sets| sets.values());
                match sets
                    .flat_map(|set| &set.files)
                    .chain(&asserted.dockerfile)
                    .find(|file| !file.is_file())
                {
                    Some(file) => Err(Fault::unknown(format!("{} is not a file", file.display()))),
                    None => Ok(()),
                }
            }
        }
    }

    pub fn level(&self, check: CheckId) -> Option<Level> {
        let matches = self
            .policy
            .checks
            .iter()
            .filter(|(pattern, _)| glob(pattern, check.as_str()));
        matches
            .max_by_key(|(pattern, _)| pattern.replace('*', "").len())
            .map(|(_, level)| *level)
    }

    pub fn is_off(&self, check: CheckId) -> bool {
        self.level(check) == Some(Level::Off)
    }
}

/// The values of a policy's placeholders, as far as they are known.
#[derive(Debug, Clone, Copy, Default)]
pub struct Template<'a> {
    pub version: Option<&'a str>,
    pub tag: Option<&'a str>,
    pub revision: Option<&'a str>,
}

impl Template<'_> {
    pub const KNOWN: [&'static str; 3] = ["{version}", "{tag}", "{revision}"];

    pub fn placeholders(text: &str) -> impl Iterator<Item = &str> {
        text.match_indices('{').filter_map(|(start, _)| {
            let length = text[start + 1..].find(|c: char| !c.is_ascii_alphabetic())?;
            text[start..]
                .get(..length + 2)
                .filter(|word| length > 0 && word.ends_with('}'))
        })
    }

    pub fn fill(&self, text: &str) -> Result<String> {
        let values = Self::KNOWN
            .into_iter()
            .zip([self.version, self.tag, self.revision]);
        values.filter(|(word, _)| text.contains(word)).try_fold(
            text.to_owned(),
            |filled, (word, value)| {
                let unknown = || {
                    Fault::unknown(format!(
                        "this release has no {}, so `{text}` cannot be filled in",
                        word.trim_matches(['{', '}'])
                    ))
                    .remedy(format!(
                        "Give {}, or give this tag's channel its own rule under `channels`.",
                        if word == "{revision}" {
                            "--revision"
                        } else {
                            "--as or --expect-version"
                        }
                    ))
                };
                Ok(filled.replace(word, value.ok_or_else(unknown)?))
            },
        )
    }
}

/// Where a chart or a kustomize bundle is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Location {
    Registry(Reference),
    /// A repository with no version given.
    Unversioned(Name),
    Path(PathBuf),
}

impl Location {
    pub fn repository(&self) -> Option<&Name> {
        match self {
            Self::Registry(Reference { name, .. }) | Self::Unversioned(name) => Some(name),
            Self::Path(_) => None,
        }
    }
}

impl FromStr for Location {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_prefix("oci://") {
            Some(rest) if Reference::is_bare(rest) => rest.parse().map(Self::Unversioned),
            Some(rest) => rest.replace('+', "_").parse().map(Self::Registry),
            None if text.contains("://") => {
                Err("write oci://HOST/PATH:VERSION, or download it and give its path".into())
            }
            None => Ok(Self::Path(text.into())),
        }
    }
}
