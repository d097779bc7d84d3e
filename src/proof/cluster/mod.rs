//! A Kubernetes cluster: making one with Kind, talking to it, watching it, and leaving it clean.
//!
//! Nothing here knows of scenarios or judges a release.

mod access;
mod api;
pub mod audit_log;
mod collection;
pub mod difference;
mod helm_release;
mod inventory;
pub mod kind;
mod ledger;
mod log;
pub mod object;
mod proxy;
mod request;
mod session;
mod undo;
mod watch;

pub use self::access::Cluster;
pub use self::collection::{Collection, Handle};
pub use self::helm_release::{HelmRelease, is_hook, is_test};
pub use self::inventory::{Inventory, Item};
pub use self::ledger::Part;
pub use self::log::{Change, Log, Stream, Verb};
pub use self::proxy::{ProxyRequest, Reply};
pub use self::request::{ApiError, ErrorKind};
pub use self::session::{Place, Session, would_replace};
pub use self::undo::{remove_scenario_objects, undo};
pub use self::watch::Watches;
