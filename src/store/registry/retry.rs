//! Which faults pass, and how long to wait for them.

use std::time::{Duration, SystemTime};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use oci_client::errors::OciEnvelope;
use reqwest::header::RETRY_AFTER;
use reqwest::{Response, StatusCode};
use tokio::time::Instant;

use super::http::{address, header};
use crate::fault::{Fault, Result};
use crate::text::{clip, without_url_secrets};

/// The longest `Retry-After` that is waited for, unless the patience is longer.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub enum Failure {
    Final(Fault),
    /// The server asked for another try, perhaps saying when.
    Busy(Fault, Option<Duration>),
    /// The connection failed, broke or stalled.
    Silent(Fault),
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Final(fault)
    }
}

pub struct Retry {
    patience: Duration,
    give_up: Instant,
    pauses: ExponentialBackoff,
}

impl Retry {
    pub fn new(patience: Duration) -> Self {
        // With the default patience: six pauses, from a tenth of a second, of 6 to 12 seconds in all.
        let pauses = ExponentialBuilder::new()
            .with_min_delay(patience / 256)
            .with_max_times(6)
            .with_jitter()
            .build();
        Self {
            patience,
            give_up: Instant::now() + patience,
            pauses,
        }
    }

    /// Returns when it is time to try again, or with the fault if it is time to give up.
    pub async fn wait(&mut self, failure: Failure) -> Result<()> {
        let (fault, asked) = match failure {
            Failure::Final(fault) => return Err(fault),
            Failure::Busy(fault, asked) => (fault, asked.unwrap_or_default()),
            Failure::Silent(fault) => (fault, Duration::ZERO),
        };
        if asked > LONGEST_PAUSE.max(self.patience) {
            return Err(fault.remedy(format!(
                "The server asks for a wait of {} s. Run again then.",
                asked.as_secs()
            )));
        }
        // A server that says when to come back is not a dead one.
        self.give_up += asked;
        // A try may stall for half the patience, and has to end within it, give or take the pauses.
        let last_start = self.give_up - self.patience * 2 / 5;
        match self.pauses.next().map(|pause| pause.max(asked)) {
            Some(pause) if Instant::now() + pause <= last_start => {
                tokio::time::sleep(pause).await;
                Ok(())
            }
            _ => Err(fault.remedy(
                "This says nothing about the release. Run again, or wait longer with --patience.",
            )),
        }
    }
}

/// Turns the statuses that ask for another try into failures.
pub async fn unless_passing(response: Response) -> Result<Response, Failure> {
    let status = response.status();
    let asked = header(&response, RETRY_AFTER).and_then(|value| {
        let until = || {
            Some(
                httpdate::parse_http_date(value)
                    .ok()?
                    .duration_since(SystemTime::now())
                    .unwrap_or_default(),
            )
        };
        value
            .trim()
            .parse()
            .ok()
            .map(Duration::from_secs)
            .or_else(until)
    });
    // GitHub's rate limit is a 403 or a 429, with one header or the other.
    let reset = header(&response, "x-ratelimit-reset")
        .filter(|_| header(&response, "x-ratelimit-remaining") == Some("0"))
        .and_then(|seconds| {
            SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds.parse().ok()?))
        })
        .map(|reset| reset.duration_since(SystemTime::now()).unwrap_or_default());
    let asked = asked.or(reset);
    let passes = matches!(
        status,
        StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS
    ) || (status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED)
        || (status == StatusCode::FORBIDDEN && asked.is_some());
    if passes {
        Err(Failure::Busy(
            Fault::unknown(describe(response).await),
            asked,
        ))
    } else {
        Ok(response)
    }
}

/// The status, and the registry's own words if they come in the standard envelope.
pub async fn describe(mut response: Response) -> String {
    let status = format!("{} answered {}", address(response.url()), response.status());
    let first = tokio::time::timeout(Duration::from_secs(1), response.chunk()).await;
    let envelope = first
        .ok()
        .and_then(|chunk| serde_json::from_slice::<OciEnvelope>(&chunk.ok()??).ok());
    match envelope
        .as_ref()
        .and_then(|envelope| envelope.errors.first())
    {
        Some(error) if !error.message.is_empty() => {
            format!(
                "{status}: {}",
                clip(&without_url_secrets(&error.message), 200)
            )
        }
        _ => status,
    }
}
