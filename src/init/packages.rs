//! The draft's rules for the chart and the manifests.

use std::path::Path;

use super::described::Described;
use super::yaml::{comment, commented_out, from_folder, quoted};
use crate::check_id::CheckId;
use crate::policy::{LocationTemplate, Template, WebAddress};
use crate::release::{Chart, Package};
use crate::spec::ChartRules;
use crate::version::{VersionName, same_spelling};

const HEADING: &str = "# The chart that must deploy this very image.\n";
const EXAMPLE: &str = "chart:\n  reference: oci://HOST/charts/NAME\n";
const UNFINDABLE: &str = "Nothing tells which one the next release has, so give it on each run.";
const HAS_SECRETS: &str =
    "Its URL has a login or a query, which is left out here, so give it on each run.";

pub struct PackageRules {
    pub text: String,
    /// The chart's appVersion is not the release's, so a policy cannot insist on that.
    pub lacks_app_version: bool,
}

/// Some keys, and why they are only a comment if they are.
struct Block {
    keys: String,
    objection: Option<String>,
}

impl Block {
    fn text(&self) -> String {
        match &self.objection {
            Some(why) => comment(why) + &commented_out(&self.keys),
            None => self.keys.clone(),
        }
    }
}

pub fn rules(described: &Described) -> PackageRules {
    let mut text = HEADING.to_owned();
    let mut for_edge = String::new();
    let mut lacks_app_version = false;
    match ChartDraft::of(described) {
        Some(chart) => {
            let block = Block {
                keys: chart.keys(),
                objection: chart.objection(),
            };
            text += &block.text();
            if block.objection.is_none() {
                for_edge += "    chart: {reference: none}\n";
                lacks_app_version = !chart.has_app_version();
            }
        }
        None => text += &commented_out(EXAMPLE),
    }
    if let Some(block) = manifests(described) {
        text += &format!("\n{}", block.text());
        if block.objection.is_none() {
            for_edge += "    manifests: []\n";
        }
    }
    if !for_edge.is_empty() {
        text +=
            "\n# A build with no version has no package. If it has one of its own, name it here.\n";
        text += &format!("channels:\n  edge:\n{for_edge}");
    }
    PackageRules {
        text,
        lacks_app_version,
    }
}

fn manifests(described: &Described) -> Option<Block> {
    let locations = &described.target().target.manifests;
    let mut block = Block {
        keys: "manifests:\n".into(),
        objection: None,
    };
    for location in locations {
        let place = place(described, location);
        block.keys += &format!("  - {}\n", quoted(&place));
        if has_secrets(location) {
            block.objection = Some(HAS_SECRETS.into());
        } else if !location.is_on_this_machine() && Template::new(place).is_literal() {
            block.objection = Some(UNFINDABLE.into());
        }
    }
    (!locations.is_empty()).then_some(block)
}

/// A path or a URL, for any version.
fn place(described: &Described, location: &LocationTemplate) -> String {
    let text = location.to_string();
    if location.is_on_this_machine() {
        described.place_for_any_version(&from_folder(Path::new(&text), described.folder))
    } else {
        described.place_for_any_version(&text)
    }
}

fn has_secrets(location: &LocationTemplate) -> bool {
    let own_url = location.template().as_str().parse::<WebAddress>().ok();
    let mut urls = own_url.iter().chain(location.classic_repository());
    urls.any(WebAddress::has_secrets)
}

struct ChartDraft<'a> {
    described: &'a Described<'a>,
    chart: &'a Chart,
    rules: &'a ChartRules,
}

impl<'a> ChartDraft<'a> {
    fn of(described: &'a Described<'a>) -> Option<Self> {
        let verified = described.target();
        Some(Self {
            described,
            chart: verified.release.packages.readable_chart()?,
            rules: verified.target.chart.rules()?,
        })
    }

    fn has_releases_version(&self) -> bool {
        self.described
            .version()
            .is_some_and(|version| same_spelling(version, &self.chart.metadata.version))
    }

    /// Whether it names the release, as neither `latest` nor the one that Helm starts with does.
    fn has_app_version(&self) -> bool {
        let stated = self.chart.metadata.app_version.as_deref();
        let is_releases = |(stated, version)| VersionName::new(version).is_carried_as(stated);
        stated
            .zip(self.described.version())
            .is_some_and(is_releases)
            || self.app_version_template().is_some()
    }

    fn is_folder(&self) -> bool {
        matches!(self.chart.bundle.package, Package::Folder(_))
    }

    /// Why the policy cannot name it for every release.
    fn objection(&self) -> Option<String> {
        let location = &self.rules.location;
        let was_found = self
            .described
            .project
            .is_some_and(|project| project.chart.is_some());
        if was_found {
            let mut complaints = self
                .described
                .complaints(|check| matches!(check.family(), "chart" | "workload"));
            let why = &complaints.next()?.message;
            return Some(format!(
                "This clone's does not pass, so name it where it is published: {why}"
            ));
        }
        if has_secrets(location) {
            return Some(HAS_SECRETS.into());
        }
        let can_be_found = match location.without_version() {
            Some(_) => self.has_releases_version() || self.has_app_version(),
            None => self.is_folder() || place(self.described, location).contains("{version}"),
        };
        (!can_be_found).then(|| UNFINDABLE.into())
    }

    fn keys(&self) -> String {
        let location = &self.rules.location;
        let repository = location.without_version();
        let reference = repository
            .as_ref()
            .map_or_else(|| place(self.described, location), ToString::to_string);
        let mut keys = format!("chart:\n  reference: {}\n", quoted(reference));
        if let Some(url) = location.classic_repository() {
            keys += &format!("  repository: {}\n", quoted(url));
        }
        if repository.is_some() {
            keys += &self.version();
        } else if self.is_folder() {
            keys += "  # A folder is as it is now, so check out a release's tag to verify that release.\n";
        }
        if let Some(template) = self.app_version_template() {
            keys += &format!("  appVersion: {}\n", quoted(template));
        }
        keys + &self.values()
    }

    /// That the two versions are the same this once does not show that they are tied.
    fn version(&self) -> String {
        let prefix = if self.chart.metadata.version.starts_with('v') {
            "v"
        } else {
            ""
        };
        let tie = format!("version: \"{prefix}{{version}}\"\n");
        if self.has_app_version() {
            format!(
                "  # A release's chart has it as its appVersion. To insist on the same version too:\n  # {tie}"
            )
        } else {
            format!("  {tie}")
        }
    }

    /// For one such as `app-1.4.0`, which holds the version and is not it.
    fn app_version_template(&self) -> Option<String> {
        let app_version = self.chart.metadata.app_version.as_deref()?;
        let is_usual = VersionName::new(self.described.version()?).is_carried_as(app_version);
        let template = self.described.for_any_version(app_version);
        (!is_usual && template != app_version).then_some(template)
    }

    fn values(&self) -> String {
        let mut keys = String::new();
        let files = self.rules.values.values().flat_map(|set| &set.files);
        for file in files.map(|file| quoted(from_folder(file, self.described.folder))) {
            keys += &format!("    {file}: {{files: [{file}]}}\n");
        }
        if !keys.is_empty() {
            keys.insert_str(0, "  values:\n");
        }
        if let Some(unrendered) = self
            .described
            .complaints(|check| check == CheckId::WorkloadRender)
            .next()
        {
            let why = format!(
                "It did not render, so no companion was looked for: {}",
                unrendered.message
            );
            for line in [
                &why,
                "values: {required: {files: [values.yaml]}}",
                "apiVersions: [monitoring.coreos.com/v1]",
            ] {
                keys += &format!("  {}", comment(line));
            }
        }
        keys
    }
}
