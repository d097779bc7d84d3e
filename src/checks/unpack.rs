//! A runtime can unpack each layer.

use super::case::{Case, unless_any};
use crate::paths::clip_path;
use crate::release::{Contents, PlatformImage};
use crate::report::Judgement;
use crate::text::{count, list};

pub fn unpack(case: &Case) -> Vec<Judgement> {
    case.each_contents(|image, contents| {
        let found = [
            defect(image, contents),
            late_whiteout(image, contents),
            nameless_whiteout(image, contents),
            repeated_path(image),
            overlong_history(image),
        ];
        unless_any(
            found.into_iter().flatten(),
            Judgement::passed("the layers stack cleanly"),
        )
    })
}

fn defect(image: &PlatformImage, contents: &Contents) -> Option<Judgement> {
    let defect = contents.rootfs.defect()?;
    let judgement = Judgement::failed(format!("a layer cannot be unpacked: {}", defect.message))
        .in_layer(list(image.layer_digest(defect.layer)))
        .remedy("Rebuild the layer so that it stands alone.");
    Some(judgement)
}

/// containerd makes a whiteout a file of the hidden name, which fails if one is there. In the
/// lowest layer it only deletes.
fn late_whiteout(image: &PlatformImage, contents: &Contents) -> Option<Judgement> {
    let layers = contents.rootfs.odd_whiteouts().enumerate();
    let all = layers.filter_map(|(place, odd)| Some((place, odd.late.as_ref()?)));
    let (place, path) = all.last()?;
    let stops_the_pull = place > 0;
    let effect = if stops_the_pull {
        "which containerd refuses"
    } else {
        "which is then lost"
    };
    let message = format!("a layer's /{path} follows the very file that it hides, {effect}");
    let judgement = Judgement::failed_if(stops_the_pull, message)
        .in_layer(list(image.layer_digest(place)))
        .remedy("Leave the whiteout or the file out of that layer.");
    Some(judgement)
}

fn nameless_whiteout(image: &PlatformImage, contents: &Contents) -> Option<Judgement> {
    let mut layers = contents.rootfs.odd_whiteouts().enumerate();
    let (place, path) = layers.find_map(|(place, odd)| Some((place, odd.nameless.as_ref()?)))?;
    let message = format!("a layer's /{path} is a whiteout of no file, which containerd refuses");
    let judgement = Judgement::warned(message)
        .in_layer(list(image.layer_digest(place)))
        .remedy("Leave it out of that layer.");
    Some(judgement)
}

fn repeated_path(image: &PlatformImage) -> Option<Judgement> {
    let mut layers = image.layers.iter();
    let (layer, path) = layers.find_map(|layer| Some((layer, layer.repeated.as_ref()?)))?;
    let path = clip_path(path);
    let message = format!("a layer lists /{path} twice, which Docker and CRI-O refuse");
    let judgement = Judgement::warned(message)
        .in_layer(&layer.blob.digest)
        .remedy("Write each path once in a layer. With Bazel's `flatten`, set `deduplicate`.");
    Some(judgement)
}

fn overlong_history(image: &PlatformImage) -> Option<Judgement> {
    let in_history = image.config.as_ref().ok()?.layers_in_history;
    if in_history <= image.layers.len() {
        return None;
    }
    let judgement =
        Judgement::warned("the config's history has too many layers, which Docker refuses")
            .contrast(count(image.layers.len(), "layer"), in_history)
            .remedy("Set `empty_layer` on each step of the history that adds none.");
    Some(judgement)
}
