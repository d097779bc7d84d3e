//! The OCI distribution protocol. It checks no blob against its digest: `store` does that, and is
//! what the rest of the program uses.
//!
//! A [`Network`] has one `Host` for each registry, and one [`Repository`] for each name and kind of
//! access. A repository logs in through its `Session`.
//!
//! Requests go through `net` rather than oci-client's client; docs/architecture.md says why.

mod challenge;
mod credentials;
mod download;
mod host;
mod lists;
mod lock;
mod manifests;
mod network;
mod not_found;
mod referrers;
mod repository;
mod session;
mod tags;
mod token;
mod upload;

pub use self::credentials::config_files as credential_files;
pub use self::download::Download;
pub use self::network::Network;
pub use self::referrers::Referrers;
pub use self::repository::Repository;
pub use self::session::Access;
pub use self::upload::BlobOutcome;
#[cfg(any(test, fuzzing))]
pub use self::{challenge::Challenge, token::Token};
