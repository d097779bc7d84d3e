//! Which tags are audited, and in what order.

use std::collections::HashSet;

use futures::StreamExt;

use crate::context::Context;
use crate::fault::Result;
use crate::gather::{OpenImage, Readers};
use crate::oci::{Name, Source};
use crate::text::glob;
use crate::version::{Range, TagShape, Version, releases_among};

const LOOKUPS_AT_ONCE: usize = 16;

pub struct Selection {
    pub versions: Option<Range>,
    pub patterns: Vec<String>,
}

/// A tag whose manifests have been read.
pub struct Resolved {
    pub tag: String,
    /// `None` for a tag that names no one release, such as `latest` or a series.
    pub version: Option<Version>,
    pub image: Result<OpenImage>,
}

impl Selection {
    /// Releases from the oldest, and then other tags by name.
    pub async fn resolve(
        &self,
        tags: &[String],
        name: &Name,
        readers: &Readers,
        context: &Context,
    ) -> Vec<Resolved> {
        let releases: HashSet<&str> = releases_among(tags)
            .into_iter()
            .map(|(_, tag)| tag)
            .collect();
        let wanted: Vec<&String> = tags.iter().filter(|tag| self.may_take(tag)).collect();
        let bar = context.progress.items("resolving tags", wanted.len());
        let resolve = async |tag: &String| {
            let image = readers
                .open(&Source::Registry(name.tagged(tag)), context)
                .await;
            let version = if releases.contains(tag.as_str()) {
                Version::parse(tag)
            } else {
                labelled_as(tag, &image).await
            };
            bar.inc(1);
            Resolved {
                tag: tag.clone(),
                version,
                image,
            }
        };
        let mut resolved: Vec<Resolved> = futures::stream::iter(wanted)
            .map(resolve)
            .buffered(LOOKUPS_AT_ONCE)
            .collect()
            .await;
        resolved.retain(|resolved| self.versions.is_none() || resolved.version.is_some());
        resolved.sort_by_cached_key(|Resolved { tag, version, .. }| {
            (version.is_none(), version.clone(), tag.clone())
        });
        resolved
    }

    fn may_take(&self, tag: &str) -> bool {
        let is_in =
            |range: &Range| Version::parse(tag).is_some_and(|version| range.contains(&version));
        let is_matched =
            self.patterns.is_empty() || self.patterns.iter().any(|pattern| glob(pattern, tag));
        !is_attachment(tag) && is_matched && self.versions.as_ref().is_none_or(is_in)
    }
}

/// Beside `1.4.1`, the tag `1.4` is a release only if its image says that it is that very version.
async fn labelled_as(tag: &str, image: &Result<OpenImage>) -> Option<Version> {
    let spelt = Version::parse(tag)?;
    let statements = image.as_ref().ok()?.statements().await;
    let stated = statements.version()?;
    (*stated == spelt || TagShape::of(tag).release(Some(stated)).is_some()).then_some(spelt)
}

/// Signatures and lists of referrers are kept under tags such as `sha256-HEX.sig`.
fn is_attachment(tag: &str) -> bool {
    let Some(("sha256" | "sha512", rest)) = tag.split_once('-') else {
        return false;
    };
    rest.split('.').next().is_some_and(|hex| hex.len() >= 64)
}
