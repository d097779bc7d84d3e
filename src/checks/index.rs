//! The index lists what it should, and all that it lists is there.

use super::{Case, Check, unless_any};
use crate::check_id::CheckId;
use crate::fault::Blame;
use crate::oci::{Platform, Source, media};
use crate::release::PlatformImage;
use crate::report::Judgement;
use crate::text::{count, list};

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::IndexRead,
        title: "The reference resolves to an image",
        about: "The reference is resolved once, and all else goes by the digest. One that is not found is unknown, \
                since that is no fault of a release.",
        blind: "What the tag points to a moment later, or at another mirror.",
        gap: "",
        run: Some(read),
    },
    Check {
        id: CheckId::IndexPin,
        title: "A pinned tag has not moved",
        about: "With `NAME:TAG@DIGEST`, the tag still points to that digest.",
        blind: "A tag that moved and came back.",
        gap: "",
        run: Some(pin),
    },
    Check {
        id: CheckId::IndexPlatforms,
        title: "The required platforms are there",
        about: "Platforms compare as containerd normalises them: `arm64/v8` is `arm64`, and `amd64/v3` is not `amd64`. \
                Attestations are not platforms.",
        blind: "A platform that nobody required.",
        gap: "required platforms",
        run: Some(platforms),
    },
    Check {
        id: CheckId::IndexDuplicates,
        title: "No platform is listed twice",
        about: "With two images for one platform, runtimes differ in which they take. A zstd copy beside a gzip one, \
                and Windows images for several versions, are not duplicates.",
        blind: "Differences in `os.features`.",
        gap: "",
        run: Some(duplicates),
    },
    Check {
        id: CheckId::IndexConfig,
        title: "The index and each config agree on the platform",
        about: "A runtime chooses by the index and then trusts the config. A config may leave the variant out.",
        blind: "Both being wrong in the same way, which `binary.architecture` catches.",
        gap: "",
        run: Some(config),
    },
    Check {
        id: CheckId::IndexBlobs,
        title: "Every child and blob exists and is whole",
        about: "Each manifest, config, layer and attestation is read to its last byte, and its size, digest and diff \
                ID are checked. Damage counts against the release only if a registry sends the same wrong bytes three \
                times.",
        blind: "Foreign layers, which are never fetched.",
        gap: "",
        run: Some(blobs),
    },
    Check {
        id: CheckId::IndexUnpack,
        title: "A runtime can unpack each layer",
        about: "Runtimes unpack each layer into an empty folder, so a hard link to a file of another layer, or an entry \
                under a file, stops the pull.",
        blind: "The node's free space, and limits on depth of its storage driver.",
        gap: "",
        run: Some(unpack),
    },
];

fn read(case: &Case) -> Vec<Judgement> {
    let (release, source) = (case.release, &case.release.source);
    let unreadable = release
        .attachments
        .iter()
        .find_map(|attachment| attachment.outcome.as_ref().err());
    vec![match &release.root {
        Err(fault) if fault.blame == Blame::Broken => {
            Judgement::of_fault(&fault.clone().about(source)).remedy("Publish it again.")
        }
        Err(fault) if fault.blame == Blame::Missing => {
            Judgement::unread(&fault.clone().about(source))
                .remedy("Check the name and the tag, and that publishing has finished.")
        }
        Err(fault) => Judgement::unread(&fault.clone().about(source)),
        Ok(root) if !release.images.is_empty() => {
            Judgement::passed(format!("{source} is {}", root.digest))
        }
        Ok(root) => match (root.image(), unreadable) {
            (_, Some(fault)) => Judgement::of_fault(&fault.clone().about(source)),
            (Some(manifest), _) if manifest.config.media_type == media::HELM_CONFIG => {
                Judgement::unknown(format!("{source} is a Helm chart"))
                    .remedy("Name the image, and give the chart with --chart.")
            }
            _ => Judgement::failed(format!("{source} holds no container image"))
                .remedy("Publish the image again."),
        },
    }]
}

fn pin(case: &Case) -> Vec<Judgement> {
    let (Source::Registry(reference), Some(now)) = (&case.release.source, &case.release.pinned_tag)
    else {
        return vec![Judgement::skipped(
            "the reference does not pin a tag to a digest",
        )];
    };
    let (tag, pinned) = (
        reference.tag.as_deref().unwrap_or_default(),
        list(&reference.digest),
    );
    vec![match now {
        Ok(now) if Some(now) == reference.digest.as_ref() => {
            Judgement::passed(format!("the tag {tag} still points to {now}"))
        }
        Ok(now) => Judgement::failed(format!("the tag {tag} has moved since it was pinned"))
            .contrast(pinned, now)
            .remedy("Find out who pushed it again, and verify what it now points to."),
        // With the digest unreadable too, the whole reference may be a slip.
        Err(fault) if case.release.root.is_err() => {
            Judgement::unread(&fault.clone().about(format!("the tag {tag}")))
        }
        Err(fault) => Judgement::of_fault(&fault.clone().about(format!("the pinned tag {tag}")))
            .remedy_if_failed("Find out who removed it."),
    }]
}

fn platforms(case: &Case) -> Vec<Judgement> {
    let release = case.release;
    if case.rules.platforms.is_empty() || release.root.is_err() {
        return vec![Judgement::skipped(
            "no platform is required, or no image was read",
        )];
    }
    let unread_images = release
        .images
        .iter()
        .filter(|image| !image.platform.is_stated())
        .filter_map(|image| image.config.as_ref().err());
    let unread_entries = release
        .attachments
        .iter()
        .filter(|other| other.entry.platform.is_none())
        .filter_map(|other| other.outcome.as_ref().err());
    let doubt = unread_images
        .chain(unread_entries)
        .find(|fault| fault.blame == Blame::Unknown);
    let judge = |required: &Platform| {
        match (release.images.iter().any(|image| image.platform == *required), doubt) {
        (true, _) => Judgement::passed(format!("{required} is there")),
        (false, Some(fault)) => Judgement::unread(fault),
        (false, None) => Judgement::failed(format!("the required platform {required} is missing"))
            .contrast(list(&case.rules.platforms), list(release.images.iter().map(|image| &image.platform)))
            .remedy(format!("Add {required} to the build's platforms. If each is pushed by its own job, the last may have overwritten the tag.")),
    }
    };
    case.rules
        .platforms
        .iter()
        .map(|required| judge(required).on(required))
        .collect()
}

fn duplicates(case: &Case) -> Vec<Judgement> {
    let images = &case.release.images;
    let key = |image: &PlatformImage| {
        (
            image.platform.clone(),
            image
                .entry
                .annotations
                .contains_key("io.github.containers.compression.zstd"),
        )
    };
    let repeats = images
        .iter()
        .enumerate()
        .filter(|(_, image)| image.platform.is_stated() && image.platform.os != "windows");
    let repeats = repeats.filter_map(|(place, image)| {
        let first = images[..place]
            .iter()
            .find(|earlier| key(earlier) == key(image))?;
        let finding = Judgement::failed(format!("{} is listed twice", image.platform));
        let found = format!("{} and {}", first.entry.digest, image.entry.digest);
        Some(
            finding
                .on(&image.platform)
                .contrast("one image", found)
                .remedy("Build the index afresh, rather than appending to an old one."),
        )
    });
    if images.is_empty() {
        Vec::new()
    } else {
        unless_any(repeats, Judgement::passed("each platform is listed once"))
    }
}

fn config(case: &Case) -> Vec<Judgement> {
    let posing = case.release.attachments.iter().filter(|other| {
        other.outcome.is_ok()
            && !other.entry.is_attestation()
            && other.entry.artifact_type.is_none()
    });
    let posing = posing.filter_map(|other| {
        let platform = other.entry.platform.as_ref().filter(|platform| {
            platform.is_linux()
                && case
                    .release
                    .images
                    .iter()
                    .all(|image| image.platform != **platform)
        })?;
        let finding = Judgement::failed(format!(
            "the index lists {platform}, but what it points to is not a container image"
        ));
        Some(
            finding
                .on(platform)
                .in_manifest(&other.entry.digest)
                .remedy("Publish that platform again."),
        )
    });
    let images = case.each_image(|image| {
        let (listed, config) = match &image.config {
            Ok(config) => (&image.platform, config),
            Err(fault) => return [Judgement::unread(fault)],
        };
        let stated = &config.platform;
        let is_same_machine =
            (&listed.os, &listed.architecture) == (&stated.os, &stated.architecture);
        [match () {
            () if !stated.is_stated() => Judgement::failed("the config names no platform")
                .remedy("Set its os and architecture."),
            () if is_same_machine && (listed == stated || !config.states_variant) => {
                Judgement::passed(format!("the config says {listed} too"))
            }
            () => Judgement::failed(format!(
                "the index lists it as {listed}, but its config says {stated}"
            ))
            .contrast(listed, stated)
            .remedy(format!(
                "Build it with --platform {listed}, rather than relabelling it in the index."
            )),
        }]
    });
    images.into_iter().chain(posing).collect()
}

fn blobs(case: &Case) -> Vec<Judgement> {
    const REMEDY: &str =
        "Publish the release again, and keep clean-up jobs away from untagged manifests.";
    let images = case.each_image(|image| {
        let config = image.config.as_ref();
        let mut findings: Vec<Judgement> =
            config.err().map(Judgement::of_fault).into_iter().collect();
        let diff_ids = config.ok().map(|config| &config.diff_ids);
        if let Some(diff_ids) = diff_ids.filter(|diff_ids| diff_ids.len() != image.layers.len()) {
            findings.push(
                Judgement::failed("the config and the manifest list different numbers of layers")
                    .contrast(diff_ids.len(), image.layers.len()),
            );
        }
        for (place, layer) in image.layers.iter().enumerate() {
            let finding = match (
                &layer.diff_id,
                diff_ids.and_then(|diff_ids| diff_ids.get(place)),
            ) {
                (Err(fault), _) => Judgement::of_fault(fault),
                (Ok(Some(found)), Some(listed)) if found.algorithm() != listed.algorithm() => {
                    Judgement::unknown(format!(
                        "the diff ID of layer {} is not a sha256 one",
                        layer.blob.digest.short()
                    ))
                }
                (Ok(Some(found)), Some(listed)) if found != listed => Judgement::failed(format!(
                    "layer {} does not unpack to the diff ID in the config",
                    layer.blob.digest.short()
                ))
                .contrast(listed, found),
                _ => continue,
            };
            findings.push(finding.in_layer(&layer.blob.digest));
        }
        let fetched = image
            .layers
            .iter()
            .filter(|layer| !layer.blob.is_foreign() || image.contents.is_some())
            .count();
        let whole = Judgement::passed(format!(
            "the manifest, the config and {} are whole",
            count(fetched, "layer")
        ));
        unless_any(
            findings
                .into_iter()
                .map(|finding| finding.remedy_if_failed(REMEDY)),
            whole,
        )
    });
    let attachments = case
        .release
        .attachments
        .iter()
        .filter(|_| !case.release.images.is_empty())
        .map(|attachment| {
            let kind = if attachment.entry.is_attestation() {
                "the attestation"
            } else {
                "the entry"
            };
            let name = format!("{kind} {}", attachment.entry.digest.short());
            let finding = match &attachment.outcome {
                Ok(()) => Judgement::passed(format!("{name} is whole")),
                Err(fault) => {
                    Judgement::of_fault(&fault.clone().about(name)).remedy_if_failed(REMEDY)
                }
            };
            finding.in_manifest(&attachment.entry.digest)
        });
    images.into_iter().chain(attachments).collect()
}

fn unpack(case: &Case) -> Vec<Judgement> {
    case.each_contents(|image, contents| {
        vec![match &contents.rootfs.defect {
            None => Judgement::passed("the layers stack cleanly"),
            Some(defect) => {
                Judgement::failed(format!("a layer cannot be unpacked: {}", defect.message))
                    .in_layer(list(image.layer_digest(defect.layer)))
                    .remedy("Rebuild the layer so that it stands alone.")
            }
        }]
    })
}
