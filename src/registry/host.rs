//! One registry: how it is reached, how it asks for a login, and whether it still answers.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::header::HeaderValue;
use reqwest::{Response, StatusCode};
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};
use url::Url;

use super::challenge::Challenge;
use crate::fault::{Fault, Result};
use crate::net::{self, Failure, FailureKind, Http, Request, Retry};

/// Requests that may wait for one registry's answer at a time.
const MOST_IN_FLIGHT: usize = 64;
/// Every registry answers here, whatever it holds.
const API_ROOT: &str = "/v2/";
const PING_TIME: Duration = Duration::from_secs(2);

pub struct Host {
    pub name: String,
    pub http: Arc<Http>,
    /// The first challenge that any repository met, so that the others log in without being asked.
    pub first_challenge: OnceLock<Challenge>,
    root_challenge: OnceCell<Option<Challenge>>,
    /// Known from the first answer.
    origin: OnceLock<Url>,
    /// Set once the host has stopped answering altogether, so that queued requests do not each
    /// wait for it.
    outage: OnceLock<Fault>,
    in_flight: Semaphore,
}

impl Host {
    pub fn new(name: &str, http: Arc<Http>) -> Self {
        Self {
            name: name.to_owned(),
            http,
            first_challenge: OnceLock::new(),
            root_challenge: OnceCell::new(),
            origin: OnceLock::new(),
            outage: OnceLock::new(),
            in_flight: Semaphore::new(MOST_IN_FLIGHT),
        }
    }

    /// One that a redirect has led to, at this URL.
    pub fn at(name: &str, url: &Url, http: Arc<Http>) -> Self {
        Self {
            origin: OnceLock::from(url.clone()),
            ..Self::new(name, http)
        }
    }

    /// Whether this is a 403 of its own, where the user says that it answers so for what is absent.
    pub fn forbids_as_absent(&self, response: &Response) -> bool {
        response.status() == StatusCode::FORBIDDEN
            && self.http.forbids_absent(&self.name)
            && self.is_sender_of(response)
    }

    pub fn is_plain(&self) -> bool {
        let origin = self.origin.get();
        origin.is_some_and(|origin| origin.scheme() == "http")
    }

    pub fn may_carry_secrets(&self) -> bool {
        self.origin.get().is_some_and(net::may_carry_secrets)
    }

    /// Whether the registry itself sent this, and not a server that it redirected to.
    pub fn is_sender_of(&self, response: &Response) -> bool {
        let origin = self.origin.get();
        origin.is_some_and(|origin| origin.origin() == response.url().origin())
    }

    /// Waits until one more request may be sent. The permit is held until it is answered.
    pub async fn wait_for_turn(&self) -> Result<SemaphorePermit<'_>> {
        let permit = self.in_flight.acquire().await;
        if let Some(fault) = self.outage.get() {
            return Err(fault.clone());
        }
        permit.map_err(|error| Fault::unknown(format!("internal error: {error}")))
    }

    /// One attempt. Until the origin is known, it goes without `authorization`.
    pub async fn send(
        &self,
        request: &Request,
        authorization: Option<&HeaderValue>,
    ) -> Result<Response, Failure> {
        match self.origin.get() {
            Some(origin) => self.http.send(origin, request, authorization).await,
            None => self.send_and_find_origin(request).await,
        }
    }

    /// Tries plain HTTP first where that is allowed, and remembers which scheme was answered.
    async fn send_and_find_origin(&self, request: &Request) -> Result<Response, Failure> {
        let plain = self.origin_with("http")?;
        if !self.http.allows_plain(&plain) {
            return self.try_tls(request).await;
        }
        let plain_outcome = self.http.send(&plain, request, None).await;
        // TLS servers answer plain HTTP with 400, or hang up.
        let speaks_plain = plain_outcome
            .as_ref()
            .is_ok_and(|response| response.status() != StatusCode::BAD_REQUEST);
        if speaks_plain {
            self.origin.get_or_init(|| plain);
            return plain_outcome;
        }
        match self.try_tls(request).await {
            Err(failure) if failure.kind != FailureKind::Certificate => plain_outcome,
            tls_outcome => tls_outcome,
        }
    }

    async fn try_tls(&self, request: &Request) -> Result<Response, Failure> {
        let origin = self.origin_with("https")?;
        let response = self.http.send(&origin, request, None).await?;
        self.origin.get_or_init(|| origin);
        Ok(response)
    }

    fn origin_with(&self, scheme: &str) -> Result<Url> {
        let address = match self.name.as_str() {
            "docker.io" => "registry-1.docker.io",
            name => name,
        };
        Url::parse(&format!("{scheme}://{address}/"))
            .map_err(|error| Fault::unknown(format!("`{address}` is not a host: {error}")))
    }

    /// What the registry asks of a stranger at the root of its API. It is asked only once.
    pub async fn root_challenge(&self) -> Result<Option<Challenge>, Failure> {
        let ask = || async {
            let response = self.send(&Request::get(API_ROOT), None).await?;
            Ok(Challenge::of(&net::reject_transient(response).await?))
        };
        self.root_challenge.get_or_try_init(ask).await.cloned()
    }

    /// Repeats `attempt` through transient failures.
    pub async fn with_retries<T, F>(&self, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let mut retry = self.http.retry();
        loop {
            match attempt().await {
                Ok(value) => return Ok(value),
                Err(failure) => self.back_off(&mut retry, failure).await?,
            }
        }
    }

    /// As [`Retry::wait`]. On giving up on a connection, it finds out whether the host is down.
    pub async fn back_off(&self, retry: &mut Retry, failure: Failure) -> Result<()> {
        let kind = failure.kind;
        let Err(fault) = retry.wait(failure).await else {
            return Ok(());
        };
        let may_be_new_outage = kind == FailureKind::Connection && self.outage.get().is_none();
        if may_be_new_outage && !self.answers_ping().await {
            self.outage.get_or_init(|| fault.clone());
        }
        Err(fault)
    }

    async fn answers_ping(&self) -> bool {
        let ping = Request::get(API_ROOT);
        let answer = tokio::time::timeout(PING_TIME, self.send(&ping, None)).await;
        matches!(answer, Ok(Ok(_)))
    }
}
