//! The format of `docker save`, presented as an OCI image.

use std::collections::HashMap;
use std::fs::File;
use std::time::Duration;

use serde::Deserialize;

use super::contents::{Local, MOST_NAMES_SHOWN, Opened};
use super::files::Files;
use super::saved_index::{self, LISTING_FILE};
use super::slice::Slice;
use crate::archive::Compression;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::mismatch::explain_json;
use crate::oci::{Descriptor, Digest, Document, ImageConfig, Reference, media};
use crate::text::list;
use crate::tools::DOCKER;

/// The containerd image store says this of an image that it has only for another platform.
const NOT_FOR_THIS_PLATFORM: &str = "unable to create manifests file";
const SAVE_TIME: Duration = Duration::from_secs(30 * 60);
/// The hex digits of an image's id that `docker images` shows.
const SHORT_ID_LENGTH: usize = 12;

/// One image of the listing. Its config and layers are paths in the archive.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SavedImage {
    config: String,
    repo_tags: Option<Vec<String>>,
    layers: Option<Vec<String>>,
}

impl SavedImage {
    fn names(&self) -> &[String] {
        self.repo_tags.as_deref().unwrap_or_default()
    }

    /// `wanted` is a whole reference, or a tag alone.
    fn is_named(&self, wanted: &str) -> bool {
        let whole = wanted.parse::<Reference>().ok();
        self.names()
            .iter()
            .filter_map(|name| name.parse::<Reference>().ok())
            .any(|name| whole.as_ref() == Some(&name) || name.tag.as_deref() == Some(wanted))
    }
}

/// Has the daemon write the image to a temporary file.
pub async fn save(name: &str, context: &Context) -> Result<File> {
    // Without a tag, `docker save` would write every tag of the repository.
    let is_id = name.len() >= SHORT_ID_LENGTH && name.bytes().all(|b| b.is_ascii_hexdigit());
    let name = if Reference::is_bare(name) && !is_id {
        format!("{name}:latest")
    } else {
        name.to_owned()
    };
    match save_with(&[], &name, context).await {
        Err(fault) if fault.message.contains(NOT_FOR_THIS_PLATFORM) => {
            let format = "--format={{.Os}}/{{.Architecture}}{{with .Variant}}/{{.}}{{end}}";
            let inspect = DOCKER.run(["image", "inspect", format, "--", &name]);
            let platform = inspect.output(&context.stop).await?;
            save_with(&[format!("--platform={}", platform.trim())], &name, context).await
        }
        saved => saved,
    }
}

async fn save_with(options: &[String], name: &str, context: &Context) -> Result<File> {
    let file = tempfile::tempfile().map_err(Fault::scratch)?;
    let run = DOCKER
        .run(["save"])
        .args(options)
        .args(["--", name])
        .writing(file.try_clone().map_err(Fault::scratch)?);
    run.timeout(SAVE_TIME).output(&context.stop).await?;
    Ok(file)
}

/// An image of one platform is given a manifest, since the archive may have none.
pub fn read(files: Files, tag: Option<&str>, limits: &Limits) -> Result<Opened> {
    let listing = read_listing(&files, limits).map_err(|fault| fault.about(LISTING_FILE))?;
    let image = choose(listing, tag)?;
    let config_bytes = files
        .read(&image.config, Limit::ConfigSize, limits)
        .map_err(|fault| fault.about(&image.config))?;
    let diff_ids = ImageConfig::parse(&config_bytes)
        .map(|config| config.diff_ids)
        .unwrap_or_default();
    let config = Descriptor::of(media::CONFIG, &config_bytes);

    let mut paths = HashMap::from([(config.digest.clone(), image.config)]);
    let mut layers = Vec::new();
    for (position, path) in image.layers.unwrap_or_default().into_iter().enumerate() {
        let content = files.slice(&path).map_err(|fault| fault.about(&path))?;
        let layer = describe_layer(content, diff_ids.get(position))?;
        paths.insert(layer.digest.clone(), path);
        layers.push(layer);
    }

    let top = match saved_index::with_config(&config.digest, &files, limits) {
        Some(index) => index,
        None => Document::manifest_of(&config, &layers).map_err(Fault::unknown)?,
    };
    Ok(Opened {
        root: top.descriptor(),
        local: Local {
            files,
            entries: Vec::new(),
            paths,
            top: Some(top),
        },
    })
}

fn read_listing(files: &Files, limits: &Limits) -> Result<Vec<SavedImage>> {
    let remedy = "The output of `docker save` has one. For an OCI archive, use oci-archive:.";
    let bytes = files
        .read(LISTING_FILE, Limit::ManifestSize, limits)
        .map_err(|fault| fault.remedy(remedy))?;
    serde_json::from_slice(&bytes).map_err(|error| Fault::unknown(explain_json(&error)))
}

fn choose(mut images: Vec<SavedImage>, tag: Option<&str>) -> Result<SavedImage> {
    let names = images.iter().flat_map(SavedImage::names);
    let shown = list(names.take(MOST_NAMES_SHOWN));
    if let Some(wanted) = tag {
        images.retain(|image| image.is_named(wanted));
    }
    if images.len() != 1 {
        let fault = Fault::unknown(format!("{} of its images match", images.len()));
        return Err(fault.remedy(format!("Name one after a colon: {shown}.")));
    }
    Ok(images.remove(0))
}

/// The digest of an uncompressed layer is its diff id, which saves a pass over its bytes.
fn describe_layer(content: Slice, diff_id: Option<&Digest>) -> Result<Descriptor> {
    let size = content.size();
    let compression = Compression::of(&content.clone().take(Compression::LONGEST_MAGIC)?);
    let digest = match diff_id {
        Some(diff_id) if compression == Compression::None => diff_id.clone(),
        _ => content.digest()?,
    };
    let media_type = format!("{}{}", media::LAYER, compression.suffix());
    Ok(Descriptor::new(&media_type, digest, size))
}
