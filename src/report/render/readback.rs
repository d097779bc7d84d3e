//! What was read and confirmed, as labelled lines for each format to lay out. None is inert yet.

use itertools::Itertools;

use super::phrases::package_digest;
use crate::check_id::CheckId;
use crate::report::{
    Executable, Finding, Outcome, PackageRecord, PlatformRecord, PromotionRecord, Report, Subject,
    TagRecord,
};
use crate::text::{list, list_some};

/// A policy may name any number, and the JSON report has them all.
const MOST_EXECUTABLES: usize = 4;

/// Checks whose passing is a fact that no record of the report states.
const WORTH_STATING: &[CheckId] = &[
    CheckId::GoRevision,
    CheckId::ProvenanceRevision,
    CheckId::GitTag,
    CheckId::GitBranch,
    CheckId::GitCandidate,
    CheckId::CiCommit,
    CheckId::CiPullRequest,
    CheckId::WorkloadImage,
    CheckId::TrustSignature,
    CheckId::TrustPublic,
    CheckId::ProofUpgrade,
    CheckId::ProofReady,
    CheckId::ProofImage,
    CheckId::ProofRestarts,
    CheckId::PromoteEvidence,
];

pub struct Line {
    /// Such as `chart` or `linux/arm64`. Neighbours may have the same.
    pub label: String,
    pub text: String,
    /// A page that is safe to link to.
    pub link: Option<String>,
}

impl Line {
    pub fn new(label: &str, text: impl Into<String>) -> Self {
        Self {
            label: label.to_owned(),
            text: text.into(),
            link: None,
        }
    }
}

/// Each image with its executables and labels, each package, and the merge commit.
pub fn read(subject: &Subject) -> Vec<Line> {
    let mut lines = Vec::new();
    if subject.media_type.is_some() {
        lines.extend(index(subject.digest.as_deref(), &subject.platforms));
    }
    lines.extend(platforms(&subject.platforms));
    for image in &subject.companions {
        let digest = image.digest.as_deref().unwrap_or("not read");
        let name = image.reference.trim_end_matches(&format!("@{digest}"));
        lines.push(Line::new("with", format!("{name} {digest}")));
        lines.extend(platforms(&image.platforms));
    }
    lines.extend(subject.chart.iter().map(|it| package("chart", it)));
    lines.extend(subject.kustomize.iter().map(|it| package("kustomize", it)));
    lines.extend(subject.manifests.iter().map(|it| package("manifests", it)));
    lines.extend(subject.revision.iter().map(|it| Line::new("commit", it)));
    lines
}

/// A reference to a single manifest has no index, and its digest is its platform's.
fn index(digest: Option<&str>, platforms: &[PlatformRecord]) -> Option<Line> {
    let digest = digest.filter(|digest| platforms.iter().all(|image| image.digest != *digest))?;
    Some(Line::new("index", digest))
}

fn platforms(platforms: &[PlatformRecord]) -> Vec<Line> {
    let line = |image: &PlatformRecord| {
        let text = format!("{} {}", image.digest, executables(image));
        Line::new(&image.platform, text.trim_end())
    };
    let mut lines: Vec<Line> = platforms.iter().map(line).collect();
    let stated = platforms.iter().map(labels);
    match stated.unique().exactly_one() {
        Ok(shared) => lines.push(Line::new("labels", shared)),
        Err(_) => lines.extend(
            platforms
                .iter()
                .map(|image| Line::new("labels", format!("{}: {}", image.platform, labels(image)))),
        ),
    }
    lines
}

fn executables(image: &PlatformRecord) -> String {
    if !image.inspected {
        return "not inspected".into();
    }
    let describe = |file: &Executable| format!("{} is {}", file.path, file.description);
    let described = image.executables.iter().map(describe).unique();
    list_some(&described.collect_vec(), MOST_EXECUTABLES)
}

fn labels(image: &PlatformRecord) -> String {
    let label = |name: &str, value: &Option<String>| match value {
        Some(value) => format!("{name} {value}"),
        None => format!("no {name}"),
    };
    let version = label("version", &image.version_label);
    let revision = label("revision", &image.revision_label);
    format!("{version}, {revision}")
}

fn package(label: &str, record: &PackageRecord) -> Line {
    let what = match (&record.name, &record.version, &record.app_version) {
        (Some(name), Some(version), Some(app)) => format!("{name} {version}, appVersion {app}"),
        (Some(name), Some(version), None) => format!("{name} {version}, no appVersion"),
        _ => record.reference.clone(),
    };
    match package_digest(record) {
        Some(digest) => Line::new(label, format!("{digest} {what}")),
        None => Line::new(label, what),
    }
}

/// None for a promotion, whose [`tags`] say more.
pub fn final_names(report: &Report) -> Vec<Line> {
    if report.promotion.is_some() {
        return Vec::new();
    }
    let names = report.subject.final_names.iter();
    names.map(|name| Line::new("as", name)).collect()
}

pub fn tags(promotion: &PromotionRecord) -> Vec<Line> {
    let label = if promotion.dry_run { "plan" } else { "tag" };
    let line = |tag: &TagRecord| Line::new(label, format!("{}: {}", tag.reference, tag.describe()));
    promotion.tags.iter().map(line).collect()
}

/// What checks confirmed, under the name of each one's family. What several platforms have in
/// common is said once.
pub fn confirmed(report: &Report) -> Vec<Line> {
    let is_stated = |finding: &&Finding| {
        finding.outcome == Outcome::Passed && WORTH_STATING.contains(&finding.check)
    };
    let stated = report.results.iter().filter(is_stated).collect_vec();
    let statement = |finding: &&Finding| {
        (
            finding.check,
            finding.image.clone(),
            finding.message.clone(),
        )
    };
    let platforms_by_statement = stated.iter().copied().into_group_map_by(statement);
    let line = |finding: &Finding| {
        let alike = &platforms_by_statement[&statement(&finding)];
        let platforms = alike.iter().filter_map(|it| it.platform.as_deref());
        let place = place(report, finding, &platforms.unique().collect_vec());
        Line {
            link: finding.link.clone(),
            ..Line::new(finding.check.family(), place + finding.words())
        }
    };
    let distinct = stated.iter().copied().unique_by(statement);
    distinct.map(line).collect()
}

/// Such as "example.com/webhook, linux/arm64: ", or nothing for what holds for all.
fn place(report: &Report, finding: &Finding, platforms: &[&str]) -> String {
    let mut names: Vec<&str> = finding.image.as_deref().into_iter().collect();
    let mut all = report.subject.platforms.iter();
    // A proof's first line names the platform that it ran on.
    let is_said = finding.check.family() == "proof" && report.proofs.len() == 1;
    if !is_said && !all.all(|image| platforms.contains(&image.platform.as_str())) {
        names.extend(platforms);
    }
    if names.is_empty() {
        String::new()
    } else {
        format!("{}: ", list(names))
    }
}
