//! The facts about one release, as plain data. Whatever could not be read is there as a fault.

mod deployed;
#[cfg(test)]
pub mod fixtures;
mod history;
mod image;
mod names;
mod outline;
mod packages;
mod platform;
mod previous;
mod provenance;
mod statements;
mod trust;
mod uses;

use std::sync::Arc;

pub use self::deployed::deployed_images;
pub use self::history::{
    BranchLookup, CiFacts, GitFacts, GitTag, GoSource, History, PullRequest, RunFact, RunState,
    TagLookup, Trees,
};
pub use self::image::{Attachment, Image};
pub use self::names::{Float, Held, OtherNames};
pub use self::outline::Outline;
pub use self::packages::{
    Bundle, Chart, Manifests, NamedImage, Package, PackageKind, Packages, Rendering,
};
pub use self::platform::{Contents, LayerFact, PlatformImage};
pub use self::previous::{ImagePair, Outlines, Previous, RenderingPair, Unread};
pub use self::provenance::{Dockerfile, Provenance};
pub use self::statements::{Statements, are_of_official_image};
pub use self::trust::{Attempt, Trust};
pub use self::uses::Use;

/// A release as one target's rules see it. Every target shares the images.
#[derive(Debug, Clone)]
pub struct Release {
    /// In the order of the spec's images, so the main one is first.
    pub images: Arc<[Image]>,
    pub packages: Packages,
    pub history: History,
    pub other_names: OtherNames,
    pub previous: Previous,
    pub trust: Trust,
}
