//! Time, as a report gives it.

use tokio::time::Instant;

/// To the millisecond.
pub fn seconds_since(start: Instant) -> f64 {
    start.elapsed().as_millis() as f64 / 1000.0
}

/// Zero if `moment` is the earlier.
pub fn milliseconds_between(start: Instant, moment: Instant) -> u64 {
    (moment - start).as_millis() as u64
}
