//! A blob's bytes in order and once each, across any number of broken connections.

use std::sync::Arc;

use bytes::{Buf, Bytes};
use reqwest::header::{CONTENT_RANGE, RANGE};
use reqwest::{Response, StatusCode};

use super::repository::Repository;
use crate::fault::Result;
use crate::net::{self, Failure, LEAST_PROGRESS, Pace, Request, Retry};
use crate::oci::Descriptor;

pub struct Download {
    repository: Arc<Repository>,
    path: String,
    size: u64,
    /// How many bytes the caller has been given.
    delivered: u64,
    open: Option<OpenResponse>,
    has_resumed: bool,
    /// Where the last request asked to resume, if it did.
    asked_from: Option<u64>,
    retry: Retry,
    /// Progress up to this many bytes renews the patience.
    renew_at: u64,
}

struct OpenResponse {
    response: Response,
    pace: Pace,
    /// Where in the blob its next byte belongs.
    offset: u64,
    /// Whether it runs to the end of the blob by its own account.
    is_whole: bool,
}

impl OpenResponse {
    fn at(offset: u64, response: Response) -> Self {
        Self {
            is_whole: response.status() == StatusCode::OK && response.content_length().is_some(),
            response,
            pace: Pace::default(),
            offset,
        }
    }
}

impl Download {
    pub fn new(repository: Arc<Repository>, blob: &Descriptor) -> Self {
        Self {
            path: repository.path(&format!("blobs/{}", blob.digest)),
            retry: repository.http().retry(),
            repository,
            size: blob.size,
            delivered: 0,
            open: None,
            has_resumed: false,
            asked_from: None,
            renew_at: 0,
        }
    }

    /// The next bytes, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        if self.delivered >= self.renew_at {
            self.retry = self.repository.http().retry();
            self.renew_at = self.delivered + LEAST_PROGRESS;
        }
        loop {
            match self.try_next().await {
                Ok(chunk) => return Ok(chunk),
                Err(failure) => {
                    self.open = None;
                    self.repository
                        .host
                        .back_off(&mut self.retry, failure)
                        .await?;
                }
            }
        }
    }

    /// Whether its bytes rest on the server's word for where a part belongs.
    pub fn has_resumed(&self) -> bool {
        self.has_resumed
    }

    /// Later downloads of this blob start again after a break.
    pub fn never_resume(&self) {
        self.repository.unresumable().insert(self.path.clone());
    }

    async fn try_next(&mut self) -> Result<Option<Bytes>, Failure> {
        let open = match self.open.take() {
            Some(open) => open,
            None => self.request().await?,
        };
        let open = self.open.insert(open);
        let http = self.repository.http();
        while let Some(mut chunk) = http.chunk(&mut open.response, &mut open.pace).await? {
            // Where it starts again, what was delivered is passed over.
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

    async fn request(&mut self) -> Result<OpenResponse, Failure> {
        let was_in_vain = self.asked_from.take() == Some(self.delivered);
        let is_unresumable = self.repository.unresumable().contains(&self.path);
        if self.delivered > 0 && !was_in_vain && !is_unresumable {
            self.asked_from = Some(self.delivered);
            if let Some(rest) = self.request_rest().await? {
                self.has_resumed = true;
                return Ok(rest);
            }
        }
        let response = self.repository.read(&Request::get(&self.path)).await?;
        if response.status() != StatusCode::OK {
            return Err(self.repository.refusal(response).await);
        }
        Ok(OpenResponse::at(0, response))
    }

    /// `None` where the server refuses the range, or sends a later one.
    async fn request_rest(&self) -> Result<Option<OpenResponse>, Failure> {
        let range = format!("bytes={}-", self.delivered);
        let request = Request::get(&self.path).header(RANGE, range);
        let response = self.repository.read(&request).await?;
        let offset = match response.status() {
            StatusCode::OK => Some(0),
            StatusCode::PARTIAL_CONTENT => range_start(&response),
            _ => None,
        };
        let usable = offset.filter(|offset| *offset <= self.delivered);
        Ok(usable.map(|offset| OpenResponse::at(offset, response)))
    }
}

/// The START of `Content-Range: bytes START-END/SIZE`.
fn range_start(response: &Response) -> Option<u64> {
    let range = net::header(response, CONTENT_RANGE)?.strip_prefix("bytes ")?;
    range.split('-').next()?.parse().ok()
}
