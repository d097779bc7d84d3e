//! What counts as progress, so that a server that drips is given up on like one that stalls.

use std::time::Duration;

/// Fewer bytes than this are no progress.
pub const LEAST_PROGRESS: u64 = 4 << 10;

/// How one body has been arriving since it last made progress.
#[derive(Default)]
pub struct Pace {
    bytes: u64,
    /// Only for the server: the time that the reader takes is not counted.
    waited: Duration,
}

impl Pace {
    pub(super) fn time_left(&self, stall_time: Duration) -> Duration {
        stall_time.saturating_sub(self.waited)
    }

    pub(super) fn note(&mut self, bytes: usize, waited: Duration) {
        self.bytes += bytes as u64;
        self.waited += waited;
        if self.bytes >= LEAST_PROGRESS {
            *self = Self::default();
        }
    }

    /// Whether anything has come since.
    pub(super) fn is_dripping(&self) -> bool {
        self.bytes > 0
    }
}
