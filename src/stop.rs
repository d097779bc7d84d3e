//! The command's deadline and its signals, as one thing that every wait can race against.

use std::time::Duration;

use tokio::sync::watch;

use crate::fault::{Fault, Result};
use crate::threads::blocking;

/// Work that is stopped ends in an unknown result, so that a report is still written and clean-up
/// still runs.
#[derive(Debug, Clone)]
pub struct Stop {
    /// `None` until the command has to stop.
    reason: watch::Sender<Option<Fault>>,
}

impl Stop {
    /// One that stops nothing until it is triggered.
    pub fn never() -> Self {
        Self {
            reason: watch::Sender::new(None),
        }
    }

    /// The first reason given is the one that stays.
    pub fn trigger(&self, reason: Fault) {
        self.reason.send_if_modified(|held| {
            let is_first = held.is_none();
            if is_first {
                *held = Some(reason);
            }
            is_first
        });
    }

    pub fn trigger_after(&self, timeout: Duration) {
        let stop = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(timeout).await;
            let message = format!("timed out after {}", humantime::format_duration(timeout));
            stop.trigger(Fault::unknown(message).remedy("Give a longer --timeout."));
        });
    }

    /// Fails with the reason, once there is one.
    pub fn check(&self) -> Result<()> {
        match &*self.reason.borrow() {
            Some(reason) => Err(reason.clone()),
            None => Ok(()),
        }
    }

    /// Waits for a reason to stop.
    pub async fn stopped(&self) -> Fault {
        let mut changes = self.reason.subscribe();
        loop {
            if let Some(reason) = changes.borrow_and_update().clone() {
                return reason;
            }
            // `self` holds a sender, so the channel stays open.
            let _ = changes.changed().await;
        }
    }

    /// Does the work, or abandons it for the reason to stop.
    pub async fn guard<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            reason = self.stopped() => Err(reason),
            done = work => done,
        }
    }

    /// As [`Self::guard`], for work that keeps a thread busy.
    pub async fn guard_blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let stop = self.clone();
        // It may have waited for a thread until after it was abandoned.
        let unless_stopped = move || stop.check().and_then(|()| work());
        self.guard(blocking(unless_stopped)).await
    }
}
