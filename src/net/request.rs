//! A request that can be sent any number of times.

use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use futures::TryStreamExt;
use futures::stream::BoxStream;
use reqwest::Method;
use reqwest::header::HeaderName;
use tokio::time::Instant;
use url::Url;

use crate::fault::Result;

pub type ByteStream = BoxStream<'static, Result<Bytes>>;
/// Gives an upload's bytes from the start, each time that it is called.
type OpenUpload = Box<dyn Fn() -> Result<ByteStream> + Send + Sync>;

pub(super) enum Body {
    None,
    Bytes(Bytes),
    Upload(OpenUpload),
}

pub struct Request {
    pub(super) method: Method,
    /// A URL, or a path on the origin that the request is sent to.
    pub(super) target: String,
    pub(super) headers: Vec<(HeaderName, String)>,
    pub(super) body: Body,
}

impl Request {
    pub fn new(method: Method, target: impl Into<String>) -> Self {
        Self {
            method,
            target: target.into(),
            headers: Vec::new(),
            body: Body::None,
        }
    }

    pub fn get(target: impl Into<String>) -> Self {
        Self::new(Method::GET, target)
    }

    pub(super) fn is_read(&self) -> bool {
        matches!(self.method, Method::GET | Method::HEAD)
    }

    /// The same request for another URL. `None` if it is a write.
    pub fn read_again_at(&self, url: &Url) -> Option<Self> {
        self.is_read().then(|| Self {
            headers: self.headers.clone(),
            ..Self::new(self.method.clone(), url.as_str())
        })
    }

    #[must_use]
    pub fn header(mut self, name: HeaderName, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    #[must_use]
    pub fn bytes(mut self, bytes: Bytes) -> Self {
        self.body = Body::Bytes(bytes);
        self
    }

    /// A body that is too large to hold. `open` is called each time that the request is sent.
    #[must_use]
    pub fn upload(mut self, open: impl Fn() -> Result<ByteStream> + Send + Sync + 'static) -> Self {
        self.body = Body::Upload(Box::new(open));
        self
    }
}

impl Body {
    /// The body for one sending. An upload moves `last_progress` on with each chunk.
    pub fn open(&self, last_progress: &LastProgress) -> Result<Option<reqwest::Body>> {
        match self {
            Self::None => Ok(None),
            Self::Bytes(bytes) => Ok(Some(bytes.clone().into())),
            Self::Upload(open) => {
                let last_progress = last_progress.clone();
                let chunks = open()?.inspect_ok(move |_| last_progress.set_to_now());
                Ok(Some(reqwest::Body::wrap_stream(chunks)))
            }
        }
    }
}

/// When a request was begun, or last sent a chunk of its upload.
#[derive(Clone)]
pub(super) struct LastProgress(Arc<Mutex<Instant>>);

impl LastProgress {
    pub fn now() -> Self {
        Self(Arc::new(Mutex::new(Instant::now())))
    }

    pub fn get(&self) -> Instant {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set_to_now(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }
}
