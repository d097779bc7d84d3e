//! What happened when in a proof. Doc comments here are descriptions in the published schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::finding::Outcome;

/// Every time is in milliseconds since the proof began. That of a change is when relproof heard of
/// it.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Timeline {
    pub end_ms: u64,
    /// Such as `install` and `roll-out`.
    pub phases: Vec<Activity>,
    /// Those that were begun, in that order.
    pub steps: Vec<Activity>,
    /// The scenario's objects, then the release's workloads, then its pods.
    pub objects: Vec<ObjectHistory>,
    /// How many more were watched.
    pub objects_left_out: usize,
}

/// A phase or a step.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    pub name: String,
    /// `skipped` if something else ended it.
    pub outcome: Outcome,
    /// How many others it is inside.
    pub depth: usize,
    #[serde(flatten)]
    pub period: Period,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Period {
    pub start_ms: u64,
    pub end_ms: u64,
}

impl Period {
    pub fn length_ms(self) -> u64 {
        self.end_ms.saturating_sub(self.start_ms)
    }
}

/// Of all the objects that had one name.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ObjectHistory {
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
    /// When it was seen to exist. There are several if it was created again.
    pub lives: Vec<Period>,
    /// Of a pod, only `Ready`.
    pub conditions: Vec<ConditionHistory>,
    pub moments: Vec<Moment>,
    /// How many earlier lives, states and moments, and further conditions, there were.
    pub left_out: usize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ConditionHistory {
    /// Its type, after its place if that is not `status.conditions`, as in `listeners[web].Ready`.
    pub name: String,
    pub states: Vec<ConditionState>,
}

/// For as long as neither the status nor the reason changed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ConditionState {
    pub status: ConditionStatus,
    pub reason: String,
    #[serde(flatten)]
    pub period: Period,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
pub enum ConditionStatus {
    True,
    False,
    #[default]
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Moment {
    pub at_ms: u64,
    pub kind: MomentKind,
    pub text: String,
}

/// From least to most serious.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MomentKind {
    /// One of the scenario's objects was written.
    Write,
    /// An Event of any type but `Warning`.
    Event,
    Warning,
    /// A container was restarted, or ended and has to be.
    Restart,
}
