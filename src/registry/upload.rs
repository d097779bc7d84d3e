//! Getting a blob into a repository, by mounting it or by sending its bytes.

use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use reqwest::{Method, Response, StatusCode};
use url::Url;

use super::repository::Repository;
use crate::fault::Result;
use crate::net::{self, ByteStream, Failure, Request};
use crate::oci::{Descriptor, Name};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlobOutcome {
    Sent,
    /// Mounted from another repository, or there already.
    Reused,
}

enum Started {
    Mounted,
    /// The registry waits for the bytes at this URL.
    Upload(Url),
}

impl Repository {
    /// Makes sure that the blob is here. `source` is a repository that has it, from which it is
    /// mounted if that is in this registry. `open` gives its bytes, anew for each attempt.
    pub async fn write_blob(
        &self,
        blob: &Descriptor,
        source: Option<&Name>,
        open: impl Fn() -> Result<ByteStream> + Clone + Send + Sync + 'static,
    ) -> Result<BlobOutcome> {
        let attempt = || async {
            if self.ask_about(blob).await?.status() == StatusCode::OK {
                return Ok(BlobOutcome::Reused);
            }
            let Started::Upload(location) = self.start(blob, source).await? else {
                return Ok(BlobOutcome::Reused);
            };
            let request = whole_blob_request(location, blob).upload(open.clone());
            self.write(&request).await?;
            Ok(BlobOutcome::Sent)
        };
        self.host.with_retries(attempt).await
    }

    /// Only if the registry also gives the right size.
    pub async fn holds_blob(&self, blob: &Descriptor) -> Result<bool> {
        let response = self.host.with_retries(|| self.ask_about(blob)).await?;
        let size = net::header(&response, CONTENT_LENGTH).and_then(|size| size.parse().ok());
        Ok(response.status() == StatusCode::OK && size == Some(blob.size))
    }

    async fn ask_about(&self, blob: &Descriptor) -> Result<Response, Failure> {
        let request = Request::new(Method::HEAD, self.path(&format!("blobs/{}", blob.digest)));
        self.send(&request).await
    }

    async fn start(&self, blob: &Descriptor, source: Option<&Name>) -> Result<Started, Failure> {
        // However a mount fails, the registry may still take the bytes.
        if let Some(source) = source
            && source.registry == self.name.registry
            && let Ok(started) = self.mount(blob, source).await
        {
            return Ok(started);
        }
        let response = self.post("blobs/uploads/").await?;
        self.upload_location(response).await.map(Started::Upload)
    }

    /// A registry that cannot mount the blob starts an upload instead.
    async fn mount(&self, blob: &Descriptor, source: &Name) -> Result<Started, Failure> {
        let query = format!("mount={}&from={}", blob.digest, source.repository);
        let response = self.post(&format!("blobs/uploads/?{query}")).await?;
        if response.status() == StatusCode::CREATED {
            return Ok(Started::Mounted);
        }
        self.upload_location(response).await.map(Started::Upload)
    }

    async fn post(&self, path: &str) -> Result<Response, Failure> {
        let request = Request::new(Method::POST, self.path(path)).header(CONTENT_LENGTH, 0);
        self.send(&request).await
    }

    async fn upload_location(&self, response: Response) -> Result<Url, Failure> {
        let location = net::header(&response, LOCATION);
        match location.and_then(|location| response.url().join(location).ok()) {
            Some(url) if response.status() == StatusCode::ACCEPTED => Ok(url),
            _ => Err(self.refusal(response).await),
        }
    }
}

/// One request for the whole blob: some registries cap the size of chunks, and some take no chunks
/// at all.
fn whole_blob_request(mut location: Url, blob: &Descriptor) -> Request {
    let digest = blob.digest.to_string();
    location.query_pairs_mut().append_pair("digest", &digest);
    Request::new(Method::PUT, location)
        .header(CONTENT_TYPE, "application/octet-stream")
        .header(CONTENT_LENGTH, blob.size)
}
