//! The id of every check, which policies, results and the checks' records all go by.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// In the order in which reports list them. An id never changes once it is released.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
pub enum CheckId {
    #[strum(serialize = "index.read")]
    IndexRead,
    #[strum(serialize = "index.pin")]
    IndexPin,
    #[strum(serialize = "index.platforms")]
    IndexPlatforms,
    #[strum(serialize = "index.duplicates")]
    IndexDuplicates,
    #[strum(serialize = "index.config")]
    IndexConfig,
    #[strum(serialize = "index.blobs")]
    IndexBlobs,
    #[strum(serialize = "index.unpack")]
    IndexUnpack,
    #[strum(serialize = "binary.architecture")]
    BinaryArchitecture,
    #[strum(serialize = "binary.cpu-level")]
    BinaryCpuLevel,
    #[strum(serialize = "binary.page-size")]
    BinaryPageSize,
    #[strum(serialize = "binary.foreign")]
    BinaryForeign,
    #[strum(serialize = "start.command")]
    StartCommand,
    #[strum(serialize = "start.user")]
    StartUser,
    #[strum(serialize = "start.permission")]
    StartPermission,
    #[strum(serialize = "start.libraries")]
    StartLibraries,
    #[strum(serialize = "labels.revision")]
    LabelsRevision,
    #[strum(serialize = "labels.version")]
    LabelsVersion,
    #[strum(serialize = "labels.tag")]
    LabelsTag,
    #[strum(serialize = "labels.agree")]
    LabelsAgree,
    #[strum(serialize = "labels.companions")]
    LabelsCompanions,
    #[strum(serialize = "labels.required")]
    LabelsRequired,
    #[strum(serialize = "go.platform")]
    GoPlatform,
    #[strum(serialize = "go.revision")]
    GoRevision,
    #[strum(serialize = "go.dirty")]
    GoDirty,
    #[strum(serialize = "provenance.subject")]
    ProvenanceSubject,
    #[strum(serialize = "provenance.revision")]
    ProvenanceRevision,
    #[strum(serialize = "git.tag")]
    GitTag,
    #[strum(serialize = "git.annotated")]
    GitAnnotated,
    #[strum(serialize = "git.branch")]
    GitBranch,
    #[strum(serialize = "git.candidate")]
    GitCandidate,
    #[strum(serialize = "ci.commit")]
    CiCommit,
    #[strum(serialize = "ci.pull-request")]
    CiPullRequest,
    #[strum(serialize = "chart.published")]
    ChartPublished,
    #[strum(serialize = "chart.identity")]
    ChartIdentity,
    #[strum(serialize = "chart.config")]
    ChartConfig,
    #[strum(serialize = "chart.app-version")]
    ChartAppVersion,
    #[strum(serialize = "workload.render")]
    WorkloadRender,
    #[strum(serialize = "workload.image")]
    WorkloadImage,
    #[strum(serialize = "workload.other-images")]
    WorkloadOtherImages,
    #[strum(serialize = "workload.floating-tag")]
    WorkloadFloatingTag,
    #[strum(serialize = "workload.start")]
    WorkloadStart,
    #[strum(serialize = "objects.api")]
    ObjectsApi,
    #[strum(serialize = "objects.schema")]
    ObjectsSchema,
    #[strum(serialize = "objects.keys")]
    ObjectsKeys,
    #[strum(serialize = "objects.references")]
    ObjectsReferences,
    #[strum(serialize = "objects.hooks")]
    ObjectsHooks,
    #[strum(serialize = "objects.roles")]
    ObjectsRoles,
    #[strum(serialize = "upgrade.previous")]
    UpgradePrevious,
    #[strum(serialize = "upgrade.immutable")]
    UpgradeImmutable,
    #[strum(serialize = "upgrade.selector")]
    UpgradeSelector,
    #[strum(serialize = "upgrade.crds")]
    UpgradeCrds,
    #[strum(serialize = "upgrade.crd-files")]
    UpgradeCrdFiles,
    #[strum(serialize = "upgrade.values")]
    UpgradeValues,
    #[strum(serialize = "upgrade.platforms")]
    UpgradePlatforms,
    #[strum(serialize = "upgrade.command")]
    UpgradeCommand,
    #[strum(serialize = "upgrade.user")]
    UpgradeUser,
    #[strum(serialize = "upgrade.data")]
    UpgradeData,
    #[strum(serialize = "upgrade.size")]
    UpgradeSize,
    #[strum(serialize = "tags.floating")]
    TagsFloating,
    #[strum(serialize = "tags.mirrors")]
    TagsMirrors,
    #[strum(serialize = "trust.signature")]
    TrustSignature,
    #[strum(serialize = "trust.public")]
    TrustPublic,
    #[strum(serialize = "policy.waivers")]
    PolicyWaivers,
    #[strum(serialize = "proof.cluster")]
    ProofCluster,
    #[strum(serialize = "proof.overwrite")]
    ProofOverwrite,
    #[strum(serialize = "proof.install")]
    ProofInstall,
    #[strum(serialize = "proof.upgrade")]
    ProofUpgrade,
    #[strum(serialize = "proof.ready")]
    ProofReady,
    #[strum(serialize = "proof.image")]
    ProofImage,
    #[strum(serialize = "proof.restarts")]
    ProofRestarts,
    #[strum(serialize = "proof.logs")]
    ProofLogs,
    #[strum(serialize = "proof.permissions")]
    ProofPermissions,
    #[strum(serialize = "proof.scenario")]
    ProofScenario,
    #[strum(serialize = "proof.helm-test")]
    ProofHelmTest,
    #[strum(serialize = "proof.rollback")]
    ProofRollback,
    #[strum(serialize = "proof.uninstall")]
    ProofUninstall,
    #[strum(serialize = "proof.container")]
    ProofContainer,
    #[strum(serialize = "proof.commands")]
    ProofCommands,
    #[strum(serialize = "proof.baseline")]
    ProofBaseline,
    #[strum(serialize = "proof.cleanup")]
    ProofCleanup,
    #[strum(serialize = "promote.evidence")]
    PromoteEvidence,
    #[strum(serialize = "promote.target")]
    PromoteTarget,
    #[strum(serialize = "promote.copy")]
    PromoteCopy,
    #[strum(serialize = "command.input")]
    CommandInput,
}

impl CheckId {
    pub fn all() -> impl Iterator<Item = Self> {
        <Self as strum::VariantArray>::VARIANTS.iter().copied()
    }

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// The part before the dot, such as `labels`.
    pub fn family(self) -> &'static str {
        let id = self.as_str();
        id.split_once('.').map_or(id, |(family, _)| family)
    }

    /// Whether a policy may set its level or waive it. The others decide whether a proof or a
    /// promotion happened at all.
    pub fn is_adjustable(self) -> bool {
        !matches!(self.family(), "proof" | "promote" | "command")
    }
}

impl Serialize for CheckId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for CheckId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = String::deserialize(deserializer)?;
        id.parse().map_err(serde::de::Error::custom)
    }
}

/// Any string, so that a report with a later version's checks still fits the published schema.
impl JsonSchema for CheckId {
    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}
