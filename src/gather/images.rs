//! The blobs of each manifest: configs, layers and attestations.

use std::sync::Arc;

use futures::future::join_all;

use super::Reader;
use super::tree::Leaf;
use crate::binary::Machine;
use crate::fault::{Blame, Fault, Result};
use crate::limits::{Limit, Limits};
use crate::oci::{Descriptor, ImageConfig, Platform};
use crate::release::{Attachment, Contents, LayerFact, PlatformImage, Provenance};
use crate::rootfs::{Layer, Rootfs};
use crate::start::{self, Launch};
use crate::stop::blocking;

pub async fn config(reader: &Reader, leaf: &Leaf) -> Result<Arc<ImageConfig>> {
    let document = leaf
        .manifest
        .as_ref()
        .map_err(|fault| fault.clone().about("its manifest"))?;
    let manifest = document
        .image()
        .ok_or_else(|| Fault::broken("it is not an image"))?;
    reader
        .config(&manifest.config)
        .await
        .map_err(|fault| fault.about(format!("its config {}", manifest.config.digest.short())))
}

pub async fn platform(reader: &Reader, leaf: &Leaf) -> Result<Platform> {
    match &leaf.entry.platform {
        Some(platform) => Ok(platform.clone()),
        None => config(reader, leaf)
            .await
            .map(|config| config.platform.clone()),
    }
}

pub async fn image(reader: &Reader, leaf: &Leaf, executables: &[String]) -> PlatformImage {
    let blobs = leaf
        .manifest
        .as_ref()
        .ok()
        .and_then(|document| document.image())
        .map_or(&[][..], |manifest| &manifest.layers);
    // Layers start at once. Only where a foreign one hints at Windows do they wait to hear the platform.
    let is_linux = match &leaf.entry.platform {
        None if !blobs.iter().any(Descriptor::is_foreign) => true,
        _ => platform(reader, leaf)
            .await
            .is_ok_and(|platform| platform.is_linux()),
    };
    let (config, layers) = tokio::join!(
        config(reader, leaf),
        join_all(blobs.iter().map(|blob| layer(reader, blob, is_linux)))
    );
    let platform = platform(reader, leaf)
        .await
        .unwrap_or_else(|_| Platform::new("unknown", "unknown", ""));
    let facts = blobs.iter().zip(&layers).map(|(blob, layer)| LayerFact {
        blob: blob.clone(),
        diff_id: layer
            .as_ref()
            .map(|layer| layer.as_ref().map(|layer| layer.diff_id.clone()))
            .map_err(Clone::clone),
    });
    let facts = facts.collect();
    let contents = if platform.is_linux() || !platform.is_stated() {
        let (config, platform, executables, limits) = (
            config.clone(),
            platform.clone(),
            executables.to_vec(),
            reader.context.limits,
        );
        let inspect = move || {
            let layers: Vec<Option<Arc<Layer>>> = config
                .as_ref()
                .map_err(Clone::clone)
                .and(layers.into_iter().collect())?;
            inspect(
                &*config?,
                &platform,
                &layers.into_iter().flatten().collect::<Vec<_>>(),
                &executables,
                &limits,
            )
        };
        Some(blocking(inspect).await)
    } else {
        None
    };
    PlatformImage {
        platform,
        entry: leaf.entry.clone(),
        manifest: leaf.manifest.clone(),
        config,
        layers: facts,
        contents,
    }
}

async fn layer(reader: &Reader, blob: &Descriptor, is_linux: bool) -> Result<Option<Arc<Layer>>> {
    let read = match () {
        () if !is_linux && blob.is_foreign() => Ok(None),
        () if !is_linux => reader.whole(blob).await.map(|()| None),
        () if blob.media_type.ends_with("+encrypted") => Err(Fault::unknown("it is encrypted")),
        () => reader.layer(blob).await.map(Some),
    };
    read.map_err(|fault| match fault.blame {
        Blame::Missing if blob.is_foreign() => {
            Fault::unknown("it is kept outside the registry, where relproof does not follow")
        }
        _ => fault,
    })
    .map_err(|fault| fault.about(format!("layer {}", blob.digest.short())))
}

fn inspect(
    config: &ImageConfig,
    platform: &Platform,
    layers: &[Arc<Layer>],
    executables: &[String],
    limits: &Limits,
) -> Result<Contents> {
    let rootfs = Rootfs::new(layers, limits)?;
    let own = Launch::of_image(&config.process);
    let others = executables.iter().map(|path| Launch {
        argv: vec![Some(path.clone())],
        ..own.clone()
    });
    let chains = [own.clone()]
        .into_iter()
        .chain(others)
        .map(|launch| launch.follow(&rootfs, platform))
        .collect();
    let native = Machine::of(&platform.architecture);
    let strays = native
        .map(|native| start::strays(&rootfs, native, &own))
        .unwrap_or_default();
    Ok(Contents {
        rootfs,
        chains,
        strays,
    })
}

pub async fn attachment(reader: &Reader, leaf: &Leaf) -> Attachment {
    let blobs = leaf
        .manifest
        .iter()
        .filter_map(|document| document.image())
        .flat_map(|manifest| manifest.blobs());
    let digests = blobs.clone().map(|blob| blob.digest.clone()).collect();
    let read = join_all(blobs.map(|blob| async {
        let statement = statement(reader, blob).await;
        statement.map_err(|fault| fault.about(format!("blob {}", blob.digest.short())))
    }));
    let read = read.await;
    let faults = leaf
        .manifest
        .as_ref()
        .err()
        .into_iter()
        .chain(read.iter().filter_map(|read| read.as_ref().err()));
    let outcome = faults
        .min_by_key(|fault| fault.blame == Blame::Unknown)
        .map_or(Ok(()), |fault| Err(fault.clone()));
    Attachment {
        entry: leaf.entry.clone(),
        blobs: digests,
        outcome,
        provenance: read.into_iter().flatten().flatten().collect(),
    }
}

/// Reads a blob that may be provenance, and only verifies any other.
async fn statement(reader: &Reader, blob: &Descriptor) -> Result<Option<Result<Provenance>>> {
    let predicate = blob.annotations.get("in-toto.io/predicate-type");
    if blob.media_type != "application/vnd.in-toto+json"
        || predicate.is_some_and(|kind| !Provenance::is_predicate(kind))
    {
        return reader.whole(blob).await.map(|()| None);
    }
    let bytes = reader.store.bytes(blob, Limit::AttestationSize).await?;
    Ok(Provenance::parse(&bytes).map_err(Fault::broken).transpose())
}
