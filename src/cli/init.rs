//! `relproof init`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::environment::Environment;
use super::examples::help_ending_in;
use super::options::{self, ChartOptions};
use super::output::print;
use crate::fault::{Fault, Result};
use crate::init;
use crate::oci::{Reference, Source};
use crate::policy::LocationTemplate;
use crate::spec::{GivenImage, Options};
use crate::text::inert;

const EXAMPLE: &str = "\
Example:
  relproof init ghcr.io/appthrust/dns-api:0.2.8 \\
      --chart oci://ghcr.io/appthrust/charts/dns-api:0.2.8";

/// Write a commented policy from a published release
///
/// In a clone of the project, it also finds the chart, the Dockerfile and the remote.
#[derive(Args)]
#[command(help_template = help_ending_in(EXAMPLE))]
pub struct Init {
    #[arg(value_name = "REF", help = options::REF_HELP, value_parser = options::SOURCE)]
    source: Source,
    /// The name that it is published under, if that is not REF
    #[arg(long = "as", value_name = "REF", value_parser = options::tagged)]
    final_name: Option<Reference>,
    #[command(flatten)]
    chart: ChartOptions,
    /// Helm values to render the chart with, besides its defaults; repeatable
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,
    /// Another image of the same release [default: those that its chart deploys]; repeatable
    #[arg(long = "with", value_name = "[NAME=]REF", value_parser = options::COMPANION)]
    companions: Vec<GivenImage>,
    /// A file of plain manifests, such as install.yaml; repeatable
    #[arg(long, value_name = "FILE|URL", value_parser = options::LOCATION)]
    manifests: Vec<LocationTemplate>,
    /// Where to write the policy, or - for standard output
    #[arg(long, value_name = "FILE", default_value = "relproof.yaml")]
    policy: PathBuf,
    #[command(flatten)]
    environment: Environment,
}

impl Init {
    pub async fn run(self) -> Result<u8> {
        let options = Options {
            final_names: self.final_name.iter().cloned().collect(),
            chart: self.chart.location.clone(),
            chart_repository: self.chart.repository.clone(),
            companions: self.companions.clone(),
            manifests: self.manifests.clone(),
            values: options::value_sets(&self.values),
            ..Options::default()
        };
        let folder = self.policy.parent().unwrap_or(Path::new(""));
        let text = init::draft(&self.source, options, folder, &self.environment.context()?).await?;
        if self.policy.as_os_str() == "-" {
            print(&text)?;
        } else {
            self.save(&text)?;
        }
        Ok(0)
    }

    /// Never over a file that is there.
    fn save(&self, text: &str) -> Result<()> {
        let path = self.policy.display();
        let written = std::fs::File::create_new(&self.policy)
            .and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|error| {
            Fault::unknown(format!("cannot write {path}: {error}"))
                .remedy("Name another file with --policy, or give `--policy -`.")
        })?;
        let source = self.source.to_string();
        print(&format!(
            "wrote {path}: read it, then run `relproof verify {}`\n",
            inert(&source)
        ))
    }
}
