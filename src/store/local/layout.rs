//! An OCI image layout.

use std::collections::HashMap;

use super::contents::{Local, Opened};
use super::files::Files;
use super::saved_index::{self, INDEX_FILE};
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::oci::{self, Descriptor, Digest, Document, media};

pub fn read(files: Files, tag: Option<&str>, limits: &Limits) -> Result<Opened> {
    let index = read_index(&files, limits).map_err(|fault| fault.about(INDEX_FILE))?;
    let whole_index = index.descriptor();
    let local = Local {
        files,
        entries: index.children().to_vec(),
        paths: HashMap::new(),
        top: Some(index),
    };
    let root = match tag {
        Some(tag) => local.tagged(tag)?.clone(),
        None => only_image(&local, whole_index)?,
    };
    if saved_index::is_partial(&root, &local.files, limits) {
        return Err(
            Fault::unknown("`docker save` left out what Docker had not pulled").remedy(
                "Use docker-archive: for the platforms that it holds, or name the registry.",
            ),
        );
    }
    Ok(Opened { local, root })
}

fn read_index(files: &Files, limits: &Limits) -> Result<Document> {
    let remedy = "An OCI layout has one. For the output of `docker save`, use docker-archive:.";
    let bytes = files
        .read(INDEX_FILE, Limit::ManifestSize, limits)
        .map_err(|fault| fault.remedy(remedy))?;
    Document::parse(Digest::of(&bytes), bytes).map_err(Fault::unknown)
}

/// What a layout stands for when no tag is given.
fn only_image(local: &Local, whole_index: Descriptor) -> Result<Descriptor> {
    let mut images = local.entries().iter().filter(|entry| !is_attachment(entry));
    let Some(first) = images.next() else {
        return Err(Fault::unknown("it holds no image"));
    };
    if images.all(|other| other.digest == first.digest) {
        return Ok(first.clone());
    }
    // Some builders write the platforms straight into index.json.
    if local.tags().is_empty() {
        return Ok(whole_index);
    }
    Err(Fault::unknown("it holds several images").remedy(local.tag_advice()))
}

/// A signature or other artifact kept beside the image.
fn is_attachment(entry: &Descriptor) -> bool {
    let artifact_type = entry.artifact_type.as_deref();
    let is_artifact = artifact_type.is_some_and(|kind| !media::is_image_config(kind));
    let tag = entry.annotations.get(oci::REF_NAME);
    let is_named_for_a_digest = tag.is_some_and(|tag| tag.starts_with("sha256-"));
    is_artifact || is_named_for_a_digest
}
