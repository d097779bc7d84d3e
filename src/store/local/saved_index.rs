//! What `docker save` writes from the containerd image store: an OCI layout that keeps an image's
//! whole index, and only the platforms that Docker has. Its `manifest.json` names just one of them.

use super::files::Files;
use crate::limits::{Limit, Limits};
use crate::oci::{Descriptor, Digest, Document, Platform};

pub const INDEX_FILE: &str = "index.json";
pub const LISTING_FILE: &str = "manifest.json";

/// The index of the image that has this config, cut down to what is there. `None` unless that is
/// more than one platform.
pub fn with_config(config: &Digest, files: &Files, limits: &Limits) -> Option<Document> {
    let bytes = files.read(INDEX_FILE, Limit::ManifestSize, limits).ok()?;
    let top = Document::parse(Digest::of(&bytes), bytes).ok()?;
    let has_config = |entry: &Descriptor| {
        let manifest = document(entry, files, limits);
        manifest.is_some_and(|it| {
            it.image()
                .is_some_and(|image| image.config.digest == *config)
        })
    };
    let mut indexes = top
        .children()
        .iter()
        .filter_map(|entry| document(entry, files, limits));
    let index = indexes.find(|index| index.children().iter().any(has_config))?;

    let mut held = index.children().to_vec();
    held.retain(|entry| is_held(entry, files, limits));
    let digests: Vec<Digest> = held.iter().map(|entry| entry.digest.clone()).collect();
    held.retain(|entry| {
        entry
            .attested()
            .is_none_or(|subject| digests.contains(&subject))
    });
    let platforms = held.iter().filter_map(|entry| entry.platform.as_ref());
    if platforms
        .filter(|platform| Platform::is_stated(platform))
        .count()
        < 2
    {
        return None;
    }
    if held.len() == index.children().len() {
        return Some(index);
    }
    Document::index_of(&held).ok()
}

/// Whether Docker wrote this layout, and left out some of what `root` lists.
pub fn is_partial(root: &Descriptor, files: &Files, limits: &Limits) -> bool {
    let lacks_some = |index: Document| {
        index
            .children()
            .iter()
            .any(|entry| !is_held(entry, files, limits))
    };
    files.slice(LISTING_FILE).is_ok() && document(root, files, limits).is_some_and(lacks_some)
}

fn is_held(entry: &Descriptor, files: &Files, limits: &Limits) -> bool {
    document(entry, files, limits).is_some_and(|document| {
        let mut blobs = document.image().into_iter().flat_map(|image| image.blobs());
        blobs.all(|blob| files.slice(&blob.digest.layout_path()).is_ok())
    })
}

fn document(entry: &Descriptor, files: &Files, limits: &Limits) -> Option<Document> {
    let bytes = files
        .read(&entry.digest.layout_path(), Limit::ManifestSize, limits)
        .ok()?;
    Document::parse(entry.digest.clone(), bytes).ok()
}
