//! A commented policy, drafted from a published release.

use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::oci::{self, Name, Platform, Source};
use crate::policy::Policy;
use crate::release::Image;
use crate::report::render::json;
use crate::spec::{Options, Purpose, Spec};
use crate::text::list;
use crate::verify::{VerifiedTarget, verify};
use crate::version::{bare, same_spelling};

const LICENSES: &str = "org.opencontainers.image.licenses";

/// Whatever the checks make of the release, all that the draft is made from must have been read.
pub async fn draft(source: &Source, options: Options, context: &Context) -> Result<String> {
    let spec = Spec::under(
        Policy::default(),
        source,
        Options {
            purpose: Purpose::Describe,
            ..options
        },
    )?;
    let Some(name) = spec.images[0].name() else {
        return Err(
            Fault::unknown(format!("{source} has no name")).remedy("Give it one with --as.")
        );
    };
    let verified = verify(&spec, context).await;
    let image = &verified.first_target().release.images[0];
    image.root.clone().map_err(|fault| fault.about(source))?;
    for platform in &image.platforms {
        platform.config.clone()?;
    }
    verified
        .first_target()
        .release
        .packages
        .chart
        .clone()
        .transpose()?;
    Ok(text(&name, verified.first_target()))
}

/// A JSON string is a YAML one, whatever a label holds.
fn quoted(text: &str) -> String {
    json(&text).trim_end().to_owned()
}

fn text(name: &Name, verified: &VerifiedTarget) -> String {
    let image = &verified.release.images[0];
    let name = quoted(&name.to_string());
    let platforms = platforms(image);
    let labels = labels(image);
    let chart = chart(verified);
    let checks = checks(image);
    format!(
        "schema: relproof.policy/v1
image: {name}

# A release that lacks one of these is rejected.
platforms: [{platforms}]

# Programs besides the entrypoint that must be able to start.
# executables: [/usr/local/bin/probe]

# Labels that every platform must have. The revision and version labels are checked anyway.
{labels}
# The tag v{{version}} names the merge commit, which must be on this branch and in the labels.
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
{checks}"
    )
}

/// Only those that a policy can name.
fn platforms(image: &Image) -> String {
    let mut names: Vec<String> = image
        .platforms
        .iter()
        .map(|image| image.platform.to_string())
        .collect();
    names.retain(|name| name.parse::<Platform>().is_ok());
    names.dedup();
    list(names)
}

fn labels(image: &Image) -> String {
    let line = |name: &str| {
        Some(format!(
            "  {name}: {}\n",
            quoted(shared_label(image, name)?)
        ))
    };
    let lines: String = [oci::SOURCE, LICENSES]
        .into_iter()
        .filter_map(line)
        .collect();
    if lines.is_empty() {
        format!(
            "# labels:\n#   {}: https://github.com/OWNER/NAME\n",
            oci::SOURCE
        )
    } else {
        format!("labels:\n{lines}")
    }
}

/// The value that every platform has, unless it would be read as holding a placeholder.
fn shared_label<'a>(image: &'a Image, name: &str) -> Option<&'a str> {
    let value = image.platforms.first()?.label(name)?;
    let is_shared = image
        .platforms
        .iter()
        .all(|image| image.label(name) == Some(value));
    (is_shared && !value.contains('{')).then_some(value)
}

fn checks(image: &Image) -> &'static str {
    if image
        .platforms
        .iter()
        .all(|image| image.label(oci::VERSION).is_some())
    {
        return "# checks:\n#   go.dirty: fail\n";
    }
    "checks:
  # This release has no version label. Take this out once releases have one.
  labels.version: warn
"
}

const NO_CHART: &str = r#"# The chart that must deploy this very image.
# chart:
#   reference: oci://HOST/charts/NAME
#   version: "{version}"
"#;

fn chart(verified: &VerifiedTarget) -> String {
    let Some(chart) = verified.release.packages.readable_chart() else {
        return NO_CHART.into();
    };
    let version = &chart.metadata.version;
    let location = &chart.bundle.location;
    let is_tied = verified
        .target
        .version
        .as_ref()
        .is_some_and(|claim| same_spelling(claim.value.as_str(), version));
    if !is_tied {
        let comment = "# Give --chart on each run to name the chart of that release instead.";
        return format!("{comment}\nchart:\n  reference: {}\n", quoted(location));
    }
    let Some((reference, _)) = &chart.bundle.published else {
        return format!(
            "chart:\n  reference: {}\n",
            quoted(&location.replace(bare(version), "{version}"))
        );
    };
    let name = &reference.name;
    let prefix = if version.starts_with('v') { "v" } else { "" };
    format!(
        "# The chart has the release's version.
chart:
  reference: oci://{name}
  version: \"{prefix}{{version}}\"

# A build with no version has no such chart. If it has one of its own, give its `version` here.
channels:
  edge:
    chart: {{reference: none}}
"
    )
}
