//! The policy file. Doc comments here are the descriptions in its published schema.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::float::Float;
use super::location::WebAddress;
use crate::oci::{Name, Platform};
use crate::yaml::{Parsed, Time};

pub const SCHEMA: &str = "relproof.policy/v1";
/// Switches off a rule that a channel would otherwise inherit.
pub const NONE: &str = "none";

/// What the releases of one project must be. Paths are relative to this file. Where text may hold
/// `{version}`, `{tag}` or `{revision}`, they stand for the release's version (with no leading
/// `v`), its tag and its merge commit. `{major}` and `{minor}` are the version's first two numbers.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = "relproof policy", extend("required" = ["schema"]))]
pub struct Policy {
    #[schemars(extend("const" = SCHEMA))]
    pub schema: String,
    /// The repository that users pull from, with no tag. A policy for packages alone has none.
    pub image: Option<Parsed<Name>>,
    /// Other repositories that the same image is released to.
    pub mirrors: Vec<Parsed<Name>>,
    /// The release's other images. Without this key, they are found in the chart and only verified.
    pub companions: Option<Vec<Companion>>,
    /// Tags that must follow the newest stable release of their series, such as `latest` or
    /// `{major}.{minor}`. `promote` writes those that a release leads.
    pub floats: Vec<Parsed<Float>>,
    /// Platforms that must be there, such as `linux/arm64`.
    pub platforms: Vec<Parsed<Platform>>,
    /// Programs besides the entrypoint that must be able to start.
    pub executables: Vec<String>,
    /// Labels that each platform must have. In a value, `*` stands for anything.
    pub labels: BTreeMap<String, String>,
    pub git: Git,
    pub chart: Chart,
    pub kustomize: Kustomize,
    /// Files of plain manifests, such as `install.yaml`, by path or URL.
    pub manifests: Option<Vec<String>>,
    pub ci: Ci,
    /// Each of these must hold.
    pub signatures: Vec<Signature>,
    /// The image and the chart must be readable with no credentials.
    pub public: bool,
    pub proofs: Proofs,
    /// Rules that depend on the tag. `release`, `floating` and `edge` are built in, and can be
    /// adjusted here.
    pub channels: BTreeMap<String, Channel>,
    /// A level for a check's id, or for a pattern such as `workload.*`. The longest match wins.
    pub checks: BTreeMap<String, Level>,
    pub waivers: Vec<Waiver>,
}

/// Another image of the same release. It takes the main image's tag, unless `--with` names it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Companion {
    /// The repository that users pull it from, with no tag.
    pub image: Parsed<Name>,
    /// Other repositories that it is released to.
    #[serde(default)]
    pub mirrors: Vec<Parsed<Name>>,
    /// In place of the main image's.
    pub platforms: Option<Vec<Parsed<Platform>>>,
    /// Programs besides its entrypoint that must be able to start.
    #[serde(default)]
    pub executables: Vec<String>,
    /// In place of the main image's.
    pub labels: Option<BTreeMap<String, String>>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Git {
    /// A path or a URL.
    pub repository: Option<String>,
    /// The branch that the commit must have been merged into, such as `main`,
    /// `release-{major}.{minor}` or `release-*`.
    pub branch: Option<String>,
    /// The release's git tag, or `none`. The default is `v{version}`.
    pub tag: Option<String>,
    /// The tag must be annotated.
    pub annotated: Option<bool>,
    /// The Dockerfile's path in the repository, for naming the cause of a wrong architecture.
    pub dockerfile: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Chart {
    /// `oci://HOST/PATH[:VERSION]`, `NAME[:VERSION]` in `repository`, the path or URL of a `.tgz`,
    /// a folder, or `none`. With no version, it is the chart whose appVersion is the release's.
    pub reference: Option<String>,
    /// The URL of a classic Helm repository, which has an `index.yaml`.
    pub repository: Option<Parsed<WebAddress>>,
    /// The version that the chart must have. `{version}` ties it to the release's.
    pub version: Option<String>,
    /// The appVersion that the chart must have. The default is the release's version.
    pub app_version: Option<String>,
    /// Named sets of values to render the chart with, besides its defaults.
    pub values: Option<BTreeMap<String, Values>>,
    /// The Kubernetes version to render for, and to judge the objects of every package for.
    pub kube_version: Option<String>,
    /// APIs that the cluster is taken to serve, such as `monitoring.coreos.com/v1`.
    pub api_versions: Option<Vec<String>>,
}

/// Helm values: the files in order, then what is inline.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Values {
    pub files: Vec<PathBuf>,
    pub inline: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Kustomize {
    /// `oci://HOST/PATH[:TAG]`, a folder, or `none`.
    pub reference: Option<String>,
    /// Folders inside it to render. The default is its top.
    pub overlays: Option<Vec<String>>,
}

/// What must have succeeded on GitHub.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Ci {
    /// `OWNER/NAME`.
    pub repository: Option<String>,
    /// On the merge commit.
    pub commit: Option<Vec<Run>>,
    /// On the head of the pull request that was merged. An empty list requires only that there is
    /// one.
    pub pull_request: Option<Vec<Run>>,
    /// How long to wait for pending runs, such as `10m`.
    pub wait: Option<Parsed<Time>>,
}

/// Give `workflow` or `check`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Run {
    /// A workflow's name or file name.
    pub workflow: Option<String>,
    /// The name of a check run or of a commit status.
    pub check: Option<String>,
    /// The event that started it, such as `push`.
    pub event: Option<String>,
    /// The branch or tag that it ran for, such as `v{version}`.
    #[serde(rename = "ref")]
    pub git_ref: Option<String>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Signature {
    pub signer: Signer,
    /// Require an attestation of this predicate type, rather than a plain signature.
    pub attestation: Option<String>,
    /// What must be signed. The default is the index.
    pub subjects: Option<Vec<Subject>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Index,
    Platforms,
    Chart,
}

/// Give `key`, or `identity` and `issuer`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Signer {
    /// A public key file, or a KMS URI that cosign knows.
    pub key: Option<String>,
    /// The identity in a keyless certificate. `*` stands for anything.
    pub identity: Option<String>,
    /// The OIDC issuer of a keyless certificate.
    pub issuer: Option<String>,
    /// Set to false for signatures made offline with a key.
    pub transparency_log: Option<bool>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Proofs {
    /// `prove` runs these, and `promote` demands evidence of them.
    pub require: Vec<Proof>,
    /// Values for every installation, under the scenario's own.
    pub values: Values,
    /// Evidence must come with a cosign bundle from this signer.
    pub signer: Option<Signer>,
    pub container: Container,
    /// Each is run in a container of the image, and must exit with 0.
    pub commands: Vec<Command>,
}

/// What the image is started with, where there is nothing to install.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Container {
    /// In place of the image's `CMD`.
    #[schemars(with = "Vec<Word>")]
    pub args: Vec<String>,
    /// The commands get these too.
    #[schemars(with = "BTreeMap<String, Word>")]
    pub env: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Command {
    /// A program to run in place of the image's entrypoint.
    pub entrypoint: Option<String>,
    /// In place of the image's `CMD`.
    #[schemars(with = "Vec<Word>")]
    pub args: Vec<String>,
    /// Text that its output must hold, which may have placeholders such as `{version}`.
    pub prints: Option<String>,
    /// The default is `1m`.
    pub within: Option<Parsed<Time>>,
}

/// Any scalar, taken as it is written.
#[derive(JsonSchema)]
#[schemars(extend("type" = ["string", "number", "boolean"]))]
#[expect(dead_code, reason = "it only describes a field in the schema")]
struct Word(String);

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Proof {
    /// Without one, the proof is that the release becomes ready and stays up.
    pub scenario: Option<PathBuf>,
    /// It must have run on each of these. Without any, one platform is enough.
    pub platforms: Vec<Parsed<Platform>>,
    /// It is of an upgrade from the previous release, rather than of a first installation.
    pub upgrade: bool,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Channel {
    /// The tags that belong to it. `*` stands for anything.
    pub tags: Vec<String>,
    pub version: Option<VersionSource>,
    /// Whether `promote` may repoint its tags.
    pub moves: Option<bool>,
    pub git: Git,
    pub chart: Chart,
    pub kustomize: Kustomize,
    /// In place of the policy's. An empty list switches them off.
    pub manifests: Option<Vec<String>>,
    pub ci: Ci,
}

/// Where a release's version comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum VersionSource {
    Tag,
    Label,
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Its warnings fail too.
    Fail,
    /// Its failures only warn.
    Warn,
    /// It is skipped.
    Off,
}

/// Lets one known failure or warning through.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    pub check: String,
    pub reason: String,
    /// Only for this image: its repository, with no tag. `*` stands for anything.
    pub image: Option<String>,
    /// Only on this platform.
    pub platform: Option<Parsed<Platform>>,
    /// Only for results about this path. `*` stands for anything.
    pub path: Option<String>,
    /// Only for these tags. `*` stands for anything.
    #[serde(default)]
    pub tags: Vec<String>,
    /// The last day on which it holds, in UTC, as YYYY-MM-DD.
    pub expires: Option<Parsed<jiff::civil::Date>>,
}
