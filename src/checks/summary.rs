//! From a release and its results to the report: every digest read, and what was not verified.

use super::settle::TURNED_OFF;
use crate::check_id::CheckId;
use crate::oci::{REVISION, VERSION};
use crate::policy::Rules;
use crate::release::{Bundle, PlatformImage, Release};
use crate::report::{
    Executable, Finding, Judgement, Outcome, PackageRecord, PlatformRecord, PolicyRecord,
    ProofRecord, Report, Subject, Verdict,
};
use crate::text::{clip, list};

/// `results` are as the checks gave them, before levels and waivers.
pub fn report(
    command: &str,
    release: &Release,
    rules: &Rules,
    results: Vec<Finding>,
    proofs: Vec<ProofRecord>,
) -> Report {
    let today = jiff::Timestamp::now()
        .to_zoned_datetime(jiff::tz::TimeZone::UTC)
        .date();
    let mut report = Report::new(
        command,
        subject(release, rules),
        policy_record(rules),
        super::settle(results, rules, today),
    );
    if release.images.is_empty() && report.verdict == Verdict::Accepted {
        report.extend([
            Judgement::unknown("no image was read, and no policy can accept that")
                .by(CheckId::IndexRead),
        ]);
    }
    let finished = proofs
        .iter()
        .filter(|proof| proof.verdict != Verdict::Incomplete);
    report.not_verified = not_verified(
        release,
        rules,
        &report.results,
        &finished
            .filter_map(|proof| proof.platform.clone())
            .collect::<Vec<_>>(),
    );
    Report { proofs, ..report }
}

pub fn policy_record(rules: &Rules) -> PolicyRecord {
    PolicyRecord {
        source: rules
            .file
            .as_ref()
            .map_or("built-in defaults".into(), |file| {
                file.path.display().to_string()
            }),
        digest: rules.file.as_ref().map(|file| file.digest.to_string()),
        channel: rules.channel.name.clone(),
    }
}

fn subject(release: &Release, rules: &Rules) -> Subject {
    let nested = release.indexes.iter().skip(1).map(|index| &index.digest);
    let attached = release
        .attachments
        .iter()
        .filter(|_| !release.images.is_empty())
        .flat_map(|other| [&other.entry.digest].into_iter().chain(&other.blobs));
    let named = release
        .named_images
        .iter()
        .filter_map(|(reference, named)| {
            Some((
                reference.to_string(),
                named.as_ref().ok()?.digest.to_string(),
            ))
        });
    Subject {
        reference: release.source.to_string(),
        digest: release.digest().map(ToString::to_string),
        media_type: release
            .root
            .as_ref()
            .ok()
            .map(|root| clip(&root.media_type, 200)),
        final_names: rules
            .asserted
            .final_names
            .iter()
            .map(ToString::to_string)
            .collect(),
        version: release.version.as_ref().map(|claim| claim.value.clone()),
        revision: release
            .revision
            .as_ref()
            .map(|claim| claim.value.to_string()),
        platforms: release.images.iter().map(platform).collect(),
        other_digests: nested.chain(attached).map(ToString::to_string).collect(),
        chart: release.chart().map(|chart| PackageRecord {
            name: Some(clip(&chart.metadata.name, 200)),
            version: Some(clip(&chart.metadata.version, 200)),
            app_version: chart
                .metadata
                .app_version
                .as_ref()
                .map(|version| clip(version, 200)),
            ..package(&chart.bundle)
        }),
        kustomize: release.bundle.iter().flatten().next().map(package),
        named_images: named.collect(),
    }
}

fn platform(image: &PlatformImage) -> PlatformRecord {
    let links = image
        .readable_contents()
        .into_iter()
        .flat_map(|contents| contents.links());
    let executables = links.map(|link| Executable {
        path: link.path.clone(),
        description: link.content.describe(),
        go_toolchain: link
            .content
            .elf()
            .and_then(|elf| Some(elf.go.as_ref()?.toolchain.clone())),
    });
    PlatformRecord {
        platform: image.platform.to_string(),
        digest: image.entry.digest.to_string(),
        config: image.image_id().map(ToString::to_string),
        layers: image
            .layers
            .iter()
            .map(|layer| layer.blob.digest.to_string())
            .collect(),
        inspected: image.readable_contents().is_some(),
        revision_label: image.label(REVISION).map(|label| clip(label, 200)),
        version_label: image.label(VERSION).map(|label| clip(label, 200)),
        executables: executables.collect(),
    }
}

fn package(bundle: &Bundle) -> PackageRecord {
    let document = bundle.published.as_ref().map(|(_, document)| document);
    PackageRecord {
        reference: bundle.location.clone(),
        digest: document.map(|document| document.digest.to_string()),
        config: document.and_then(|document| Some(document.image()?.config.digest.to_string())),
        content_digest: bundle.package.digest().map(|digest| digest.to_string()),
        ..PackageRecord::default()
    }
}

/// `ran_on` are the platforms on which a proof ran to a verdict.
pub fn not_verified(
    release: &Release,
    rules: &Rules,
    results: &[Finding],
    ran_on: &[String],
) -> Vec<String> {
    if release.images.is_empty() {
        return vec!["the image".into()];
    }
    let is_skipped = |gap: &str| {
        let mut of_gap = results.iter().filter(|finding| {
            super::all().any(|check| check.gap == gap && check.id == finding.check)
        });
        of_gap.all(|finding| finding.outcome == Outcome::Skipped && finding.message != TURNED_OFF)
    };
    let mut gaps: Vec<String> = super::all()
        .map(|check| check.gap)
        .filter(|gap| !gap.is_empty() && is_skipped(gap))
        .map(String::from)
        .collect();
    gaps.dedup();
    let platforms = |wanted: &dyn Fn(&PlatformImage) -> bool| {
        list(
            release
                .images
                .iter()
                .filter(|image| wanted(image))
                .map(|image| &image.platform),
        )
    };
    let has_run = |image: &PlatformImage| ran_on.contains(&image.platform.to_string());
    let is_cut_short = |image: &PlatformImage| {
        image
            .readable_contents()
            .is_some_and(|contents| contents.chains.iter().any(|chain| chain.lost.is_some()))
    };
    let more = [
        (
            "rules for other images, in",
            rules.passed_over.clone().unwrap_or_default(),
        ),
        ("checks turned off:", turned_off(results)),
        (
            "the files of",
            platforms(&|image| image.readable_contents().is_none()),
        ),
        ("the end of the start chain on", platforms(&is_cut_short)),
        ("running on", platforms(&|image| !has_run(image))),
    ];
    gaps.extend(
        more.into_iter()
            .filter(|(_, what)| !what.is_empty())
            .map(|(words, what)| format!("{words} {what}")),
    );
    gaps
}

/// A family that is off as a whole is named once.
fn turned_off(results: &[Finding]) -> String {
    let name = |finding: &Finding| {
        let family = finding.check.family();
        let mut kin = results
            .iter()
            .filter(|other| other.check.family() == family);
        if kin.all(|other| other.message == TURNED_OFF) {
            format!("{family}.*")
        } else {
            finding.check.to_string()
        }
    };
    let mut names: Vec<String> = results
        .iter()
        .filter(|finding| finding.message == TURNED_OFF)
        .map(name)
        .collect();
    names.dedup();
    list(names)
}
