//! One request to the API server, and what its failure means.

use std::fmt::Display;
use std::time::Duration;

use crate::fault::{Fault, Result, with_causes};
use crate::text::clip;

/// The pause before the API server is asked the same thing again.
pub const POLL_INTERVAL: Duration = Duration::from_millis(100);
const ANSWERS_WITHIN: Duration = Duration::from_secs(30);
const LONGEST_ANSWER: usize = 700;
const LONGEST_NETWORK_ERROR: usize = 300;

pub type ApiResult<T> = Result<T, ApiError>;

#[derive(Debug)]
pub struct ApiError {
    pub kind: ErrorKind,
    pub fault: Fault,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The API server does not accept the object as it is written.
    Invalid,
    /// The object was written since it was read.
    Conflict,
    /// A webhook is registered, and does not answer.
    WebhookUnreachable,
    Other,
}

impl ApiError {
    /// Only a webhook's refusal is the release's doing. No code tells a webhook's from any other,
    /// so the API server's words are read.
    fn of_answer(status: u16, message: &str) -> Self {
        let kind = match status {
            _ if message.contains("failed calling webhook") => ErrorKind::WebhookUnreachable,
            400 | 422 => ErrorKind::Invalid,
            409 => ErrorKind::Conflict,
            _ => ErrorKind::Other,
        };
        let answer = clip(message, LONGEST_ANSWER);
        let said = format!("the API server answered {status}: {answer}");
        let fault = match status {
            404 => Fault::missing(said),
            _ if message.contains("webhook") => Fault::broken(said),
            _ => Fault::unknown(said),
        };
        Self { kind, fault }
    }

    #[must_use]
    pub fn about(mut self, what: impl Display) -> Self {
        self.fault = self.fault.about(what);
        self
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::of_answer(status.code, &status.message),
            // A credential plug-in's output is part of this error.
            kube::Error::Auth(_) => Fault::unknown("cannot log in to the cluster").into(),
            error => {
                let why = clip(&with_causes(&error), LONGEST_NETWORK_ERROR);
                Fault::unknown(format!("cannot reach the cluster: {why}")).into()
            }
        }
    }
}

impl From<Fault> for ApiError {
    fn from(fault: Fault) -> Self {
        Self {
            kind: ErrorKind::Other,
            fault,
        }
    }
}

/// Sends one request, with a deadline.
pub async fn send<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T> {
    try_send(request).await.map_err(|error| error.fault)
}

/// As `send`, for a caller that treats some kind of failure in a way of its own.
pub async fn try_send<T>(request: impl Future<Output = kube::Result<T>>) -> ApiResult<T> {
    match tokio::time::timeout(ANSWERS_WITHIN, request).await {
        Ok(answer) => Ok(answer?),
        Err(_) => Err(Fault::unknown("the API server did not answer").into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fault::Blame;

    fn meaning(status: u16, message: &str) -> (ErrorKind, Blame) {
        let error = ApiError::of_answer(status, message);
        (error.kind, error.fault.blame)
    }

    #[test]
    fn the_status_decides_the_kind_whatever_the_message_quotes() {
        assert_eq!(meaning(409, ""), (ErrorKind::Conflict, Blame::Unknown));
        assert_eq!(meaning(422, ""), (ErrorKind::Invalid, Blame::Unknown));
        assert_eq!(meaning(404, ""), (ErrorKind::Other, Blame::Missing));
        assert_eq!(
            meaning(500, "a proxy answered 422"),
            (ErrorKind::Other, Blame::Unknown)
        );
    }

    #[test]
    fn a_webhook_is_the_releases_doing_whether_it_refuses_or_is_silent() {
        assert_eq!(
            meaning(403, "admission webhook \"a\" denied the request"),
            (ErrorKind::Other, Blame::Broken)
        );
        assert_eq!(
            meaning(500, "failed calling webhook \"a\""),
            (ErrorKind::WebhookUnreachable, Blame::Broken)
        );
    }
}
