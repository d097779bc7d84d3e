//! A whole GET to something other than a registry.

use bytes::Bytes;
use reqwest::StatusCode;
use reqwest::header::HeaderValue;
use url::Url;

use super::failure::Failure;
use super::headers::{authorization, next_page};
use super::http::Http;
use super::request::Request;
use super::status::reject_transient;
use super::urls::{address, may_carry_secrets};
use crate::fault::{Fault, Result};

pub struct Fetched {
    pub status: StatusCode,
    /// The next page of a list.
    pub next: Option<Url>,
    pub body: Bytes,
}

impl Http {
    /// Repeats the request through transient failures. Any other status is the caller's to read.
    /// The token goes to `origin` alone, and only if the network cannot read it.
    pub async fn fetch(
        &self,
        origin: &Url,
        request: &Request,
        token: Option<&str>,
        most_bytes: u64,
    ) -> Result<Fetched> {
        let bearer = match token {
            Some(token) if may_carry_secrets(origin) => Some(authorization("Bearer", token)?),
            _ => None,
        };
        let mut retry = self.retry();
        loop {
            let attempt = self.try_fetch(origin, request, bearer.as_ref(), most_bytes);
            match attempt.await {
                Ok(fetched) => return Ok(fetched),
                Err(failure) => retry.wait(failure).await?,
            }
        }
    }

    async fn try_fetch(
        &self,
        origin: &Url,
        request: &Request,
        authorization: Option<&HeaderValue>,
        most_bytes: u64,
    ) -> Result<Fetched, Failure> {
        let response = self.send(origin, request, authorization).await?;
        let response = reject_transient(response).await?;
        let status = response.status();
        let next = next_page(&response);
        let Some(body) = self.body(response, most_bytes).await? else {
            let message = format!("{} sent more than {most_bytes} bytes", address(origin));
            return Err(Fault::unknown(message).into());
        };
        Ok(Fetched { status, next, body })
    }
}
