//! Finding the policies in the working folder, and the one that governs an image.

use std::path::{Path, PathBuf};

use super::valid::{Policy, PolicyFile};
use crate::fault::{Fault, Result};
use crate::limits::Limits;
use crate::oci::Name;
use crate::text::list;
use crate::yaml::{File, is_yaml};

const OWN_FILES: [&str; 2] = ["relproof.yaml", "relproof.yml"];
const SHARED_FOLDER: &str = "policies";

/// The policies that a command may choose from.
#[derive(Debug, Clone)]
pub enum Policies {
    /// Given with `--policy`, and so used whichever image it names.
    Named(Box<Policy>),
    Found(Vec<Policy>),
}

impl Policies {
    /// A broken policy is an error even if it may be for another image: passing over it would drop
    /// its rules unseen.
    pub fn load(named: Option<&Path>, limits: &Limits) -> Result<Self> {
        if let Some(path) = named {
            return Ok(Self::Named(
                Policy::parse(&File::read(path, limits)?)?.into(),
            ));
        }
        let mut policies = Vec::new();
        for path in Self::possible_files()? {
            let file = File::read(&path, limits)?;
            if !path.starts_with(SHARED_FOLDER) || looks_like_a_policy(&file) {
                policies.push(Policy::parse(&file)?);
            }
        }
        Ok(Self::Found(policies))
    }

    /// Every file that is read when no policy is named.
    pub fn possible_files() -> Result<Vec<PathBuf>> {
        let own = OWN_FILES
            .map(PathBuf::from)
            .into_iter()
            .filter(|path| path.symlink_metadata().is_ok());
        Ok(own.chain(shared_files()?).collect())
    }

    pub fn all(&self) -> &[Policy] {
        match self {
            Self::Named(policy) => std::slice::from_ref(policy),
            Self::Found(policies) => policies,
        }
    }

    pub fn for_image(&self, name: Option<&Name>) -> Result<Option<&Policy>> {
        self.only(
            |policy| name.is_some_and(|name| policy.names.contains(name)),
            "name this image",
        )
    }

    /// The one that names no image.
    pub fn for_packages(&self) -> Result<Option<&Policy>> {
        self.only(|policy| policy.names.is_empty(), "name no image")
    }

    fn only(
        &self,
        is_wanted: impl Fn(&Policy) -> bool,
        what_they_do: &str,
    ) -> Result<Option<&Policy>> {
        if let Self::Named(policy) = self {
            return Ok(Some(policy));
        }
        match self
            .all()
            .iter()
            .filter(|policy| is_wanted(policy))
            .collect::<Vec<_>>()[..]
        {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            ref several => {
                let message = format!("{} all {what_they_do}", paths(several.iter().copied()));
                Err(Fault::unknown(message).remedy("Choose one with --policy."))
            }
        }
    }

    /// A companion is promoted under its release's policy, which must not get it past another.
    pub fn require_no_other_governs<'a>(
        &self,
        own: Option<&PolicyFile>,
        companions: impl IntoIterator<Item = &'a Name>,
    ) -> Result<()> {
        let is_other = |policy: &&Policy| {
            policy.file.as_ref().map(|file| &file.path) != own.map(|file| &file.path)
        };
        for name in companions {
            let mut others = self.all().iter().filter(is_other);
            if let Some(other) = others.find(|policy| policy.all_names().any(|known| known == name))
            {
                let message = format!(
                    "{name} has its own rules in {}, which would be passed over",
                    paths([other])
                );
                return Err(Fault::unknown(message)
                    .remedy("Move them under `companions` in the release's policy."));
            }
        }
        Ok(())
    }

    /// Where there are policies, one of them must name every target. Any other name may be a slip,
    /// which would bypass them all.
    pub fn require_governed<'a>(&self, targets: impl IntoIterator<Item = &'a Name>) -> Result<()> {
        if self.all().is_empty() {
            return Ok(());
        }
        let mut first: Option<&Policy> = None;
        for target in targets {
            let own = self.for_image(Some(target))?;
            first = first.or(own);
            if !first.is_some_and(|policy| policy.names.contains(target)) {
                let looked_in = first.map_or_else(|| paths(self.all()), |policy| paths([policy]));
                return Err(Fault::unknown(format!(
                    "no policy names {target} (looked in {looked_in})"
                ))
                .remedy(
                    "Correct the name, or add it to the policy as its `image` or under `mirrors`.",
                ));
            }
        }
        Ok(())
    }
}

fn paths<'a>(policies: impl IntoIterator<Item = &'a Policy>) -> String {
    let files = policies
        .into_iter()
        .filter_map(|policy| policy.file.as_ref());
    list(files.map(|file| file.path.display()))
}

fn shared_files() -> Result<Vec<PathBuf>> {
    if !Path::new(SHARED_FOLDER).is_dir() {
        return Ok(Vec::new());
    }
    let entries =
        fs_err::read_dir(SHARED_FOLDER).map_err(|error| Fault::unknown(error.to_string()))?;
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| is_yaml(path) && !path.is_dir());
    paths.sort();
    Ok(paths)
}

/// The shared folder may also hold scenarios, and other tools' policies.
fn looks_like_a_policy(file: &File) -> bool {
    let has_key = |key: &str| file.text.lines().any(|line| line.starts_with(key));
    file.text.contains("relproof.policy") || (has_key("image:") && has_key("platforms:"))
}
