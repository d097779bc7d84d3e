//! What every reader in one command shares.

use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::limits::Limits;
use crate::progress::Progress;
use crate::registry::Network;
use crate::stop::Stop;

/// Cheap to clone: each clone has the same stop, progress display and connections.
#[derive(Clone)]
pub struct Context {
    pub limits: Limits,
    pub stop: Stop,
    pub progress: Progress,
    pub network: Arc<Network>,
    /// A permit for each thread that may be given over to a blob.
    pub blob_threads: Arc<Semaphore>,
}
