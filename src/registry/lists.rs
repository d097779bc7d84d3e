//! The lists that a registry sends in pages: a repository's tags, and a manifest's referrers.

use std::collections::{BTreeSet, HashSet};

use reqwest::StatusCode;
use reqwest::header::CONTENT_TYPE;
use serde::{Deserialize, Deserializer};

use super::not_found::{NotFound, NotFoundBody, Reply};
use super::repository::Repository;
use crate::fault::{Fault, Result};
use crate::limits::Limit;
use crate::net::{self, Failure, Request};
use crate::oci::{Descriptor, Digest, go_json, is_tag, media};

const TAGS_PER_PAGE: usize = 1000;
/// Room for the longest tag, with its quotes and indentation.
const BYTES_PER_TAG: u64 = 160;
/// A page may be this long, however few tags are allowed.
const PAGE_BYTES_ALWAYS_ALLOWED: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum List {
    Tags,
    Referrers,
}

impl List {
    /// Whether a registry says with this status that it has no such list.
    fn is_lacking(self, status: StatusCode) -> bool {
        match self {
            Self::Tags => status == StatusCode::NOT_FOUND,
            // Registries from before the referrers API refuse it in every way.
            Self::Referrers => status != StatusCode::OK,
        }
    }
}

#[derive(Deserialize)]
struct Page {
    /// `None` only if the field is left out.
    #[serde(default, deserialize_with = "null_as_empty")]
    tags: Option<Vec<String>>,
    #[serde(default, deserialize_with = "null_as_empty")]
    manifests: Option<Vec<Descriptor>>,
    #[serde(skip)]
    next: Option<String>,
}

/// Go writes an empty list as `null`.
fn null_as_empty<'de, D, T>(input: D) -> Result<Option<Vec<T>>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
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
                    NotFoundBody::SaysAbsent
                    | NotFoundBody::HintsAbsent
                    | NotFoundBody::Forbidden => not_found.missing(),
                    _ => not_found.inconclusive(),
                });
            }
        };
        // A tag goes into URLs, so one that no registry would allow is not taken on trust.
        Ok(tags.into_iter().filter(|tag| is_tag(tag)).collect())
    }

    pub(super) async fn tag_list(&self) -> Result<Reply<TagList>> {
        let path = self.path(&format!("tags/list?n={TAGS_PER_PAGE}"));
        let pages = match self.pages(path, List::Tags).await? {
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

    /// Not found where the registry has no referrers API that is of use.
    pub(super) async fn referrer_list(&self, subject: &Digest) -> Result<Reply<Vec<Descriptor>>> {
        let path = self.path(&format!("referrers/{subject}"));
        let pages = match self.pages(path, List::Referrers).await? {
            Reply::Found(pages) => pages,
            Reply::NotFound(not_found) => return Ok(Reply::NotFound(not_found)),
        };
        let entries = pages
            .into_iter()
            .flat_map(|page| page.manifests.unwrap_or_default());
        Ok(Reply::Found(entries.collect()))
    }

    async fn pages(&self, first: String, list: List) -> Result<Reply<Vec<Page>>> {
        let mut pages = Vec::new();
        let mut visited = HashSet::new();
        let mut entries = 0;
        let mut next = Some(first);
        while let Some(target) = next {
            if !visited.insert(target.clone()) {
                return Err(Fault::unknown("the registry's pages run in a circle"));
            }
            let reply = self.host.with_retries(|| self.try_page(&target, list));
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

    async fn try_page(&self, target: &str, list: List) -> Result<Reply<Page>, Failure> {
        let request = Request::get(target);
        let response = match list {
            List::Tags => self.read(&request).await?,
            // A registry's own web pages may answer on any route that its API lacks.
            List::Referrers => self.send(&request).await?,
        };
        if list.is_lacking(response.status()) || self.host.forbids_as_absent(&response) {
            let not_found = NotFound::read(self.http(), response).await?;
            return Ok(Reply::NotFound(not_found));
        }
        if response.status() != StatusCode::OK {
            return Err(self.refusal(response).await);
        }
        let no_index = NotFound::in_spite_of(&response);
        let claims_index = net::header(&response, CONTENT_TYPE).is_some_and(media::is_index);
        let next = net::next_page(&response).map(String::from);
        let limits = self.http().limits();
        let room_for_tags = limits.get(Limit::Tags).saturating_mul(BYTES_PER_TAG);
        let most_bytes = room_for_tags.max(PAGE_BYTES_ALWAYS_ALLOWED);
        let Some(body) = self.http().body(response, most_bytes).await? else {
            return Err(Fault::limit("the list", limits.exceeded(Limit::Tags)).into());
        };
        let page = go_json::from_slice::<Page>(&body).ok();
        let is_no_index = match &page {
            Some(page) => page.manifests.is_none(),
            // One that was damaged on the way may hold signatures.
            None => !claims_index && !body.trim_ascii().starts_with(b"{"),
        };
        if list == List::Referrers && is_no_index {
            return Ok(Reply::NotFound(no_index));
        }
        let page = page.ok_or_else(|| Failure::transient("the registry sent a malformed list"))?;
        Ok(Reply::Found(Page { next, ..page }))
    }
}
