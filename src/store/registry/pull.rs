//! Manifests, tag lists and referrers.

use std::collections::{BTreeSet, HashSet};

use bytes::Bytes;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Response, StatusCode};
use serde::Deserialize;

use super::Repository;
use super::http::{Request, address, header, next_page};
use super::retry::Failure;
use crate::fault::{Fault, Result, present};
use crate::limits::Limit;
use crate::oci::{Descriptor, Digest, Document, is_tag, media};

#[derive(Deserialize)]
struct Page {
    tags: Option<Vec<String>>,
    manifests: Option<Vec<Descriptor>>,
}

impl Repository {
    /// A manifest's bytes, unverified, and the digest that the registry claims for them.
    pub(in crate::store) async fn manifest(
        &self,
        reference: &str,
    ) -> Result<(Bytes, Option<Digest>)> {
        self.persist(|| self.try_manifest(reference)).await
    }

    async fn try_manifest(&self, reference: &str) -> Result<(Bytes, Option<Digest>), Failure> {
        let request = Request::get(self.path(&format!("manifests/{reference}")))
            .header(ACCEPT, media::DOCUMENTS.join(", "));
        let response = unless_a_web_page(self.send(&request).await?)?;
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
        Ok((
            bytes.ok_or_else(|| {
                Fault::limit("the manifest", limits.exceeded(Limit::ManifestSize))
            })?,
            claimed,
        ))
    }

    pub async fn tagged(&self, tag: &str) -> Result<Document> {
        self.persist(|| async {
            let (bytes, claimed) = self.try_manifest(tag).await?;
            let digest = claimed
                .as_ref()
                .map(Digest::hasher)
                .unwrap_or_default()
                .digest(&bytes);
            let damaged = |why: String| Failure::Busy(Fault::unknown(why), None);
            match (Document::parse(digest.clone(), bytes), claimed) {
                (Ok(_), Some(claimed)) if claimed != digest => Err(damaged(format!(
                    "the registry gives its digest as {claimed}, but the bytes hash to {digest}"
                ))),
                (Ok(document), _) => Ok(document),
                (Err(why), Some(claimed)) if claimed == digest => Err(Fault::broken(why).into()),
                (Err(why), _) => Err(damaged(why)),
            }
        })
        .await
    }

    pub(in crate::store) async fn tags(&self) -> Result<Vec<String>> {
        let pages = self.pages("tags/list?n=1000").await?;
        let tags: BTreeSet<String> = pages
            .into_iter()
            .flat_map(|page| page.tags.unwrap_or_default())
            .collect();
        // A tag goes into URLs, so one that no registry would allow is not taken on trust.
        Ok(tags.into_iter().filter(|tag| is_tag(tag)).collect())
    }

    pub(in crate::store) async fn referrers(&self, digest: &Digest) -> Result<Vec<Descriptor>> {
        match self.listed_referrers(digest).await? {
            Some(referrers) => Ok(referrers),
            None => Ok(self.fallback_referrers(digest).await?),
        }
    }

    /// `None` where the registry has no referrers API.
    pub(super) async fn listed_referrers(
        &self,
        digest: &Digest,
    ) -> Result<Option<Vec<Descriptor>>> {
        let pages = present(self.pages(&format!("referrers/{digest}")).await)?;
        Ok(pages.map(|pages| {
            pages
                .into_iter()
                .flat_map(|page| page.manifests.unwrap_or_default())
                .collect()
        }))
    }

    pub(super) async fn fallback_referrers(&self, digest: &Digest) -> Result<Vec<Descriptor>> {
        let index = present(self.tagged(&fallback_tag(digest)).await)?;
        Ok(index
            .map(|index| index.children().to_vec())
            .unwrap_or_default())
    }

    async fn pages(&self, first: &str) -> Result<Vec<Page>> {
        let limits = &self.http.options.limits;
        let (mut pages, mut seen, mut listed) = (Vec::new(), HashSet::new(), 0);
        let mut target = Some(self.path(first));
        while let Some(current) = target {
            if !seen.insert(current.clone()) {
                return Err(Fault::unknown("the registry's pages run in a circle"));
            }
            let page = self.persist(|| self.try_page(&current)).await;
            // A list that breaks off is not an absent one.
            let (page, next) = page.map_err(|fault| {
                if pages.is_empty() {
                    fault
                } else {
                    fault.blameless()
                }
            })?;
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
        Ok(pages)
    }

    async fn try_page(&self, target: &str) -> Result<(Page, Option<String>), Failure> {
        let response = unless_a_web_page(self.send(&Request::get(target)).await?)?;
        match response.status() {
            StatusCode::OK => {}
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
        Ok((serde_json::from_slice(&body).map_err(malformed)?, next))
    }
}

/// The tag under which a registry without the referrers API keeps the list of them.
pub(super) fn fallback_tag(subject: &Digest) -> String {
    format!("{}-{}", subject.algorithm(), &subject.hex()[..64])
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
