//! The chart is the one that belongs to this release.

use std::fmt::Display;

use super::case::{Whole, unless_any};
use super::record::{Check, Run, Unchecked};
use crate::chart::Metadata;
use crate::check_id::CheckId;
use crate::fault::{Fault, Result};
use crate::oci::{Reference, VERSION};
use crate::release::{Bundle, Chart};
use crate::report::Judgement;
use crate::spec::{ChartRules, Wanted};
use crate::text::clip;
use crate::version::{Version, VersionName, same_spelling};

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::ChartPublished,
        title: "The chart, bundle or manifests are published and whole",
        about: "The reference holds a Helm chart, not an image, and its archive has a \
                `Chart.yaml`. In a classic repository, the archive has the digest that \
                `index.yaml` lists. Where the policy has rules for a chart or a bundle and \
                nothing says where it is, this is unknown.",
        blind: "A `.prov` file, and the digest of an archive for which `index.yaml` lists none.",
        gap: Some(Unchecked {
            what: "a chart",
            remedy: "give --chart",
        }),
        run: Run::Once(published),
    },
    Check {
        id: CheckId::ChartIdentity,
        title: "The chart's name and version match its reference",
        about: "`+` in a version is `_` in a tag. A version of its own is normal, unless the \
                policy's `chart.version` ties it to the release's. An image's chart is not a \
                library.",
        blind: "Its dependencies' versions.",
        gap: None,
        run: Run::Once(identity),
    },
    Check {
        id: CheckId::ChartConfig,
        title: "The chart's config and Chart.yaml agree",
        about: "Catalogues show the config, or the entry in `index.yaml`, while Helm installs the \
                archive.",
        blind: "Fields other than name, version and appVersion.",
        gap: None,
        run: Run::Once(config),
    },
    Check {
        id: CheckId::ChartAppVersion,
        title: "The chart's appVersion is the release's version",
        about: "Or the policy's `chart.appVersion`. It only warns where the version is a guess \
                from the tag alone.",
        blind: "Which image the chart really deploys, which is for `workload.image`.",
        gap: None,
        run: Run::Once(app_version),
    },
];

/// A chart chooses the text of its fields.
const LONGEST_FIELD: usize = 100;

/// A fault from `judge` is one of filling in the policy's placeholders, and leaves it unknown.
fn with_chart(
    whole: &Whole,
    judge: impl Fn(&Chart, &ChartRules) -> Result<Vec<Judgement>>,
) -> Vec<Judgement> {
    let (Some(chart), Some(rules)) = (&whole.release.packages.chart, whole.target.chart.rules())
    else {
        return vec![Judgement::skipped("no chart was given")];
    };
    let judged = chart
        .as_ref()
        .map_err(Fault::clone)
        .and_then(|chart| judge(chart, rules));
    judged.unwrap_or_else(|fault| vec![Judgement::unread(&fault)])
}

fn published(whole: &Whole) -> Vec<Judgement> {
    let packages = &whole.release.packages;
    let chart = packages
        .chart
        .iter()
        .map(|chart| chart.as_ref().map(|chart| &chart.bundle));
    let bundle = packages.bundle.iter().map(Result::as_ref);
    let mut judgements: Vec<Judgement> = chart.chain(bundle).map(judge_package).collect();
    judgements.extend(packages.manifests.iter().map(|file| match file {
        Ok(file) => Judgement::passed(format!("read {}", file.location)),
        Err(fault) => unreadable(fault),
    }));
    if matches!(whole.target.chart, Wanted::Unlocated) {
        judgements.push(unlocated("chart", "Give --chart, or set chart.reference."));
    }
    if matches!(whole.target.bundle, Wanted::Unlocated) {
        judgements.push(unlocated(
            "kustomize bundle",
            "Give --kustomize, or set kustomize.reference.",
        ));
    }
    if whole.target.has_package_left_out {
        judgements.push(
            Judgement::warned(
                "a package that the policy names by a path is today's, and is left out of an audit",
            )
            .remedy("Name it where it is published, or by a path with {version}."),
        );
    }
    unless_any(judgements, Judgement::skipped("no chart was given"))
}

fn judge_package(package: Result<&Bundle, &Fault>) -> Judgement {
    match package {
        Ok(bundle) => {
            let digest = bundle
                .published
                .as_ref()
                .map(|(_, document)| document.digest.to_string());
            Judgement {
                digest,
                ..Judgement::passed(format!("read {}", bundle.location))
            }
        }
        Err(fault) => unreadable(fault),
    }
}

fn unreadable(fault: &Fault) -> Judgement {
    Judgement::of_fault(fault)
        .remedy_if_failed("Publish it under that reference, or correct the reference.")
}

/// A rule of the policy never passes for want of somewhere to look.
fn unlocated(kind: &str, remedy: &str) -> Judgement {
    Judgement::unknown(format!(
        "the policy has rules for a {kind}, and nothing says where it is"
    ))
    .remedy(remedy)
}

fn identity(whole: &Whole) -> Vec<Judgement> {
    with_chart(whole, |chart, rules| {
        let name = clip(&chart.metadata.name, LONGEST_FIELD);
        let version = clip(&chart.metadata.version, LONGEST_FIELD);
        let reference = chart
            .bundle
            .published
            .as_ref()
            .map(|(reference, _)| reference);
        let tied = rules
            .version
            .as_ref()
            .map(|tied| tied.fill(whole.placeholders()))
            .transpose()?;
        let wrong = wrong_name(&name, reference, rules)
            .into_iter()
            .chain(wrong_version(&version, reference, tied.as_deref()))
            .chain(uninstallable(whole, chart, &name));
        Ok(unless_any(
            wrong,
            Judgement::passed(format!("the chart is {name} {version}")),
        ))
    })
}

/// On its own, a library is a release like any other.
fn uninstallable(whole: &Whole, chart: &Chart, name: &str) -> Option<Judgement> {
    if !chart.metadata.is_library() || whole.main().is_none() {
        return None;
    }
    let message = format!("{name} is a library chart, which helm refuses to install");
    let judgement = Judgement::failed(message)
        .contrast("type: application", "type: library")
        .remedy("Name the chart that deploys the image, or correct `type` in its Chart.yaml.");
    Some(judgement)
}

fn wrong_name(found: &str, reference: Option<&Reference>, rules: &ChartRules) -> Option<Judgement> {
    if let Some(expected) = reference.map(|reference| reference.name.last_part())
        && expected != found
    {
        return Some(wrong_field("name", found, expected, "its reference"));
    }
    let published = rules.published.as_ref()?.chart_name()?;
    (published != found).then(|| wrong_field("name", found, &published, "the policy"))
}

fn wrong_version(
    found: &str,
    reference: Option<&Reference>,
    tied: Option<&str>,
) -> Option<Judgement> {
    if let Some(tag) = reference.and_then(|reference| reference.tag.as_deref())
        && Version::parse(tag).is_some()
        && !same_spelling(tag, found)
    {
        return Some(wrong_field("version", found, tag, "its reference"));
    }
    let tied = tied?;
    (!VersionName::new(tied).is_named_by(found))
        .then(|| wrong_field("version", found, tied, "the policy"))
}

fn wrong_field(field: &str, found: &str, expected: &str, origin: &str) -> Judgement {
    Judgement::failed(format!(
        "the chart's {field} is {found}, but {origin} says {expected}"
    ))
    .contrast(expected, found)
    .remedy(format!(
        "Package the chart with that {field}, and push it with `helm push`."
    ))
}

fn config(whole: &Whole) -> Vec<Judgement> {
    with_chart(whole, |chart, _| {
        let in_archive = describe(&chart.metadata);
        let (listing, remedy) = match chart.bundle.published {
            Some(_) => (
                "config",
                "Push the chart with `helm push`, which writes the one from the other.",
            ),
            None => ("index entry", "Write index.yaml with `helm repo index`."),
        };
        Ok(vec![match chart.listed.as_ref().map(describe) {
            None => Judgement::skipped("the chart is not in a registry"),
            Some(listed) if listed == in_archive => {
                Judgement::passed(format!("the {listing} and Chart.yaml agree"))
            }
            Some(listed) => {
                Judgement::failed(format!("the chart's {listing} and its Chart.yaml disagree"))
                    .contrast(
                        format!("{listed} (the {listing})"),
                        format!("{in_archive} (Chart.yaml)"),
                    )
                    .remedy(remedy)
            }
        }])
    })
}

fn describe(metadata: &Metadata) -> String {
    let app_version = metadata.app_version.as_deref().unwrap_or("none");
    let described = format!(
        "{} {}, appVersion {app_version}",
        metadata.name, metadata.version
    );
    clip(&described, 3 * LONGEST_FIELD)
}

struct ExpectedAppVersion {
    version: String,
    origin: String,
    /// The user stands behind it, so the chart must have it.
    is_asserted: bool,
    /// A label says the same, so that with another appVersion the release contradicts itself.
    is_labelled: bool,
}

impl ExpectedAppVersion {
    fn of(whole: &Whole, rules: &ChartRules) -> Result<Option<Self>> {
        if let Some(template) = &rules.app_version {
            return Ok(Some(Self::new(
                whole,
                template.fill(whole.placeholders())?,
                "the policy",
            )));
        }
        Ok(whole.target.version.as_ref().map(|claim| Self {
            is_asserted: claim.is_asserted,
            ..Self::new(whole, claim.value.to_string(), &claim.origin)
        }))
    }

    fn new(whole: &Whole, version: String, origin: impl Display) -> Self {
        let mut platforms = whole
            .main()
            .into_iter()
            .flat_map(|main| &main.image.platforms);
        let label = platforms.find_map(|image| image.label(VERSION));
        let is_labelled = label.is_some_and(|label| VersionName::new(&version).is_named_by(label));
        Self {
            version,
            origin: origin.to_string(),
            is_asserted: true,
            is_labelled,
        }
    }

    fn judge(&self, found: Option<&str>) -> Judgement {
        let Self {
            version, origin, ..
        } = self;
        let judgement = match found {
            Some(found) if VersionName::new(version).is_carried_as(found) => {
                return Judgement::passed(format!("the chart's appVersion is {found}"));
            }
            Some(found) => Judgement::failed_if(
                self.is_asserted || self.is_labelled,
                format!("the chart's appVersion is {found}, but the release is {version}"),
            ),
            None if self.is_asserted => Judgement::failed("the chart has no appVersion"),
            None => return Judgement::skipped("the chart has no appVersion"),
        };
        judgement
            .contrast(
                format!("{version} (from {origin})"),
                found.unwrap_or("nothing"),
            )
            .remedy(format!(
                "Package it with `helm package --app-version {version}`."
            ))
    }
}

fn app_version(whole: &Whole) -> Vec<Judgement> {
    with_chart(whole, |chart, rules| {
        let found = chart
            .metadata
            .app_version
            .as_deref()
            .map(|found| clip(found, LONGEST_FIELD));
        Ok(vec![match ExpectedAppVersion::of(whole, rules)? {
            Some(expected) => expected.judge(found.as_deref()),
            None => Judgement::skipped("the release has no version to compare it with"),
        }])
    })
}
