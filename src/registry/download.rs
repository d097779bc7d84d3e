//! A blob's bytes in order and once each, across any number of broken connections.

use std::sync::Arc;

use bytes::{Buf, Bytes};
use reqwest::header::{CONTENT_RANGE, RANGE};
use reqwest::{Response, StatusCode};

use super::repository::Repository;
use crate::fault::Result;
use crate::net::{self, Failure, Request};
use crate::oci::Descriptor;

pub struct Download {
    repository: Arc<Repository>,
    path: String,
    size: u64,
    /// How many bytes the caller has been given.
    delivered: u64,
    open: Option<OpenResponse>,
}

struct OpenResponse {
    response: Response,
    /// Where in the blob its next byte belongs.
    offset: u64,
    /// Whether it runs to the end of the blob by its own account.
    is_whole: bool,
}

impl Download {
    pub fn new(repository: Arc<Repository>, blob: &Descriptor) -> Self {
        Self {
            path: repository.path(&format!("blobs/{}", blob.digest)),
            repository,
            size: blob.size,
            delivered: 0,
            open: None,
        }
    }

    /// The next bytes, or `None` at the end. Each new byte renews the patience.
    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        let mut retry = self.repository.http().retry();
        loop {
            match self.try_next().await {
                Ok(chunk) => return Ok(chunk),
                Err(failure) => {
                    self.open = None;
                    self.repository.host.back_off(&mut retry, failure).await?;
                }
            }
        }
    }

    async fn try_next(&mut self) -> Result<Option<Bytes>, Failure> {
        if self.open.is_none() {
            self.open = self.request_rest().await?;
        }
        let Some(open) = &mut self.open else {
            return Ok(None);
        };
        while let Some(mut chunk) = self.repository.http().chunk(&mut open.response).await? {
            // A server that ignores Range starts again, and what was delivered is passed over.
            let repeated = (self.delivered - open.offset).min(chunk.len() as u64);
            open.offset += chunk.len() as u64;
            chunk.advance(repeated as usize);
            if !chunk.is_empty() {
                self.delivered = open.offset;
                return Ok(Some(chunk));
            }
        }
        if self.delivered < self.size && !open.is_whole {
            return Err(Failure::transient("the download keeps ending early"));
        }
        Ok(None)
    }

    /// `None` when the server has nothing beyond what was delivered.
    async fn request_rest(&self) -> Result<Option<OpenResponse>, Failure> {
        let is_resuming = self.delivered > 0;
        let mut request = Request::get(&self.path);
        if is_resuming {
            request = request.header(RANGE, format!("bytes={}-", self.delivered));
        }
        let response = self.repository.read(&request).await?;
        let offset = match response.status() {
            StatusCode::OK => 0,
            StatusCode::PARTIAL_CONTENT => range_start(&response)
                .filter(|start| *start <= self.delivered)
                .ok_or_else(|| {
                    Failure::transient("the registry sent a range that was not asked for")
                })?,
            StatusCode::RANGE_NOT_SATISFIABLE if is_resuming => return Ok(None),
            _ => return Err(self.repository.refusal(response).await),
        };
        let is_whole = response.status() == StatusCode::OK && response.content_length().is_some();
        Ok(Some(OpenResponse {
            response,
            offset,
            is_whole,
        }))
    }
}

/// The START of `Content-Range: bytes START-END/SIZE`.
fn range_start(response: &Response) -> Option<u64> {
    let range = net::header(response, CONTENT_RANGE)?.strip_prefix("bytes ")?;
    range.split('-').next()?.parse().ok()
}
