//! The index lists what it should, and all that it lists is there.

use super::case::{Case, unless_any};
use super::record::{Check, Run, Unchecked};
use super::unpack;
use crate::check_id::CheckId;
use crate::fault::{Blame, Fault};
use crate::oci::{Digest, Document, ImageConfig, ImageManifest, Platform, Source};
use crate::release::{Attachment, Image, LayerFact, PlatformImage};
use crate::report::Judgement;
use crate::spec::Role;
use crate::text::{count, list};

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::IndexRead,
        title: "The reference resolves to an image",
        about: "The reference is resolved once, and all else goes by the digest. One that is \
                not found is unknown, since that is no fault of a release. A companion that a \
                published release lacks fails.",
        blind: "What the tag points to a moment later, or at another mirror.",
        gap: None,
        run: Run::PerImage(read),
    },
    Check {
        id: CheckId::IndexPin,
        title: "A pinned tag has not moved",
        about: "With `NAME:TAG@DIGEST`, the tag still points to that digest.",
        blind: "A tag that moved and came back.",
        gap: None,
        run: Run::PerImage(pin),
    },
    Check {
        id: CheckId::IndexPlatforms,
        title: "The required platforms are there",
        about: "Platforms compare as containerd normalises them: `arm64/v8` is `arm64`, and \
                `amd64/v3` is not `amd64`. Attestations are not platforms.",
        blind: "A platform that nobody required.",
        gap: Some(Unchecked {
            what: "required platforms",
            remedy: "give --require-platform",
        }),
        run: Run::PerImage(platforms),
    },
    Check {
        id: CheckId::IndexDuplicates,
        title: "No platform is listed twice",
        about: "With two images for one platform, runtimes differ in which they take. A zstd \
                copy beside a gzip one, and Windows images for several versions, are not \
                duplicates.",
        blind: "Differences in `os.features`.",
        gap: None,
        run: Run::PerImage(duplicates),
    },
    Check {
        id: CheckId::IndexConfig,
        title: "The index and each config agree on the platform",
        about: "A runtime chooses by the index and then trusts the config. A config may leave \
                the variant out. The first entry for a platform has to be an image, whatever its \
                annotations say.",
        blind: "Both being wrong in the same way, which `binary.architecture` catches.",
        gap: None,
        run: Run::PerImage(config),
    },
    Check {
        id: CheckId::IndexBlobs,
        title: "Every child and blob exists and is whole",
        about: "Each manifest, config, layer and attestation is read to its last byte, and its \
                size, digest and diff ID are checked. Damage counts against the release only if \
                a registry sends the same wrong bytes three times.",
        blind: "Foreign layers, which are never fetched. A layer that several images share in one \
                registry is read once, and the other repositories are only asked for its size.",
        gap: None,
        run: Run::PerImage(blobs),
    },
    Check {
        id: CheckId::IndexUnpack,
        title: "A runtime can unpack each layer",
        about: "Runtimes unpack each layer into an empty folder, so a hard link to a file of \
                another layer, an entry under a file, or a whiteout after the file that it hides, \
                stops the pull. A path that a layer lists twice, a whiteout of no name, or a \
                history of more layers than there are, stops only some runtimes, and warns.",
        blind: "The node's free space, and limits on depth of its storage driver. Runtimes differ \
                on an opaque root, and on a whiteout before a file of the same name. There it \
                follows the image specification.",
        gap: None,
        run: Run::PerImage(unpack::unpack),
    },
];

const REPUBLISH: &str =
    "Publish the release again, and keep clean-up jobs away from untagged manifests.";

fn read(case: &Case) -> Vec<Judgement> {
    let source = &case.image_spec.source;
    vec![match &case.image.root {
        Ok(root) if case.image.platforms.is_empty() => judge_imageless(root, case.image, source),
        Ok(root) => Judgement::passed(format!("{source} is {}", root.digest)),
        Err(fault) if fault.blame == Blame::Missing && case.image_spec.role == Role::Implied => {
            judge_absent_companion(case, &fault.clone().about(source))
        }
        Err(fault) => judge_unread_root(&fault.clone().about(source)),
    }]
}

/// A published release lacks it. Beside a candidate, it may only be waiting somewhere else.
fn judge_absent_companion(case: &Case, fault: &Fault) -> Judgement {
    let is_published = case
        .whole()
        .main()
        .is_some_and(|main| main.image_spec.published_reference().is_some());
    let judgement = if is_published {
        Judgement::of_fault(fault)
    } else {
        Judgement::unread(fault)
    };
    let name = case.image_spec.title();
    judgement.remedy(format!(
        "Publish this companion under the same tag, or say where it is with --with {name}=REF."
    ))
}

fn judge_unread_root(fault: &Fault) -> Judgement {
    match fault.blame {
        Blame::Broken => Judgement::of_fault(fault).remedy("Publish it again."),
        Blame::Missing => Judgement::unread(fault)
            .remedy("Check the name and the tag, and that publishing has finished."),
        Blame::Unknown => Judgement::unread(fault),
    }
}

fn judge_imageless(root: &Document, image: &Image, source: &Source) -> Judgement {
    if let Some(fault) = image
        .attachments
        .iter()
        .find_map(|other| other.outcome.as_ref().err())
    {
        return Judgement::of_fault(&fault.clone().about(source));
    }
    if root.image().is_some_and(ImageManifest::is_chart) {
        return Judgement::unknown(format!("{source} is a Helm chart"))
            .remedy("Name the image, and give the chart with --chart.");
    }
    Judgement::failed(format!("{source} holds no container image"))
        .remedy("Publish the image again.")
}

fn pin(case: &Case) -> Vec<Judgement> {
    let (Source::Registry(reference), Some(now)) =
        (&case.image_spec.source, &case.image.pinned_tag)
    else {
        return vec![Judgement::skipped(
            "the reference does not pin a tag to a digest",
        )];
    };
    let tag = reference.tag.as_deref().unwrap_or_default();
    vec![match now {
        Ok(now) if Some(now) == reference.digest.as_ref() => {
            Judgement::passed(format!("the tag {tag} still points to {now}"))
        }
        Ok(now) => Judgement::failed(format!("the tag {tag} has moved since it was pinned"))
            .contrast(list(&reference.digest), now)
            .remedy("Find out who pushed it again, and verify what it now points to."),
        // With the digest unreadable too, the whole reference may be a slip.
        Err(fault) if case.image.root.is_err() => {
            Judgement::unread(&fault.clone().about(format!("the tag {tag}")))
        }
        Err(fault) => Judgement::of_fault(&fault.clone().about(format!("the pinned tag {tag}")))
            .remedy_if_failed("Find out who removed it."),
    }]
}

fn platforms(case: &Case) -> Vec<Judgement> {
    let required = &case.image_spec.platforms;
    if required.is_empty() || case.image.root.is_err() {
        return vec![Judgement::skipped(
            "no platform is required, or no image was read",
        )];
    }
    let present: Vec<&Platform> = case
        .image
        .platforms
        .iter()
        .map(|image| &image.platform)
        .collect();
    let judge = |platform: &Platform| {
        if present.contains(&platform) {
            return Judgement::passed(format!("{platform} is there"));
        }
        if let Some(fault) = entry_of_unknown_platform(case.image) {
            return Judgement::unread(fault);
        }
        Judgement::failed(format!("the required platform {platform} is missing"))
            .contrast(list(required), list(&present))
            .remedy(format!(
                "Add {platform} to the build's platforms. If each is pushed by its \
                             own job, the last may have overwritten the tag."
            ))
    };
    required
        .iter()
        .map(|platform| judge(platform).on(platform))
        .collect()
}

/// Why an entry that could be for any platform was not read.
fn entry_of_unknown_platform(image: &Image) -> Option<&Fault> {
    let unstated = image
        .platforms
        .iter()
        .filter(|image| !image.platform.is_stated());
    let unlisted = image
        .attachments
        .iter()
        .filter(|other| other.entry.platform.is_none());
    let of_configs = unstated.filter_map(|image| image.config.as_ref().err());
    let of_entries = unlisted.filter_map(|other| other.outcome.as_ref().err());
    of_configs
        .chain(of_entries)
        .find(|fault| fault.blame == Blame::Unknown)
}

fn duplicates(case: &Case) -> Vec<Judgement> {
    let images = &case.image.platforms;
    if images.is_empty() {
        return Vec::new();
    }
    let mut repeats = Vec::new();
    for (place, image) in images.iter().enumerate() {
        if let Some(first) = images[..place]
            .iter()
            .find(|earlier| is_duplicate(earlier, image))
        {
            let repeat = Judgement::failed(format!("{} is listed twice", image.platform))
                .on(&image.platform)
                .contrast(
                    "one image",
                    format!("{} and {}", first.entry.digest, image.entry.digest),
                )
                .remedy("Build the index afresh, rather than appending to an old one.");
            repeats.push(repeat);
        }
    }
    unless_any(repeats, Judgement::passed("each platform is listed once"))
}

fn is_duplicate(a: &PlatformImage, b: &PlatformImage) -> bool {
    let is_zstd_copy = |image: &PlatformImage| {
        image
            .entry
            .annotations
            .contains_key("io.github.containers.compression.zstd")
    };
    let may_repeat = !a.platform.is_stated() || a.platform.os == "windows";
    !may_repeat && a.platform == b.platform && is_zstd_copy(a) == is_zstd_copy(b)
}

fn config(case: &Case) -> Vec<Judgement> {
    let mut judgements =
        case.each_config(|image, config| vec![judge_config(&image.platform, config)]);
    let attachments = case.image.attachments.iter();
    judgements.extend(attachments.filter_map(|other| judge_non_image(other, case.image)));
    judgements
}

fn judge_config(listed: &Platform, config: &ImageConfig) -> Judgement {
    let stated = &config.platform;
    if !stated.is_stated() {
        return Judgement::failed("the config names no platform")
            .remedy("Set its os and architecture.");
    }
    let is_same_machine = listed.os == stated.os && listed.architecture == stated.architecture;
    if is_same_machine && (listed == stated || !config.states_variant) {
        return Judgement::passed(format!("the config says {listed} too"));
    }
    Judgement::failed(format!(
        "the index lists it as {listed}, but its config says {stated}"
    ))
    .contrast(listed, stated)
    .remedy(format!(
        "Build it with --platform {listed}, rather than relabelling it in the index."
    ))
}

/// A runtime takes the first entry for its platform, whatever that holds. An artifact that says
/// what it is does harm only by standing before an image.
fn judge_non_image(other: &Attachment, whole: &Image) -> Option<Judgement> {
    let platform = other.entry.platform.as_ref()?;
    if other.outcome.is_err() || !platform.is_linux() {
        return None;
    }
    let is_declared = other.entry.is_attestation() || other.entry.artifact_type.is_some();
    let mut images = whole.platforms.iter();
    let does_harm = if images.any(|image| image.platform == *platform) {
        first_entry_for(platform, whole) == Some(&other.entry.digest)
    } else {
        !is_declared
    };
    if !does_harm {
        return None;
    }
    let message =
        format!("the index lists {platform}, but what it points to is not a container image");
    Some(
        Judgement::failed(message)
            .on(platform)
            .in_manifest(&other.entry.digest)
            .remedy("Publish that platform again."),
    )
}

fn first_entry_for<'a>(platform: &Platform, whole: &'a Image) -> Option<&'a Digest> {
    let mut entries = whole.indexes.iter().flat_map(|index| index.children());
    let first = entries.find(|entry| entry.platform.as_ref() == Some(platform))?;
    Some(&first.digest)
}

fn blobs(case: &Case) -> Vec<Judgement> {
    let mut judgements = case.each_platform(judge_blobs);
    // With no platform, `index.read` has said what there is to say of the other entries.
    if !case.image.platforms.is_empty() {
        judgements.extend(case.image.attachments.iter().map(judge_attachment));
    }
    judgements
        .into_iter()
        .map(|judgement| judgement.remedy_if_failed(REPUBLISH))
        .collect()
}

fn judge_blobs(image: &PlatformImage) -> Vec<Judgement> {
    let mut wrong = Vec::new();
    let diff_ids = image
        .config
        .as_ref()
        .map_or(&[][..], |config| &config.diff_ids);
    match &image.config {
        Err(fault) => wrong.push(Judgement::of_fault(fault)),
        Ok(_) if diff_ids.len() != image.layers.len() => wrong.push(
            Judgement::failed("the config and the manifest list different numbers of layers")
                .contrast(diff_ids.len(), image.layers.len()),
        ),
        Ok(_) => {}
    }
    for (place, layer) in image.layers.iter().enumerate() {
        let judgement = judge_layer(layer, diff_ids.get(place));
        wrong.extend(judgement.map(|judgement| judgement.in_layer(&layer.blob.digest)));
    }
    let was_fetched = |layer: &&LayerFact| !layer.blob.is_foreign() || image.contents.is_some();
    let fetched = count(image.layers.iter().filter(was_fetched).count(), "layer");
    unless_any(
        wrong,
        Judgement::passed(format!("the manifest, the config and {fetched} are whole")),
    )
}

/// `None` if nothing is wrong with it.
fn judge_layer(layer: &LayerFact, listed: Option<&Digest>) -> Option<Judgement> {
    let found = match &layer.diff_id {
        Ok(found) => found.as_ref()?,
        Err(fault) => return Some(Judgement::of_fault(fault)),
    };
    let listed = listed?;
    let name = layer.blob.digest.short();
    if found.algorithm() != listed.algorithm() {
        return Some(Judgement::unknown(format!(
            "the diff ID of layer {name} is not a sha256 one"
        )));
    }
    let message = format!("layer {name} does not unpack to the diff ID in the config");
    (found != listed).then(|| Judgement::failed(message).contrast(listed, found))
}

fn judge_attachment(attachment: &Attachment) -> Judgement {
    let kind = if attachment.entry.is_attestation() {
        "the attestation"
    } else {
        "the entry"
    };
    let name = format!("{kind} {}", attachment.entry.digest.short());
    let judgement = match &attachment.outcome {
        Ok(()) => Judgement::passed(format!("{name} is whole")),
        Err(fault) => Judgement::of_fault(&fault.clone().about(name)),
    };
    judgement.in_manifest(&attachment.entry.digest)
}
