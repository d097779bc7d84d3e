//! The options that several commands share.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use tokio::signal::unix::{SignalKind, signal};

use crate::checks;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::limits::{Limits, Setting};
use crate::net::NetworkOptions;
use crate::oci::{Platform, Reference, Source};
use crate::policy::format::Values;
use crate::policy::{Assertions, Location, Policies, Rules};
use crate::progress::Progress;
use crate::registry::Network;
use crate::stop::Stop;
use crate::version::Commit;

pub const REF_HELP: &str = "HOST/PATH:TAG, NAME:TAG@DIGEST, oci:DIR[:TAG], oci-archive:FILE, docker-archive:FILE or docker-daemon:NAME";

pub fn duration(text: &str) -> Result<Duration, String> {
    let duration = humantime::parse_duration(text)
        .map_err(|error| format!("{error}; write it as 90s or 5m"))?;
    Ok(duration.min(Duration::from_secs(365 * 86_400)))
}

/// An unset variable in a CI script arrives as an empty value, which must not turn a check off.
fn word(text: &str) -> Result<String, String> {
    if text.trim().is_empty() {
        Err("it is empty".into())
    } else {
        Ok(text.to_owned())
    }
}

fn location(text: &str) -> Result<String, String> {
    if text.contains('{') {
        word(text)
    } else {
        text.parse::<Location>().and_then(|_| word(text))
    }
}

pub fn tagged(text: &str) -> Result<Reference, String> {
    match text.parse::<Reference>()? {
        reference if reference.digest.is_none() && !Reference::is_bare(text) => Ok(reference),
        _ => Err("write the whole name with a tag and no digest, as HOST/PATH:TAG".into()),
    }
}

/// What holds for every tag of an image.
#[derive(Args, Clone)]
#[command(next_help_heading = "What the release must be")]
pub struct Standards {
    /// The policy [default: ./relproof.yaml or the file in ./policies/ that names this image]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Platforms that must be there; repeatable or comma-separated
    #[arg(long, value_name = "PLATFORM", value_delimiter = ',')]
    require_platform: Vec<Platform>,
    /// Where the release's git tag is looked up
    #[arg(long, value_name = "PATH|URL", value_parser = word)]
    git_repo: Option<String>,
    /// The branch that the commit must have been merged into
    #[arg(long, value_name = "NAME", value_parser = word)]
    git_branch: Option<String>,
    /// The chart: oci://HOST/PATH[:VERSION], a .tgz or a folder
    #[arg(long, value_name = "REF", value_parser = location)]
    chart: Option<String>,
    /// Helm values to render the chart with, besides its defaults; repeatable
    #[arg(long, value_name = "FILE")]
    pub values: Vec<PathBuf>,
    /// A kustomize bundle: oci://HOST/PATH[:TAG] or a folder
    #[arg(long, value_name = "REF", value_parser = location)]
    kustomize: Option<String>,
    /// A folder of the bundle to render; repeatable
    #[arg(long, value_name = "PATH")]
    overlay: Vec<String>,
}

/// What holds for one release.
#[derive(Args, Clone)]
pub struct Expectations {
    #[command(flatten)]
    pub standards: Standards,
    /// The merge commit: seven or more hex digits
    #[arg(long, value_name = "SHA")]
    revision: Option<Commit>,
    /// The release's version
    #[arg(long, value_name = "VERSION", value_parser = word)]
    expect_version: Option<String>,
    /// The commit that was tested, which must have the merge commit's tree
    #[arg(long, value_name = "SHA")]
    candidate: Option<Commit>,
    /// The Dockerfile, for naming the cause of a wrong architecture
    #[arg(long, value_name = "FILE")]
    dockerfile: Option<PathBuf>,
    /// How long to wait for pending CI runs
    #[arg(long, value_name = "TIME", value_parser = duration)]
    ci_wait: Option<Duration>,
}

impl Standards {
    pub fn policies(&self, limits: &Limits) -> Result<Policies> {
        Policies::load(self.policy.as_deref(), &checks::adjustable_ids(), limits)
    }

    pub fn assertions(&self) -> Assertions {
        let set = |file: &PathBuf| {
            (
                format!("in {}", file.display()),
                Values {
                    files: vec![file.clone()],
                    ..Values::default()
                },
            )
        };
        Assertions {
            platforms: self.require_platform.clone(),
            git_repository: self.git_repo.clone(),
            git_branch: self.git_branch.clone(),
            chart: self.chart.clone(),
            values: self.values.iter().map(set).collect(),
            kustomize: self.kustomize.clone(),
            overlays: self.overlay.clone(),
            ..Assertions::default()
        }
    }
}

impl Expectations {
    pub fn assertions(&self, final_names: &[Reference]) -> Assertions {
        Assertions {
            final_names: final_names.to_vec(),
            is_chart_moving: !final_names.is_empty() && self.standards.chart.is_some(),
            revision: self.revision.clone(),
            version: self.expect_version.clone(),
            candidate: self.candidate.clone(),
            dockerfile: self.dockerfile.clone(),
            ci_wait: self.ci_wait,
            ..self.standards.assertions()
        }
    }
}

/// The final name chooses the policy. The name that it has now does so only if no policy knows that one.
pub fn rules(source: &Source, policies: &Policies, asserted: Assertions) -> Result<Rules> {
    let by_final_name = policies.choose(
        asserted
            .final_names
            .first()
            .map(|reference| &reference.name),
    )?;
    let loaded = if by_final_name.is_some() {
        by_final_name
    } else {
        policies.choose(source.name().as_ref())?
    };
    Ok(Rules {
        passed_over: policies.paths().filter(|_| loaded.is_none()),
        ..Rules::new(source, loaded, asserted)?
    })
}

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
    /// Raise a limit, such as manifest-size=16MiB; repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    limit: Vec<Setting>,
    /// Show no progress
    #[arg(long, short)]
    quiet: bool,
}

impl Environment {
    pub fn context(&self) -> Result<Context> {
        let limits = self
            .limit
            .iter()
            .fold(Limits::default(), |limits, Setting(limit, max)| {
                limits.with(*limit, *max)
            });
        let options = NetworkOptions {
            ca_files: self.ca_file.clone(),
            plain_hosts: self.plain_http.clone(),
            patience: self.patience,
            limits,
        };
        let context = Context {
            limits,
            stop: Stop::never(),
            progress: Progress::new(self.quiet),
            network: Arc::new(Network::new(options)?),
        };
        self.timeout
            .iter()
            .for_each(|timeout| context.stop.trigger_after(*timeout));
        for (kind, name) in [
            (SignalKind::interrupt(), "SIGINT"),
            (SignalKind::terminate(), "SIGTERM"),
            (SignalKind::hangup(), "SIGHUP"),
        ] {
            let mut signals = signal(kind)
                .map_err(|error| Fault::unknown(format!("cannot listen for {name}: {error}")))?;
            let stop = context.stop.clone();
            tokio::spawn(async move {
                // Later signals are absorbed too, since CI runners send several and clean-up has to finish.
                while signals.recv().await.is_some() {
                    stop.trigger(Fault::unknown(format!("interrupted by {name}")));
                }
            });
        }
        Ok(context)
    }
}
