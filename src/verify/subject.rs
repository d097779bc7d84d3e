//! The head of a report: every digest that was read, and the policy.

use crate::oci::{Digest, REVISION, VERSION};
use crate::release::{Bundle, Chart, Image, Manifests, PlatformImage, Release};
use crate::report::{
    Executable, ImageRecord, PackageRecord, PlatformRecord, PolicyRecord, Subject,
};
use crate::spec::{ImageSpec, Role, Spec, Target};
use crate::start::Link;
use crate::text::{clip, list};

/// A release chooses the text of these fields.
const LONGEST_FIELD: usize = 200;

fn clipped(text: &str) -> String {
    clip(text, LONGEST_FIELD)
}

pub fn policy_record(spec: &Spec, target: &Target) -> PolicyRecord {
    let file = spec.policy_file();
    PolicyRecord {
        source: file.map_or("built-in defaults".into(), |file| {
            file.path.display().to_string()
        }),
        digest: file.map(|file| file.digest.to_string()),
        channel: target.channel.to_string(),
    }
}

pub fn subject(spec: &Spec, target: &Target, release: &Release) -> Subject {
    let packages = &release.packages;
    let images = spec.images.iter().zip(release.images.iter());
    let (main, companions): (Vec<_>, Vec<_>) =
        images.partition(|(spec, _)| spec.role == Role::Main);
    let named_images = packages
        .named_images
        .iter()
        .filter_map(|(reference, named)| {
            Some((
                reference.to_string(),
                named.as_ref().ok()?.digest.to_string(),
            ))
        });
    let subject = Subject {
        version: target.version.as_ref().map(|claim| claim.value.to_string()),
        revision: release.history.merge_commit().map(ToString::to_string),
        companions: companions.into_iter().map(image_record).collect(),
        chart: packages.readable_chart().map(chart_record),
        kustomize: packages.readable_bundle().map(package_record),
        manifests: packages
            .manifests
            .iter()
            .flatten()
            .map(manifests_record)
            .collect(),
        named_images: named_images.collect(),
        ..Subject::default()
    };
    match main[..] {
        [(spec, image)] => headed_by_image(subject, spec, image),
        _ => headed_by_package(subject, target),
    }
}

fn headed_by_image(subject: Subject, spec: &ImageSpec, image: &Image) -> Subject {
    Subject {
        reference: spec.source.to_string(),
        digest: image.digest().map(Digest::to_string),
        media_type: image
            .root
            .as_ref()
            .ok()
            .map(|root| clipped(&root.media_type)),
        final_names: spec.final_names.iter().map(ToString::to_string).collect(),
        platforms: image.platforms.iter().map(platform_record).collect(),
        other_digests: other_digests(image),
        ..subject
    }
}

fn headed_by_package(subject: Subject, target: &Target) -> Subject {
    let mut read = subject
        .chart
        .iter()
        .chain(&subject.kustomize)
        .chain(&subject.manifests);
    let (reference, digest) = match read.next() {
        Some(package) => (
            package.reference.clone(),
            package
                .digest
                .clone()
                .or_else(|| package.content_digest.clone()),
        ),
        None => (list(target.package_locations()), None),
    };
    Subject {
        reference,
        digest,
        ..subject
    }
}

fn image_record((spec, image): (&ImageSpec, &Image)) -> ImageRecord {
    ImageRecord {
        image: spec.title(),
        reference: spec.source.to_string(),
        digest: image.digest().map(Digest::to_string),
        final_names: spec.final_names.iter().map(ToString::to_string).collect(),
        platforms: image.platforms.iter().map(platform_record).collect(),
    }
}

fn other_digests(image: &Image) -> Vec<String> {
    let nested_indexes = image.indexes.iter().skip(1);
    let mut digests: Vec<&Digest> = nested_indexes.map(|index| &index.digest).collect();
    // With no platform, the only attachment is whatever the reference named in place of an image.
    if !image.platforms.is_empty() {
        for attachment in &image.attachments {
            digests.push(&attachment.entry.digest);
            digests.extend(&attachment.blobs);
        }
    }
    digests.into_iter().map(Digest::to_string).collect()
}

fn platform_record(image: &PlatformImage) -> PlatformRecord {
    let contents = image.readable_contents();
    PlatformRecord {
        platform: image.platform.to_string(),
        digest: image.entry.digest.to_string(),
        config: image.image_id().map(Digest::to_string),
        layers: image
            .layers
            .iter()
            .map(|layer| layer.blob.digest.to_string())
            .collect(),
        inspected: contents.is_some(),
        revision_label: image.label(REVISION).map(clipped),
        version_label: image.label(VERSION).map(clipped),
        executables: contents
            .iter()
            .flat_map(|contents| contents.links())
            .map(executable)
            .collect(),
    }
}

fn executable(link: &Link) -> Executable {
    let go_build = link.content.elf().and_then(|elf| elf.go.as_ref());
    Executable {
        path: link.path.clone(),
        description: link.content.describe(),
        go_toolchain: go_build.map(|build| build.toolchain.clone()),
    }
}

fn chart_record(chart: &Chart) -> PackageRecord {
    PackageRecord {
        name: Some(clipped(&chart.metadata.name)),
        version: Some(clipped(&chart.metadata.version)),
        app_version: chart.metadata.app_version.as_deref().map(clipped),
        ..package_record(&chart.bundle)
    }
}

fn manifests_record(file: &Manifests) -> PackageRecord {
    PackageRecord {
        reference: file.location.clone(),
        content_digest: Some(file.digest.to_string()),
        ..PackageRecord::default()
    }
}

fn package_record(bundle: &Bundle) -> PackageRecord {
    let document = bundle.published.as_ref().map(|(_, document)| document);
    let manifest = document.and_then(|document| document.image());
    PackageRecord {
        reference: bundle.location.clone(),
        digest: document.map(|document| document.digest.to_string()),
        config: manifest.map(|manifest| manifest.config.digest.to_string()),
        content_digest: bundle.package.digest().as_ref().map(Digest::to_string),
        ..PackageRecord::default()
    }
}
