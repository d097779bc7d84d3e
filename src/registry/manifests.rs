//! Reading and storing manifests and indexes, byte for byte.

use bytes::Bytes;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Method, Response, StatusCode};

use super::not_found::{NotFound, NotFoundBody, Reply};
use super::repository::{CONTENT_DIGEST, Repository};
use crate::fault::{Fault, Result};
use crate::limits::Limit;
use crate::net::{self, Failure, Request};
use crate::oci::{Digest, Document, media};

/// A manifest as it arrived.
struct Unverified {
    bytes: Bytes,
    announced: Option<Digest>,
}

impl Repository {
    /// The bytes that the registry has under this digest, which the caller has to check.
    pub async fn manifest(&self, digest: &Digest) -> Result<Bytes> {
        let reference = digest.to_string();
        let reply = self
            .host
            .with_retries(|| self.try_manifest(&reference))
            .await?;
        Ok(found(reply)?.bytes)
    }

    /// For a tag that ought to be there. `look_up` is for a caller that acts on its absence.
    pub async fn tagged(&self, tag: &str) -> Result<Document> {
        found(self.tagged_or_not_found(tag).await?)
    }

    pub(super) async fn tagged_or_not_found(&self, tag: &str) -> Result<Reply<Document>> {
        let attempt = || async {
            match self.try_manifest(tag).await? {
                Reply::Found(manifest) => manifest.verify().map(Reply::Found),
                Reply::NotFound(not_found) => Ok(Reply::NotFound(not_found)),
            }
        };
        self.host.with_retries(attempt).await
    }

    async fn try_manifest(&self, reference: &str) -> Result<Reply<Unverified>, Failure> {
        let request = self.manifest_request(Method::GET, reference);
        let response = self.read(&request).await?;
        if response.status() == StatusCode::NOT_FOUND || self.host.forbids_as_absent(&response) {
            let not_found = NotFound::read(self.http(), response).await?;
            return Ok(Reply::NotFound(not_found));
        }
        if response.status() != StatusCode::OK {
            return Err(self.manifest_refusal(response).await);
        }
        let announced = announced_digest(&response);
        let limits = self.http().limits();
        let most_bytes = limits.get(Limit::ManifestSize);
        let Some(bytes) = self.http().body(response, most_bytes).await? else {
            return Err(Fault::limit("the manifest", limits.exceeded(Limit::ManifestSize)).into());
        };
        Ok(Reply::Found(Unverified { bytes, announced }))
    }

    async fn manifest_refusal(&self, response: Response) -> Failure {
        let may_mean_absent = response.status() == StatusCode::FORBIDDEN;
        let mut failure = self.refusal(response).await;
        if may_mean_absent && let Some(remedy) = &mut failure.fault.remedy {
            let host = &self.host.name;
            remedy.push_str(&format!(
                " To promote to a registry that answers 403 for what is absent, give \
                 --absent-on-403 {host}."
            ));
        }
        failure
    }

    /// The digest that the registry gives in answer to a HEAD. `None` says nothing about the tag.
    pub(super) async fn digest_by_head(&self, tag: &str) -> Result<Option<Digest>> {
        let request = self.manifest_request(Method::HEAD, tag);
        let response = self.host.with_retries(|| self.send(&request)).await?;
        match response.status() {
            StatusCode::OK => Ok(announced_digest(&response)),
            _ => Ok(None),
        }
    }

    fn manifest_request(&self, method: Method, reference: &str) -> Request {
        Request::new(method, self.manifest_path(reference))
            .header(ACCEPT, media::DOCUMENTS.join(", "))
    }

    /// Stores the document's exact bytes under its digest.
    pub async fn write_document(&self, document: &Document) -> Result<()> {
        let request = self.put_request(&document.digest.to_string(), document);
        self.host.with_retries(|| self.write(&request)).await
    }

    pub(super) fn put_request(&self, reference: &str, document: &Document) -> Request {
        Request::new(Method::PUT, self.manifest_path(reference))
            .header(CONTENT_TYPE, &document.media_type)
            .bytes(document.bytes.clone())
    }

    fn manifest_path(&self, reference: &str) -> String {
        self.path(&format!("manifests/{reference}"))
    }
}

impl Unverified {
    /// Bytes that do not parse are the release's fault only if the registry's digest shows that
    /// they arrived whole.
    fn verify(self) -> Result<Document, Failure> {
        let hasher = self.announced.as_ref().map(Digest::hasher);
        let digest = hasher.unwrap_or_default().digest(&self.bytes);
        match (Document::parse(digest.clone(), self.bytes), self.announced) {
            (Ok(_), Some(announced)) if announced != digest => Err(Failure::transient(format!(
                "the registry gives its digest as {announced}, but the bytes hash to {digest}"
            ))),
            (Ok(document), _) => Ok(document),
            (Err(why), Some(announced)) if announced == digest => Err(Fault::broken(why).into()),
            (Err(why), _) => Err(Failure::transient(why)),
        }
    }
}

fn announced_digest(response: &Response) -> Option<Digest> {
    net::header(response, CONTENT_DIGEST)?.parse().ok()
}

/// For a manifest that ought to be there, any 404 but a web page is taken for the registry's.
fn found<T>(reply: Reply<T>) -> Result<T> {
    match reply {
        Reply::Found(manifest) => Ok(manifest),
        Reply::NotFound(not_found) => Err(match not_found.body {
            NotFoundBody::WebPage | NotFoundBody::Forbidden => not_found.inconclusive(),
            _ => not_found.missing(),
        }),
    }
}
