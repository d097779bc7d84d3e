//! What every reader in one command shares.

use std::sync::Arc;

use crate::limits::Limits;
use crate::progress::Progress;
use crate::stop::Stop;
use crate::store::Network;

#[derive(Clone)]
pub struct Context {
    pub limits: Limits,
    pub stop: Stop,
    pub progress: Progress,
    pub network: Arc<Network>,
}
