//! The policy as a whole, and the keys that no channel replaces.

use std::collections::BTreeMap;

use super::validator::{Validator, each, unwrapped};
use crate::check_id::CheckId;
use crate::fault::{Fault, Result};
use crate::oci::Name;
use crate::policy::channel::{ChannelName, Sections};
use crate::policy::format::{self, Subject};
use crate::policy::requirements::{Credential, Signer};
use crate::policy::template::Template;
use crate::policy::valid::{Companion, Levels, Policy, PolicyFile, RequiredSignature, Waiver};
use crate::text::{glob, specificity};
use crate::yaml::{self, File};

impl Policy {
    pub fn parse(file: &File) -> Result<Self> {
        Validator { file }.policy(file.parse(format::SCHEMA)?)
    }
}

fn adjustable_checks() -> impl Iterator<Item = CheckId> {
    CheckId::all().filter(|check| check.is_adjustable())
}

impl Validator<'_> {
    fn policy(&self, raw: format::Policy) -> Result<Policy> {
        let has_package = raw.chart.reference.is_some()
            || raw.kustomize.reference.is_some()
            || raw.manifests.is_some();
        let has_more_names =
            !raw.mirrors.is_empty() || !raw.floats.is_empty() || raw.companions.is_some();
        let needs_image = !has_package || has_more_names;
        if raw.image.is_none() && needs_image {
            return Err(self
                .file
                .error_on("schema", "a policy names its image: add `image: HOST/PATH`"));
        }
        let levels = self.levels(&raw.checks)?;
        let waivers = each(raw.waivers, |waiver| self.waiver(waiver))?;
        let sections = Sections {
            git: self.git(raw.git)?,
            chart: self.chart(raw.chart, None)?,
            bundle: self.bundle(raw.kustomize)?,
            manifests: self.manifests(raw.manifests)?,
            ci: self.ci(raw.ci, None)?,
        };
        let mut channels = BTreeMap::new();
        for (name, channel) in raw.channels {
            let name = ChannelName::new(&name);
            let channel = self.channel(&name, channel, &sections)?;
            channels.insert(name, channel);
        }
        let companions = raw
            .companions
            .map(|all| each(all, |one| self.companion(one)));
        let policy = Policy {
            file: Some(PolicyFile {
                path: self.file.path.clone(),
                digest: self.file.digest.clone(),
            }),
            names: unwrapped(raw.image.into_iter().chain(raw.mirrors).collect()),
            platforms: unwrapped(raw.platforms),
            executables: raw.executables,
            labels: self.labels(raw.labels)?,
            companions: companions.transpose()?,
            floats: unwrapped(raw.floats),
            sections,
            channels,
            signatures: each(raw.signatures, |signature| self.signature(signature))?,
            is_public: raw.public,
            proofs: self.proofs(raw.proofs)?,
            levels,
            waivers,
        };
        self.check_names_differ(&policy)?;
        Ok(policy)
    }

    fn companion(&self, raw: format::Companion) -> Result<Companion> {
        Ok(Companion {
            names: [vec![raw.image.0], unwrapped(raw.mirrors)].concat(),
            platforms: raw.platforms.map(unwrapped),
            executables: raw.executables,
            labels: raw.labels.map(|labels| self.labels(labels)).transpose()?,
        })
    }

    fn check_names_differ(&self, policy: &Policy) -> Result<()> {
        let mut taken: Vec<&Name> = policy.names.iter().collect();
        for companion in policy.companions() {
            if let Some(name) = companion.names.iter().find(|name| taken.contains(name)) {
                let message =
                    format!("two images have the name {name}: give each its own repository");
                return Err(self.file.error_on("companions", &message));
            }
            taken.extend(&companion.names);
        }
        Ok(())
    }

    fn labels(&self, raw: BTreeMap<String, String>) -> Result<BTreeMap<String, Template>> {
        raw.into_iter()
            .map(|(name, pattern)| Ok((name, self.template(pattern)?)))
            .collect()
    }

    fn unknown_check(&self, word: &str) -> Fault {
        let known: Vec<&str> = adjustable_checks().map(CheckId::as_str).collect();
        self.file
            .error_on(word, &yaml::unknown("check", word, &known))
    }

    /// Where several patterns match a check, the longest wins.
    fn levels(&self, patterns: &BTreeMap<String, format::Level>) -> Result<Levels> {
        let mut shortest_first: Vec<_> = patterns.iter().collect();
        shortest_first.sort_by_key(|(pattern, _)| specificity(pattern));
        let mut levels = BTreeMap::new();
        for (pattern, level) in shortest_first {
            let matched: Vec<CheckId> = adjustable_checks()
                .filter(|check| glob(pattern, check.as_str()))
                .collect();
            if matched.is_empty() {
                return Err(self.unknown_check(pattern));
            }
            levels.extend(matched.into_iter().map(|check| (check, *level)));
        }
        Ok(Levels(levels))
    }

    fn waiver(&self, raw: format::Waiver) -> Result<Waiver> {
        let check = adjustable_checks().find(|check| check.as_str() == raw.check);
        let check = check.ok_or_else(|| self.unknown_check(&raw.check))?;
        if raw.reason.trim().is_empty() {
            return Err(self.file.error_on(&raw.check, "a waiver needs a reason"));
        }
        Ok(Waiver {
            check,
            reason: raw.reason,
            image: raw.image.map(|text| self.image_pattern(text)).transpose()?,
            platform: raw.platform.map(|platform| platform.0),
            path: raw.path,
            tags: raw.tags,
            expires: raw.expires.map(|day| day.0),
        })
    }

    /// A plain name gets Docker's defaults, as the names in results have.
    fn image_pattern(&self, text: String) -> Result<String> {
        if text.contains(['*', '?']) {
            return Ok(text);
        }
        let name = text
            .parse::<Name>()
            .map_err(|why| self.file.error_on(&text, &why))?;
        Ok(name.to_string())
    }

    fn signature(&self, raw: format::Signature) -> Result<RequiredSignature> {
        let signer = self.signer(raw.signer)?;
        let subjects = raw.subjects.unwrap_or_else(|| vec![Subject::Index]);
        if subjects.is_empty() {
            return Err(self.file.error_on("subjects", "name at least one subject"));
        }
        Ok(RequiredSignature {
            signer,
            attestation: raw.attestation,
            subjects,
        })
    }

    pub fn signer(&self, raw: format::Signer) -> Result<Signer<Template>> {
        let credential = match (raw.key, raw.identity, raw.issuer) {
            (Some(key), None, None) => Credential::Key(self.path_or_url(&key)),
            (None, Some(identity), Some(issuer)) => Credential::Keyless {
                identity: self.template(identity)?,
                issuer,
            },
            _ => {
                let message = "a signer gives either `key`, or `identity` and `issuer`";
                return Err(self.file.error_on("signer", message));
            }
        };
        Ok(Signer {
            credential,
            uses_transparency_log: raw.transparency_log.unwrap_or(true),
        })
    }
}

#[cfg(test)]
impl Policy {
    /// A policy in the folder `dir` for example.com/app, with these rules.
    pub fn with_rules(rules: &str) -> Self {
        let text = format!("schema: relproof.policy/v1\nimage: example.com/app\n{rules}\n");
        let limits = crate::limits::Limits::default();
        let file = File::new("dir/relproof.yaml".as_ref(), text.as_bytes(), &limits).unwrap();
        Self::parse(&file).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::channel::Setting;
    use crate::policy::format::Level;

    #[test]
    fn the_longest_pattern_sets_a_level_and_none_reaches_a_fixed_check() {
        let levels =
            Policy::with_rules("checks: {'*': warn, binary.*: off, binary.architecture: fail}")
                .levels;
        assert_eq!(levels.of(CheckId::BinaryArchitecture), Some(Level::Fail));
        assert_eq!(levels.of(CheckId::BinaryForeign), Some(Level::Off));
        assert_eq!(levels.of(CheckId::GoDirty), Some(Level::Warn));
        assert_eq!(levels.of(CheckId::PromoteTarget), None);
    }

    #[test]
    fn paths_start_from_the_policy_and_urls_and_none_are_left_alone() {
        let repository = |place: &str| {
            Policy::with_rules(&format!("git: {{repository: '{place}'}}"))
                .sections
                .git
                .repository
        };
        assert_eq!(repository("../app"), Setting::Set("dir/../app".into()));
        assert_eq!(
            repository("git@host:a/b"),
            Setting::Set("git@host:a/b".into())
        );
        assert_eq!(repository("none"), Setting::Off);
    }
}
