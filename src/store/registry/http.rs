//! One HTTP exchange, with redirects followed here so that credentials stay with their origin.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue, LINK, LOCATION};
use reqwest::{Client, Method, Response, StatusCode, Url};
use tokio::time::Instant;

use super::retry::{Failure, Retry};
use super::{NetworkOptions, tls};
use crate::fault::{Fault, Result, with_causes};
use crate::text::without_url_secrets;

const MOST_REDIRECTS: usize = 10;
/// A registry may take this long to commit an upload after its last byte.
const COMMIT_TIME: Duration = Duration::from_secs(300);

/// When an upload last made progress.
pub(super) type Pulse = Arc<Mutex<Instant>>;
type Upload = Box<dyn Fn(Pulse) -> Result<reqwest::Body> + Send + Sync>;

enum Payload {
    None,
    Bytes(Bytes),
    Upload(Upload),
}

pub struct Request {
    method: Method,
    /// A URL, or a path on the origin that the request is sent to.
    target: String,
    headers: Vec<(HeaderName, String)>,
    payload: Payload,
}

impl Request {
    pub fn new(method: Method, target: impl Into<String>) -> Self {
        Self {
            method,
            target: target.into(),
            headers: Vec::new(),
            payload: Payload::None,
        }
    }

    pub fn get(target: impl Into<String>) -> Self {
        Self::new(Method::GET, target)
    }

    #[must_use]
    pub fn header(mut self, name: HeaderName, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    #[must_use]
    pub(super) fn bytes(self, bytes: Bytes) -> Self {
        Self {
            payload: Payload::Bytes(bytes),
            ..self
        }
    }

    #[must_use]
    pub(super) fn upload(self, upload: Upload) -> Self {
        Self {
            payload: Payload::Upload(upload),
            ..self
        }
    }
}

pub struct Http {
    pub(super) options: NetworkOptions,
    extra_roots: tls::Roots,
    /// Plain loopback, loopback with TLS, and remote. Each is built when first needed: loading roots takes a while.
    clients: [OnceLock<Result<Client>>; 3],
}

impl Http {
    pub(super) fn new(options: NetworkOptions) -> Result<Self> {
        Ok(Self {
            extra_roots: tls::read(&options.ca_files)?,
            options,
            clients: Default::default(),
        })
    }

    pub fn ca_files(&self) -> &[std::path::PathBuf] {
        &self.options.ca_files
    }

    pub(super) fn retry(&self) -> Retry {
        Retry::new(self.options.patience)
    }

    pub(super) fn allows_plain(&self, url: &Url) -> bool {
        is_loopback(url)
            || self
                .options
                .plain_hosts
                .iter()
                .any(|host| host.eq_ignore_ascii_case(&address(url)))
    }

    /// Whether a secret may be sent there.
    pub fn is_private(url: &Url) -> bool {
        url.scheme() == "https" || is_loopback(url)
    }

    fn client(&self, url: &Url) -> Result<Client> {
        let (local, secure) = (is_loopback(url), url.scheme() == "https");
        let build = || {
            let builder = Client::builder()
                .user_agent(concat!("relproof/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .http2_adaptive_window(true)
                .tls_backend_preconfigured(tls::config(&self.extra_roots, secure || !local)?);
            let builder = if local { builder.no_proxy() } else { builder };
            builder
                .build()
                .map_err(|error| Fault::unknown(without_url_secrets(&with_causes(&error))))
        };
        self.clients[if local { usize::from(secure) } else { 2 }]
            .get_or_init(build)
            .clone()
    }

    /// `authorization` goes to `origin` alone, wherever the request and its redirects lead.
    pub(super) async fn send(
        &self,
        origin: &Url,
        request: &Request,
        authorization: Option<HeaderValue>,
    ) -> Result<Response, Failure> {
        let mut url = join(origin, &request.target)?;
        for _ in 0..=MOST_REDIRECTS {
            if url.scheme() != "https" && !(origin.scheme() == "http" && self.allows_plain(&url)) {
                let refusal =
                    Fault::unknown(format!("refused to use plain HTTP with {}", address(&url)));
                return Err(refusal
                    .remedy(format!(
                        "If that is meant, give --plain-http {}.",
                        address(&url)
                    ))
                    .into());
            }
            let is_home = url.origin() == origin.origin();
            let response = self
                .hop(&url, request, authorization.clone().filter(|_| is_home))
                .await?;
            let keeps_method = matches!(response.status().as_u16(), 307 | 308);
            let is_read = matches!(request.method, Method::GET | Method::HEAD);
            let location =
                header(&response, LOCATION).filter(|_| response.status().is_redirection());
            let Some(location) = location.filter(|_| is_read || keeps_method) else {
                return Ok(response);
            };
            url = join(&url, location)?;
            if request.method == Method::POST && url.origin() != origin.origin() {
                // The body of a POST may hold a refresh token.
                return Ok(response);
            }
            let _ = self.body(response, 64 << 10).await;
        }
        Err(Fault::unknown(format!(
            "{} redirected more than {MOST_REDIRECTS} times",
            address(origin)
        ))
        .into())
    }

    async fn hop(
        &self,
        url: &Url,
        request: &Request,
        authorization: Option<HeaderValue>,
    ) -> Result<Response, Failure> {
        let mut builder = self
            .client(url)?
            .request(request.method.clone(), url.clone());
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        if let Some(authorization) = authorization {
            builder = builder.header(AUTHORIZATION, authorization);
        }
        let pulse = Pulse::new(Mutex::new(Instant::now()));
        let (builder, quiet) = match &request.payload {
            Payload::None => (builder, self.stall_time()),
            Payload::Bytes(bytes) => (builder.body(bytes.clone()), self.options.patience),
            Payload::Upload(upload) => (builder.body(upload(pulse.clone())?), COMMIT_TIME),
        };
        let last_beat = || *pulse.lock().unwrap_or_else(PoisonError::into_inner);
        let mut sending = std::pin::pin!(builder.send());
        loop {
            match tokio::time::timeout_at(last_beat() + quiet, &mut sending).await {
                Ok(sent) => return sent.map_err(|error| broken_connection(url, error)),
                Err(_) if last_beat().elapsed() >= quiet => return Err(stalled(url)),
                Err(_) => {}
            }
        }
    }

    /// Half the patience, so that one stall leaves time for another try.
    fn stall_time(&self) -> Duration {
        self.options.patience / 2
    }

    pub(super) async fn chunk(&self, response: &mut Response) -> Result<Option<Bytes>, Failure> {
        match tokio::time::timeout(self.stall_time(), response.chunk()).await {
            Ok(chunk) => chunk.map_err(|error| broken_connection(response.url(), error)),
            Err(_) => Err(stalled(response.url())),
        }
    }

    /// The whole body, or `None` as soon as it is known to be longer than `most`.
    pub(super) async fn body(
        &self,
        mut response: Response,
        most: u64,
    ) -> Result<Option<Bytes>, Failure> {
        let (mut body, announced) = (Vec::new(), response.content_length().unwrap_or(0));
        while announced.max(body.len() as u64) <= most {
            let Some(chunk) = self.chunk(&mut response).await? else {
                return Ok(Some(body.into()));
            };
            body.extend_from_slice(&chunk);
        }
        Ok(None)
    }

    /// A GET to something other than a registry, repeated through passing faults.
    pub async fn fetch(
        &self,
        url: &Url,
        request: &Request,
        token: Option<&str>,
        most: u64,
    ) -> Result<Fetched> {
        let authorization = token
            .filter(|_| Self::is_private(url))
            .map(|token| secret("Bearer", token))
            .transpose()?;
        let attempt = || async {
            let response =
                super::retry::unless_passing(self.send(url, request, authorization.clone()).await?)
                    .await?;
            let (status, next) = (
                response.status(),
                next_page(response.headers(), response.url()),
            );
            let too_long =
                || Fault::unknown(format!("{} sent more than {most} bytes", address(url)));
            Ok(Fetched {
                status,
                next,
                body: self.body(response, most).await?.ok_or_else(too_long)?,
            })
        };
        let mut retry = self.retry();
        loop {
            match attempt().await {
                Ok(fetched) => return Ok(fetched),
                Err(failure) => retry.wait(failure).await?,
            }
        }
    }
}

pub struct Fetched {
    pub status: StatusCode,
    pub next: Option<Url>,
    pub body: Bytes,
}

pub(super) fn secret(scheme: &str, value: &str) -> Result<HeaderValue> {
    let mut header = HeaderValue::from_str(&format!("{scheme} {}", value.trim()))
        .map_err(|_| Fault::unknown("a token holds characters that HTTP does not allow"))?;
    header.set_sensitive(true);
    Ok(header)
}

pub(super) fn header(
    response: &Response,
    name: impl reqwest::header::AsHeaderName,
) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

/// The `rel="next"` target of a `Link` header.
pub(super) fn next_page(headers: &HeaderMap, current: &Url) -> Option<Url> {
    let links = headers
        .get_all(LINK)
        .iter()
        .filter_map(|value| value.to_str().ok())
        .flat_map(|value| value.split('<'));
    let (target, _) = links
        .filter_map(|link| link.split_once('>'))
        .find(|(_, parameters)| {
            parameters
                .replace(['"', ' '], "")
                .split([';', ','])
                .any(|part| part == "rel=next")
        })?;
    current.join(target).ok()
}

/// A host and port, without the path and query, which may hold a signature.
pub(super) fn address(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    url.port()
        .map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
}

fn join(base: &Url, target: &str) -> Result<Url> {
    base.join(target)
        .map_err(|error| Fault::unknown(format!("{} gave a bad location: {error}", address(base))))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn stalled(url: &Url) -> Failure {
    Failure::Silent(Fault::unknown(format!(
        "{} stopped answering",
        address(url)
    )))
}

fn broken_connection(url: &Url, error: reqwest::Error) -> Failure {
    let (host, cause) = (
        address(url),
        without_url_secrets(&with_causes(&error.without_url())),
    );
    let cause = cause
        .replace("error sending request: ", "")
        .replace("client error (Connect): ", "");
    let fault = Fault::unknown(format!("the connection to {host} failed: {cause}"));
    if cause.contains("certificate") {
        Failure::Final(
            fault.remedy(
                "If the server has a private certificate authority, give it with --ca-file.",
            ),
        )
    } else if cause.contains("InvalidContentType") {
        Failure::Final(fault.remedy(format!(
            "It seems not to speak TLS. If that is meant, give --plain-http {host}."
        )))
    } else {
        Failure::Silent(fault)
    }
}
