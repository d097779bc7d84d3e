//! A proof in a report. Doc comments here are descriptions in the published schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::finding::{Outcome, Verdict};
use super::timeline::Timeline;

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
    /// Those that were begun, in that order. One that is inside another counts by itself.
    pub steps: Vec<StepRecord>,
    /// How many the scenario has.
    pub total_steps: usize,
    /// Absent if the proof did not run, or ran in an existing cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub given: Option<Given>,
    /// The run of the same scenario on an earlier release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BaselineRecord>,
    /// All that the proof made is gone: its cluster, its containers, or its objects in an existing
    /// cluster.
    pub cleaned_up: bool,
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
    /// Absent unless the proof ran in a cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Timeline>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnostics: Option<Diagnostics>,
}

/// Every way in which relproof could have handed a credential to the release. With both lists
/// empty, it handed over none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Given {
    /// What the user wrote for the proof, such as `the Helm values`.
    pub settings: Vec<String>,
    /// What commonly holds a credential or can fetch one, such as `the Secret key`.
    pub sensitive: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BaselineRecord {
    /// What `--baseline` called it.
    pub release: String,
    /// Null unless it failed at an assertion, as it must.
    pub failed_at: Option<FailedStep>,
    pub cluster: Cluster,
    /// Where its timeline, logs and events were written.
    pub folder: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Timeline>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FailedStep {
    /// Counted from 1.
    pub number: usize,
    pub name: String,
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
