//! Reading the release's floating tags and mirrors.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;

use super::image::OpenImage;
use super::versions::version_of;
use crate::context::Context;
use crate::fault::{Fault, Result, present};
use crate::memo::Memo;
use crate::oci::{Digest, Name, Reference, Source};
use crate::release::{Float, Held, OtherNames};
use crate::spec::{Demand, FloatQuery, Spec, Target};
use crate::store::{Access, Store};
use crate::version::{TagShape, Version, releases_among};

/// What nobody asked for holds up no run for longer.
const USUAL_TAGS_WITHIN: Duration = Duration::from_secs(10);

/// Asks about each tag once, however many releases of an audit have it.
#[derive(Default)]
pub struct NameReader {
    lists: Memo<Name, Result<Arc<[String]>>>,
    digests: Memo<Reference, Result<Option<Digest>>>,
    versions: Memo<Reference, Result<Option<Version>>>,
}

impl NameReader {
    /// `opened` gives each of the spec's images, if it can be read.
    pub async fn read(
        &self,
        spec: &Spec,
        target: &Target,
        opened: impl AsyncFn(usize) -> Option<OpenImage>,
        context: &Context,
    ) -> OtherNames {
        let floats = spec.float_queries(target).into_iter().map(async |query| {
            let read = self.float(&query, opened(query.image), context);
            let float = match query.demand {
                Demand::Required => read.await,
                Demand::Usual => if_in_time(read).await,
            };
            (query, float)
        });
        let mirrors = spec.mirror_queries(target).into_iter().map(async |query| {
            let digest = self.digest(&query.reference, context).await;
            (query, digest)
        });
        let (floats, mirrors) = tokio::join!(join_all(floats), join_all(mirrors));
        OtherNames { floats, mirrors }
    }

    /// `own` gives the image that has the query's own name, or is to get it.
    pub async fn float(
        &self,
        query: &FloatQuery,
        own: impl Future<Output = Option<OpenImage>>,
        context: &Context,
    ) -> Result<Option<Float>> {
        let (tags, own) = tokio::join!(self.tags_for(query, context), own);
        let Some((tags, own)) = tags?.zip(own) else {
            return Ok(None);
        };
        let reference = query.reference();
        let like = match &query.release {
            Some(release) => release.clone(),
            None => self.version_of_own(&reference, &own).await?,
        };
        let mut releases = releases_among(&tags);
        let own_tag = query.own.tag.as_deref().unwrap_or_default();
        // The list may lag behind the release, or the release be yet to get its tag.
        if let Some(release) = query
            .release
            .clone()
            .filter(|_| query.name == query.own.name)
        {
            releases.push((release, own_tag));
        }
        let members = query.series.members(&releases, &like);
        let is_own = |version: &Version| query.release.as_ref() == Some(version);
        let is_relevant =
            query.release.is_none() || members.iter().any(|(version, _)| is_own(version));
        if !is_relevant {
            return Ok(None);
        }
        let Some((newest, newest_tag)) = self.newest(members, &query.name, &like, context).await?
        else {
            return Ok(None);
        };

        if self.is_behind_original(query, newest, context).await? {
            return Ok(None);
        }

        let newest_name = query.name.tagged(newest_tag);
        let newest_digest = async {
            if newest_name == query.own {
                Ok(Some(own.root.digest.clone()))
            } else {
                self.digest(&newest_name, context).await
            }
        };
        let held = match tokio::try_join!(self.digest(&reference, context), newest_digest)? {
            (None, _) => Held::Nothing,
            (held, newest) if held == newest => Held::Newest,
            _ => Held::Other(self.version(&reference, context).await?),
        };
        Ok(Some(Float {
            newest: newest.clone(),
            is_led: is_own(newest),
            held,
        }))
    }

    /// A mirror that lacks the newest release has nothing for the tag to follow, and an older
    /// release does not take its place.
    async fn is_behind_original(
        &self,
        query: &FloatQuery,
        newest: &Version,
        context: &Context,
    ) -> Result<bool> {
        let Some(original) = &query.original else {
            return Ok(false);
        };
        let tags = present(self.tags(original, context).await)?.unwrap_or_default();
        let releases = releases_among(&tags);
        let members = query.series.members(&releases, newest);
        let leader = self.newest(members, original, newest, context).await?;
        Ok(leader.is_some_and(|(version, _)| newest.is_older_than(version)))
    }

    /// Of two spellings of one release, the last. Ahead of `known`, a tag such as `1.5` may be a
    /// branch's, as it is if its image states such as `1.5.0-dev`.
    async fn newest<'a, 't>(
        &self,
        mut members: Vec<&'a (Version, &'t str)>,
        name: &Name,
        known: &Version,
        context: &Context,
    ) -> Result<Option<&'a (Version, &'t str)>> {
        members.sort_by_key(|(version, _)| version);
        for member @ (version, tag) in members.into_iter().rev() {
            if !matches!(TagShape::of(tag), TagShape::Short(_)) || !known.is_older_than(version) {
                return Ok(Some(member));
            }
            let held = self.version(&name.tagged(tag), context).await?;
            if held.is_none_or(|held| held.is_stable()) {
                return Ok(Some(member));
            }
        }
        Ok(None)
    }

    pub async fn tags(&self, name: &Name, context: &Context) -> Result<Arc<[String]>> {
        let store = Store::registry(name, Access::Pull, context);
        let list = async { store.tags().await.map(Arc::from) };
        self.lists.get(name.clone(), list).await
    }

    /// For a caller that has resolved the tag already.
    pub async fn remember(&self, reference: Reference, digest: &Digest) {
        let known = async { Ok(Some(digest.clone())) };
        drop(self.digests.get(reference, known).await);
    }

    /// The repository's tags. `None` if the floating tag is not among them, and need not be.
    async fn tags_for(
        &self,
        query: &FloatQuery,
        context: &Context,
    ) -> Result<Option<Arc<[String]>>> {
        // A promotion's target may not exist yet.
        let listed = present(self.tags(&query.name, context).await).map(Option::unwrap_or_default);
        match (
            listed.map_err(|fault| fault.about("listing its repository's tags")),
            query.demand,
        ) {
            (listed, Demand::Required) => listed.map(Some),
            (Ok(tags), Demand::Usual) => Ok(tags.contains(&query.series.tag).then_some(tags)),
            // Whatever other releases there are, the tag should not be behind this one.
            (Err(_), Demand::Usual) if query.release.is_some() => Ok(Some(Arc::default())),
            (Err(fault), Demand::Usual) => Err(fault),
        }
    }

    async fn digest(&self, reference: &Reference, context: &Context) -> Result<Option<Digest>> {
        let store = Store::registry(&reference.name, Access::Pull, context);
        let tag = reference.tag.as_deref().unwrap_or_default();
        self.digests
            .get(reference.clone(), store.digest_of(tag))
            .await
    }

    /// For a floating tag that is itself verified, and so is not resolved again.
    async fn version_of_own(&self, reference: &Reference, own: &OpenImage) -> Result<Version> {
        self.remember(reference.clone(), &own.root.digest).await;
        let version = self
            .versions
            .get(reference.clone(), real_version_of(own))
            .await?;
        version.ok_or_else(|| Fault::unknown("it states no version, and no version tag holds it"))
    }

    async fn version(&self, reference: &Reference, context: &Context) -> Result<Option<Version>> {
        let source = Source::Registry(reference.clone());
        let read = async { real_version_of(&OpenImage::open(&source, context).await?).await };
        self.versions.get(reference.clone(), read).await
    }
}

async fn real_version_of(image: &OpenImage) -> Result<Option<Version>> {
    Ok(version_of(image)
        .await?
        .filter(|version| !version.is_placeholder()))
}

/// For a look at tags that nobody asked for.
pub(super) async fn if_in_time<T>(read: impl Future<Output = Result<T>>) -> Result<T> {
    let in_time = tokio::time::timeout(USUAL_TAGS_WITHIN, read).await;
    in_time.unwrap_or_else(|_| Err(Fault::unknown("the registry took too long")))
}
