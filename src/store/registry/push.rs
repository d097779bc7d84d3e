//! Writing blobs and manifests, byte for byte.

use std::sync::PoisonError;

use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use reqwest::{Method, StatusCode};
use tokio::time::Instant;

use super::Repository;
use super::http::{Pulse, Request, header};
use super::retry::Failure;
use crate::fault::{Fault, Result};
use crate::oci::{Descriptor, Digest, Document};
use crate::store::Store;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlobOutcome {
    Sent,
    /// Mounted from another repository, or there already.
    Reused,
}

impl Repository {
    /// Makes sure that the blob is here, and returns whether its bytes had to be sent.
    pub async fn receive_blob(&self, blob: &Descriptor, from: &Store) -> Result<BlobOutcome> {
        let neighbour = from
            .repository()
            .map(|source| &source.name)
            .filter(|name| name.registry == self.name.registry);
        self.persist(|| async {
            let head = Request::new(Method::HEAD, self.path(&format!("blobs/{}", blob.digest)));
            if self.send(&head).await?.status() == StatusCode::OK {
                return Ok(BlobOutcome::Reused);
            }
            let mount =
                neighbour.map(|name| format!("?mount={}&from={}", blob.digest, name.repository));
            let mut started = self
                .start_upload(mount.as_deref().unwrap_or_default())
                .await;
            if mount.is_some() && matches!(started, Err(Failure::Final(_))) {
                started = self.start_upload("").await;
            }
            match started? {
                Some(location) => self
                    .upload(location, blob, from)
                    .await
                    .map(|()| BlobOutcome::Sent),
                None => Ok(BlobOutcome::Reused),
            }
        })
        .await
    }

    /// Where to send the bytes, or `None` if the blob was mounted.
    async fn start_upload(&self, query: &str) -> Result<Option<reqwest::Url>, Failure> {
        let request = Request::new(Method::POST, self.path(&format!("blobs/uploads/{query}")))
            .header(CONTENT_LENGTH, 0);
        let response = self.send(&request).await?;
        match (
            response.status(),
            header(&response, LOCATION).and_then(|location| response.url().join(location).ok()),
        ) {
            (StatusCode::CREATED, _) if !query.is_empty() => Ok(None),
            (StatusCode::ACCEPTED, Some(location)) => Ok(Some(location)),
            _ => Err(self.refusal(response).await),
        }
    }

    /// One request for the whole blob: some registries cap the size of chunks, and some take no chunks at all.
    async fn upload(
        &self,
        mut location: reqwest::Url,
        blob: &Descriptor,
        from: &Store,
    ) -> Result<(), Failure> {
        location
            .query_pairs_mut()
            .append_pair("digest", &blob.digest.to_string());
        let (from, wanted) = (from.clone(), blob.clone());
        let body = move |pulse: Pulse| {
            let bar = from
                .context
                .progress
                .bytes(&format!("copy {}", wanted.digest.short()), wanted.size);
            let chunks = futures::stream::try_unfold(
                (from.stream(&wanted)?, pulse, bar),
                |(mut stream, pulse, bar)| async {
                    let Some(chunk) = stream.next().await? else {
                        return stream
                            .finish()
                            .map(|()| None)
                            .map_err(|mismatch| Fault::broken(mismatch.0));
                    };
                    *pulse.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
                    bar.inc(chunk.len() as u64);
                    Ok(Some((chunk, (stream, pulse, bar))))
                },
            );
            Ok(reqwest::Body::wrap_stream(chunks))
        };
        let request = Request::new(Method::PUT, location)
            .header(CONTENT_TYPE, "application/octet-stream")
            .header(CONTENT_LENGTH, blob.size);
        let response = self.send(&request.upload(Box::new(body))).await?;
        if response.status().is_success() {
            Ok(())
        } else {
            Err(self.refusal(response).await)
        }
    }

    pub(super) fn put_manifest(&self, reference: &str, document: &Document) -> Request {
        Request::new(Method::PUT, self.path(&format!("manifests/{reference}")))
            .header(CONTENT_TYPE, &document.media_type)
            .bytes(document.bytes.clone())
    }

    /// Stores the document's exact bytes under its digest.
    pub async fn receive_document(&self, document: &Document) -> Result<()> {
        let request = self.put_manifest(&document.digest.to_string(), document);
        self.persist(|| async {
            let response = self.send(&request).await?;
            if response.status().is_success() {
                Ok(())
            } else {
                Err(self.refusal(response).await)
            }
        })
        .await
    }

    /// Where the registry does not list referrers itself, adds these to the list that it keeps under a tag.
    pub async fn list_as_referrers(
        &self,
        subject: &Digest,
        referrers: &[Descriptor],
    ) -> Result<()> {
        if referrers.is_empty() || self.listed_referrers(subject).await?.is_some() {
            return Ok(());
        }
        let tag = subject.as_tag();
        let existing = self.look_up(&tag).await?;
        let mut listed = existing
            .as_ref()
            .map_or_else(Vec::new, |index| index.children().to_vec());
        let before = listed.len();
        for referrer in referrers {
            if listed.iter().all(|entry| entry.digest != referrer.digest) {
                listed.push(referrer.clone());
            }
        }
        if listed.len() == before {
            return Ok(());
        }
        let index = Document::index_of(&listed).map_err(Fault::unknown)?;
        let expected = existing.as_ref().map(|existing| &existing.digest);
        self.write_tag(&tag, &index, expected).await
    }
}
