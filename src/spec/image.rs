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
use super::target::Target;
use crate::oci::{Name, Platform, Reference, Source};
use crate::policy::{Policy, Template};

/// How an image came to be part of the release.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Main,
    /// Named with `--with`.
    Given,
    /// Named by the policy, and looked for under the main image's tag.
    Implied,
    /// Deployed by the release's packages, from its registry and under its tag. Nobody asked for it.
    Found,
    /// Deployed by packages that are verified with no main image. It may be anyone's.
    Deployed,
}

impl Role {
    /// Whether the user or the policy says that it is part of the release.
    pub fn is_declared(self) -> bool {
        matches!(self, Self::Main | Self::Given | Self::Implied)
    }
}

#[derive(Debug, Clone)]
pub struct ImageSpec {
    pub role: Role,
    pub source: Source,
    /// The names given with `--as` or `--to`, or for a companion those that go with them.
    pub final_names: Vec<Reference>,
    /// The repository that it goes to, for each that the main image goes to.
    pub(super) destinations: BTreeMap<Name, Name>,
    /// The repositories that the policy or `--with` says users pull from.
    pub published_names: Vec<Name>,
    /// References that mean the digest under test, whatever a registry says of them now.
    pub aliases: Vec<Reference>,
    pub platforms: Vec<Platform>,
    /// The policy gives this companion platforms of its own, so it need not cover the main image's.
    pub has_own_platforms: bool,
    pub executables: Vec<String>,
    pub labels: BTreeMap<String, Template>,
    /// It was not declared, and only `helm test` runs it.
    pub is_only_for_tests: bool,
}

impl ImageSpec {
    /// With no name but its source's, and nothing required of it.
    pub(super) fn new(role: Role, source: Source) -> Self {
        Self {
            role,
            source,
            final_names: Vec::new(),
            destinations: BTreeMap::new(),
            published_names: Vec::new(),
            aliases: Vec::new(),
            platforms: Vec::new(),
            has_own_platforms: false,
            executables: Vec::new(),
            labels: BTreeMap::new(),
            is_only_for_tests: false,
        }
    }

    pub(super) fn main(source: &Source, policy: &Policy, options: &Options) -> Self {
        let final_names = options.final_names.iter();
        let mut image = Self {
            final_names: options.final_names.clone(),
            destinations: final_names
                .map(|target| (target.name.clone(), target.name.clone()))
                .collect(),
            published_names: policy.names.clone(),
            platforms: required_platforms(policy, options),
            executables: policy.executables.clone(),
            ..Self::new(Role::Main, source.clone())
        };
        if options.purpose != Purpose::Run {
            image.labels = policy.labels.clone();
        }
        image.with_aliases()
    }

    /// Adds those that follow from its source and its final names.
    pub(super) fn with_aliases(mut self) -> Self {
        self.aliases.extend(self.final_names.iter().cloned());
        if let Some(tag) = self.source.tag() {
            let present: Vec<Reference> =
                self.present_names().map(|name| name.tagged(&tag)).collect();
            self.aliases.extend(present);
        }
        self
    }

    /// Whether the policy's rules on labels, signatures and access are for it.
    pub fn is_governed(&self) -> bool {
        self.role.is_declared() || !self.published_names.is_empty()
    }

    /// The name that it gets under a target. `None` if that gives it none.
    pub fn final_name_for(&self, target: &Target) -> Option<Reference> {
        let of_main = target.final_name.as_ref()?;
        Some(
            self.destinations
                .get(&of_main.name)?
                .tagged(of_main.tag.as_deref()?),
        )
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

    /// Its source, if that is where users pull it from, and not a candidate's name.
    pub fn published_reference(&self) -> Option<&Reference> {
        let Source::Registry(reference) = &self.source else {
            return None;
        };
        let is_for_users =
            self.published_names.is_empty() || self.published_names.contains(&reference.name);
        let stays = self
            .final_names
            .iter()
            .all(|name| name.name == reference.name && name.tag == reference.tag);
        (is_for_users && stays).then_some(reference)
    }

    /// Whether `--with NAME=REF` has it in another repository than those that users pull from.
    pub fn is_candidate_elsewhere(&self) -> bool {
        let is_published = self
            .source
            .name()
            .is_some_and(|name| self.published_names.contains(&name));
        self.role == Role::Given && !is_published
    }

    /// Whether it only waits in this repository to be copied to its final names.
    pub fn is_staged_in(&self, name: &Name) -> bool {
        let is_source = self.source.name().as_ref() == Some(name);
        let is_to_move = !self.final_names.is_empty() || self.is_candidate_elsewhere();
        is_source && is_to_move && !self.names_for_users().contains(&name)
    }
}

/// Of every image that has none of its own.
pub(super) fn required_platforms(policy: &Policy, options: &Options) -> Vec<Platform> {
    let mut platforms = options.platforms.clone();
    if options.purpose != Purpose::Run {
        platforms.extend(policy.platforms.iter().cloned());
    }
    platforms.sort();
    platforms.dedup();
    platforms
}
