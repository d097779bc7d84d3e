//! The options that say what a release must be, which several commands share.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{StringValueParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, Args, Command};

use super::inputs::Inputs;
use crate::fault::Result;
use crate::kubernetes::apis::KubeVersion;
use crate::limits::Limits;
use crate::oci::{Platform, Reference, Source};
use crate::policy::{LocationTemplate, Policies, Template, Values, WebAddress};
use crate::spec::{ChartState, GivenImage, GivenPrevious, Options};
use crate::text::{inert, list, without_url_secrets};
use crate::version::{Commit, VersionName};
use crate::yaml::Time;

pub const REF_HELP: &str = "HOST/PATH:TAG, NAME:TAG@DIGEST, oci:DIR[:TAG], oci-archive:FILE, \
                            docker-archive:FILE or docker-daemon:NAME";

/// Anything longer means "for ever", and could overflow a clock.
const LONGEST_TIME: Duration = Duration::from_secs(365 * 86_400);

pub fn duration(text: &str) -> Result<Duration, String> {
    let time: Time = text.parse()?;
    Ok(Duration::from(time).min(LONGEST_TIME))
}

/// An unset variable in a CI script arrives as an empty value, which must not turn a check off.
fn not_empty(text: &str) -> Result<String, String> {
    if text.trim().is_empty() {
        Err("it is empty".into())
    } else {
        Ok(text.to_owned())
    }
}

fn kube_version(text: &str) -> Result<String, String> {
    text.parse::<KubeVersion>().map(|_| text.to_owned())
}

/// clap repeats a value that it refuses, and a URL may hold a password.
#[derive(Clone)]
pub struct Unechoed<T>(fn(&str) -> Result<T, String>);

impl<T: Clone + Send + Sync + 'static> TypedValueParser for Unechoed<T> {
    type Value = T;

    fn parse_ref(
        &self,
        command: &Command,
        arg: Option<&Arg>,
        value: &OsStr,
    ) -> Result<T, clap::Error> {
        let text = StringValueParser::new().parse_ref(command, arg, value)?;
        self.0(&text).map_err(|why| {
            let shown = if text.contains(['@', '?']) {
                "..."
            } else {
                &text
            };
            let message = format!(
                "invalid value '{}' for '{}': {}",
                inert(shown),
                list(arg),
                without_url_secrets(&why)
            );
            command.clone().error(ErrorKind::ValueValidation, message)
        })
    }
}

pub const LOCATION: Unechoed<LocationTemplate> = Unechoed(|text| not_empty(text)?.parse());
const URL: Unechoed<WebAddress> = Unechoed(str::parse);
pub const SOURCE: Unechoed<Source> = Unechoed(str::parse);
pub const COMPANION: Unechoed<GivenImage> = Unechoed(str::parse);
const PREVIOUS: Unechoed<GivenPrevious> = Unechoed(|text| not_empty(text)?.parse());

pub fn tagged(text: &str) -> Result<Reference, String> {
    let reference: Reference = text.parse()?;
    if reference.digest.is_some() || Reference::is_bare(text) {
        return Err("write the whole name with a tag and no digest, as HOST/PATH:TAG".into());
    }
    Ok(reference)
}

/// Each file is a set of its own.
pub fn value_sets(files: &[PathBuf]) -> BTreeMap<String, Values> {
    let named_set = |file: &PathBuf| {
        let values = Values {
            files: vec![file.clone()],
            ..Values::default()
        };
        (format!("in {}", file.display()), values)
    };
    files.iter().map(named_set).collect()
}

#[derive(Args, Clone)]
pub struct ChartOptions {
    /// The chart: oci://HOST/PATH[:VERSION], NAME[:VERSION] in --chart-repo, the path or URL of a
    /// .tgz, or a folder
    #[arg(long = "chart", value_name = "REF", value_parser = LOCATION)]
    pub location: Option<LocationTemplate>,
    /// The classic Helm repository that has the chart
    #[arg(long = "chart-repo", value_name = "URL", value_parser = URL)]
    pub repository: Option<WebAddress>,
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
    #[arg(long, value_name = "PATH|URL", value_parser = not_empty)]
    git_repo: Option<String>,
    /// The branch that the commit must have been merged into, or a pattern such as release-*
    #[arg(long, value_name = "NAME", value_parser = not_empty)]
    git_branch: Option<String>,
    #[command(flatten)]
    chart: ChartOptions,
    /// Helm values to render the chart with, besides its defaults; repeatable
    #[arg(long, value_name = "FILE")]
    pub values: Vec<PathBuf>,
    /// A kustomize bundle: oci://HOST/PATH[:TAG] or a folder
    #[arg(long, value_name = "REF", value_parser = LOCATION)]
    kustomize: Option<LocationTemplate>,
    /// A folder of the bundle to render; repeatable
    #[arg(long, value_name = "PATH")]
    overlay: Vec<String>,
    /// A file of plain manifests, such as install.yaml; repeatable
    #[arg(long, value_name = "FILE|URL", value_parser = LOCATION)]
    manifests: Vec<LocationTemplate>,
    /// The Kubernetes version that the objects are for [default: 1.34]
    #[arg(long, value_name = "VERSION", value_parser = kube_version)]
    kube_version: Option<String>,
}

/// What holds for one release.
#[derive(Args, Clone)]
pub struct Expectations {
    #[command(flatten)]
    pub standards: Standards,
    /// Another image of the same release; repeatable. NAME is the repository that users pull it
    /// from, where REF is a candidate elsewhere
    #[arg(long = "with", value_name = "[NAME=]REF", value_parser = COMPANION)]
    companions: Vec<GivenImage>,
    /// The release to compare with: its version, its image, or none. Repeat it to name its chart,
    /// bundle or manifests [default: the highest published version below this one]
    #[arg(long, value_name = "REF|none", value_parser = PREVIOUS)]
    previous: Vec<GivenPrevious>,
    /// The merge commit: seven or more hex digits
    #[arg(long, value_name = "SHA")]
    revision: Option<Commit>,
    /// The release's version
    #[arg(long, value_name = "VERSION", value_parser = not_empty)]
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
    /// Also notes the files that these options and the policies name.
    pub fn policies(&self, limits: &Limits, inputs: &mut Inputs) -> Result<Policies> {
        inputs.add(self.policy.iter().chain(&self.values));
        inputs.add_packages(self.chart.location.iter().chain(&self.kustomize));
        inputs.add_packages(&self.manifests);
        if self.policy.is_none() {
            inputs.add(Policies::possible_files()?);
        }
        let policies = Policies::load(self.policy.as_deref(), limits)?;
        for policy in policies.all() {
            inputs.add(policy.named_paths());
            inputs.add_packages(policy.package_locations());
        }
        Ok(policies)
    }

    pub fn options(&self) -> Options {
        Options {
            platforms: self.require_platform.clone(),
            git_repository: self.git_repo.clone(),
            git_branch: self.git_branch.clone().map(Template::new),
            chart: self.chart.location.clone(),
            chart_repository: self.chart.repository.clone(),
            values: value_sets(&self.values),
            bundle: self.kustomize.clone(),
            overlays: self.overlay.clone(),
            manifests: self.manifests.clone(),
            kube_version: self.kube_version.clone(),
            ..Options::default()
        }
    }
}

impl Expectations {
    /// As [`Standards::policies`].
    pub fn policies(&self, limits: &Limits, inputs: &mut Inputs) -> Result<Policies> {
        inputs.add(&self.dockerfile);
        for companion in &self.companions {
            inputs.add_image(&companion.source);
        }
        for previous in &self.previous {
            match previous {
                GivenPrevious::Image(source) => inputs.add_image(source),
                GivenPrevious::Package(location) | GivenPrevious::Manifests(location) => {
                    inputs.add_packages([location]);
                }
                GivenPrevious::None | GivenPrevious::Tag(_) => {}
            }
        }
        self.standards.policies(limits, inputs)
    }

    pub fn options(&self, final_names: &[Reference]) -> Options {
        // A chart that is given beside a candidate is a candidate too.
        let is_staged = !final_names.is_empty() && self.standards.chart.location.is_some();
        Options {
            final_names: final_names.to_vec(),
            companions: self.companions.clone(),
            previous: self.previous.clone(),
            chart_state: if is_staged {
                ChartState::Staged
            } else {
                ChartState::InPlace
            },
            merge_commit: self.revision.clone(),
            version: self.expect_version.as_deref().map(VersionName::new),
            tested_commit: self.candidate.clone(),
            dockerfile: self.dockerfile.clone(),
            ci_wait: self.ci_wait,
            ..self.standards.options()
        }
    }
}
