//! References, digests, platforms, manifests and configs. No I/O.

mod build;
mod config;
mod descriptor;
mod digest;
pub mod go_json;
mod manifest;
pub mod media;
mod platform;
mod reference;
mod source;

pub use config::{ImageConfig, Process};
pub use descriptor::{Annotations, Descriptor};
pub use digest::{Digest, Hasher};
pub use manifest::{Document, ImageManifest};
pub use oci_client::annotations::{
    ORG_OPENCONTAINERS_IMAGE_AUTHORS as AUTHORS, ORG_OPENCONTAINERS_IMAGE_CREATED as CREATED,
    ORG_OPENCONTAINERS_IMAGE_DESCRIPTION as DESCRIPTION,
    ORG_OPENCONTAINERS_IMAGE_REF_NAME as REF_NAME, ORG_OPENCONTAINERS_IMAGE_REVISION as REVISION,
    ORG_OPENCONTAINERS_IMAGE_SOURCE as SOURCE, ORG_OPENCONTAINERS_IMAGE_TITLE as TITLE,
    ORG_OPENCONTAINERS_IMAGE_URL as URL, ORG_OPENCONTAINERS_IMAGE_VERSION as VERSION,
};
pub use platform::Platform;
pub use reference::{Name, Reference, is_tag};
pub use source::Source;
