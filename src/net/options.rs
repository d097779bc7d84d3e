//! What the user can say about the network.

use std::path::PathBuf;
use std::time::Duration;

use crate::limits::Limits;

#[derive(Debug, Clone)]
pub struct NetworkOptions {
    /// Certificate authorities to trust beside the system's.
    pub ca_files: Vec<PathBuf>,
    /// Hosts beyond loopback that speak plain HTTP.
    pub plain_hosts: Vec<String>,
    /// Registries that answer 403 for what is absent.
    pub absent_on_403_hosts: Vec<String>,
    /// How long a server may make no progress.
    pub patience: Duration,
    pub limits: Limits,
}
