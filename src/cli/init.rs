//! `relproof init`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use super::options::{self, Environment};
use super::output::print;
use crate::fault::{Fault, Result};
use crate::gather;
use crate::oci::{self, Name, Reference, Source};
use crate::policy::{Assertions, Location, Rules};
use crate::release::Release;
use crate::report::render::json;
use crate::text::{inert, list};
use crate::version;

/// Write a commented policy from a published release
#[derive(Args)]
#[command(
    after_help = "Example:\n  relproof init ghcr.io/appthrust/dns-api:0.2.8 --chart oci://ghcr.io/appthrust/charts/dns-api:0.2.8"
)]
pub struct Init {
    #[arg(value_name = "REF", help = options::REF_HELP)]
    source: Source,
    /// The name that it is published under, if that is not REF
    #[arg(long = "as", value_name = "REF", value_parser = options::tagged)]
    final_name: Option<Reference>,
    /// Its chart: oci://HOST/PATH[:VERSION], a .tgz or a folder
    #[arg(long, value_name = "REF")]
    chart: Option<String>,
    /// Where to write the policy, or - for standard output
    #[arg(long, value_name = "FILE", default_value = "relproof.yaml")]
    policy: PathBuf,
    #[command(flatten)]
    environment: Environment,
}

impl Init {
    pub async fn run(self) -> Result<u8> {
        let context = self.environment.context()?;
        let asserted = Assertions {
            final_names: self.final_name.into_iter().collect(),
            chart: self.chart,
            ..Assertions::default()
        };
        let mut rules = Rules::new(&self.source, None, asserted)?;
        rules
            .policy
            .checks
            .insert("workload.*".into(), crate::policy::format::Level::Off);
        let name = rules.name.clone().ok_or_else(|| {
            Fault::unknown(format!("{} has no name", self.source)).remedy("Give it one with --as.")
        })?;
        let (release, _) = gather::release(&self.source, &rules, &context).await;
        release
            .root
            .clone()
            .map_err(|fault| fault.about(&self.source))?;
        release
            .images
            .iter()
            .try_for_each(|image| image.config.clone().map(drop))?;
        release.chart.clone().transpose()?;
        let text = draft(&name, &release);
        if self.policy.as_os_str() == "-" {
            return print(&text).map(|()| 0);
        }
        std::fs::File::create_new(&self.policy)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(|error| {
                Fault::unknown(format!("cannot write {}: {error}", self.policy.display()))
                    .remedy("Name another file with --policy, or give `--policy -`.")
            })?;
        print(&format!(
            "wrote {}: read it, then run `relproof verify {}`\n",
            self.policy.display(),
            inert(&self.source.to_string())
        ))
        .map(|()| 0)
    }
}

/// A JSON string is a YAML one, whatever a label holds.
fn quoted(text: &str) -> String {
    json(&text).trim_end().to_owned()
}

fn draft(name: &Name, release: &Release) -> String {
    let mut platforms: Vec<String> = release
        .images
        .iter()
        .map(|image| image.platform.to_string())
        .filter(|text| text.parse::<oci::Platform>().is_ok())
        .collect();
    platforms.dedup();
    let shared = |label: &str| {
        let value = release
            .images
            .first()?
            .label(label)
            .filter(|value| !value.contains('{'))?;
        release
            .images
            .iter()
            .all(|image| image.label(label) == Some(value))
            .then(|| format!("  {label}: {}\n", quoted(value)))
    };
    let labels = match [oci::SOURCE, "org.opencontainers.image.licenses"]
        .into_iter()
        .filter_map(shared)
        .collect::<String>()
    {
        none if none.is_empty() => format!(
            "# labels:\n#   {}: https://github.com/OWNER/NAME\n",
            oci::SOURCE
        ),
        labels => format!("labels:\n{labels}"),
    };
    let versionless = match release
        .images
        .iter()
        .all(|image| image.label(oci::VERSION).is_some())
    {
        true => "# checks:\n#   go.dirty: fail\n",
        false => {
            "checks:\n  # This release has no version label. Take this out once releases have one.\n  labels.version: warn\n"
        }
    };
    format!(
        "schema: relproof.policy/v1
image: {name}

# A release that lacks one of these is rejected.
platforms: [{platforms}]

# Programs besides the entrypoint that must be able to start.
# executables: [/usr/local/bin/probe]

# Labels that every platform must have. The revision and version labels are checked without being listed.
{labels}
# The tag v{{version}} names the merge commit, which must be on this branch and in the revision label.
# A path is relative to this file. The repository is never taken from a label, so name it yourself.
# git:
#   repository: .
#   branch: main
#   annotated: true

{chart}
# Users must be able to pull it with no credentials.
# public: true

# `relproof promote` then demands the reports of `relproof prove` on these platforms.
# proofs:
#   require:
#     - platforms: [{platforms}]

# A level for any check: fail, warn or off. `relproof checks` lists them.
{versionless}",
        name = quoted(&name.to_string()),
        platforms = list(platforms),
        chart = chart(release),
    )
}

fn chart(release: &Release) -> String {
    let Some(chart) = release.chart() else {
        return "# The chart that must deploy this very image.\n# chart:\n#   reference: oci://HOST/charts/NAME\n#   version: \"{version}\"\n".into();
    };
    let is_tied = release
        .version
        .as_ref()
        .is_some_and(|claim| version::same(&claim.value, &chart.metadata.version));
    let prefix = if chart.metadata.version.starts_with('v') {
        "v"
    } else {
        ""
    };
    match (chart.bundle.location.parse(), is_tied) {
        (Ok(Location::Registry(reference)), true) => {
            let edge = "# A build with no version has no such chart. If it has one of its own, give its `version` here instead.\nchannels:\n  edge:\n    chart: {reference: none}";
            format!(
                "# The chart has the release's version.\nchart:\n  reference: oci://{}\n  version: \"{prefix}{{version}}\"\n\n{edge}\n",
                reference.name
            )
        }
        (_, true) => format!(
            "chart:\n  reference: {}\n",
            quoted(
                &chart
                    .bundle
                    .location
                    .replace(version::bare(&chart.metadata.version), "{version}")
            )
        ),
        _ => format!(
            "# Give --chart on each run to name the chart of that release instead.\nchart:\n  reference: {}\n",
            quoted(&chart.bundle.location)
        ),
    }
}
