//! Finding a chart among all those of a repository, of either kind.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};

use super::packages::{self, download, downloaded, opened_chart};
use crate::chart::{Choice, Index, Listing, Metadata};
use crate::context::Context;
use crate::fault::{Blame, Fault, Result, present};
use crate::limits::Limit;
use crate::memo::Memo;
use crate::oci::{Document, Name, Reference};
use crate::policy::{Address, LocationTemplate, WebAddress};
use crate::release::{Bundle, Chart};
use crate::spec::ChartQuery;
use crate::store::{Access, Store};
use crate::text::{clip, nearest};
use crate::version::{TagShape, Version};

const LOOKUPS_AT_ONCE: usize = 8;
/// An index chooses the text of its fields.
const LONGEST_FIELD: usize = 100;

/// Remembers what each repository lists, so that an audit asks once for all its releases.
#[derive(Default)]
pub struct ChartFinder {
    indexes: Memo<WebAddress, Result<Arc<Index>>>,
    tags: Memo<Name, Result<Vec<String>>>,
    /// `None` for a tag that holds no chart.
    configs: Memo<Reference, Result<Option<Metadata>>>,
}

impl ChartFinder {
    pub async fn find(&self, query: &ChartQuery, context: &Context) -> Result<Chart> {
        let about = |fault: Fault| fault.about(format!("the chart {query}"));
        match query {
            ChartQuery::At(address) => packages::chart(address, context).await,
            ChartQuery::InRegistry(name, choice) => {
                let guessed = first_guess(name, choice, context).await?;
                if let Some(chart) = guessed
                    .as_ref()
                    .filter(|chart| choice.fits(&chart.metadata))
                {
                    return Ok(chart.clone());
                }
                let tag = self.search(name, choice, context).await.map_err(about)?;
                packages::chart(&Address::Registry(name.tagged(&tag)), context).await
            }
            ChartQuery::InClassicRepository {
                repository,
                name,
                choice,
            } => {
                let read = self.in_classic(repository, name, choice, context);
                read.await.map_err(about)
            }
        }
    }

    /// Those that a repository of either kind lists of the chart.
    pub async fn versions(
        &self,
        location: &LocationTemplate,
        context: &Context,
    ) -> Result<Vec<String>> {
        if let Some(name) = location.repository() {
            let store = Store::registry(&name, Access::Pull, context);
            return self.tags.get(name, store.tags()).await;
        }
        let Some((repository, name)) = location.classic_repository().zip(location.chart_name())
        else {
            return Ok(Vec::new());
        };
        let read = index(repository, context);
        let index = self.indexes.get(repository.clone(), read).await?;
        let versions = index.listings(&name).map(Listing::version);
        Ok(versions.map(str::to_owned).collect())
    }

    /// The tag of the first chart that fits.
    async fn search(&self, name: &Name, choice: &Choice, context: &Context) -> Result<String> {
        let store = Store::registry(name, Access::Pull, context);
        let listed = self.tags.get(name.clone(), store.tags()).await;
        let mut tags = listed.map_err(|fault| fault.about("listing its versions"))?;
        tags.retain(|tag| Version::parse(tag).is_some());
        tags.sort_by_cached_key(|tag| choice.rank(tag));

        let look_at = async |(place, tag): (u64, &String)| {
            context
                .limits
                .enforce(Limit::ChartVersions, place, "the search for it")?;
            let config = self
                .configs
                .get(name.tagged(tag), config(&store, tag))
                .await;
            let config = config.map_err(|fault| undecided(fault, choice))?;
            Ok::<_, Fault>(
                config
                    .filter(|config| choice.fits(config))
                    .map(|_| tag.clone()),
            )
        };
        let mut in_order = futures::stream::iter((1..).zip(&tags))
            .map(look_at)
            .buffered(LOOKUPS_AT_ONCE);
        while let Some(looked_at) = in_order.try_next().await? {
            if let Some(tag) = looked_at {
                return Ok(tag);
            }
        }
        let guessed = tags.first().filter(|tag| choice.is_first_guess(tag));
        guessed.cloned().ok_or_else(|| not_found(choice))
    }

    async fn in_classic(
        &self,
        repository: &WebAddress,
        name: &str,
        choice: &Choice,
        context: &Context,
    ) -> Result<Chart> {
        let index = self
            .indexes
            .get(repository.clone(), index(repository, context))
            .await?;
        let Some(listing) = index.choose(name, choice) else {
            return Err(unlisted(&index, name, choice));
        };
        let archive = listed_archive(repository, listing, context).await;
        let version = clip(listing.version(), LONGEST_FIELD);
        let bundle = archive.map_err(|fault| fault.about(format!("version {version}")))?;
        opened_chart(bundle, Some(listing.metadata()), context).await
    }
}

/// Most releases have the chart of their own version, which then takes no list of tags.
async fn first_guess(name: &Name, choice: &Choice, context: &Context) -> Result<Option<Chart>> {
    let Some(version) = choice.first_guess() else {
        return Ok(None);
    };
    present(packages::chart(&Address::tagged(name, version)?, context).await)
}

async fn config(store: &Store, tag: &str) -> Result<Option<Metadata>> {
    let read = async {
        let document = present(store.tagged(tag).await)?;
        let manifest = document.as_ref().and_then(Document::image);
        let Some(manifest) = manifest.filter(|manifest| manifest.is_chart()) else {
            return Ok(None);
        };
        let config = store.bytes(&manifest.config, Limit::ConfigSize).await?;
        Metadata::parse(&config).map(Some).map_err(Fault::broken)
    };
    read.await
        .map_err(|fault: Fault| fault.about(format!("version {tag}")))
}

/// A damaged chart may be this release's or another's, unless any release's will do.
fn undecided(mut fault: Fault, choice: &Choice) -> Fault {
    if *choice == Choice::Newest || fault.blame == Blame::Unknown {
        return fault;
    }
    fault.remedy = Some("Mend or remove that chart, or give the version of this release's.".into());
    fault.blameless()
}

fn not_found(choice: &Choice) -> Fault {
    Fault::missing(format!("one with {choice} was not found"))
}

/// A chart that the index has never heard of is more likely a slip than a first release.
fn unlisted(index: &Index, name: &str, choice: &Choice) -> Fault {
    if let Choice::Version(version) = choice
        && !matches!(TagShape::of(version), TagShape::Full(_))
    {
        return not_found(choice)
            .blameless()
            .remedy("Give a whole version, such as 1.4.0, or none.");
    }
    if index.names().any(|listed| listed == name) {
        return not_found(choice)
            .remedy("Publish it, and update index.yaml with `helm repo index`.");
    }
    let remedy = match nearest(name, index.names()) {
        Some(meant) => format!("Did you mean {}?", clip(meant, LONGEST_FIELD)),
        None => "Check the chart's name and the repository's URL.".into(),
    };
    Fault::unknown("index.yaml lists no chart of that name").remedy(remedy)
}

/// The user names the repository, so no fault of its index is the release's.
async fn index(repository: &WebAddress, context: &Context) -> Result<Arc<Index>> {
    let read = async {
        let url = repository.follow("index.yaml").map_err(Fault::unknown)?;
        let bytes = download(repository, &url, Limit::ChartIndexSize, context).await?;
        let parse = move || Index::parse(&bytes).map_err(Fault::broken);
        context.stop.guard_blocking(parse).await
    };
    read.await.map(Arc::new).map_err(|mut fault| {
        if fault.blame != Blame::Unknown {
            fault = fault.remedy("Give the URL that `helm repo add` takes.");
        }
        fault.blameless().about("index.yaml")
    })
}

/// Wrong bytes may be the network's doing, so only the same wrong bytes twice blame the release.
async fn listed_archive(
    repository: &WebAddress,
    listing: &Listing,
    context: &Context,
) -> Result<Bundle> {
    let link = listing
        .url()
        .ok_or_else(|| Fault::broken("index.yaml gives no URL for it"))?;
    let url = repository.follow(link).map_err(|_| {
        Fault::unknown("index.yaml does not give an HTTP URL for it")
            .remedy("If the chart is in a registry, name it as oci://HOST/PATH.")
    })?;
    let mut wrong_digests = Vec::new();
    for _ in 0..2 {
        let bundle = downloaded(repository, &url, context)
            .await
            .map_err(|fault| fault.about(&url))?;
        match bundle.package.digest().zip(listing.sha256()) {
            Some((found, listed)) if !found.hex().eq_ignore_ascii_case(listed) => {
                wrong_digests.push(found)
            }
            _ => return Ok(bundle),
        }
    }
    wrong_digests.dedup();
    let [found] = &wrong_digests[..] else {
        return Err(Fault::unknown(format!(
            "{url} arrived damaged, and not the same way each time"
        )));
    };
    let listed = clip(listing.sha256().unwrap_or_default(), LONGEST_FIELD);
    let message = format!("{url} has the digest {found}, but index.yaml lists {listed}");
    Err(Fault::broken(message)
        .remedy("Put back the archive that was indexed, or publish this one under a new version."))
}
