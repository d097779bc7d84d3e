//! Which version a digest is, by its labels or else by the tags that hold it.

use futures::{Stream, StreamExt, TryStreamExt};

use super::image::OpenImage;

use crate::fault::Result;
use crate::oci::Digest;
use crate::store::Store;
use crate::version::{TagShape, Version, version_tags};

const LOOKUPS_AT_ONCE: usize = 16;

/// What cannot be read is a fault, and never "no version".
pub async fn version_of(image: &OpenImage) -> Result<Option<Version>> {
    let statements = image.statements().await;
    if let Some(fault) = statements.unread {
        return Err(fault);
    }
    let (digest, store) = (&image.root.digest, &image.reader.store);
    let Some(stated) = statements.versions.into_iter().max() else {
        return newest_tag_of(digest, store).await;
    };
    if matches!(TagShape::of(stated.as_str()), TagShape::Short(_))
        && let Ok(Some(tagged)) = against_label(&stated, digest, store).await
    {
        return Ok(Some(tagged));
    }
    Ok(Some(stated))
}

/// A label such as 9.4 is often the base image's. Unless a tag bears it out, the tags know better.
async fn against_label(
    stated: &Version,
    digest: &Digest,
    store: &Store,
) -> Result<Option<Version>> {
    let tags = list_tags(store).await?;
    let (agreeing, others) = version_tags(&tags)
        .into_iter()
        .partition(|(version, _)| version.shares_numbers_with(stated));
    match first_holding(digest, agreeing, store).await? {
        Some(_) => Ok(None),
        None => first_holding(digest, others, store).await,
    }
}

/// The version of the newest release whose tag holds this digest. The fault is missing only if the
/// list of tags is not found.
pub async fn newest_tag_of(digest: &Digest, store: &Store) -> Result<Option<Version>> {
    let tags = list_tags(store).await?;
    first_holding(digest, version_tags(&tags), store).await
}

async fn first_holding(
    digest: &Digest,
    tags: Vec<(Version, &str)>,
    store: &Store,
) -> Result<Option<Version>> {
    let mut in_order = with_digests(tags, store);
    while let Some((version, held)) = in_order.try_next().await? {
        if held.as_ref() == Some(digest) {
            return Ok(Some(version));
        }
    }
    Ok(None)
}

pub async fn list_tags(store: &Store) -> Result<Vec<String>> {
    let listed = store.tags().await;
    listed.map_err(|fault| fault.about("listing its repository's tags"))
}

/// Each version with the digest that its tag holds, in the order given.
pub fn with_digests(
    tags: Vec<(Version, &str)>,
    store: &Store,
) -> impl Stream<Item = Result<(Version, Option<Digest>)>> {
    futures::stream::iter(tags)
        .map(async |(version, tag)| Ok((version, store.digest_of(tag).await?)))
        .buffered(LOOKUPS_AT_ONCE)
}
