//! What a 404 shows, which depends on who wrote it.

use oci_client::errors::{OciEnvelope, OciErrorCode};
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;

use super::http::{Http, address, header};
use super::retry::Failure;
use crate::fault::Fault;
use crate::text::{clip, without_url_secrets};

const LONGEST_ERROR_BODY: u64 = 64 << 10;
const LONGEST_QUOTE: usize = 200;

/// What was asked for, or the 404 that came instead.
pub enum Reply<T> {
    Found(T),
    NotFound(NotFound),
}

impl<T> Reply<T> {
    /// Takes any 404 for the absence of the thing.
    pub fn or_missing(self) -> Result<T, Fault> {
        match self {
            Self::Found(value) => Ok(value),
            Self::NotFound(not_found) => Err(not_found.missing()),
        }
    }
}

pub struct NotFound {
    pub body: NotFoundBody,
    /// The host, the status, and the registry's own words if it gave any.
    pub description: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NotFoundBody {
    /// The distribution error envelope, with a code that says that the thing is not there.
    SaysAbsent,
    Empty,
    /// As a proxy or a portal sends.
    WebPage,
    /// Plain text, other JSON, or an envelope with a code that says something else.
    Other,
}

impl NotFound {
    pub async fn read(http: &Http, response: Response) -> Result<Self, Failure> {
        let mut description = format!("{} answered {}", address(response.url()), response.status());
        let is_html =
            header(&response, CONTENT_TYPE).is_some_and(|kind| kind.starts_with("text/html"));
        let bytes = http.body(response, LONGEST_ERROR_BODY).await?;
        let text = bytes.as_deref().map(<[u8]>::trim_ascii);
        let envelope = text.and_then(|text| serde_json::from_slice::<OciEnvelope>(text).ok());
        let errors = envelope.map(|envelope| envelope.errors).unwrap_or_default();
        if let Some(error) = errors.first().filter(|error| !error.message.is_empty()) {
            let words = without_url_secrets(&error.message);
            description = format!("{description}: {}", clip(&words, LONGEST_QUOTE));
        }
        let body = if errors.iter().any(|error| says_absent(&error.code)) {
            NotFoundBody::SaysAbsent
        } else if text.is_some_and(<[u8]>::is_empty) {
            NotFoundBody::Empty
        } else if is_html || text.is_some_and(|text| text.starts_with(b"<")) {
            NotFoundBody::WebPage
        } else {
            NotFoundBody::Other
        };
        Ok(Self { body, description })
    }

    pub fn missing(&self) -> Fault {
        Fault::missing(format!("not found ({})", self.description))
    }

    /// For a 404 that is not the registry's own word.
    pub fn inconclusive(&self) -> Fault {
        let how = match self.body {
            NotFoundBody::WebPage => "with a web page, not a registry's error",
            NotFoundBody::Empty => "with no body",
            NotFoundBody::SaysAbsent | NotFoundBody::Other => {
                "without a registry's code for an unknown name or manifest"
            }
        };
        let description = &self.description;
        Fault::unknown(format!("{description}, {how}, so it may be there"))
            .remedy("Check the name, and any proxy between here and the registry, and run again.")
    }
}

/// Registries add codes of their own, such as `REPOSITORY_NOT_FOUND`. A bare `UNKNOWN` is not one
/// of these: it stands for an unknown error.
fn says_absent(code: &OciErrorCode) -> bool {
    match code {
        OciErrorCode::ManifestUnknown
        | OciErrorCode::NameUnknown
        | OciErrorCode::BlobUnknown
        | OciErrorCode::ManifestBlobUnknown
        | OciErrorCode::NotFound => true,
        OciErrorCode::Other(code) => {
            let code = code.to_ascii_uppercase().replace(['_', '-', ' '], "");
            code.contains("NOTFOUND") || (code.ends_with("UNKNOWN") && code != "UNKNOWN")
        }
        _ => false,
    }
}
