//! The report file. Doc comments here are the descriptions in its published schema.
//!
//! Within a version, fields are only added, and readers pass over those that they do not know.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::changes::Comparison;
use super::finding::{Finding, Verdict};
use super::gap::Gap;
use super::proof::ProofRecord;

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
