//! The command's deadline and its signals, as one thing that every wait can race against.

use std::time::Duration;

use tokio::sync::watch;

use crate::fault::{Fault, Result};

/// Work that is stopped ends in an unknown result, so that a report is still written and clean-up still runs.
#[derive(Debug, Clone)]
pub struct Stop(watch::Sender<Option<Fault>>);

impl Stop {
    pub fn never() -> Self {
        Self(watch::Sender::new(None))
    }

    /// The first reason given is the one that stays.
    pub fn trigger(&self, reason: Fault) {
        self.0
            .send_if_modified(|held| held.is_none() && held.replace(reason).is_none());
    }

    pub fn trigger_after(&self, timeout: Duration) {
        let stop = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(timeout).await;
            let reason = Fault::unknown(format!(
                "timed out after {}",
                humantime::format_duration(timeout)
            ));
            stop.trigger(reason.remedy("Give a longer --timeout."));
        });
    }

    pub fn check(&self) -> Result<()> {
        self.0.borrow().clone().map_or(Ok(()), Err)
    }

    pub async fn stopped(&self) -> Fault {
        let mut changes = self.0.subscribe();
        loop {
            if let Some(reason) = changes.borrow_and_update().clone() {
                return reason;
            }
            // `self` holds a sender, so the channel stays open.
            let _ = changes.changed().await;
        }
    }

    pub async fn guard<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            reason = self.stopped() => Err(reason),
            done = work => done,
        }
    }
}

/// Runs CPU-bound or blocking work off the runtime's threads.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| Fault::unknown(format!("internal error: {error}")))?
}
