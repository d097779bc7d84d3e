//! The manifests and indexes that relproof makes itself, written with oci-client's types.

use bytes::Bytes;
use oci_client::manifest::{self, ImageIndexEntry, OciDescriptor, OciImageIndex, OciImageManifest};
use serde::Serialize;

use super::descriptor::{Annotations, Descriptor};
use super::digest::Digest;
use super::manifest::{Document, SCHEMA_VERSION};
use super::platform::Platform;
use super::{go_json, media};

impl Document {
    /// An OCI manifest that lists these blobs, and says nothing else.
    pub fn manifest_of(config: &Descriptor, layers: &[Descriptor]) -> Result<Self, String> {
        Self::of_json(&OciImageManifest {
            media_type: Some(media::MANIFEST.to_owned()),
            ..listing(config, layers)?
        })
    }

    /// The very bytes that `helm push` writes: no media type, and the layers in order of digest.
    pub fn chart_manifest_of(
        config: &Descriptor,
        layers: &[Descriptor],
        annotations: Annotations,
    ) -> Result<Self, String> {
        let mut manifest = listing(config, layers)?;
        manifest.layers.sort_by_key(|layer| layer.digest.clone());
        manifest.annotations = Some(annotations);
        let bytes = go_json::to_vec(&manifest).map_err(|error| error.to_string())?;
        Self::parse(Digest::of(&bytes), Bytes::from(bytes))
    }

    /// An OCI index that lists these documents, and says nothing else.
    pub fn index_of(entries: &[Descriptor]) -> Result<Self, String> {
        Self::of_json(&OciImageIndex {
            schema_version: SCHEMA_VERSION,
            media_type: Some(media::INDEX.to_owned()),
            manifests: entries.iter().map(index_entry).collect::<Result<_, _>>()?,
            artifact_type: None,
            annotations: None,
        })
    }

    /// The document whose bytes are this value as compact JSON.
    pub fn of_json(value: &impl Serialize) -> Result<Self, String> {
        let bytes = serde_json::to_vec(value).map_err(|error| error.to_string())?;
        Self::parse(Digest::of(&bytes), Bytes::from(bytes))
    }
}

fn listing(config: &Descriptor, layers: &[Descriptor]) -> Result<OciImageManifest, String> {
    Ok(OciImageManifest {
        schema_version: SCHEMA_VERSION,
        media_type: None,
        config: blob_entry(config)?,
        layers: layers.iter().map(blob_entry).collect::<Result<_, _>>()?,
        subject: None,
        artifact_type: None,
        annotations: None,
    })
}

fn blob_entry(blob: &Descriptor) -> Result<OciDescriptor, String> {
    Ok(OciDescriptor {
        media_type: blob.media_type.clone(),
        digest: blob.digest.to_string(),
        size: signed_size(blob)?,
        urls: (!blob.urls.is_empty()).then(|| blob.urls.clone()),
        annotations: annotations(blob),
        artifact_type: blob.artifact_type.clone(),
    })
}

fn index_entry(entry: &Descriptor) -> Result<ImageIndexEntry, String> {
    Ok(ImageIndexEntry {
        media_type: entry.media_type.clone(),
        digest: entry.digest.to_string(),
        size: signed_size(entry)?,
        platform: entry.platform.as_ref().map(platform),
        annotations: annotations(entry),
        artifact_type: entry.artifact_type.clone(),
    })
}

fn platform(platform: &Platform) -> manifest::Platform {
    manifest::Platform {
        architecture: platform.architecture.as_str().into(),
        os: platform.os.as_str().into(),
        os_version: None,
        os_features: None,
        variant: (!platform.variant.is_empty()).then(|| platform.variant.clone()),
        features: None,
    }
}

fn annotations(descriptor: &Descriptor) -> Option<Annotations> {
    (!descriptor.annotations.is_empty()).then(|| descriptor.annotations.clone())
}

fn signed_size(descriptor: &Descriptor) -> Result<i64, String> {
    i64::try_from(descriptor.size)
        .map_err(|_| format!("{} is listed with an impossible size", descriptor.digest))
}
