//! The report file. Doc comments here are the descriptions in its published schema.
//!
//! Within a version, fields are only added, and readers pass over those that they do not know.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::changes::Comparison;
use super::finding::{Finding, Outcome, Verdict};
use super::gap::Gap;

pub const SCHEMA: &str = "relproof.report/v1";

/// What relproof read, and what it made of it.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(title = "relproof report", extend("required" = ["schema", "verdict", "results"]))]
pub struct Report {
    #[schemars(extend("const" = SCHEMA))]
    pub schema: String,
    pub verdict: Verdict,
    /// `verify`, `prove` or `promote`.
    pub command: String,
    pub tool: Tool,
    /// When the report was made, in RFC 3339.
    pub created: String,
    pub subject: Subject,
    pub policy: PolicyRecord,
    pub results: Vec<Finding>,
    /// What this report does not vouch for, with the most important first.
    pub not_verified: Vec<String>,
    /// The same, each with how to close it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<Gap>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proofs: Vec<ProofRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub promotion: Option<PromotionRecord>,
}

#[derive(Debug, Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Command {
    Verify,
    Prove,
    Promote,
}

impl Report {
    pub fn new(
        command: Command,
        subject: Subject,
        policy: PolicyRecord,
        results: Vec<Finding>,
        created: jiff::Timestamp,
    ) -> Self {
        Self {
            schema: SCHEMA.into(),
            verdict: Verdict::of(&results),
            command: command.to_string(),
            tool: Tool::default(),
            created: format!("{created:.0}"),
            subject,
            policy,
            results,
            ..Self::default()
        }
    }

    pub fn extend(&mut self, results: impl IntoIterator<Item = Finding>) {
        self.results.extend(results);
        self.verdict = Verdict::of(&self.results);
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    pub name: String,
    pub version: String,
}

impl Default for Tool {
    fn default() -> Self {
        Self {
            name: env!("CARGO_PKG_NAME").into(),
            version: env!("CARGO_PKG_VERSION").into(),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Subject {
    /// The main image, or else the package that was verified with none.
    pub reference: String,
    /// What the reference resolved to. Null if it could not be read.
    pub digest: Option<String>,
    pub media_type: Option<String>,
    /// The names given with `--as` or `--to`.
    pub final_names: Vec<String>,
    pub version: Option<String>,
    /// The merge commit.
    pub revision: Option<String>,
    pub platforms: Vec<PlatformRecord>,
    /// The digests of nested indexes, attestations and their blobs.
    pub other_digests: Vec<String>,
    /// The release's other images that were read. The fields above describe the main one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub companions: Vec<ImageRecord>,
    pub chart: Option<PackageRecord>,
    pub kustomize: Option<PackageRecord>,
    /// Files of plain manifests.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub manifests: Vec<PackageRecord>,
    /// The digest that each other reference in the rendered manifests resolved to.
    pub named_images: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ImageRecord {
    /// What the results call it.
    pub image: String,
    pub reference: String,
    /// Null if it could not be read.
    pub digest: Option<String>,
    pub final_names: Vec<String>,
    pub platforms: Vec<PlatformRecord>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PlatformRecord {
    pub platform: String,
    pub digest: String,
    pub config: Option<String>,
    pub layers: Vec<String>,
    /// Whether its files were read.
    pub inspected: bool,
    pub revision_label: Option<String>,
    pub version_label: Option<String>,
    /// The files that would be executed, in order.
    pub executables: Vec<Executable>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Executable {
    pub path: String,
    pub description: String,
    pub go_toolchain: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PackageRecord {
    pub reference: String,
    /// Of its manifest, if it is in a registry.
    pub digest: Option<String>,
    pub config: Option<String>,
    /// Of its archive, unless it is a folder.
    pub content_digest: Option<String>,
    pub name: Option<String>,
    pub version: Option<String>,
    pub app_version: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PolicyRecord {
    /// The file's path, or `built-in defaults`.
    pub source: String,
    /// Of the file's bytes.
    pub digest: Option<String>,
    pub channel: String,
}

/// One run of one scenario, or of the policy's commands.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ProofRecord {
    /// The scenario's name.
    pub scenario: String,
    /// Of the proof alone, whatever the policy waives.
    pub verdict: Verdict,
    /// It ran the very bytes of a release, in a cluster or a container of relproof's own.
    pub authoritative: bool,
    pub not_authoritative_because: Vec<String>,
    /// The platform that ran.
    pub platform: Option<String>,
    pub only_inspected: Vec<String>,
    /// The digest of the manifest that was loaded.
    pub manifest: Option<String>,
    /// The digest of its config.
    pub image_id: Option<String>,
    /// The digest of the manifest that was loaded for each companion.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub companions: BTreeMap<String, String>,
    /// The git tree that a local image or chart came from.
    pub git_tree: Option<String>,
    /// Over the scenario and every file that it names.
    pub scenario_digest: String,
    /// Over the Helm values that the release was installed with.
    pub values_digest: String,
    /// Null unless the release was installed as an upgrade.
    pub upgraded_from: Option<UpgradedFrom>,
    /// It ran in a plain Docker container, and `cluster` is empty.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_container: bool,
    pub cluster: Cluster,
    pub steps: Vec<StepRecord>,
    /// How long the release was seen to stay up, once it was ready.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watched_seconds: Option<f64>,
    /// The objects that were in an existing cluster before the proof, and that it wrote or deleted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_objects: Vec<String>,
    /// What was still in the cluster once an upgraded release had been uninstalled.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_after_uninstall: Vec<String>,
    /// Where the time went, in seconds.
    pub timing: BTreeMap<String, f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnostics: Option<Diagnostics>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct UpgradedFrom {
    /// Its tag, or else what the user called it.
    pub release: String,
    /// Of its main image.
    pub digest: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Cluster {
    pub name: String,
    /// relproof created it for this proof.
    pub own: bool,
    pub kubernetes_version: Option<String>,
    /// The cluster and its kubeconfig are gone.
    pub removed: bool,
    /// Its kubeconfig, if it was kept.
    pub kubeconfig: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct StepRecord {
    pub name: String,
    pub outcome: Outcome,
    pub seconds: f64,
}

/// What the cluster looked like when a proof did not pass.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Diagnostics {
    /// Where the same is kept as files, in full.
    pub folder: Option<String>,
    pub timeline: Vec<String>,
    pub events: Vec<String>,
    /// The end of each container's log.
    pub logs: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(rename = "Promotion")]
pub struct PromotionRecord {
    pub dry_run: bool,
    pub tags: Vec<TagRecord>,
    pub blobs_sent: usize,
    /// Mounted, or there already.
    pub blobs_reused: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TagRecord {
    pub reference: String,
    pub digest: String,
    /// What it pointed to before, if it existed.
    pub previous: Option<String>,
    /// It has been read back, and points to the digest.
    pub done: bool,
}

impl TagRecord {
    pub fn describe(&self) -> String {
        let change = match &self.previous {
            Some(previous) if *previous == self.digest => return "unchanged".into(),
            Some(previous) => format!("moved from {previous}"),
            None => "created".into(),
        };
        if self.done {
            change
        } else {
            format!("to be {change}")
        }
    }
}
