//! The lists that a registry sends in pages: a repository's tags, and a manifest's referrers.

use std::collections::{BTreeSet, HashSet};

use reqwest::StatusCode;
use serde::{Deserialize, Deserializer};

use super::not_found::{NotFound, NotFoundBody, Reply};
use super::repository::Repository;
use crate::fault::{Fault, Result};
use crate::limits::Limit;
use crate::net::{self, Failure, Request};
use crate::oci::{Descriptor, Digest, is_tag};

const TAGS_PER_PAGE: usize = 1000;
/// Room for the longest tag, with its quotes and indentation.
const BYTES_PER_TAG: u64 = 160;
/// A page may be this long, however few tags are allowed.
const PAGE_BYTES_ALWAYS_ALLOWED: u64 = 1 << 20;

/// The statuses with which a registry says that it has no such list.
const NO_TAG_LIST: &[StatusCode] = &[StatusCode::NOT_FOUND];
/// Registries from before the referrers API refuse it in several ways.
const NO_REFERRERS_API: &[StatusCode] = &[
    StatusCode::NOT_FOUND,
    StatusCode::BAD_REQUEST,
    StatusCode::METHOD_NOT_ALLOWED,
    StatusCode::NOT_ACCEPTABLE,
];

#[derive(Deserialize)]
struct Page {
    /// `None` only if the field is left out.
    #[serde(default, deserialize_with = "null_as_empty")]
    tags: Option<Vec<String>>,
    manifests: Option<Vec<Descriptor>>,
    #[serde(skip)]
    next: Option<String>,
}

/// Go writes an empty list as `null`.
fn null_as_empty<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Vec<String>>, D::Error> {
    Ok(Some(Option::deserialize(input)?.unwrap_or_default()))
}

impl Page {
    /// An empty page counts as one entry, so that an endless run of them meets the limit too.
    fn entries(&self) -> u64 {
        let tags = self.tags.as_ref().map_or(0, Vec::len);
        let manifests = self.manifests.as_ref().map_or(0, Vec::len);
        tags.max(manifests).max(1) as u64
    }
}

pub(super) struct TagList {
    pub tags: BTreeSet<String>,
    /// Whether every page had the field for tags. Any JSON object would pass for an empty list.
    pub is_well_formed: bool,
}

impl Repository {
    pub async fn tags(&self) -> Result<Vec<String>> {
        let tags = match self.tag_list().await? {
            Reply::Found(list) => list.tags,
            Reply::NotFound(not_found) => {
                return Err(match not_found.body {
                    NotFoundBody::SaysAbsent | NotFoundBody::HintsAbsent => not_found.missing(),
                    _ => not_found.inconclusive(),
                });
            }
        };
        // A tag goes into URLs, so one that no registry would allow is not taken on trust.
        Ok(tags.into_iter().filter(|tag| is_tag(tag)).collect())
    }

    pub(super) async fn tag_list(&self) -> Result<Reply<TagList>> {
        let path = self.path(&format!("tags/list?n={TAGS_PER_PAGE}"));
        let pages = match self.pages(path, NO_TAG_LIST).await? {
            Reply::Found(pages) => pages,
            Reply::NotFound(not_found) => return Ok(Reply::NotFound(not_found)),
        };
        let is_well_formed = pages.iter().all(|page| page.tags.is_some());
        let tags = pages
            .into_iter()
            .flat_map(|page| page.tags.unwrap_or_default());
        Ok(Reply::Found(TagList {
            tags: tags.collect(),
            is_well_formed,
        }))
    }

    /// `None` where the registry has no referrers API.
    pub(super) async fn referrer_list(&self, subject: &Digest) -> Result<Option<Vec<Descriptor>>> {
        let path = self.path(&format!("referrers/{subject}"));
        let Reply::Found(pages) = self.pages(path, NO_REFERRERS_API).await? else {
            return Ok(None);
        };
        let entries = pages
            .into_iter()
            .flat_map(|page| page.manifests.unwrap_or_default());
        Ok(Some(entries.collect()))
    }

    async fn pages(&self, first: String, no_list: &[StatusCode]) -> Result<Reply<Vec<Page>>> {
        let mut pages = Vec::new();
        let mut visited = HashSet::new();
        let mut entries = 0;
        let mut next = Some(first);
        while let Some(target) = next {
            if !visited.insert(target.clone()) {
                return Err(Fault::unknown("the registry's pages run in a circle"));
            }
            let reply = self.host.with_retries(|| self.try_page(&target, no_list));
            let mut page = match reply.await {
                Ok(Reply::Found(page)) => page,
                Ok(Reply::NotFound(not_found)) if pages.is_empty() => {
                    return Ok(Reply::NotFound(not_found));
                }
                Err(fault) if pages.is_empty() => return Err(fault),
                // A list that breaks off is not an absent one.
                Ok(Reply::NotFound(not_found)) => return Err(not_found.missing().blameless()),
                Err(fault) => return Err(fault.blameless()),
            };
            entries += page.entries();
            self.http()
                .limits()
                .enforce(Limit::Tags, entries, "the list")?;
            next = page.next.take();
            pages.push(page);
        }
        Ok(Reply::Found(pages))
    }

    async fn try_page(&self, target: &str, no_list: &[StatusCode]) -> Result<Reply<Page>, Failure> {
        let response = self.read(&Request::get(target)).await?;
        if no_list.contains(&response.status()) {
            return Ok(Reply::NotFound(
                NotFound::read(self.http(), response).await?,
            ));
        }
        if response.status() != StatusCode::OK {
            return Err(self.refusal(response).await);
        }
        let next = net::next_page(&response).map(String::from);
        let limits = self.http().limits();
        let room_for_tags = limits.get(Limit::Tags).saturating_mul(BYTES_PER_TAG);
        let most_bytes = room_for_tags.max(PAGE_BYTES_ALWAYS_ALLOWED);
        let Some(body) = self.http().body(response, most_bytes).await? else {
            return Err(Fault::limit("the list", limits.exceeded(Limit::Tags)).into());
        };
        let page: Page = serde_json::from_slice(&body)
            .map_err(|_| Failure::transient("the registry sent a malformed list"))?;
        Ok(Reply::Found(Page { next, ..page }))
    }
}
