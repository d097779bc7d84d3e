//! The threads that a command may use. Each costs 64 MB of address space under glibc, so their
//! number does not grow with the release.

use tokio::runtime::{Builder, Runtime};

use crate::fault::{Fault, Result};

/// For the network, and for hashing what arrives.
const ASYNC_THREADS: usize = 2;
/// How many threads may each be given over to one blob, and wait for its bytes.
pub const BLOB_THREADS: usize = 6;
/// Those bytes may themselves need a thread, to read a file or to look up a host.
const SPARE_THREADS: usize = 2;

pub fn runtime() -> Result<Runtime> {
    let built = Builder::new_multi_thread()
        .worker_threads(ASYNC_THREADS)
        .max_blocking_threads(BLOB_THREADS + SPARE_THREADS)
        .enable_all()
        .build();
    built.map_err(|error| Fault::unknown(format!("cannot start: {error}")))
}

/// Runs CPU-bound or blocking work off the runtime's threads. It cannot be stopped, only abandoned.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| Fault::unknown(format!("internal error: {error}")))?
}
