//! Writing blobs and manifests, byte for byte.

use std::sync::PoisonError;

use bytes::Bytes;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use reqwest::{Method, StatusCode};
use tokio::time::Instant;

use super::Repository;
use super::http::{Pulse, Request, header};
use super::pull::fallback_tag;
use super::retry::Failure;
use crate::fault::{Fault, Result};
use crate::oci::{Descriptor, Digest, Document, media};
use crate::store::Store;

impl Repository {
    /// Makes sure that the blob is here, and returns whether its bytes had to be sent.
    pub async fn receive_blob(&self, blob: &Descriptor, from: &Store) -> Result<bool> {
        let neighbour = from
            .repository()
            .map(|source| &source.name)
            .filter(|name| name.registry == self.name.registry);
        self.persist(|| async {
            let head = Request::new(Method::HEAD, self.path(&format!("blobs/{}", blob.digest)));
            if self.send(&head).await?.status() == StatusCode::OK {
                return Ok(false);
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
                Some(location) => self.upload(location, blob, from).await.map(|()| true),
                None => Ok(false),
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

    /// Stores the document's exact bytes under a tag, or under its digest.
    pub async fn receive_document(&self, document: &Document, tag: Option<&str>) -> Result<()> {
        let reference = tag.map_or_else(|| document.digest.to_string(), str::to_owned);
        let request = Request::new(Method::PUT, self.path(&format!("manifests/{reference}")))
            .header(CONTENT_TYPE, &document.media_type)
            .bytes(document.bytes.clone());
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
        let mut listed = self.fallback_referrers(subject).await?;
        let before = listed.len();
        for referrer in referrers {
            if listed.iter().all(|entry| entry.digest != referrer.digest) {
                listed.push(referrer.clone());
            }
        }
        if listed.len() == before {
            return Ok(());
        }
        let index =
            serde_json::json!({"schemaVersion": 2, "mediaType": media::INDEX, "manifests": listed});
        let bytes = Bytes::from(index.to_string());
        let index = Document::parse(Digest::of(&bytes), bytes).map_err(Fault::unknown)?;
        self.receive_document(&index, Some(&fallback_tag(subject)))
            .await
    }
}
