//! A policy that has been validated. Its paths can be opened from the working folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::civil::Date;

use super::channel::{Channel, ChannelName, Sections, Setting};
use super::float::Float;
use super::format::{Level, Subject, Values};
use super::launch::{ImageCommand, Launch};
use super::location::LocationTemplate;
use super::requirements::{Credential, Signer};
use super::template::Template;
use crate::check_id::CheckId;
use crate::oci::{Digest, Name, Platform};

/// The default is the built-in policy, which names no image and asks for nothing.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub file: Option<PolicyFile>,
    /// The repositories that users pull from: the image's own, and then its mirrors.
    pub names: Vec<Name>,
    pub platforms: Vec<Platform>,
    pub executables: Vec<String>,
    pub labels: BTreeMap<String, Template>,
    /// `None` where the policy leaves them to be found.
    pub companions: Option<Vec<Companion>>,
    pub floats: Vec<Float>,
    /// What every channel inherits.
    pub sections: Sections,
    pub channels: BTreeMap<ChannelName, Channel>,
    pub signatures: Vec<RequiredSignature>,
    pub is_public: bool,
    pub proofs: Proofs,
    pub levels: Levels,
    pub waivers: Vec<Waiver>,
}

#[derive(Debug, Clone, Default)]
pub struct Companion {
    /// Its own repository, and then its mirrors.
    pub names: Vec<Name>,
    /// `None` for the main image's.
    pub platforms: Option<Vec<Platform>>,
    pub executables: Vec<String>,
    /// `None` for the main image's.
    pub labels: Option<BTreeMap<String, Template>>,
}

impl Policy {
    pub fn companions(&self) -> &[Companion] {
        self.companions.as_deref().unwrap_or_default()
    }

    /// Of the main image and of each companion.
    pub fn all_names(&self) -> impl Iterator<Item = &Name> {
        let of_companions = self
            .companions()
            .iter()
            .flat_map(|companion| &companion.names);
        self.names.iter().chain(of_companions)
    }

    fn all_sections(&self) -> impl Iterator<Item = &Sections> {
        let of_channels = self.channels.values().map(|channel| &channel.sections);
        of_channels.chain([&self.sections])
    }

    /// Of every channel's chart, bundle and manifests.
    pub fn package_locations(&self) -> impl Iterator<Item = &LocationTemplate> {
        let settings = self
            .all_sections()
            .flat_map(|sections| [&sections.chart.location, &sections.bundle.location]);
        let manifests = self
            .all_sections()
            .filter_map(|sections| sections.manifests.as_ref());
        settings
            .filter_map(Setting::value)
            .chain(manifests.flatten())
    }

    /// Its values, scenarios and keys. A URL among them is no path that exists.
    pub fn named_paths(&self) -> Vec<&Path> {
        let mut paths: Vec<&Path> = Vec::new();
        let of_charts = self
            .all_sections()
            .filter_map(|sections| sections.chart.values.as_ref());
        for values in of_charts
            .flat_map(BTreeMap::values)
            .chain([&self.proofs.values])
        {
            paths.extend(values.files.iter().map(PathBuf::as_path));
        }
        paths.extend(
            self.proofs
                .required
                .iter()
                .filter_map(|proof| proof.scenario.as_deref()),
        );
        let signers = self.signatures.iter().map(|required| &required.signer);
        for signer in signers.chain(&self.proofs.signer) {
            if let Credential::Key(key) = &signer.credential {
                paths.push(Path::new(key));
            }
        }
        paths
    }
}

#[derive(Debug, Clone)]
pub struct PolicyFile {
    pub path: PathBuf,
    /// Of the bytes as they are on disk.
    pub digest: Digest,
}

#[derive(Debug, Clone)]
pub struct RequiredSignature {
    pub signer: Signer<Template>,
    /// The predicate type, where an attestation is required rather than a plain signature.
    pub attestation: Option<String>,
    pub subjects: Vec<Subject>,
}

#[derive(Debug, Clone, Default)]
pub struct Proofs {
    pub required: Vec<RequiredProof>,
    pub values: Values,
    /// For the image, where there is nothing to install.
    pub launch: Launch,
    pub commands: Vec<ImageCommand>,
    /// Who must have signed the evidence.
    pub signer: Option<Signer<Template>>,
}

#[derive(Debug, Clone)]
pub struct RequiredProof {
    pub scenario: Option<PathBuf>,
    /// Any one will do if there are none.
    pub platforms: Vec<Platform>,
    pub route: Route,
}

/// How a release comes to be in a cluster.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Route {
    FirstInstallation,
    Upgrade,
}

impl Route {
    pub fn upgrade_if(is_upgrade: bool) -> Self {
        if is_upgrade {
            Self::Upgrade
        } else {
            Self::FirstInstallation
        }
    }
}

/// The level of each check that the policy gives one. Only adjustable checks are ever here.
#[derive(Debug, Clone, Default)]
pub struct Levels(pub(super) BTreeMap<CheckId, Level>);

impl Levels {
    pub fn of(&self, check: CheckId) -> Option<Level> {
        self.0.get(&check).copied()
    }

    pub fn is_off(&self, check: CheckId) -> bool {
        self.of(check) == Some(Level::Off)
    }
}

#[derive(Debug, Clone)]
pub struct Waiver {
    pub check: CheckId,
    pub reason: String,
    /// A pattern for a repository.
    pub image: Option<String>,
    pub platform: Option<Platform>,
    /// A pattern.
    pub path: Option<String>,
    /// Patterns. With none, it is for every tag.
    pub tags: Vec<String>,
    /// The last day on which it holds.
    pub expires: Option<Date>,
}
