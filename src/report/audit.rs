//! The audit file. Doc comments here are the descriptions in its published schema.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::finding::{Finding, Outcome, Verdict};
use super::format::{PolicyRecord, Tool};
use crate::check_id::CheckId;

pub const AUDIT_SCHEMA: &str = "relproof.audit/v1";

/// Many tags of one repository.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(title = "relproof audit", extend("required" = ["schema", "verdict", "tags"]))]
pub struct AuditReport {
    #[schemars(extend("const" = AUDIT_SCHEMA))]
    pub schema: String,
    /// The worst of the tags' verdicts.
    pub verdict: Verdict,
    pub tool: Tool,
    pub repository: String,
    pub policy: PolicyRecord,
    /// Versions in order, then other tags by name.
    pub tags: Vec<AuditedTag>,
    pub failures: Vec<Since>,
    /// Why there are no tags to show.
    pub error: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AuditedTag {
    pub tag: String,
    pub digest: Option<String>,
    pub verdict: Verdict,
    /// The worst outcome on each platform.
    pub platforms: BTreeMap<String, Outcome>,
    /// Those that neither passed nor were skipped.
    pub results: Vec<Finding>,
    /// The checks that passed anywhere, for the page to tell from those that did not apply.
    #[serde(skip)]
    pub passed: BTreeSet<CheckId>,
}

/// One unbroken run of versions in which a check fails.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Since {
    pub check: String,
    /// Absent for the main image, and for the release as a whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    pub platform: Option<String>,
    /// The last version before `firstBad` in which the check held. Null if there never was one.
    pub last_good: Option<String>,
    pub first_bad: String,
    pub last_bad: String,
    /// The first later version in which it holds again.
    pub fixed_in: Option<String>,
}
