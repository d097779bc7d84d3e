//! The OCI distribution protocol.
//!
//! Requests go through reqwest rather than oci-client's client; docs/architecture.md gives the reasons.

mod auth;
mod credentials;
mod download;
mod http;
mod not_found;
mod pull;
mod push;
mod retry;
mod tags;
mod tls;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use reqwest::{Response, StatusCode, Url};
use tokio::sync::{OnceCell, Semaphore};

pub(super) use self::download::Download;
pub use self::http::{Http, Request};
pub use self::push::BlobOutcome;
use self::retry::{Failure, Retry};
pub use self::tls::crypto;
use crate::fault::{Fault, Result};
use crate::limits::Limits;
use crate::oci::Name;

/// Requests that may wait for one registry's answer at a time.
const IN_FLIGHT: usize = 64;

#[derive(Debug, Clone)]
pub struct NetworkOptions {
    pub ca_files: Vec<PathBuf>,
    /// Hosts beyond loopback that speak plain HTTP.
    pub plain_hosts: Vec<String>,
    /// How long a server may make no progress.
    pub patience: Duration,
    pub limits: Limits,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    Pull,
    Push,
    /// Pull, as a stranger would. What is denied to a stranger counts as missing.
    Anonymous,
}

/// The connections and tokens of one command: one token for each repository and kind of access.
pub struct Network {
    pub http: Arc<Http>,
    hosts: Mutex<HashMap<String, Arc<Host>>>,
    repositories: Mutex<HashMap<(Name, Access), Arc<Repository>>>,
}

impl Network {
    pub fn new(options: NetworkOptions) -> Result<Self> {
        Ok(Self {
            http: Arc::new(Http::new(options)?),
            hosts: Mutex::default(),
            repositories: Mutex::default(),
        })
    }

    pub(super) fn repository(&self, name: &Name, access: Access) -> Arc<Repository> {
        let mut hosts = self.hosts.lock().unwrap_or_else(PoisonError::into_inner);
        let host = hosts
            .entry(name.registry.clone())
            .or_insert_with(|| Arc::new(Host::new(&name.registry)));
        let mut repositories = self
            .repositories
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let repository = repositories
            .entry((name.clone(), access))
            .or_insert_with(|| {
                let (http, host) = (self.http.clone(), host.clone());
                Arc::new(Repository {
                    name: name.clone(),
                    access,
                    http,
                    host,
                    login: OnceCell::new(),
                    grant: tokio::sync::Mutex::default(),
                })
            });
        repository.clone()
    }

    /// Whether the registry has been found to speak plain HTTP, for the programs that have to be told.
    pub fn is_plain(&self, registry: &str) -> bool {
        let hosts = self.hosts.lock().unwrap_or_else(PoisonError::into_inner);
        hosts
            .get(registry)
            .and_then(|host| host.origin.get())
            .is_some_and(|origin| origin.scheme() == "http")
    }
}

struct Host {
    name: String,
    origin: OnceLock<Url>,
    challenge: OnceLock<auth::Challenge>,
    door: OnceCell<Option<auth::Challenge>>,
    /// Set once the host has stopped answering altogether, so that queued requests do not each wait for it.
    dead: OnceLock<Fault>,
    slots: Semaphore,
}

impl Host {
    fn new(name: &str) -> Self {
        let (origin, challenge, door, dead) = Default::default();
        Self {
            name: name.to_owned(),
            origin,
            challenge,
            door,
            dead,
            slots: Semaphore::new(IN_FLIGHT),
        }
    }

    fn origin_with(&self, scheme: &str) -> Result<Url, Failure> {
        let address = if self.name == "docker.io" {
            "registry-1.docker.io"
        } else {
            &self.name
        };
        Url::parse(&format!("{scheme}://{address}/"))
            .map_err(|error| Fault::unknown(format!("`{address}` is not a host: {error}")).into())
    }
}

pub struct Repository {
    pub name: Name,
    access: Access,
    http: Arc<Http>,
    host: Arc<Host>,
    login: OnceCell<credentials::Login>,
    grant: tokio::sync::Mutex<auth::Grant>,
}

enum Sent {
    Answered(Response),
    /// The registry asked for a login, which is now at hand. The request has to be sent again.
    LoggedIn,
}

impl Repository {
    fn path(&self, rest: &str) -> String {
        format!("/v2/{}/{rest}", self.name.repository)
    }

    /// Repeats `attempt` through passing faults.
    async fn persist<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Result<T> {
        let mut retry = self.http.retry();
        loop {
            match attempt().await {
                Ok(value) => return Ok(value),
                Err(failure) => self.back_off(&mut retry, failure).await?,
            }
        }
    }

    async fn back_off(&self, retry: &mut Retry, failure: Failure) -> Result<()> {
        let was_silent = matches!(failure, Failure::Silent(_));
        let Err(fault) = retry.wait(failure).await else {
            return Ok(());
        };
        if was_silent && self.host.dead.get().is_none() {
            let ping = Request::get("/v2/");
            let answer =
                tokio::time::timeout(Duration::from_secs(2), self.reach(&ping, None)).await;
            if !matches!(answer, Ok(Ok(_))) {
                self.host.dead.get_or_init(|| fault.clone());
            }
        }
        Err(fault)
    }

    /// One attempt, logging in when challenged. Any status but a passing fault is the caller's to read.
    async fn send(&self, request: &Request) -> Result<Response, Failure> {
        let mut logins = 0;
        loop {
            match self.send_once(request, logins).await? {
                Sent::Answered(response) => return Ok(response),
                Sent::LoggedIn => logins += 1,
            }
        }
    }

    /// `logins` is how often this request has led to a login already.
    async fn send_once(&self, request: &Request, logins: usize) -> Result<Sent, Failure> {
        let _slot = self.host.slots.acquire().await;
        if let Some(fault) = self.host.dead.get() {
            return Err(fault.clone().into());
        }
        let ticket = self.ticket(None).await?;
        let response = self.reach(request, ticket.header.clone()).await?;
        let is_own = self
            .host
            .origin
            .get()
            .is_some_and(|origin| origin.origin() == response.url().origin());
        let challenge = match response.status() {
            StatusCode::UNAUTHORIZED if is_own && logins < 3 => auth::Challenge::of(&response),
            StatusCode::NOT_FOUND if ticket.header.is_none() && logins == 0 => {
                self.challenge_at_the_door().await?
            }
            _ => None,
        };
        let Some(challenge) = challenge else {
            return retry::unless_passing(response).await.map(Sent::Answered);
        };
        let renewed = self.ticket(Some((&ticket, challenge))).await?;
        if renewed.header.is_none() || (renewed.header == ticket.header && logins > 0) {
            return Ok(Sent::Answered(response));
        }
        // Reading the refusal to its end lets its connection be used again.
        let _ = self.http.body(response, 64 << 10).await;
        Ok(Sent::LoggedIn)
    }

    /// Some registries tell a stranger that a private repository is absent, and challenge only at `/v2/`.
    async fn challenge_at_the_door(&self) -> Result<Option<auth::Challenge>, Failure> {
        let ask = || async {
            Ok(auth::Challenge::of(
                &retry::unless_passing(self.reach(&Request::get("/v2/"), None).await?).await?,
            ))
        };
        self.host.door.get_or_try_init(ask).await.cloned()
    }

    /// Sends the request to this registry, finding out first time round whether a loopback one speaks TLS.
    async fn reach(
        &self,
        request: &Request,
        header: Option<reqwest::header::HeaderValue>,
    ) -> Result<Response, Failure> {
        if let Some(origin) = self.host.origin.get() {
            return self.http.send(origin, request, header).await;
        }
        let settle = |origin: Url, response: Response| {
            self.host.origin.get_or_init(|| origin);
            response
        };
        let (plain, secure) = (
            self.host.origin_with("http")?,
            self.host.origin_with("https")?,
        );
        if self.http.allows_plain(&plain) {
            match self.http.send(&plain, request, None).await {
                // TLS servers answer plain HTTP with 400, or hang up.
                Ok(response) if response.status() != StatusCode::BAD_REQUEST => {
                    return Ok(settle(plain, response));
                }
                first => {
                    return match self.http.send(&secure, request, None).await {
                        Ok(response) => Ok(settle(secure, response)),
                        Err(Failure::Final(fault)) if fault.message.contains("certificate") => {
                            Err(fault.into())
                        }
                        Err(_) => first,
                    };
                }
            }
        }
        Ok(settle(
            secure.clone(),
            self.http.send(&secure, request, None).await?,
        ))
    }

    /// What an unwanted status means. Only a 404 says anything about the release.
    async fn refusal(&self, response: Response) -> Failure {
        let status = response.status();
        let said = retry::describe(response).await;
        Failure::Final(match status {
            StatusCode::NOT_FOUND => Fault::missing(format!("not found ({said})")),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => self.denied(said),
            _ => Fault::unknown(said),
        })
    }
}
