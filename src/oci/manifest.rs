//! Indexes and manifests, kept with the exact bytes that their digest covers.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Digest, Platform, or_default};
use crate::text::clip;

pub type Annotations = BTreeMap<String, String>;

pub mod media {
    pub use oci_client::manifest::{
        IMAGE_CONFIG_MEDIA_TYPE as CONFIG, IMAGE_DOCKER_CONFIG_MEDIA_TYPE as DOCKER_CONFIG,
        IMAGE_LAYER_MEDIA_TYPE as LAYER, IMAGE_MANIFEST_LIST_MEDIA_TYPE as DOCKER_LIST,
        IMAGE_MANIFEST_MEDIA_TYPE as DOCKER_MANIFEST, OCI_IMAGE_INDEX_MEDIA_TYPE as INDEX,
        OCI_IMAGE_MEDIA_TYPE as MANIFEST,
    };

    pub const DOCUMENTS: [&str; 4] = [INDEX, MANIFEST, DOCKER_LIST, DOCKER_MANIFEST];
    pub const HELM_CONFIG: &str = "application/vnd.cncf.helm.config.v1+json";
    /// Helm wrote the second until 3.7, and still reads it.
    pub const HELM_CONTENT: [&str; 2] = [
        "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
        "application/tar+gzip",
    ];
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    #[serde(default, deserialize_with = "or_default")]
    pub media_type: String,
    pub digest: Digest,
    pub size: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub artifact_type: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub platform: Option<Platform>,
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "BTreeMap::is_empty"
    )]
    pub annotations: Annotations,
    #[serde(
        default,
        deserialize_with = "or_default",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub urls: Vec<String>,
}

impl Descriptor {
    pub fn new(media_type: &str, digest: Digest, size: u64) -> Self {
        let (annotations, urls) = Default::default();
        Self {
            media_type: media_type.to_owned(),
            digest,
            size,
            artifact_type: None,
            platform: None,
            annotations,
            urls,
        }
    }

    pub fn of(media_type: &str, bytes: &[u8]) -> Self {
        Self::new(media_type, Digest::of(bytes), bytes.len() as u64)
    }

    /// A layer that is meant to come from somewhere other than the registry.
    pub fn is_foreign(&self) -> bool {
        !self.urls.is_empty()
            && (self.media_type.contains(".foreign.")
                || self.media_type.contains(".nondistributable."))
    }

    pub fn is_index(&self) -> bool {
        [media::INDEX, media::DOCKER_LIST].contains(&self.media_type.as_str())
    }

    pub fn is_attestation(&self) -> bool {
        self.annotations
            .get("vnd.docker.reference.type")
            .is_some_and(|kind| kind == "attestation-manifest")
    }

    /// The manifest that an attestation entry says it is about.
    pub fn attested(&self) -> Option<Digest> {
        self.annotations
            .get("vnd.docker.reference.digest")?
            .parse()
            .ok()
    }
}

#[derive(Debug, Clone)]
pub struct ImageManifest {
    pub config: Descriptor,
    pub layers: Vec<Descriptor>,
}

impl ImageManifest {
    pub fn is_container_image(&self) -> bool {
        [media::CONFIG, media::DOCKER_CONFIG].contains(&self.config.media_type.as_str())
    }

    pub fn blobs(&self) -> impl Iterator<Item = &Descriptor> + Clone {
        std::iter::once(&self.config).chain(&self.layers)
    }
}

#[derive(Debug, Clone)]
pub enum Body {
    Index(Vec<Descriptor>),
    Image(Box<ImageManifest>),
}

#[derive(Debug, Clone)]
pub struct Document {
    pub digest: Digest,
    pub media_type: String,
    pub bytes: Bytes,
    pub body: Body,
    pub annotations: Annotations,
    pub subject: Option<Digest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fields {
    schema_version: Option<u64>,
    media_type: Option<String>,
    manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
    subject: Option<Descriptor>,
    annotations: Option<Annotations>,
}

impl Document {
    /// The kind is told from the content, and a document that could be read as both kinds is refused.
    pub fn parse(digest: Digest, bytes: Bytes) -> Result<Self, String> {
        let fields: Fields = serde_json::from_slice(&bytes).map_err(|error| {
            format!(
                "it is not a valid manifest: {}",
                clip(&error.to_string(), 200)
            )
        })?;
        if fields.schema_version != Some(2) {
            return Err(
                "it is not a schema 2 manifest, the only kind that current runtimes pull".into(),
            );
        }
        let declared = fields.media_type.filter(|declared| !declared.is_empty());
        let declares = |kinds: [&str; 2]| {
            declared
                .as_deref()
                .is_some_and(|declared| kinds.contains(&declared))
        };
        let (says_index, says_image) = (
            declares([media::INDEX, media::DOCKER_LIST]),
            declares([media::MANIFEST, media::DOCKER_MANIFEST]),
        );
        let (body, default_type) = match (fields.manifests, fields.config, fields.layers) {
            (Some(children), None, None) if !says_image => (Body::Index(children), media::INDEX),
            (None, None, None) if says_index => (Body::Index(Vec::new()), media::INDEX),
            (None, Some(config), layers) if !says_index => (
                Body::Image(Box::new(ImageManifest {
                    config,
                    layers: layers.unwrap_or_default(),
                })),
                media::MANIFEST,
            ),
            _ => return Err("it is not clearly an index or an image manifest".into()),
        };
        Ok(Self {
            digest,
            media_type: declared.unwrap_or_else(|| default_type.to_owned()),
            bytes,
            body,
            annotations: fields.annotations.unwrap_or_default(),
            subject: fields.subject.map(|subject| subject.digest),
        })
    }

    pub fn descriptor(&self) -> Descriptor {
        Descriptor::new(
            &self.media_type,
            self.digest.clone(),
            self.bytes.len() as u64,
        )
    }

    pub fn image(&self) -> Option<&ImageManifest> {
        match &self.body {
            Body::Image(manifest) => Some(manifest),
            Body::Index(_) => None,
        }
    }

    pub fn children(&self) -> &[Descriptor] {
        match &self.body {
            Body::Index(children) => children,
            Body::Image(_) => &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(value: serde_json::Value) -> Result<Document, String> {
        let bytes = Bytes::from(value.to_string());
        Document::parse(Digest::of(&bytes), bytes)
    }

    #[test]
    fn the_kind_comes_from_the_content_and_nulls_are_empty() {
        let config = json!({"mediaType": media::CONFIG, "digest": Digest::of(b""), "size": 0, "annotations": null});
        let document =
            parse(json!({"schemaVersion": 2, "config": config, "layers": null})).unwrap();
        assert_eq!(document.media_type, media::MANIFEST);
        assert!(document.image().unwrap().layers.is_empty());
    }

    #[test]
    fn a_document_of_two_kinds_is_refused() {
        let config = Descriptor::of(media::CONFIG, b"");
        assert!(
            parse(json!({"schemaVersion": 2, "config": config, "layers": [], "manifests": []}))
                .is_err()
        );
        assert!(
            parse(json!({"schemaVersion": 2, "mediaType": media::INDEX, "config": config}))
                .is_err()
        );
        assert!(
            parse(json!({"schemaVersion": 1, "fsLayers": []}))
                .unwrap_err()
                .contains("schema 2")
        );
    }
}
