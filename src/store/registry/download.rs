//! A blob's bytes in order and once each, across any number of broken connections.

use std::sync::Arc;

use bytes::{Buf, Bytes};
use reqwest::header::{CONTENT_RANGE, RANGE};
use reqwest::{Response, StatusCode};

use super::Repository;
use super::http::{Request, header};
use super::pull::unless_a_web_page;
use super::retry::{Failure, Retry};
use crate::fault::{Fault, Result};
use crate::oci::Descriptor;

pub struct Download {
    repository: Arc<Repository>,
    path: String,
    size: u64,
    delivered: u64,
    /// The open response, and the offset in the blob of its next byte.
    open: Option<(Response, u64)>,
    /// Whether that response runs to the end of the blob by its own account.
    is_whole: bool,
}

impl Download {
    pub fn new(repository: Arc<Repository>, blob: &Descriptor) -> Self {
        let path = repository.path(&format!("blobs/{}", blob.digest));
        Self {
            repository,
            path,
            size: blob.size,
            delivered: 0,
            open: None,
            is_whole: false,
        }
    }

    /// Each new byte renews the patience.
    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        let mut retry: Retry = self.repository.http.retry();
        loop {
            match self.advance().await {
                Ok(chunk) => return Ok(chunk),
                Err(failure) => {
                    self.open = None;
                    self.repository.back_off(&mut retry, failure).await?;
                }
            }
        }
    }

    async fn advance(&mut self) -> Result<Option<Bytes>, Failure> {
        if self.open.is_none() {
            self.open = self.connect().await?;
        }
        let Some((response, offset)) = &mut self.open else {
            return Ok(None);
        };
        while let Some(mut chunk) = self.repository.http.chunk(response).await? {
            // A server that ignores Range starts again, and what was already delivered is passed over.
            let repeated = (self.delivered - *offset).min(chunk.len() as u64);
            *offset += chunk.len() as u64;
            chunk.advance(repeated as usize);
            if !chunk.is_empty() {
                self.delivered = *offset;
                return Ok(Some(chunk));
            }
        }
        if self.delivered < self.size && !self.is_whole {
            return Err(Failure::Busy(
                Fault::unknown("the download keeps ending early"),
                None,
            ));
        }
        Ok(None)
    }

    /// `None` when the server has nothing beyond what was delivered.
    async fn connect(&mut self) -> Result<Option<(Response, u64)>, Failure> {
        let request = match self.delivered {
            0 => Request::get(&self.path),
            from => Request::get(&self.path).header(RANGE, format!("bytes={from}-")),
        };
        let response = unless_a_web_page(self.repository.send(&request).await?)?;
        let start = match response.status() {
            StatusCode::OK => 0,
            StatusCode::PARTIAL_CONTENT => header(&response, CONTENT_RANGE)
                .and_then(|range| {
                    range
                        .strip_prefix("bytes ")?
                        .split('-')
                        .next()?
                        .parse()
                        .ok()
                })
                .filter(|start| *start <= self.delivered)
                .ok_or_else(|| {
                    Failure::Busy(
                        Fault::unknown("the registry sent a range that was not asked for"),
                        None,
                    )
                })?,
            StatusCode::RANGE_NOT_SATISFIABLE if self.delivered > 0 => return Ok(None),
            _ => return Err(self.repository.refusal(response).await),
        };
        self.is_whole = response.status() == StatusCode::OK && response.content_length().is_some();
        Ok(Some((response, start)))
    }
}
