//! Time, as a report gives it.

use tokio::time::Instant;

/// To the millisecond.
pub fn seconds_since(start: Instant) -> f64 {
    start.elapsed().as_millis() as f64 / 1000.0
}
