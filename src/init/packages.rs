//! The draft's rules for the chart and the manifests.

use std::path::Path;

use super::described::Described;
use super::yaml::{comment, commented_out, from_folder, quoted};
use crate::check_id::CheckId;
use crate::policy::LocationTemplate;
use crate::release::{Chart, Package};
use crate::version::{VersionName, same_spelling};

const HEADING: &str = "# The chart that must deploy this very image.\n";
const EXAMPLE: &str = "chart:\n  reference: oci://HOST/charts/NAME\n";

#[derive(Default)]
pub struct PackageRules {
    pub text: String,
    /// The chart has no appVersion for a policy to insist on.
    pub lacks_app_version: bool,
    /// The chart is found by the release's version.
    needs_version: bool,
}

pub fn rules(described: &Described) -> PackageRules {
    let mut rules = chart(described);
    let mut for_edge = String::new();
    if rules.needs_version {
        for_edge += "    chart: {reference: none}\n";
    }
    let manifests = &described.target().target.manifests;
    if !manifests.is_empty() {
        rules.text += "\nmanifests:\n";
        for location in manifests {
            rules.text += &format!("  - {}\n", quoted(place(described, location)));
        }
        for_edge += "    manifests: []\n";
    }
    if !for_edge.is_empty() {
        rules.text +=
            "\n# A build with no version has no package. If it has one of its own, name it here.\n";
        rules.text += &format!("channels:\n  edge:\n{for_edge}");
    }
    rules
}

fn is_folder(described: &Described) -> bool {
    let chart = described.target().release.packages.readable_chart();
    chart.is_some_and(|chart| matches!(chart.bundle.package, Package::Folder(_)))
}

/// A path or a URL, for any version.
fn place(described: &Described, location: &LocationTemplate) -> String {
    let text = location.to_string();
    if location.is_on_this_machine() {
        described.for_any_version(&from_folder(Path::new(&text), described.folder))
    } else {
        described.for_any_version(&text)
    }
}

fn chart(described: &Described) -> PackageRules {
    let verified = described.target();
    let (Some(chart), Some(rules)) = (
        verified.release.packages.readable_chart(),
        verified.target.chart.rules(),
    ) else {
        return PackageRules {
            text: HEADING.to_owned() + &commented_out(EXAMPLE),
            ..PackageRules::default()
        };
    };
    let draft = ChartDraft {
        described,
        chart,
        location: &rules.location,
    };
    let mut text = HEADING.to_owned();
    if let Some(why) = draft.objection() {
        text += &comment(&why);
        text += &commented_out(&draft.keys());
        return PackageRules {
            text,
            ..PackageRules::default()
        };
    }
    if let Some(unrendered) = described
        .complaints(|check| check == CheckId::WorkloadRender)
        .next()
    {
        text += &comment(&format!(
            "No companion was looked for in it: {}",
            unrendered.message
        ));
    }
    PackageRules {
        text: text + &draft.keys(),
        lacks_app_version: chart.metadata.app_version.is_none(),
        needs_version: !is_folder(described),
    }
}

struct ChartDraft<'a> {
    described: &'a Described<'a>,
    chart: &'a Chart,
    location: &'a LocationTemplate,
}

impl ChartDraft<'_> {
    fn is_tied(&self) -> bool {
        self.described
            .version()
            .is_some_and(|version| same_spelling(version, &self.chart.metadata.version))
    }

    /// Why the policy cannot name it for every release.
    fn objection(&self) -> Option<String> {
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
                "This clone's is not the release's, so name it where it is published: {why}"
            ));
        }
        let can_be_found = match self.location.without_version() {
            Some(_) => self.is_tied() || self.chart.metadata.app_version.is_some(),
            None => {
                is_folder(self.described)
                    || place(self.described, self.location).contains("{version}")
            }
        };
        (!can_be_found).then(|| {
            "Nothing tells which one the next release has, so give --chart on each run.".into()
        })
    }

    fn keys(&self) -> String {
        let repository = self.location.without_version();
        let reference = repository
            .as_ref()
            .map_or_else(|| place(self.described, self.location), ToString::to_string);
        let mut keys = format!("chart:\n  reference: {}\n", quoted(reference));
        if let Some(url) = self.location.classic_repository() {
            keys += &format!("  repository: {}\n", quoted(url));
        }
        if repository.is_some() && self.is_tied() {
            let prefix = if self.chart.metadata.version.starts_with('v') {
                "v"
            } else {
                ""
            };
            keys += &format!("  version: \"{prefix}{{version}}\"\n");
        } else if repository.is_some() {
            keys += "  # Each release has the newest chart whose appVersion is that release.\n";
        }
        if let Some(template) = self.app_version_template() {
            keys += &format!("  appVersion: {}\n", quoted(template));
        }
        keys
    }

    /// For one such as `app-1.4.0`, which holds the version and is not it.
    fn app_version_template(&self) -> Option<String> {
        let app_version = self.chart.metadata.app_version.as_deref()?;
        let is_usual = VersionName::new(self.described.version()?).is_carried_as(app_version);
        let template = self.described.for_any_version(app_version);
        (!is_usual && template != app_version).then_some(template)
    }
}
