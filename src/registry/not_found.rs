//! What a 404 shows, which depends on who wrote it.

use oci_client::errors::OciErrorCode;
use reqwest::{Response, StatusCode};

use crate::fault::Fault;
use crate::net::{self, ErrorReply, Failure, Http};

const LONGEST_ERROR_BODY: u64 = 64 << 10;

/// What was asked for, or the 404 that came instead.
pub enum Reply<T> {
    Found(T),
    NotFound(NotFound),
}

pub struct NotFound {
    pub body: NotFoundBody,
    status: StatusCode,
    /// The host, the status, and the registry's own words if it gave any.
    description: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NotFoundBody {
    /// The distribution error envelope, with a code that says that the thing is not there.
    SaysAbsent,
    /// The envelope with a code of its own for that, such as `REPOSITORY_NOT_FOUND`. A gateway's
    /// `ROUTE_NOT_FOUND` looks the same.
    HintsAbsent,
    Empty,
    /// Not a 404 but a 403, from a registry that the user says answers so for what is absent.
    Forbidden,
    /// As a proxy or a portal sends.
    WebPage,
    /// Plain text, other JSON, or an envelope with a code that says something else.
    Other,
}

impl NotFoundBody {
    fn of(reply: &ErrorReply, text: &[u8]) -> Self {
        if reply.errors.iter().any(|error| says_absent(&error.code)) {
            Self::SaysAbsent
        } else if reply.errors.iter().any(|error| hints_absent(&error.code)) {
            Self::HintsAbsent
        } else if text.is_empty() {
            Self::Empty
        } else if text.starts_with(b"<") {
            Self::WebPage
        } else {
            Self::Other
        }
    }
}

impl NotFound {
    pub async fn read(http: &Http, response: Response) -> Result<Self, Failure> {
        let mut reply = ErrorReply::of(&response);
        let status = response.status();
        let is_forbidden = status == StatusCode::FORBIDDEN;
        let is_html = net::is_html(&response);
        let body = match http.body(response, LONGEST_ERROR_BODY).await? {
            Some(bytes) => {
                reply.add_body(&bytes);
                NotFoundBody::of(&reply, bytes.trim_ascii())
            }
            None => NotFoundBody::Other,
        };
        let body = match body {
            NotFoundBody::Other if is_html => NotFoundBody::WebPage,
            body if is_forbidden && body != NotFoundBody::WebPage => NotFoundBody::Forbidden,
            body => body,
        };
        Ok(Self {
            body,
            status,
            description: reply.to_string(),
        })
    }

    /// For a success that holds something other than what was asked for.
    pub fn in_spite_of(response: &Response) -> Self {
        Self {
            body: NotFoundBody::Other,
            status: response.status(),
            description: ErrorReply::of(response).to_string(),
        }
    }

    /// The fault, if it is a matter of the login.
    pub fn denial(&self) -> Option<Fault> {
        let is_denied = matches!(
            self.status,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN
        );
        is_denied.then(|| Fault::unknown(&self.description))
    }

    /// Whether it needs nothing more to bear it out.
    pub fn is_word_of_registry(&self) -> bool {
        matches!(
            self.body,
            NotFoundBody::SaysAbsent | NotFoundBody::Forbidden
        )
    }

    /// Takes the 404 for the absence of the thing.
    pub fn missing(&self) -> Fault {
        missing(&self.description)
    }

    /// For a 404 that is not the registry's own word.
    pub fn inconclusive(&self) -> Fault {
        let how = match self.body {
            NotFoundBody::WebPage => "with a web page, not a registry's error",
            NotFoundBody::Empty => "with no body",
            NotFoundBody::Forbidden => "which it also answers for what is absent",
            NotFoundBody::SaysAbsent | NotFoundBody::HintsAbsent | NotFoundBody::Other => {
                "without a registry's code for an unknown name or manifest"
            }
        };
        let description = &self.description;
        Fault::unknown(format!("{description}, {how}, so it may be there"))
            .remedy("Check the name, and any proxy between here and the registry, and run again.")
    }
}

pub fn missing(description: &str) -> Fault {
    Fault::missing(format!("not found ({description})"))
}

fn says_absent(code: &OciErrorCode) -> bool {
    use OciErrorCode::{BlobUnknown, ManifestBlobUnknown, ManifestUnknown, NameUnknown, NotFound};
    matches!(
        code,
        ManifestUnknown | NameUnknown | BlobUnknown | ManifestBlobUnknown | NotFound
    )
}

/// A bare `UNKNOWN` is not one of these: it stands for an unknown error.
fn hints_absent(code: &OciErrorCode) -> bool {
    let OciErrorCode::Other(code) = code else {
        return false;
    };
    let code = code.to_ascii_uppercase().replace(['_', '-', ' '], "");
    code.contains("NOTFOUND") || (code.ends_with("UNKNOWN") && code != "UNKNOWN")
}
