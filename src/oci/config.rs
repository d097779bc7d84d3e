//! The parts of an image's config that decide what it claims and how it starts.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use regex_lite::Regex;
use serde::Deserialize;

use super::descriptor::Annotations;
use super::digest::Digest;
use super::go_json;
use super::platform::Platform;
use crate::mismatch::explain_json;
use crate::text::{clip, regex};

/// Of the JSON parser's message, which may quote the input.
const LONGEST_REASON: usize = 200;
const DEFAULT_HEALTH_INTERVAL: Duration = Duration::from_secs(30);
const DEFAULT_HEALTH_RETRIES: u32 = 3;

/// oci-client's `ConfigFile` is not used, because it has no variant, and does not read JSON as
/// runtimes do.
#[derive(Debug, Clone)]
pub struct ImageConfig {
    pub platform: Platform,
    /// `arm` alone normalises to v7, but a config that leaves the variant out contradicts no index.
    pub states_variant: bool,
    pub process: Process,
    /// The digest of each layer once it is decompressed.
    pub diff_ids: Vec<Digest>,
    /// How many layers its history says that there are.
    pub layers_in_history: usize,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Process {
    #[serde(deserialize_with = "words")]
    pub entrypoint: Vec<String>,
    #[serde(deserialize_with = "words")]
    pub cmd: Vec<String>,
    pub env: Vec<String>,
    pub user: String,
    pub working_dir: String,
    pub volumes: BTreeMap<String, Nothing>,
    #[serde(deserialize_with = "if_valid")]
    pub healthcheck: HealthCheck,
    /// What runs a health check that is given as text. Empty for `/bin/sh -c`.
    #[serde(deserialize_with = "if_valid")]
    pub shell: Vec<String>,
    pub labels: Annotations,
    /// By names such as `8080/tcp`.
    pub exposed_ports: BTreeMap<String, Nothing>,
    /// Read only because a runtime refuses one that is not text.
    pub stop_signal: String,
}

/// The value in a map that Go uses as a set.
#[derive(Debug, Clone, Deserialize)]
pub struct Nothing {}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct HealthCheck {
    test: Vec<String>,
    /// In nanoseconds, as is the start period. Zero stands for Docker's default.
    interval: Option<u64>,
    start_period: Option<u64>,
    retries: Option<u32>,
}

impl HealthCheck {
    /// How long Docker lets it fail before it calls a new container unhealthy.
    pub fn patience(&self) -> Duration {
        let interval = self.interval.filter(|nanoseconds| *nanoseconds > 0);
        let interval = interval.map_or(DEFAULT_HEALTH_INTERVAL, Duration::from_nanos);
        let retries = self.retries.filter(|retries| *retries > 0);
        let start_period = Duration::from_nanos(self.start_period.unwrap_or(0));
        start_period
            .saturating_add(interval.saturating_mul(retries.unwrap_or(DEFAULT_HEALTH_RETRIES)))
    }
}

impl Process {
    /// The words that Docker runs for HEALTHCHECK. `None` if it runs none.
    pub fn health_command(&self) -> Option<Vec<String>> {
        let (form, words) = self.healthcheck.test.split_first()?;
        let shell = match form.as_str() {
            "CMD" => Vec::new(),
            "CMD-SHELL" if self.shell.is_empty() => vec!["/bin/sh".into(), "-c".into()],
            "CMD-SHELL" => self.shell.clone(),
            _ => return None,
        };
        Some([&shell, words].concat())
    }
}

/// For a field that a runtime may never read, so that no shape of it makes the config invalid.
fn if_valid<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: serde::Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(T::deserialize(deserializer).unwrap_or_default())
}

/// `[""]` is how a Dockerfile resets the entrypoint of its base.
fn words<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let words = Vec::<String>::deserialize(deserializer)?;
    Ok(if words == [""] { Vec::new() } else { words })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    created: Option<String>,
    history: Vec<Step>,
    os: Option<String>,
    architecture: Option<String>,
    variant: Option<String>,
    config: Option<Process>,
    rootfs: Option<Rootfs>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    created: Option<String>,
    empty_layer: Option<bool>,
}

#[derive(Deserialize)]
struct Rootfs {
    diff_ids: Option<Vec<Digest>>,
}

/// By its shape alone, so that nothing is refused which Go would take.
fn is_time(text: &str) -> bool {
    static SHAPE: LazyLock<Regex> =
        LazyLock::new(|| regex(r"^\d{4}-\d\d-\d\dT\d\d?:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:\d\d)$"));
    SHAPE.is_match(text)
}

impl ImageConfig {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let fields: Fields = go_json::from_slice(bytes).map_err(|error| {
            let reason = clip(&explain_json(&error), LONGEST_REASON);
            format!("it is not a valid image config: {reason}")
        })?;
        let of_steps = fields.history.iter().map(|step| &step.created);
        let mut times = of_steps.chain([&fields.created]).flatten();
        if let Some(created) = times.find(|created| !is_time(created)) {
            let created = clip(created, LONGEST_REASON);
            return Err(format!(
                "a `created` in it is {created:?}, and runtimes refuse any but an RFC 3339 time"
            ));
        }
        let os = fields.os.unwrap_or_default();
        let architecture = fields.architecture.unwrap_or_default();
        let variant = fields.variant.unwrap_or_default();
        let with_layers = fields
            .history
            .iter()
            .filter(|step| step.empty_layer != Some(true));
        let diff_ids = fields.rootfs.and_then(|rootfs| rootfs.diff_ids);
        Ok(Self {
            platform: Platform::new(&os, &architecture, &variant),
            states_variant: !variant.is_empty(),
            process: fields.config.unwrap_or_default(),
            diff_ids: diff_ids.unwrap_or_default(),
            layers_in_history: with_layers.count(),
        })
    }

    /// An empty label counts as none.
    pub fn label(&self, name: &str) -> Option<&str> {
        self.process
            .labels
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }
}
