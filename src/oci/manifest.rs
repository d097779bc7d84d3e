//! Indexes and manifests, kept with the exact bytes that their digest covers.

use bytes::Bytes;
use serde::Deserialize;

use super::descriptor::{Annotations, Descriptor};
use super::digest::Digest;
use super::{go_json, media};
use crate::mismatch::explain_json;
use crate::text::clip;

pub const SCHEMA_VERSION: u8 = 2;
/// Of the JSON parser's message, which may quote the input.
const LONGEST_REASON: usize = 200;

#[derive(Debug, Clone)]
pub struct ImageManifest {
    pub config: Descriptor,
    pub layers: Vec<Descriptor>,
}

impl ImageManifest {
    pub fn is_container_image(&self) -> bool {
        media::is_image_config(&self.config.media_type)
    }

    /// Whether a runtime could unpack any of its layers.
    pub fn has_file_system(&self) -> bool {
        let mut types = self.layers.iter().map(|layer| &layer.media_type);
        types.any(|media_type| media_type.contains("tar"))
    }

    pub fn is_chart(&self) -> bool {
        self.config.media_type == media::HELM_CONFIG
    }

    /// Those that hold a chart's archive.
    pub fn chart_layers(&self) -> impl Iterator<Item = &Descriptor> {
        let layers = self.layers.iter();
        layers.filter(|layer| media::HELM_CONTENT.contains(&layer.media_type.as_str()))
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

/// An index or an image manifest.
#[derive(Debug, Clone)]
pub struct Document {
    pub digest: Digest,
    pub media_type: String,
    pub bytes: Bytes,
    pub body: Body,
    pub annotations: Annotations,
    /// The document that this one is attached to, as a signature is.
    pub subject: Option<Digest>,
}

/// The fields of both kinds. oci-client's `OciManifest` would take a document that has both for an
/// image, and refuses `null` for a list.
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

impl Fields {
    fn declared_type(&self) -> Option<&str> {
        self.media_type.as_deref().filter(|kind| !kind.is_empty())
    }

    /// `None` if the fields fit neither kind, or contradict the declared media type.
    fn take_body(&mut self) -> Option<Body> {
        let says_index = self.declared_type().is_some_and(media::is_index);
        let says_image = self.declared_type().is_some_and(media::is_manifest);
        match (
            self.manifests.take(),
            self.config.take(),
            self.layers.take(),
        ) {
            (Some(children), None, None) if !says_image => Some(Body::Index(children)),
            (None, None, None) if says_index => Some(Body::Index(Vec::new())),
            (None, Some(config), layers) if !says_index => {
                let layers = layers.unwrap_or_default();
                Some(Body::Image(Box::new(ImageManifest { config, layers })))
            }
            _ => None,
        }
    }
}

impl Document {
    /// The kind is told from the content, and a document that could be read as both kinds is
    /// refused.
    pub fn parse(digest: Digest, bytes: Bytes) -> Result<Self, String> {
        let mut fields: Fields = go_json::from_slice(&bytes).map_err(|error| {
            let reason = clip(&explain_json(&error), LONGEST_REASON);
            format!("it is not a valid manifest: {reason}")
        })?;
        if fields.schema_version != Some(SCHEMA_VERSION.into()) {
            return Err(
                "it is not a schema 2 manifest, the only kind that current runtimes pull".into(),
            );
        }
        let Some(body) = fields.take_body() else {
            return Err("it is not clearly an index or an image manifest".into());
        };
        let default_type = match body {
            Body::Index(_) => media::INDEX,
            Body::Image(_) => media::MANIFEST,
        };
        Ok(Self {
            digest,
            media_type: fields.declared_type().unwrap_or(default_type).to_owned(),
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
        Document::of_json(&value)
    }

    #[test]
    fn the_kind_comes_from_the_content_and_nulls_are_empty() {
        let mut config = json!(Descriptor::of(media::CONFIG, b""));
        config["annotations"] = json!(null);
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
