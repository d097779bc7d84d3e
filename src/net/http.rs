//! One HTTP exchange, with redirects followed here so that credentials stay with their origin.

use std::sync::OnceLock;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, HeaderValue, LOCATION};
use reqwest::{Client, Method, Response, StatusCode};
use tokio::time::Instant;
use url::Url;

use super::connection;
use super::failure::Failure;
use super::headers::header;
use super::options::NetworkOptions;
use super::pace::Pace;
use super::request::{Body, LastProgress, Request};
use super::retry::Retry;
use super::tls::{self, Certificates};
use super::urls::{address, is_loopback, resolve, uses_tls};
use crate::fault::{Fault, Result, with_causes};
use crate::limits::Limits;
use crate::text::without_url_secrets;

const MOST_REDIRECTS: usize = 10;
/// Beyond this, a new connection costs less than reading a body that nobody wants.
const LONGEST_DISCARDED_BODY: u64 = 64 << 10;

/// The connections of one command.
pub struct Http {
    options: NetworkOptions,
    user_roots: Certificates,
    // Each client is built when first needed, because loading the system's roots takes a while.
    plain_loopback: OnceLock<Result<Client>>,
    tls_loopback: OnceLock<Result<Client>>,
    remote: OnceLock<Result<Client>>,
}

impl Http {
    pub fn new(options: NetworkOptions) -> Result<Self> {
        Ok(Self {
            user_roots: tls::read_ca_files(&options.ca_files)?,
            options,
            plain_loopback: OnceLock::new(),
            tls_loopback: OnceLock::new(),
            remote: OnceLock::new(),
        })
    }

    /// All that is trusted, as PEM for another program. `None` if the user adds nothing to the
    /// system's roots.
    pub fn trusted_pem(&self) -> Option<String> {
        if self.user_roots.is_empty() {
            return None;
        }
        Some(tls::to_pem(
            &[self.user_roots.clone(), tls::system_roots()].concat(),
        ))
    }

    /// Whether the user says that this registry answers 403 for what is absent.
    pub fn forbids_absent(&self, registry: &str) -> bool {
        let mut hosts = self.options.absent_on_403_hosts.iter();
        hosts.any(|host| host.eq_ignore_ascii_case(registry))
    }

    pub fn limits(&self) -> &Limits {
        &self.options.limits
    }

    /// Starts the clock for one piece of work.
    pub fn retry(&self) -> Retry {
        Retry::new(self.options.patience)
    }

    pub fn allows_plain(&self, url: &Url) -> bool {
        let is_this_host = |host: &String| host.eq_ignore_ascii_case(&address(url));
        is_loopback(url) || self.options.plain_hosts.iter().any(is_this_host)
    }

    /// One attempt. `authorization` goes to `origin` alone, wherever the request and its redirects
    /// lead.
    pub async fn send(
        &self,
        origin: &Url,
        request: &Request,
        authorization: Option<&HeaderValue>,
    ) -> Result<Response, Failure> {
        let is_at_origin = |url: &Url| url.origin() == origin.origin();
        let mut url = resolve(origin, &request.target)?;
        for _ in 0..=MOST_REDIRECTS {
            self.check_scheme(origin, &url)?;
            let authorization = authorization.filter(|_| is_at_origin(&url));
            let response = self.send_to(&url, request, authorization).await?;
            let Some(location) = redirect_to_follow(request, &response) else {
                return Ok(response);
            };
            url = resolve(&url, location)?;
            if request.method == Method::POST && !is_at_origin(&url) {
                // The body of a POST may hold a refresh token.
                return Ok(response);
            }
            self.discard(response).await;
        }
        let server = address(origin);
        let message = format!("{server} redirected more than {MOST_REDIRECTS} times");
        Err(Fault::unknown(message).into())
    }

    /// Plain HTTP has to be allowed for the host, and is never reached from an origin with TLS.
    fn check_scheme(&self, origin: &Url, url: &Url) -> Result<()> {
        if uses_tls(url) || (origin.scheme() == "http" && self.allows_plain(url)) {
            return Ok(());
        }
        let host = address(url);
        let fault = Fault::unknown(format!("refused to use plain HTTP with {host}"));
        Err(fault.remedy(format!("If that is meant, give --plain-http {host}.")))
    }

    /// Follows no redirect.
    async fn send_to(
        &self,
        url: &Url,
        request: &Request,
        authorization: Option<&HeaderValue>,
    ) -> Result<Response, Failure> {
        let client = self.client(url)?;
        let mut builder = client.request(request.method.clone(), url.clone());
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        if let Some(authorization) = authorization {
            builder = builder.header(AUTHORIZATION, authorization);
        }
        let last_progress = LastProgress::now();
        if let Some(body) = request.body.open(&last_progress)? {
            builder = builder.body(body);
        }

        let longest_silence = self.longest_silence(&request.body);
        let mut sending = std::pin::pin!(builder.send());
        loop {
            let deadline = last_progress.get() + longest_silence;
            if let Ok(sent) = tokio::time::timeout_at(deadline, &mut sending).await {
                return sent.map_err(|error| connection::broken(url, error));
            }
            if last_progress.get().elapsed() >= longest_silence {
                return Err(connection::stalled(url));
            }
        }
    }

    fn longest_silence(&self, body: &Body) -> Duration {
        match body {
            Body::None => self.stall_time(),
            // A registry may take a while to commit what it was sent.
            Body::Bytes(_) | Body::Upload(_) => self.options.patience,
        }
    }

    /// Half the patience, so that one stall leaves time for another attempt.
    fn stall_time(&self) -> Duration {
        self.options.patience / 2
    }

    fn client(&self, url: &Url) -> Result<Client> {
        let client = if !is_loopback(url) {
            &self.remote
        } else if uses_tls(url) {
            &self.tls_loopback
        } else {
            &self.plain_loopback
        };
        client.get_or_init(|| self.build_client(url)).clone()
    }

    fn build_client(&self, url: &Url) -> Result<Client> {
        let mut roots = self.user_roots.clone();
        if uses_tls(url) || !is_loopback(url) {
            roots.extend(tls::system_roots());
        }
        let mut builder = Client::builder()
            .user_agent(concat!("relproof/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .http2_adaptive_window(true)
            .tls_backend_preconfigured(tls::config(roots)?);
        if is_loopback(url) {
            builder = builder.no_proxy();
        }
        builder
            .build()
            .map_err(|error| Fault::unknown(without_url_secrets(&with_causes(&error))))
    }

    /// The next part of the body, or `None` at its end.
    pub async fn chunk(
        &self,
        response: &mut Response,
        pace: &mut Pace,
    ) -> Result<Option<Bytes>, Failure> {
        let asked_at = Instant::now();
        let time_left = pace.time_left(self.stall_time());
        let Ok(chunk) = tokio::time::timeout(time_left, response.chunk()).await else {
            return Err(if pace.is_dripping() {
                connection::dripping(response.url())
            } else {
                connection::stalled(response.url())
            });
        };
        let chunk = chunk.map_err(|error| connection::broken(response.url(), error))?;
        pace.note(chunk.as_ref().map_or(0, Bytes::len), asked_at.elapsed());
        Ok(chunk)
    }

    /// The whole body, or `None` as soon as it is known to be longer than `most_bytes`.
    pub async fn body(
        &self,
        mut response: Response,
        most_bytes: u64,
    ) -> Result<Option<Bytes>, Failure> {
        if response.content_length().unwrap_or(0) > most_bytes {
            return Ok(None);
        }
        let mut body = Vec::new();
        let mut pace = Pace::default();
        while let Some(chunk) = self.chunk(&mut response, &mut pace).await? {
            body.extend_from_slice(&chunk);
            if body.len() as u64 > most_bytes {
                return Ok(None);
            }
        }
        Ok(Some(body.into()))
    }

    /// Reads a response to its end, which lets its connection be used again.
    pub async fn discard(&self, response: Response) {
        let _ = self.body(response, LONGEST_DISCARDED_BODY).await;
    }
}

/// A write is followed only where the server says to repeat it as it is.
fn redirect_to_follow<'a>(request: &Request, response: &'a Response) -> Option<&'a str> {
    let is_followed = match response.status() {
        StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT => true,
        status => status.is_redirection() && request.is_read(),
    };
    if is_followed {
        header(response, LOCATION)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::{TcpListener, TcpStream};
    use std::sync::Arc;

    use rustls::pki_types::PrivatePkcs8KeyDer;
    use rustls::{ServerConfig, ServerConnection};

    use super::*;
    use crate::net::FailureKind;

    /// How a request over TLS fails, when `server` is given the connection.
    async fn failure_with(server: impl FnOnce(&mut TcpStream) + Send + 'static) -> Failure {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("https://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || server(&mut listener.accept().unwrap().0));
        let options = NetworkOptions {
            ca_files: Vec::new(),
            plain_hosts: Vec::new(),
            absent_on_403_hosts: Vec::new(),
            patience: Duration::from_secs(60),
            limits: Limits::default(),
        };
        let http = Http::new(options).unwrap();
        let sent = http
            .send(&origin.parse().unwrap(), &Request::get("/"), None)
            .await;
        sent.unwrap_err()
    }

    #[tokio::test]
    async fn an_untrusted_certificate_is_a_failure_of_its_own_kind() {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        let config = ServerConfig::builder_with_provider(Arc::new(tls::crypto()))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![identity.cert.der().clone()], key.into())
            .unwrap();
        let failure = failure_with(|stream| {
            let mut connection = ServerConnection::new(Arc::new(config)).unwrap();
            let _ = connection.complete_io(stream);
        })
        .await;
        assert_eq!(failure.kind, FailureKind::Certificate);
        assert!(failure.fault.remedy.unwrap().contains("--ca-file"));
    }

    #[tokio::test]
    async fn a_server_without_tls_is_not_tried_again() {
        let failure = failure_with(|stream| {
            stream
                .write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")
                .unwrap();
            let _ = stream.read_to_end(&mut Vec::new());
        })
        .await;
        assert_eq!(failure.kind, FailureKind::Permanent);
        assert!(failure.fault.remedy.unwrap().contains("--plain-http"));
    }

    #[tokio::test]
    async fn a_server_that_hangs_up_is_tried_again() {
        assert_eq!(failure_with(|_| {}).await.kind, FailureKind::Connection);
    }
}
