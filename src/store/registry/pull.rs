//! Manifests, tag lists and referrers.

use std::collections::{BTreeSet, HashSet};

use bytes::Bytes;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Response, StatusCode};
use serde::Deserialize;

use super::Repository;
use super::http::{Request, address, header, next_page};
use super::not_found::{NotFound, NotFoundBody, Reply};
use super::retry::Failure;
use crate::fault::{Blame, Fault, Result};
use crate::limits::Limit;
use crate::oci::{Descriptor, Digest, Document, is_tag, media};

#[derive(Deserialize)]
struct Page {
    /// `None` if the field is left out. Go writes an empty list as `null`.
    #[serde(default, deserialize_with = "nullable_list")]
    tags: Option<Vec<String>>,
    manifests: Option<Vec<Descriptor>>,
}

fn nullable_list<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Vec<String>>, D::Error> {
    Ok(Some(Option::deserialize(deserializer)?.unwrap_or_default()))
}

pub(super) struct TagList {
    pub tags: BTreeSet<String>,
    /// Whether every page had the field for tags. Any JSON object would pass for an empty list.
    pub is_well_formed: bool,
}

/// For a read, any 404 but a web page is the registry's.
fn found<T>(reply: Reply<T>) -> Result<T> {
    match reply {
        Reply::NotFound(not_found) if not_found.body == NotFoundBody::WebPage => {
            Err(not_found.inconclusive())
        }
        reply => reply.or_missing(),
    }
}

impl Repository {
    /// A manifest's bytes, unverified, and the digest that the registry claims for them.
    pub(in crate::store) async fn manifest(
        &self,
        reference: &str,
    ) -> Result<(Bytes, Option<Digest>)> {
        found(self.persist(|| self.try_manifest(reference)).await?)
    }

    async fn try_manifest(
        &self,
        reference: &str,
    ) -> Result<Reply<(Bytes, Option<Digest>)>, Failure> {
        let request = Request::get(self.path(&format!("manifests/{reference}")))
            .header(ACCEPT, media::DOCUMENTS.join(", "));
        let response = unless_a_web_page(self.send(&request).await?)?;
        if response.status() == StatusCode::NOT_FOUND {
            return Ok(Reply::NotFound(NotFound::read(&self.http, response).await?));
        }
        if response.status() != StatusCode::OK {
            return Err(self.refusal(response).await);
        }
        let claimed =
            header(&response, "docker-content-digest").and_then(|digest| digest.parse().ok());
        let limits = &self.http.options.limits;
        let bytes = self
            .http
            .body(response, limits.get(Limit::ManifestSize))
            .await?;
        let too_large = || Fault::limit("the manifest", limits.exceeded(Limit::ManifestSize));
        Ok(Reply::Found((bytes.ok_or_else(too_large)?, claimed)))
    }

    pub async fn tagged(&self, tag: &str) -> Result<Document> {
        found(self.persist(|| self.try_tagged(tag)).await?)
    }

    pub(super) async fn try_tagged(&self, tag: &str) -> Result<Reply<Document>, Failure> {
        let (bytes, claimed) = match self.try_manifest(tag).await? {
            Reply::Found(manifest) => manifest,
            Reply::NotFound(not_found) => return Ok(Reply::NotFound(not_found)),
        };
        let hasher = claimed.as_ref().map(Digest::hasher).unwrap_or_default();
        let digest = hasher.digest(&bytes);
        let damaged = |why: String| Failure::Busy(Fault::unknown(why), None);
        match (Document::parse(digest.clone(), bytes), claimed) {
            (Ok(_), Some(claimed)) if claimed != digest => Err(damaged(format!(
                "the registry gives its digest as {claimed}, but the bytes hash to {digest}"
            ))),
            (Ok(document), _) => Ok(Reply::Found(document)),
            (Err(why), Some(claimed)) if claimed == digest => Err(Fault::broken(why).into()),
            (Err(why), _) => Err(damaged(why)),
        }
    }

    pub(in crate::store) async fn tags(&self) -> Result<Vec<String>> {
        let list = self.tag_list().await?.or_missing()?;
        // A tag goes into URLs, so one that no registry would allow is not taken on trust.
        Ok(list.tags.into_iter().filter(|tag| is_tag(tag)).collect())
    }

    pub(super) async fn tag_list(&self) -> Result<Reply<TagList>> {
        let pages = match self.pages("tags/list?n=1000").await? {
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

    pub(in crate::store) async fn referrers(&self, digest: &Digest) -> Result<Vec<Descriptor>> {
        match self.listed_referrers(digest).await? {
            Some(referrers) => Ok(referrers),
            None => {
                let index = self.look_up(&digest.as_tag()).await?;
                Ok(index.map_or_else(Vec::new, |index| index.children().to_vec()))
            }
        }
    }

    /// `None` where the registry has no referrers API.
    pub(super) async fn listed_referrers(
        &self,
        digest: &Digest,
    ) -> Result<Option<Vec<Descriptor>>> {
        let pages = match self.pages(&format!("referrers/{digest}")).await {
            Ok(Reply::Found(pages)) => pages,
            Ok(Reply::NotFound(_)) => return Ok(None),
            Err(fault) if fault.blame == Blame::Missing => return Ok(None),
            Err(fault) => return Err(fault),
        };
        let entries = pages
            .into_iter()
            .flat_map(|page| page.manifests.unwrap_or_default());
        Ok(Some(entries.collect()))
    }

    async fn pages(&self, first: &str) -> Result<Reply<Vec<Page>>> {
        let limits = &self.http.options.limits;
        let (mut pages, mut seen, mut listed) = (Vec::new(), HashSet::new(), 0);
        let mut target = Some(self.path(first));
        while let Some(current) = target {
            if !seen.insert(current.clone()) {
                return Err(Fault::unknown("the registry's pages run in a circle"));
            }
            let page = self.persist(|| self.try_page(&current)).await;
            let (page, next) = match page {
                Ok(Reply::Found(page)) => page,
                Ok(Reply::NotFound(not_found)) if pages.is_empty() => {
                    return Ok(Reply::NotFound(not_found));
                }
                Err(fault) if pages.is_empty() => return Err(fault),
                // A list that breaks off is not an absent one.
                Ok(Reply::NotFound(not_found)) => return Err(not_found.missing().blameless()),
                Err(fault) => return Err(fault.blameless()),
            };
            listed += page
                .tags
                .as_ref()
                .map_or(0, Vec::len)
                .max(page.manifests.as_ref().map_or(0, Vec::len))
                .max(1);
            limits
                .check(Limit::Tags, listed as u64)
                .map_err(|exceeded| Fault::limit("the list", exceeded))?;
            pages.push(page);
            target = next;
        }
        Ok(Reply::Found(pages))
    }

    async fn try_page(&self, target: &str) -> Result<Reply<(Page, Option<String>)>, Failure> {
        let response = unless_a_web_page(self.send(&Request::get(target)).await?)?;
        match response.status() {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND => {
                return Ok(Reply::NotFound(NotFound::read(&self.http, response).await?));
            }
            // Registries from before the referrers API refuse it in several ways.
            StatusCode::BAD_REQUEST
            | StatusCode::METHOD_NOT_ALLOWED
            | StatusCode::NOT_ACCEPTABLE
                if target.contains("/referrers/") =>
            {
                return Err(Fault::missing("the registry has no referrers API").into());
            }
            _ => return Err(self.refusal(response).await),
        }
        let next = next_page(response.headers(), response.url()).map(String::from);
        let limits = &self.http.options.limits;
        let body = self
            .http
            .body(
                response,
                limits.get(Limit::Tags).saturating_mul(160).max(1 << 20),
            )
            .await?;
        let body = body.ok_or_else(|| Fault::limit("the list", limits.exceeded(Limit::Tags)))?;
        let malformed =
            |_| Failure::Busy(Fault::unknown("the registry sent a malformed list"), None);
        let page = serde_json::from_slice(&body).map_err(malformed)?;
        Ok(Reply::Found((page, next)))
    }
}

/// A proxy's or portal's page, sent with a success status, is not the release's content.
pub(super) fn unless_a_web_page(response: Response) -> Result<Response, Failure> {
    let is_html = header(&response, CONTENT_TYPE).is_some_and(|kind| kind.starts_with("text/html"));
    if is_html
        && response.status().is_success()
        && !response.headers().contains_key("docker-content-digest")
    {
        return Err(Failure::Busy(
            Fault::unknown(format!("{} sent a web page", address(response.url()))),
            None,
        ));
    }
    Ok(response)
}
