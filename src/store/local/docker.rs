//! The format of `docker save`, presented as an OCI image.

use std::collections::HashMap;
use std::fs::File;
use std::time::Duration;

use bytes::Bytes;
use serde::Deserialize;

use super::Local;
use super::files::Files;
use crate::archive::Compression;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::oci::{Descriptor, Hasher, ImageConfig, Reference, media};
use crate::text::list;
use crate::tools::DOCKER;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Saved {
    config: String,
    repo_tags: Option<Vec<String>>,
    layers: Option<Vec<String>>,
}

pub async fn save(name: &str, context: &Context) -> Result<File> {
    let file = tempfile::tempfile().map_err(Fault::scratch)?;
    // Without a tag, `docker save` would write every tag of the repository.
    let is_id = name.len() >= 12 && name.bytes().all(|b| b.is_ascii_hexdigit());
    let name = if Reference::is_bare(name) && !is_id {
        format!("{name}:latest")
    } else {
        name.to_owned()
    };
    let run = DOCKER
        .run(["save", "--", &name])
        .writing(file.try_clone().map_err(Fault::scratch)?);
    run.timeout(Duration::from_secs(1800))
        .output(&context.stop)
        .await?;
    Ok(file)
}

pub fn read(files: Files, tag: Option<&str>, limits: &Limits) -> Result<(Local, Descriptor)> {
    let listing = files
        .read("manifest.json", Limit::ManifestSize, limits)
        .map_err(|fault| {
            fault.about("manifest.json").remedy(
                "The output of `docker save` has one. For an OCI archive, use oci-archive:.",
            )
        })?;
    let images = serde_json::from_slice(&listing)
        .map_err(|error| Fault::unknown(format!("manifest.json: {error}")))?;
    let image = choose(images, tag)?;
    let config_bytes = files
        .read(&image.config, Limit::ConfigSize, limits)
        .map_err(|fault| fault.about(&image.config))?;
    let diff_ids = ImageConfig::parse(&config_bytes)
        .map(|config| config.diff_ids)
        .unwrap_or_default();
    let config = Descriptor::of(media::CONFIG, &config_bytes);
    let mut paths = HashMap::from([(config.digest.clone(), image.config)]);
    let mut layers = Vec::new();
    for (place, path) in image.layers.unwrap_or_default().into_iter().enumerate() {
        let mut slice = files.slice(&path).map_err(|fault| fault.about(&path))?;
        let size = slice.size;
        let layer = match (
            Compression::of(&slice.clone().take(4)?),
            diff_ids.get(place),
        ) {
            (Compression::None, Some(diff_id)) => {
                Descriptor::new(media::LAYER, diff_id.clone(), size)
            }
            (compression, _) => {
                let mut hasher = Hasher::default();
                while slice.size > 0 {
                    hasher.update(&slice.take(1 << 20)?);
                }
                Descriptor::new(
                    &format!("{}{}", media::LAYER, compression.suffix()),
                    hasher.finish(),
                    size,
                )
            }
        };
        paths.insert(layer.digest.clone(), path);
        layers.push(layer);
    }
    let manifest = serde_json::json!({"schemaVersion": 2, "mediaType": media::MANIFEST, "config": config, "layers": layers});
    let manifest = Bytes::from(manifest.to_string());
    let root = Descriptor::of(media::MANIFEST, &manifest);
    Ok((
        Local {
            files,
            entries: Vec::new(),
            paths,
            made: Some((root.digest.clone(), manifest)),
        },
        root,
    ))
}

fn choose(mut images: Vec<Saved>, tag: Option<&str>) -> Result<Saved> {
    let names: Vec<String> = images
        .iter()
        .flat_map(|image| image.repo_tags.clone().unwrap_or_default())
        .collect();
    if let Some(wanted) = tag {
        let is_wanted = |name: &String| {
            name.parse::<Reference>().is_ok_and(|name| {
                Ok(&name) == wanted.parse().as_ref() || name.tag.as_deref() == tag
            })
        };
        images.retain(|image| image.repo_tags.iter().flatten().any(is_wanted));
    }
    <[Saved; 1]>::try_from(images)
        .map(|[image]| image)
        .map_err(|images| {
            Fault::unknown(format!("{} of its images match", images.len())).remedy(format!(
                "Name one after a colon: {}.",
                list(names.iter().take(20))
            ))
        })
}
