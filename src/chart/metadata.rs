//! What a chart says about itself.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{text, yaml};

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub version: String,
    pub app_version: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
}

impl Metadata {
    /// It only lends templates to other charts, and helm refuses to install it.
    pub fn is_library(&self) -> bool {
        self.kind.as_deref() == Some("library")
    }

    /// From `Chart.yaml`, or from the JSON config that Helm publishes beside a chart.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let mut metadata: Self = first_document(bytes)?;
        metadata.app_version = metadata.app_version.filter(|version| !version.is_empty());
        if metadata.name.is_empty() || metadata.version.is_empty() {
            Err("it lacks a name or a version".into())
        } else {
            Ok(metadata)
        }
    }
}

/// Helm reads no more of a `Chart.yaml` than that.
pub(super) fn first_document<T: DeserializeOwned + Default>(bytes: &[u8]) -> Result<T, String> {
    let text = text::decode(bytes).ok_or("it is not text")?;
    let first = yaml::documents(&text)?.into_iter().next();
    Ok(first.unwrap_or_default())
}

/// Whether a path in a chart's archive is the chart's own `Chart.yaml`, and not a subchart's.
pub fn is_metadata_path(path: &str) -> bool {
    path.split_once('/')
        .is_some_and(|(_, rest)| rest == "Chart.yaml")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_keep_their_spelling() {
        let metadata =
            Metadata::parse(b"\xef\xbb\xbfname: app\r\nversion: 1.10.0\r\nappVersion: 1.10\r\n")
                .unwrap();
        assert_eq!(metadata.app_version.as_deref(), Some("1.10"));
        assert!(Metadata::parse(b"name: app").is_err());
    }
}
