//! References, digests, platforms, manifests and configs. No I/O.

mod build;
mod config;
mod digest;
mod manifest;
mod platform;
mod reference;

pub use config::{ImageConfig, Process};
pub use digest::{Digest, Hasher};
pub use manifest::{Annotations, Descriptor, Document, ImageManifest, media};
pub use oci_client::annotations::{
    ORG_OPENCONTAINERS_IMAGE_REF_NAME as REF_NAME, ORG_OPENCONTAINERS_IMAGE_REVISION as REVISION,
    ORG_OPENCONTAINERS_IMAGE_SOURCE as SOURCE, ORG_OPENCONTAINERS_IMAGE_VERSION as VERSION,
};
pub use platform::Platform;
pub use reference::{Name, Reference, Source, is_tag};

/// Go writes an empty list or map as `null`.
fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: serde::Deserializer<'de>,
    T: serde::Deserialize<'de> + Default,
{
    <Option<T> as serde::Deserialize>::deserialize(deserializer).map(Option::unwrap_or_default)
}
