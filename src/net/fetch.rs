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
use super::urls::{address, may_carry_secrets, without_login};
use crate::fault::{Fault, Result};
use crate::limits::Limit;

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
        let fetched = self
            .fetch_within(origin, request, bearer.as_ref(), most_bytes)
            .await?;
        fetched.ok_or_else(|| {
            Fault::unknown(format!(
                "{} sent more than {most_bytes} bytes",
                address(origin)
            ))
        })
    }

    /// A file that ought to be at `url`, which `origin` is or links to. A 404 is its absence. A
    /// password in the URL is sent only if the network cannot read it.
    pub async fn download(&self, origin: &Url, url: &Url, limit: Limit) -> Result<Bytes> {
        let target = if may_carry_secrets(url) {
            url.clone()
        } else {
            without_login(url)
        };
        let request = Request::get(target);
        let fetched = self
            .fetch_within(origin, &request, None, self.limits().get(limit))
            .await?;
        let Some(Fetched { status, body, .. }) = fetched else {
            return Err(Fault::limit("it", self.limits().exceeded(limit)));
        };
        let answer = format!("{} answered {status}", address(url));
        match status {
            StatusCode::OK => Ok(body),
            StatusCode::NOT_FOUND | StatusCode::GONE => Err(Fault::missing(answer)),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(Fault::unknown(answer)
                .remedy("Put a login in the URL, as https://USER:PASSWORD@HOST/PATH.")),
            _ => Err(Fault::unknown(answer)),
        }
    }

    /// `None` if the body is longer than `most_bytes`.
    async fn fetch_within(
        &self,
        origin: &Url,
        request: &Request,
        authorization: Option<&HeaderValue>,
        most_bytes: u64,
    ) -> Result<Option<Fetched>> {
        let mut retry = self.retry();
        loop {
            match self
                .try_fetch(origin, request, authorization, most_bytes)
                .await
            {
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
    ) -> Result<Option<Fetched>, Failure> {
        let response = self.send(origin, request, authorization).await?;
        let response = reject_transient(response).await?;
        let status = response.status();
        let next = next_page(&response);
        let body = self.body(response, most_bytes).await?;
        Ok(body.map(|body| Fetched { status, next, body }))
    }
}
