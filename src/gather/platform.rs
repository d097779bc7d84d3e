//! The blobs of one manifest: a platform's config and layers, or an attestation.

use std::sync::Arc;

use futures::future::join_all;

use super::reader::Reader;
use super::tree::Leaf;
use crate::binary::Machine;
use crate::fault::{Blame, Fault, Result};
use crate::limits::{Limit, Limits};
use crate::oci::{Descriptor, ImageConfig, ImageManifest, Platform};
use crate::release::{Attachment, Contents, LayerFact, PlatformImage, Provenance};
use crate::rootfs::{Layer, Rootfs};
use crate::start::{self, Launch};

/// `None` for a layer that is not unpacked.
type ReadLayer = Result<Option<Arc<Layer>>>;

#[derive(Clone, Copy)]
enum LayerUse {
    Unpack,
    /// For an operating system whose files are not inspected.
    OnlyHash,
}

pub async fn config(reader: &Reader, leaf: &Leaf) -> Result<Arc<ImageConfig>> {
    let document = leaf
        .manifest
        .as_ref()
        .map_err(|fault| fault.clone().about("its manifest"))?;
    let manifest = document
        .image()
        .ok_or_else(|| Fault::broken("it is not an image"))?;
    let config = reader.config(&manifest.config).await;
    config.map_err(|fault| fault.about(format!("its config {}", manifest.config.digest.short())))
}

/// As the index lists it, or else as its config states it.
pub async fn platform(reader: &Reader, leaf: &Leaf) -> Result<Platform> {
    match &leaf.entry.platform {
        Some(platform) => Ok(platform.clone()),
        None => Ok(config(reader, leaf).await?.platform.clone()),
    }
}

pub async fn platform_image(reader: &Reader, leaf: &Leaf, executables: &[String]) -> PlatformImage {
    let blobs = leaf
        .readable_manifest()
        .map_or(&[][..], |manifest| &manifest.layers);
    let layer_use = layer_use(reader, leaf, blobs).await;
    let read_layers = join_all(blobs.iter().map(|blob| layer(reader, blob, layer_use)));
    let (config, layers) = tokio::join!(config(reader, leaf), read_layers);
    let platform = platform(reader, leaf)
        .await
        .unwrap_or_else(|_| Platform::new("unknown", "unknown", ""));
    let layer_facts = blobs
        .iter()
        .zip(&layers)
        .map(|(blob, layer)| layer_fact(blob, layer))
        .collect();

    let mut contents = None;
    if platform.is_linux() || !platform.is_stated() {
        let inspection = Inspection {
            config: config.clone(),
            platform: platform.clone(),
            layers,
            executables: executables.to_vec(),
            limits: reader.context.limits,
        };
        contents = Some(
            reader
                .context
                .stop
                .guard_blocking(|| inspection.run())
                .await,
        );
    }
    PlatformImage {
        platform,
        entry: leaf.entry.clone(),
        manifest: leaf.manifest.clone(),
        config,
        layers: layer_facts,
        contents,
    }
}

/// Layers start at once. Only where a foreign one hints at Windows do they wait for the config.
async fn layer_use(reader: &Reader, leaf: &Leaf, blobs: &[Descriptor]) -> LayerUse {
    if leaf.entry.platform.is_none() && !blobs.iter().any(Descriptor::is_foreign) {
        return LayerUse::Unpack;
    }
    match platform(reader, leaf).await {
        Ok(platform) if platform.is_linux() => LayerUse::Unpack,
        _ => LayerUse::OnlyHash,
    }
}

async fn layer(reader: &Reader, blob: &Descriptor, layer_use: LayerUse) -> ReadLayer {
    let read = match layer_use {
        LayerUse::OnlyHash if blob.is_foreign() => Ok(None),
        LayerUse::OnlyHash => reader.whole(blob).await.map(|()| None),
        LayerUse::Unpack if blob.media_type.ends_with("+encrypted") => {
            Err(Fault::unknown("it is encrypted"))
        }
        LayerUse::Unpack => reader.layer(blob).await.map(Some),
    };
    read.map_err(|mut fault| {
        if fault.blame == Blame::Missing && blob.is_foreign() {
            fault =
                Fault::unknown("it is kept outside the registry, where relproof does not follow");
        }
        fault.about(format!("layer {}", blob.digest.short()))
    })
}

fn layer_fact(blob: &Descriptor, layer: &ReadLayer) -> LayerFact {
    let diff_id = layer.clone().map(|layer| Some(layer?.diff_id.clone()));
    LayerFact {
        blob: blob.clone(),
        diff_id,
        repeated: layer
            .iter()
            .flatten()
            .find_map(|layer| layer.repeated.clone()),
    }
}

/// Stacks the layers and follows the start chains. It owns its inputs, to run on another thread.
struct Inspection {
    config: Result<Arc<ImageConfig>>,
    platform: Platform,
    layers: Vec<ReadLayer>,
    executables: Vec<String>,
    limits: Limits,
}

impl Inspection {
    fn run(self) -> Result<Contents> {
        let config = self.config?;
        let layers: Vec<Arc<Layer>> = self
            .layers
            .into_iter()
            .filter_map(Result::transpose)
            .collect::<Result<_>>()?;
        let rootfs = Rootfs::new(&layers, &self.limits)?;
        let own = Launch::of_image(&config.process);
        let chains = start::chains(&config.process, &self.executables, &rootfs, &self.platform);
        let native = Machine::of(&self.platform.architecture);
        let strays = native
            .map(|native| start::strays(&rootfs, native, &own))
            .unwrap_or_default();
        Ok(Contents {
            rootfs,
            chains,
            strays,
        })
    }
}

pub async fn attachment(reader: &Reader, leaf: &Leaf) -> Attachment {
    let blobs: Vec<&Descriptor> = leaf
        .readable_manifest()
        .into_iter()
        .flat_map(ImageManifest::blobs)
        .collect();
    let read = join_all(blobs.iter().map(|blob| statement(reader, blob))).await;
    let mut faults: Vec<Fault> = leaf.manifest.clone().err().into_iter().collect();
    let mut provenance = Vec::new();
    for (blob, statement) in blobs.iter().zip(read) {
        match statement {
            Ok(statement) => provenance.extend(statement),
            Err(fault) => faults.push(fault.about(format!("blob {}", blob.digest.short()))),
        }
    }
    // What is certainly wrong says more than what could not be read.
    let most_telling = faults
        .into_iter()
        .min_by_key(|fault| fault.blame == Blame::Unknown);
    Attachment {
        entry: leaf.entry.clone(),
        blobs: blobs.iter().map(|blob| blob.digest.clone()).collect(),
        outcome: most_telling.map_or(Ok(()), Err),
        provenance,
    }
}

/// Reads a blob that may be provenance, and only verifies any other. The inner fault is that of
/// provenance which is whole and does not parse.
async fn statement(reader: &Reader, blob: &Descriptor) -> Result<Option<Result<Provenance>>> {
    let predicate = blob.annotations.get("in-toto.io/predicate-type");
    let may_be_provenance = blob.media_type == "application/vnd.in-toto+json"
        && predicate.is_none_or(|kind| Provenance::is_predicate(kind));
    if !may_be_provenance {
        return reader.whole(blob).await.map(|()| None);
    }
    let bytes = reader.store.bytes(blob, Limit::AttestationSize).await?;
    Ok(Provenance::parse(&bytes).map_err(Fault::broken).transpose())
}
