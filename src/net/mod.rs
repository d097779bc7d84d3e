//! HTTP with its options, retries and TLS, for registries, GitHub and downloads.
//!
//! [`Http::fetch`] is a whole GET, retries included. The rest is for a caller that has to act
//! between attempts, as a registry's client does.

mod connection;
mod failure;
mod fetch;
mod headers;
mod http;
mod options;
mod pace;
mod request;
mod retry;
mod status;
mod tls;
mod urls;

pub use self::failure::{Failure, FailureKind};
pub use self::headers::{authorization, header, is_html, next_page};
pub use self::http::Http;
pub use self::options::NetworkOptions;
pub use self::pace::{LEAST_PROGRESS, Pace};
pub use self::request::{ByteStream, Request};
pub use self::retry::Retry;
pub use self::status::{ErrorReply, describe, reject_transient};
pub use self::tls::crypto;
pub use self::urls::{address, may_carry_secrets};
