//! What `--previous` may name.

use std::str::FromStr;

use crate::oci::{Reference, Source};
use crate::policy::LocationTemplate;

#[derive(Debug, Clone)]
pub enum GivenPrevious {
    None,
    /// A tag of the release's own repositories, or the version of a chart that is verified alone.
    Tag(String),
    Image(Source),
    /// A chart or a bundle.
    Package(LocationTemplate),
    Manifests(LocationTemplate),
}

impl FromStr for GivenPrevious {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_located = text.contains("://") || text.starts_with(['.', '/']);
        let path = text.split('?').next().unwrap_or_default();
        let ends_with = |endings: &[&str]| {
            let is_file = is_located || !text.contains(':');
            is_file && endings.iter().any(|ending| path.ends_with(ending))
        };
        if text == "none" {
            Ok(Self::None)
        } else if ends_with(&[".yaml", ".yml", ".json"]) {
            text.parse().map(Self::Manifests)
        } else if is_located || ends_with(&[".tgz"]) {
            text.parse().map(Self::Package)
        } else if !text.contains(['/', ':', '@']) {
            let as_tag: Result<Reference, _> = format!("app:{}", text.replace('+', "_")).parse();
            let tag = as_tag.ok().and_then(|reference| reference.tag);
            tag.map(Self::Tag)
                .ok_or_else(|| "write a version, HOST/PATH:TAG, a package or none".into())
        } else {
            match text.parse()? {
                Source::Registry(_) if Reference::is_bare(text) => {
                    Err("give an image's tag too, as HOST/PATH:TAG, or a folder as ./PATH".into())
                }
                source => Ok(Self::Image(source)),
            }
        }
    }
}
