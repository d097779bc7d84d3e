//! Reads how the requested tags stand, and which versions they hold.

use std::collections::BTreeSet;

use futures::TryStreamExt;
use futures::future::{join_all, try_join_all};

use super::request::TagRequest;
use super::standing::{Holder, Rebuilds, Standing};
use crate::context::Context;
use crate::fault::{Result, present};
use crate::gather::{OpenImage, Reader, list_tags, newest_tag_of, version_of, with_digests};
use crate::oci::{Digest, ImageManifest, Name, Source};
use crate::spec::Mobility;
use crate::store::{Access, Store};
use crate::verify::{Verified, VerifiedImage};
use crate::version::{TagShape, Version, version_tags};

pub struct Survey<'a> {
    /// Asking with the right to push shows at once if that is denied.
    pub access: Access,
    pub context: &'a Context,
}

impl Survey<'_> {
    pub async fn standing(&self, verified: &Verified, requests: &[TagRequest<'_>]) -> Standing {
        let look_up =
            async |request: &TagRequest| (request.reference.clone(), self.holder(request).await);
        let search = async |image: VerifiedImage| {
            (
                image.spec.title(),
                self.tagged_version(image, requests).await,
            )
        };
        let (tags, tagged_versions) = tokio::join!(
            join_all(requests.iter().map(look_up)),
            join_all(verified.images().map(search)),
        );
        Standing {
            tags: tags.into_iter().collect(),
            tagged_versions: tagged_versions.into_iter().collect(),
        }
    }

    fn store(&self, name: &Name) -> Store {
        Store::registry(name, self.access, self.context)
    }

    async fn holder(&self, request: &TagRequest<'_>) -> Result<Option<Holder>> {
        let store = self.store(&request.reference.name);
        let Some(document) = store.look_up(request.tag()).await? else {
            return Ok(None);
        };
        let mut holder = Holder {
            digest: document.digest.clone(),
            is_chart: document.image().is_some_and(ImageManifest::is_chart),
            version: Ok(None),
            rebuilds: Ok(Rebuilds::default()),
        };
        if request.mobility != Mobility::Forward || holder.digest == request.digest {
            return Ok(Some(holder));
        }
        let held = OpenImage::under(Reader::new(store.clone(), self.context), document).await;
        holder.version = held_version(&held, request).await;
        if let Ok(Some(held)) = &holder.version
            && let Some(own) = request.verified.target.numbered_version()
            && own.is_same_release(held)
        {
            holder.rebuilds = rebuilds(held, &holder.digest, &request.digest, &store).await;
        }
        Ok(Some(holder))
    }

    /// The candidate's own tag says, or else any version tag in its repository or a target's.
    async fn tagged_version(
        &self,
        VerifiedImage { spec, image, store }: VerifiedImage<'_>,
        requests: &[TagRequest<'_>],
    ) -> Result<Option<Version>> {
        let of_image = || {
            requests
                .iter()
                .filter(|request| spec.final_names.contains(&request.reference))
        };
        let is_needed = image.statements.versions.is_empty() && of_image().any(needs_version);
        let Some(digest) = image.digest().filter(|_| is_needed) else {
            return Ok(None);
        };

        let source = &spec.source;
        if let Some(tag) = source.tag()
            && let Some(version) = TagShape::of(&tag).release(None)
            && !version.is_placeholder()
        {
            return Ok(Some(version.clone()));
        }
        let names: BTreeSet<&Name> = of_image().map(|request| &request.reference.name).collect();
        let mut stores: Vec<Store> = names.iter().map(|name| self.store(name)).collect();
        if let Source::Registry(reference) = source
            && !names.contains(&reference.name)
        {
            stores.extend(store.cloned());
        }
        // A target's repository may not exist yet.
        let search = async |store| present(newest_tag_of(digest, store).await).map(Option::flatten);
        let found = try_join_all(stores.iter().map(search)).await?;
        Ok(found.into_iter().flatten().max())
    }
}

/// A label such as `2.0` may be the release's or its base image's. Unless the candidate has it too,
/// the tag is kept from moving back from whichever is newer, that or the version tags.
async fn held_version(held: &OpenImage, request: &TagRequest<'_>) -> Result<Option<Version>> {
    let by_tags = version_of(held).await?;
    let images = &request.verified.release.images;
    let is_shared = |label: &Version| {
        let mut statements = images.iter().map(|image| &image.statements);
        statements.any(|stated| stated.versions.contains(label))
    };
    let labels = held.statements().await.versions;
    let own_labels = labels.into_iter().filter(|label| !is_shared(label));
    Ok(own_labels.chain(by_tags).max())
}

fn needs_version(request: &TagRequest) -> bool {
    let spells_one = Version::parse(request.tag()).is_some();
    (spells_one && request.verified.target.is_versioned) || request.mobility == Mobility::Forward
}

async fn rebuilds(
    release: &Version,
    holder: &Digest,
    image: &Digest,
    store: &Store,
) -> Result<Rebuilds> {
    let tags = list_tags(store).await?;
    let mut of_release = version_tags(&tags);
    of_release.retain(|(version, _)| version.is_rebuild_of(release));
    let found: Vec<_> = with_digests(of_release, store).try_collect().await?;
    let holding = |digest: &Digest| {
        let matching = found
            .iter()
            .filter(|(_, held)| held.as_ref() == Some(digest));
        matching.map(|(version, _)| version.clone()).collect()
    };
    Ok(Rebuilds {
        of_holder: holding(holder),
        of_image: holding(image),
    })
}
