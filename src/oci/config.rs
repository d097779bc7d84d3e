//! The parts of an image's config that decide what it claims and how it starts.

use serde::Deserialize;

use super::{Annotations, Digest, Platform, or_default};
use crate::text::clip;

#[derive(Debug, Clone)]
pub struct ImageConfig {
    pub platform: Platform,
    /// `arm` alone normalises to v7, but a config that leaves the variant out contradicts no index.
    pub states_variant: bool,
    pub process: Process,
    pub diff_ids: Vec<Digest>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Process {
    #[serde(deserialize_with = "words")]
    pub entrypoint: Vec<String>,
    #[serde(deserialize_with = "words")]
    pub cmd: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub env: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub user: String,
    #[serde(deserialize_with = "or_default")]
    pub working_dir: String,
    #[serde(deserialize_with = "or_default")]
    pub labels: Annotations,
}

/// `[""]` is how a Dockerfile resets the entrypoint of its base.
fn words<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let words: Vec<String> = or_default(deserializer)?;
    Ok(if words == [""] { Vec::new() } else { words })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    os: Option<String>,
    architecture: Option<String>,
    variant: Option<String>,
    config: Option<Process>,
    rootfs: Option<Rootfs>,
}

#[derive(Deserialize)]
struct Rootfs {
    diff_ids: Option<Vec<Digest>>,
}

impl ImageConfig {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let fields: Fields = serde_json::from_slice(bytes).map_err(|error| {
            format!(
                "it is not a valid image config: {}",
                clip(&error.to_string(), 200)
            )
        })?;
        let [os, architecture, variant] =
            [fields.os, fields.architecture, fields.variant].map(Option::unwrap_or_default);
        Ok(Self {
            platform: Platform::new(&os, &architecture, &variant),
            states_variant: !variant.is_empty(),
            process: fields.config.unwrap_or_default(),
            diff_ids: fields
                .rootfs
                .and_then(|rootfs| rootfs.diff_ids)
                .unwrap_or_default(),
        })
    }

    pub fn label(&self, name: &str) -> Option<&str> {
        self.process
            .labels
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }
}
