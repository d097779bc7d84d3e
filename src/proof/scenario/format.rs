//! The scenario file. Doc comments here are the descriptions in its published schema.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::oci::{Reference, Source};
use crate::policy::format::Values;
use crate::yaml::{self, Parsed};

pub const SCHEMA: &str = "relproof.scenario/v1";

const LONGEST_TIME: Duration = Duration::from_secs(24 * 60 * 60);

pub type Time = Parsed<yaml::Time>;

/// A stated time, cut down to one that can safely be added to the clock.
pub fn duration(time: &Time) -> Duration {
    Duration::from(time.0).min(LONGEST_TIME)
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(
    title = "relproof scenario",
    description = "How to install a release in a cluster, and how it must then behave. Paths are \
                   relative to this file.",
    extend("required" = ["schema", "name"])
)]
pub struct Definition {
    #[schemars(extend("const" = SCHEMA))]
    pub schema: String,
    pub name: String,
    /// What the release needs before it is installed, in order.
    pub setup: Vec<SetupStep>,
    pub install: Install,
    /// For objects that name no namespace. The default is `default`.
    pub namespace: Option<String>,
    /// How long a step waits, unless it says otherwise. The default is `30s`.
    pub within: Option<Time>,
    /// The selections that steps refer to, by name.
    pub objects: BTreeMap<String, Selector>,
    /// Steps on the previous release, before the upgrade. With no upgrade, they run on this one.
    pub before_upgrade: Vec<Step>,
    pub steps: Vec<Step>,
}

/// Give one key.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SetupStep {
    /// A file of manifests to apply.
    pub file: Option<PathBuf>,
    pub download: Option<Download>,
    pub chart: Option<OtherChart>,
    pub image: Option<OtherImage>,
    pub tls_secret: Option<TlsSecret>,
    /// A namespace to create.
    pub namespace: Option<String>,
}

/// Manifests to download and apply.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Download {
    pub url: Parsed<url::Url>,
    /// The file's SHA-256, in hex.
    pub sha256: String,
}

/// Another chart to install and wait for.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OtherChart {
    /// `oci://HOST/PATH:VERSION`, a `.tgz` or a folder.
    pub reference: String,
    pub name: Option<String>,
    pub namespace: Option<String>,
    #[serde(default)]
    pub values: Values,
}

/// Another image to load into the node.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OtherImage {
    pub reference: Parsed<Source>,
    /// The name that pods know it by, if that is not its reference.
    #[serde(rename = "as")]
    pub name: Option<Parsed<Reference>>,
}

/// A `kubernetes.io/tls` Secret with a new self-signed certificate.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TlsSecret {
    pub name: String,
    /// The default is the release's.
    pub namespace: Option<String>,
    pub hosts: Vec<String>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Install {
    /// The Helm release's name. The default is the chart's.
    pub name: Option<String>,
    /// The default is `default`.
    pub namespace: Option<String>,
    pub values: Values,
    /// Files of plain manifests to install, rather than a chart.
    pub manifests: Vec<PathBuf>,
    /// The folder of the release's kustomize bundle to install, rather than a chart.
    pub overlay: Option<String>,
    /// How long the workloads may take to become ready. The default is `3m`.
    pub ready_within: Option<Time>,
    /// How long they must then stay up, at least. The default is `10s`.
    pub settle: Option<Time>,
    /// Whether an upgrade is rolled back. The default is true.
    pub rollback: Option<bool>,
}

/// Objects of one kind: all in the namespace, or those with this name or these labels.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Selector {
    pub api_version: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
}

/// Give one action or assertion, and a name if it helps.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Step {
    pub name: Option<String>,
    pub apply: Option<Apply>,
    /// A JSON merge patch.
    pub patch: Option<MergePatch>,
    /// A JSON merge patch of `status`, through the status subresource.
    pub status: Option<MergePatch>,
    pub add_finalizer: Option<Finalizer>,
    pub remove_finalizer: Option<Finalizer>,
    pub delete: Option<Delete>,
    pub run: Option<Command>,
    /// Note the object's UID, for `recreated`.
    pub remember: Option<Wait>,
    /// Wait until the objects have not been written for the time in `for`.
    pub quiet: Option<NoWrites>,
    pub eventually: Option<Expectation>,
    pub always: Option<Expectation>,
    pub never: Option<Expectation>,
    /// The event occurs `times` times, no more and no fewer.
    pub exactly: Option<Expectation>,
    /// The objects are not written at all.
    pub unchanged: Option<NoWrites>,
    /// The remembered object is gone, and one with a new UID is in its place.
    pub recreated: Option<Wait>,
    /// The object existed, and no longer does.
    pub gone: Option<Wait>,
    pub http: Option<Http>,
}

/// A request to each Service or pod that is selected, which must be answered as expected in time.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Http {
    pub object: String,
    /// Its number or its name.
    #[schemars(extend("type" = ["string", "integer"]))]
    pub port: String,
    /// With any query. The default is `/`.
    pub path: Option<String>,
    /// Whether to use TLS. The certificate is not checked.
    #[serde(default)]
    pub tls: bool,
    /// The default is `GET`.
    pub method: Option<Parsed<http::Method>>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    #[serde(default)]
    pub body: String,
    #[serde(default)]
    pub expect: Answer,
    pub within: Option<Time>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Answer {
    /// The default is any from 200 to 299.
    pub status: Option<u16>,
    /// Text that the body must hold.
    pub contains: Option<String>,
}

/// Give `object` and `with`, or `file`, or `manifests`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Apply {
    pub object: Option<String>,
    /// The object's fields, besides those that its selector gives.
    pub with: Map<String, Value>,
    pub file: Option<PathBuf>,
    pub manifests: Vec<Value>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Change")]
pub struct MergePatch {
    pub object: String,
    pub with: Map<String, Value>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Finalizer {
    pub object: String,
    pub name: String,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Delete {
    pub object: String,
    /// Whether to wait until it is gone. The default is true.
    pub wait: Option<bool>,
}

/// A program that is run in this file's folder, with `KUBECONFIG` set, and must exit with 0.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Command {
    pub command: Vec<String>,
    /// The files and folders that it depends on, which count towards the scenario's hash.
    #[serde(default)]
    pub files: Vec<PathBuf>,
    /// The default is `10m`.
    pub within: Option<Time>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    pub object: String,
    pub within: Option<Time>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Stillness")]
pub struct NoWrites {
    pub objects: Vec<String>,
    /// A time, which follows the steps in `during` if there are any.
    #[serde(rename = "for")]
    pub time: Option<Time>,
    #[serde(default)]
    pub during: Vec<Step>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Expectation {
    pub object: String,
    #[schemars(
        description = "Fields that it must have. A list must have as many items, in any order, and \
                       `null` means absent."
    )]
    #[serde(rename = "match")]
    pub fields: Option<Map<String, Value>>,
    /// As `match`, but a list may have more items than those given.
    pub contains: Option<Map<String, Value>>,
    pub condition: Option<Condition>,
    /// The type of a condition that it must not have.
    pub no_condition: Option<String>,
    /// How many objects are selected.
    pub count: Option<usize>,
    /// An Event about the object, rather than the object's own state.
    pub event: Option<Event>,
    pub times: Option<u64>,
    pub within: Option<Time>,
    /// A time, which follows the steps in `during` if there are any.
    #[serde(rename = "for")]
    pub time: Option<Time>,
    #[serde(default)]
    pub during: Vec<Step>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: String,
    #[schemars(extend("type" = ["string", "boolean"]))]
    pub status: Option<String>,
    pub reason: Option<String>,
    /// Its `observedGeneration` must be the object's generation.
    #[serde(default)]
    pub current: bool,
    #[schemars(
        description = "Where the conditions are, such as `status.parents.conditions`. The default \
                       is `status.conditions`."
    )]
    pub path: Option<String>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Event {
    pub reason: Option<String>,
    /// `Normal` or `Warning`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// `*` stands for anything.
    pub message: Option<String>,
}
