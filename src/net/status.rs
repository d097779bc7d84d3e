//! Which statuses ask for another attempt, and how an unwanted one is put into words.

use std::fmt;
use std::time::{Duration, SystemTime};

use oci_client::errors::{OciEnvelope, OciError};
use reqwest::header::RETRY_AFTER;
use reqwest::{Response, StatusCode};

use super::failure::{Failure, FailureKind};
use super::headers::header;
use super::urls::address;
use crate::fault::Fault;
use crate::text::{clip, without_url_secrets};

/// How long to wait for a body that would only add to a message.
const EXPLANATION_TIME: Duration = Duration::from_secs(1);
const LONGEST_QUOTE: usize = 200;

/// Turns the statuses that ask for another attempt into failures.
pub async fn reject_transient(response: Response) -> Result<Response, Failure> {
    let retry_after = retry_after(&response).or_else(|| rate_limit_reset(&response));
    let is_transient = match response.status() {
        StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS => true,
        // GitHub's rate limit is a 403 or a 429, with one header or the other.
        StatusCode::FORBIDDEN => retry_after.is_some(),
        StatusCode::NOT_IMPLEMENTED => false,
        status => status.is_server_error(),
    };
    if !is_transient {
        return Ok(response);
    }
    let fault = Fault::unknown(describe(response).await);
    Err(Failure::new(FailureKind::Transient { retry_after }, fault))
}

/// The header holds a number of seconds, or a date.
fn retry_after(response: &Response) -> Option<Duration> {
    let value = header(response, RETRY_AFTER)?;
    match value.trim().parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => httpdate::parse_http_date(value).ok().map(time_until),
    }
}

fn rate_limit_reset(response: &Response) -> Option<Duration> {
    if header(response, "x-ratelimit-remaining") != Some("0") {
        return None;
    }
    let seconds = header(response, "x-ratelimit-reset")?.parse().ok()?;
    let reset = SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds))?;
    Some(time_until(reset))
}

fn time_until(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::now()).unwrap_or_default()
}

/// Who answered what, with the server's own words if they come at once.
pub async fn describe(mut response: Response) -> String {
    let mut reply = ErrorReply::of(&response);
    if let Ok(Ok(Some(chunk))) = tokio::time::timeout(EXPLANATION_TIME, response.chunk()).await {
        reply.add_body(&chunk);
    }
    reply.to_string()
}

/// A response with an unwanted status.
pub struct ErrorReply {
    server: String,
    status: StatusCode,
    /// Empty unless the body is the distribution specification's error envelope.
    pub errors: Vec<OciError>,
}

impl ErrorReply {
    pub fn of(response: &Response) -> Self {
        Self {
            server: address(response.url()),
            status: response.status(),
            errors: Vec::new(),
        }
    }

    pub fn add_body(&mut self, body: &[u8]) {
        if let Ok(envelope) = serde_json::from_slice::<OciEnvelope>(body) {
            self.errors = envelope.errors;
        }
    }
}

impl fmt::Display for ErrorReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} answered {}", self.server, self.status)?;
        match self.errors.first() {
            Some(error) if !error.message.is_empty() => {
                let words = without_url_secrets(&error.message);
                write!(f, ": {}", clip(&words, LONGEST_QUOTE))
            }
            _ => Ok(()),
        }
    }
}
