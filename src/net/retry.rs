//! How long to wait between attempts, and when to give up.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use tokio::time::Instant;

use super::failure::{Failure, FailureKind};
use crate::fault::Result;

/// The longest `Retry-After` that is waited for, unless the patience is longer.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// With the default patience, the pauses start at a tenth of a second and take 6 to 12 seconds in
/// all.
const FIRST_PAUSES_PER_PATIENCE: u32 = 256;
const MOST_PAUSES: usize = 6;

/// The attempts at one piece of work.
pub struct Retry {
    patience: Duration,
    deadline: Instant,
    pauses: ExponentialBackoff,
}

impl Retry {
    pub fn new(patience: Duration) -> Self {
        let pauses = ExponentialBuilder::new()
            .with_min_delay(patience / FIRST_PAUSES_PER_PATIENCE)
            .with_max_times(MOST_PAUSES)
            .with_jitter()
            .build();
        Self {
            patience,
            deadline: Instant::now() + patience,
            pauses,
        }
    }

    /// Returns when it is time to try again, or with the fault if it is time to give up.
    pub async fn wait(&mut self, failure: Failure) -> Result<()> {
        let retry_after = match failure.kind {
            FailureKind::Permanent | FailureKind::Certificate => return Err(failure.fault),
            FailureKind::Transient { retry_after } => retry_after.unwrap_or_default(),
            FailureKind::Connection => Duration::ZERO,
        };
        if retry_after > LONGEST_PAUSE.max(self.patience) {
            let seconds = retry_after.as_secs();
            let remedy = format!("The server asks for a wait of {seconds} s. Run again then.");
            return Err(failure.fault.remedy(remedy));
        }
        // A server that says when to come back is not a dead one.
        self.deadline += retry_after;
        let Some(pause) = self.next_pause(retry_after) else {
            return Err(failure.fault.remedy(
                "This says nothing about the release. Run again, or wait longer with --patience.",
            ));
        };
        tokio::time::sleep(pause).await;
        Ok(())
    }

    /// `None` if no attempts are left, or no time for one.
    fn next_pause(&mut self, at_least: Duration) -> Option<Duration> {
        let pause = self.pauses.next()?.max(at_least);
        // An attempt may stall for half the patience, and has to end by the deadline, give or take
        // the pauses.
        let last_start = self.deadline - self.patience * 2 / 5;
        (Instant::now() + pause <= last_start).then_some(pause)
    }
}
