//! Finding the policy for an image, and refusing one that cannot mean what it says.

use std::path::{Path, PathBuf};

use super::channel::BUILT_IN;
use super::format::{self, Ci, Policy, Signer, Values};
use super::rules::Template;
use crate::fault::{Fault, Result};
use crate::limits::Limits;
use crate::oci::Name;
use crate::text::{glob, list};
use crate::yaml::{self, File};

#[derive(Debug, Clone)]
pub struct Loaded {
    pub file: File,
    pub policy: Policy,
}

impl Loaded {
    /// `checks` are the ids that a policy may name.
    pub fn parse(file: File, checks: &[&str]) -> Result<Self> {
        let mut loaded = Self {
            policy: file.parse(format::SCHEMA)?,
            file,
        };
        loaded.validate(checks)?;
        loaded.anchor_paths();
        Ok(loaded)
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.policy
            .image
            .iter()
            .chain(&self.policy.mirrors)
            .map(|name| &name.0)
    }

    fn validate(&self, checks: &[&str]) -> Result<()> {
        let (policy, file) = (&self.policy, &self.file);
        let require = |holds: bool, word: &str, message: &str| {
            if holds {
                Ok(())
            } else {
                Err(file.error_on(word, message))
            }
        };
        require(
            policy.image.is_some(),
            "schema",
            "a policy names its image: add `image: HOST/PATH`",
        )?;
        for pattern in policy.checks.keys() {
            require(
                checks.iter().any(|id| glob(pattern, id)),
                pattern,
                &yaml::unknown("check", pattern, checks),
            )?;
        }
        for waiver in &policy.waivers {
            require(
                checks.contains(&waiver.check.as_str()),
                &waiver.check,
                &yaml::unknown("check", &waiver.check, checks),
            )?;
            require(
                !waiver.reason.trim().is_empty(),
                &waiver.check,
                "a waiver needs a reason",
            )?;
        }
        for (name, channel) in &policy.channels {
            let message = format!(
                "a channel needs `tags`, unless it is one of {}",
                list(BUILT_IN)
            );
            require(
                !channel.tags.is_empty() || BUILT_IN.contains(&name.as_str()),
                name,
                &message,
            )?;
        }
        let channels = policy.channels.values().map(|channel| {
            (
                &channel.git,
                &channel.chart,
                &channel.kustomize,
                &channel.ci,
            )
        });
        let mut templates: Vec<&String> = policy.labels.values().collect();
        for (git, chart, kustomize, ci) in
            channels.chain([(&policy.git, &policy.chart, &policy.kustomize, &policy.ci)])
        {
            let texts = [
                &git.tag,
                &git.branch,
                &chart.reference,
                &chart.version,
                &chart.app_version,
                &kustomize.reference,
            ];
            templates.extend(
                texts
                    .into_iter()
                    .flatten()
                    .chain(runs(ci).filter_map(|run| run.git_ref.as_ref())),
            );
            for run in runs(ci) {
                require(
                    run.workflow.is_some() != run.check.is_some(),
                    "ci",
                    "each run gives either `workflow` or `check`",
                )?;
            }
            let repository = ci.repository.as_ref().or(policy.ci.repository.as_ref());
            let is_needed = ci.commit.is_some() || ci.pull_request.is_some();
            require(
                repository.map_or(!is_needed, |name| is_github_name(name)),
                "ci",
                "give `repository: OWNER/NAME` under `ci`",
            )?;
        }
        for signer in policy
            .signatures
            .iter()
            .map(|signature| &signature.signer)
            .chain(&policy.proofs.signer)
        {
            let is_keyless =
                signer.identity.is_some() && signer.issuer.is_some() && signer.key.is_none();
            let has_key =
                signer.key.is_some() && signer.identity.is_none() && signer.issuer.is_none();
            require(
                is_keyless || has_key,
                "signer",
                "a signer gives either `key`, or `identity` and `issuer`",
            )?;
            templates.extend(&signer.identity);
        }
        for signature in &policy.signatures {
            require(
                signature
                    .subjects
                    .as_ref()
                    .is_none_or(|all| !all.is_empty()),
                "subjects",
                "name at least one subject",
            )?;
        }
        for word in templates
            .into_iter()
            .flat_map(|template| Template::placeholders(template))
        {
            require(
                Template::KNOWN.contains(&word),
                word,
                &yaml::unknown("placeholder", word, &Template::KNOWN),
            )?;
        }
        Ok(())
    }

    /// Makes every path in the policy one that can be opened from the working folder.
    fn anchor_paths(&mut self) {
        let folder = self.file.folder();
        let anchor = |place: &mut Option<String>| {
            // A colon before any slash marks a URL, in git's short form too.
            let is_path = |text: &&mut String| {
                *text != format::NONE && !text.split('/').next().unwrap_or_default().contains(':')
            };
            if let Some(text) = place.as_mut().filter(is_path) {
                *text = folder.join(&*text).display().to_string();
            }
        };
        let anchor_values = |values: &mut Values| {
            values
                .files
                .iter_mut()
                .for_each(|file| *file = folder.join(&*file))
        };
        let policy = &mut self.policy;
        let channels = policy
            .channels
            .values_mut()
            .map(|channel| (&mut channel.git, &mut channel.chart, &mut channel.kustomize));
        for (git, chart, kustomize) in
            channels.chain([(&mut policy.git, &mut policy.chart, &mut policy.kustomize)])
        {
            [
                &mut git.repository,
                &mut chart.reference,
                &mut kustomize.reference,
            ]
            .into_iter()
            .for_each(anchor);
            chart
                .values
                .iter_mut()
                .flat_map(|sets| sets.values_mut())
                .for_each(anchor_values);
        }
        let signers = policy
            .signatures
            .iter_mut()
            .map(|signature| &mut signature.signer)
            .chain(&mut policy.proofs.signer);
        signers.for_each(|Signer { key, .. }| anchor(key));
        anchor_values(&mut policy.proofs.values);
        for scenario in policy
            .proofs
            .require
            .iter_mut()
            .filter_map(|proof| proof.scenario.as_mut())
        {
            *scenario = folder.join(&*scenario);
        }
    }
}

fn runs(ci: &Ci) -> impl Iterator<Item = &format::Run> {
    ci.commit.iter().chain(&ci.pull_request).flatten()
}

fn is_github_name(name: &str) -> bool {
    let is_part = |part: &str| {
        !matches!(part, "" | "." | "..")
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    name.split_once('/')
        .is_some_and(|(owner, name)| is_part(owner) && is_part(name))
}

/// The policies that a command may choose from.
pub struct Policies {
    all: Vec<Loaded>,
    is_named_by_user: bool,
}

impl Policies {
    /// A broken policy is an error even if it may be for another image: passing over it would drop its rules unseen.
    pub fn load(named: Option<&Path>, checks: &[&str], limits: &Limits) -> Result<Self> {
        let files = match named {
            Some(path) => vec![File::read(path, limits)?],
            None => discover(limits)?,
        };
        let all = files
            .into_iter()
            .map(|file| Loaded::parse(file, checks))
            .collect::<Result<_>>()?;
        Ok(Self {
            all,
            is_named_by_user: named.is_some(),
        })
    }

    pub fn choose(&self, name: Option<&Name>) -> Result<Option<&Loaded>> {
        let fits = |loaded: &&Loaded| {
            self.is_named_by_user || loaded.names().any(|known| Some(known) == name)
        };
        match self.all.iter().filter(fits).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            ref several => Err(Fault::unknown(format!(
                "{} all name this image",
                paths(several.iter().copied())
            ))
            .remedy("Choose one with --policy.")),
        }
    }

    pub fn paths(&self) -> Option<String> {
        (!self.all.is_empty()).then(|| paths(&self.all))
    }

    /// Where there are policies, a name that none of them governs may be a slip that would bypass them all.
    pub fn require_governed(&self, targets: &[&Name]) -> Result<()> {
        let chosen = self.choose(targets.first().copied())?;
        let is_governed = |target: &&&Name| {
            chosen.is_some_and(|loaded| loaded.names().any(|name| name == **target))
        };
        match targets
            .iter()
            .find(|target| !is_governed(target))
            .filter(|_| !self.all.is_empty())
        {
            Some(target) => Err(Fault::unknown(format!(
                "no policy names {target} (looked in {})",
                paths(chosen.map_or_else(|| self.all.iter().collect(), |only| vec![only]))
            ))
            .remedy(
                "Correct the name, or add it to the policy as its `image` or under `mirrors`.",
            )),
            None => Ok(()),
        }
    }
}

fn paths<'a>(policies: impl IntoIterator<Item = &'a Loaded>) -> String {
    list(
        policies
            .into_iter()
            .map(|loaded| loaded.file.path.display()),
    )
}

fn discover(limits: &Limits) -> Result<Vec<File>> {
    let own = ["relproof.yaml", "relproof.yml"]
        .map(Path::new)
        .into_iter()
        .filter(|path| path.symlink_metadata().is_ok());
    let mut files: Vec<File> = own
        .map(|path| File::read(path, limits))
        .collect::<Result<_>>()?;
    let mut shared: Vec<PathBuf> = match std::fs::read_dir("policies") {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) if !Path::new("policies").is_dir() => Vec::new(),
        Err(error) => {
            return Err(Fault::unknown(format!(
                "cannot read the folder policies: {error}"
            )));
        }
    };
    shared.retain(|path| {
        !path.is_dir()
            && path
                .extension()
                .is_some_and(|extension| extension == "yaml" || extension == "yml")
    });
    shared.sort();
    for path in shared {
        let file = File::read(&path, limits)?;
        // The folder may hold scenarios, and other tools' policies.
        let has_key = |key: &str| file.text.lines().any(|line| line.starts_with(key));
        if file.text.contains("relproof.policy") || (has_key("image:") && has_key("platforms:")) {
            files.push(file);
        }
    }
    Ok(files)
}
