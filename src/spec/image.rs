//! One image of a release: where it is, the names that it goes by, and what it must hold.
//!
//! In `promote staging:rc --to app:1.4.0`, under a policy for `app` with the mirror `backup`:
//!
//! | Names | Are |
//! |---|---|
//! | Final | `app:1.4.0` |
//! | Aliases | `app:1.4.0`, `staging:rc` |
//! | Published, and for users | `app`, `backup` |
//! | Holding | `app`, `staging` |
//! | Own | `app`, `staging`, `backup` |

use std::collections::BTreeMap;

use super::options::{Options, Purpose};
use crate::oci::{Name, Platform, Reference, Source};
use crate::policy::{Policy, Template};

#[derive(Debug, Clone)]
pub struct ImageSpec {
    pub source: Source,
    /// The names given with `--as` or `--to`.
    pub final_names: Vec<Reference>,
    /// The repositories that the policy says users pull from.
    pub published_names: Vec<Name>,
    /// References that mean the digest under test, whatever a registry says of them now.
    pub aliases: Vec<Reference>,
    pub platforms: Vec<Platform>,
    pub executables: Vec<String>,
    pub labels: BTreeMap<String, Template>,
}

impl ImageSpec {
    pub(super) fn resolve(source: &Source, policy: &Policy, options: &Options) -> Self {
        let mut image = Self {
            source: source.clone(),
            final_names: options.final_names.clone(),
            published_names: policy.names.clone(),
            aliases: [&options.final_names[..], &options.local_names].concat(),
            platforms: options.platforms.clone(),
            executables: policy.executables.clone(),
            labels: BTreeMap::new(),
        };
        if let Some(tag) = source.tag() {
            let present: Vec<Reference> = image
                .present_names()
                .map(|name| name.tagged(&tag))
                .collect();
            image.aliases.extend(present);
        }
        if options.purpose != Purpose::Run {
            image.platforms.extend(policy.platforms.iter().cloned());
            image.labels = policy.labels.clone();
        }
        image.platforms.sort();
        image.platforms.dedup();
        image
    }

    /// An image on this machine that was given no final name goes by the policy's.
    fn present_names(&self) -> impl Iterator<Item = Name> {
        let is_unnamed = !matches!(self.source, Source::Registry(_)) && self.final_names.is_empty();
        let borrowed = if is_unnamed {
            &self.published_names[..]
        } else {
            &[]
        };
        self.source
            .name()
            .into_iter()
            .chain(borrowed.iter().cloned())
    }

    /// The repository that it is verified as.
    pub fn name(&self) -> Option<Name> {
        let final_name = self
            .final_names
            .first()
            .map(|reference| reference.name.clone());
        final_name
            .or_else(|| self.source.name())
            .or_else(|| self.published_names.first().cloned())
    }

    /// What results and waivers call it: the policy's name for it, wherever it is now.
    pub fn title(&self) -> String {
        let name = self
            .published_names
            .first()
            .cloned()
            .or_else(|| self.name());
        name.map_or_else(|| self.source.to_string(), |name| name.to_string())
    }

    /// The repositories that hold it now, or will once it has its final names.
    fn holding_names(&self) -> impl Iterator<Item = Name> {
        self.aliases
            .iter()
            .map(|alias| alias.name.clone())
            .chain(self.present_names())
    }

    /// Every repository that is this image's own, whether or not it holds this release.
    pub fn own_names(&self) -> Vec<Name> {
        self.holding_names()
            .chain(self.published_names.iter().cloned())
            .collect()
    }

    pub fn is_own(&self, name: &Name) -> bool {
        self.own_names().contains(name)
    }

    /// Whether it is known what the reference means without asking a registry, which may not have
    /// been given the image yet.
    pub fn speaks_for(&self, reference: &Reference) -> bool {
        let is_pinned_here =
            reference.digest.is_some() && self.holding_names().any(|name| name == reference.name);
        is_pinned_here || self.aliases.contains(reference)
    }

    /// The repositories that users are known to pull from. Empty if nothing says.
    pub fn names_for_users(&self) -> Vec<&Name> {
        let final_names = self.final_names.iter().map(|reference| &reference.name);
        self.published_names.iter().chain(final_names).collect()
    }

    /// Whether it only waits in this repository to be copied to its final names.
    pub fn is_staged_in(&self, name: &Name) -> bool {
        let is_source = self.source.name().as_ref() == Some(name);
        is_source && !self.final_names.is_empty() && !self.names_for_users().contains(&name)
    }
}
