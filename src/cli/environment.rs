//! The options for the network, the limits and the deadline.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;

use super::inputs::Inputs;
use super::options::duration;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::limits::{Limits, Setting};
use crate::net::NetworkOptions;
use crate::progress::Progress;
use crate::registry::{Network, credential_files};
use crate::stop::Stop;
use crate::threads::BLOB_THREADS;

const SIGNALS: [(SignalKind, &str); 3] = [
    (SignalKind::interrupt(), "SIGINT"),
    (SignalKind::terminate(), "SIGTERM"),
    (SignalKind::hangup(), "SIGHUP"),
];

#[derive(Args, Clone)]
#[command(next_help_heading = "Network and limits")]
pub struct Environment {
    /// A deadline for the whole command, such as 90s
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
    /// How long a server may make no progress before it is given up on
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "25s")]
    patience: Duration,
    /// A PEM file of more certificate authorities to trust; repeatable
    #[arg(long, value_name = "FILE")]
    ca_file: Vec<PathBuf>,
    /// A registry beyond loopback that speaks plain HTTP, and so gets no credentials; repeatable
    #[arg(long, value_name = "HOST[:PORT]")]
    plain_http: Vec<String>,
    /// A registry that answers 403 for what is absent, as Artifactory may; repeatable
    #[arg(long, value_name = "HOST[:PORT]")]
    absent_on_403: Vec<String>,
    /// Raise a limit, such as manifest-size=16MiB; repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    limit: Vec<Setting>,
    /// Show no progress
    #[arg(long, short)]
    quiet: bool,
}

impl Environment {
    /// The files that reaching a registry takes, for a command to add its own to.
    pub fn inputs(&self) -> Inputs {
        let mut inputs = Inputs::default();
        inputs.add(&self.ca_file);
        inputs.add(credential_files());
        inputs
    }

    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        for Setting(limit, max) in &self.limit {
            limits = limits.with(*limit, *max);
        }
        limits
    }

    /// Starts the deadline, and listens for signals.
    pub fn context(&self) -> Result<Context> {
        let limits = self.limits();
        let network = Network::new(NetworkOptions {
            ca_files: self.ca_file.clone(),
            plain_hosts: self.plain_http.clone(),
            absent_on_403_hosts: self.absent_on_403.clone(),
            patience: self.patience,
            limits,
        })?;
        let stop = Stop::never();
        if let Some(timeout) = self.timeout {
            stop.trigger_after(timeout);
        }
        for (kind, name) in SIGNALS {
            stop_on_signal(stop.clone(), kind, name)?;
        }
        Ok(Context {
            limits,
            stop,
            progress: Progress::new(self.quiet),
            network: Arc::new(network),
            blob_threads: Arc::new(Semaphore::new(BLOB_THREADS)),
        })
    }
}

fn stop_on_signal(stop: Stop, kind: SignalKind, name: &'static str) -> Result<()> {
    let mut signals = signal(kind)
        .map_err(|error| Fault::unknown(format!("cannot listen for {name}: {error}")))?;
    tokio::spawn(async move {
        // Later signals are absorbed too, since CI runners send several and clean-up has to finish.
        while signals.recv().await.is_some() {
            stop.trigger(Fault::unknown(format!("interrupted by {name}")));
        }
    });
    Ok(())
}
