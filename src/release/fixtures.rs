//! A small release made in memory, for tests of what judges one.

use std::sync::Arc;

use serde_json::json;

use super::{History, Image, OtherNames, Packages, PlatformImage, Release, Statements, Trust};
use crate::oci::{Descriptor, Digest, Document, ImageConfig, media};

/// One linux/amd64 image with these labels, whose files are not inspected.
pub fn image(labels: &[(&str, &str)]) -> Image {
    let labels: serde_json::Map<_, _> = labels
        .iter()
        .map(|(name, value)| (name.to_string(), json!(value)))
        .collect();
    let config = json!({
        "os": "linux",
        "architecture": "amd64",
        "config": {"Labels": labels},
        "rootfs": {"type": "layers", "diff_ids": []},
    });
    let config = config.to_string();
    let listed = Descriptor::of(media::CONFIG, config.as_bytes());
    let manifest = json!({"schemaVersion": 2, "config": listed, "layers": []}).to_string();
    let manifest =
        Arc::new(Document::parse(Digest::of(manifest.as_bytes()), manifest.into()).unwrap());
    let config = Arc::new(ImageConfig::parse(config.as_bytes()).unwrap());
    Image {
        root: Ok(manifest.clone()),
        pinned_tag: None,
        indexes: Vec::new(),
        statements: Statements::of(&[Ok(config.clone())], &[]),
        attachments: Vec::new(),
        platforms: vec![PlatformImage {
            platform: config.platform.clone(),
            entry: manifest.descriptor(),
            manifest: Ok(manifest),
            config: Ok(config),
            layers: Vec::new(),
            contents: None,
        }],
    }
}

/// With no packages and no history.
pub fn release(image: Image) -> Release {
    Release {
        images: [image].into(),
        packages: Packages::default(),
        history: History::default(),
        other_names: OtherNames::default(),
        previous: Default::default(),
        trust: Trust::default(),
    }
}
