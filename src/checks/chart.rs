//! The chart is the one that belongs to this release.

use super::{Case, Check, unless_any};
use crate::check_id::CheckId;
use crate::fault::Result;
use crate::oci::VERSION;
use crate::release::{Bundle, Chart};
use crate::report::Judgement;
use crate::text::clip;
use crate::version;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::ChartPublished,
        title: "The chart, or kustomize bundle, is published and whole",
        about: "The reference holds a Helm chart, not an image, and its archive has a `Chart.yaml`.",
        blind: "Charts in classic HTTP repositories. Download one and give its path.",
        gap: "a chart",
        run: Some(published),
    },
    Check {
        id: CheckId::ChartIdentity,
        title: "The chart's name and version match its reference",
        about: "`+` in a version is `_` in a tag. A version of its own is normal, unless the policy's `chart.version` \
                ties it to the release's.",
        blind: "Its dependencies' versions.",
        gap: "",
        run: Some(identity),
    },
    Check {
        id: CheckId::ChartConfig,
        title: "The chart's config and Chart.yaml agree",
        about: "Registries and catalogues show the config, while Helm installs the archive.",
        blind: "Fields other than name, version and appVersion.",
        gap: "",
        run: Some(config),
    },
    Check {
        id: CheckId::ChartAppVersion,
        title: "The chart's appVersion is the release's version",
        about: "Or the policy's `chart.appVersion`. It only warns where the version is a guess from the tag alone.",
        blind: "Which image the chart really deploys, which is for `workload.image`.",
        gap: "",
        run: Some(app_version),
    },
];

fn with_chart(case: &Case, judge: impl Fn(&Chart) -> Vec<Judgement>) -> Vec<Judgement> {
    match &case.release.chart {
        None => vec![Judgement::skipped("no chart was given")],
        Some(Err(fault)) => vec![Judgement::unread(fault)],
        Some(Ok(chart)) => judge(chart),
    }
}

fn published(case: &Case) -> Vec<Judgement> {
    let judge = |bundle: Result<&Bundle, _>| match bundle {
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
        Err(fault) => Judgement::of_fault(fault)
            .remedy_if_failed("Publish it under that reference, or correct the reference."),
    };
    let chart = case
        .release
        .chart
        .iter()
        .map(|chart| chart.as_ref().map(|chart| &chart.bundle));
    unless_any(
        chart
            .chain(case.release.bundle.iter().map(Result::as_ref))
            .map(judge),
        Judgement::skipped("no chart was given"),
    )
}

fn identity(case: &Case) -> Vec<Judgement> {
    with_chart(case, |chart| {
        let (name, own) = (
            clip(&chart.metadata.name, 100),
            clip(&chart.metadata.version, 100),
        );
        let reference = chart
            .bundle
            .published
            .as_ref()
            .map(|(reference, _)| reference);
        let tied = case
            .rules
            .channel
            .chart
            .version
            .as_ref()
            .map(|version| case.release.template(case.rules).fill(version));
        let tied = match tied.transpose() {
            Ok(tied) => tied,
            Err(fault) => return vec![Judgement::unread(&fault)],
        };
        let names = [
            (
                reference.map(|reference| reference.name.last_part()),
                "its reference",
            ),
            (
                case.rules
                    .chart_repository
                    .as_ref()
                    .map(|name| name.last_part()),
                "the policy",
            ),
        ];
        let tag = reference
            .and_then(|reference| reference.tag.as_deref())
            .filter(|tag| version::parse(tag).is_some() || version::series(tag).is_some());
        let versions = [(tag, "its reference"), (tied.as_deref(), "the policy")];
        let wrong = |field: &str,
                     found: &str,
                     (expected, origin): (Option<&str>, &str),
                     is_same: fn(&str, &str) -> bool| {
            let expected = expected.filter(|expected| !is_same(expected, found))?;
            let finding = Judgement::failed(format!(
                "the chart's {field} is {found}, but {origin} says {expected}"
            ));
            Some(finding.contrast(expected, found).remedy(format!(
                "Package the chart with that {field}, and push it with `helm push`."
            )))
        };
        let wrong_name = names
            .into_iter()
            .find_map(|expected| wrong("name", &name, expected, |a, b| a == b));
        let wrong_version = versions
            .into_iter()
            .find_map(|expected| wrong("version", &own, expected, version::same));
        unless_any(
            wrong_name.into_iter().chain(wrong_version),
            Judgement::passed(format!("the chart is {name} {own}")),
        )
    })
}

fn config(case: &Case) -> Vec<Judgement> {
    with_chart(case, |chart| {
        let spell = |metadata: &crate::chart::Metadata| {
            clip(
                &format!(
                    "{} {}, appVersion {}",
                    metadata.name,
                    metadata.version,
                    metadata.app_version.as_deref().unwrap_or("none")
                ),
                300,
            )
        };
        vec![match chart.config.as_ref().map(spell) {
            None => Judgement::skipped("the chart is not in a registry"),
            Some(config) if config == spell(&chart.metadata) => {
                Judgement::passed("the config and Chart.yaml agree")
            }
            Some(config) => Judgement::failed("the chart's config and its Chart.yaml disagree")
                .contrast(
                    format!("{config} (the config)"),
                    format!("{} (Chart.yaml)", spell(&chart.metadata)),
                )
                .remedy("Push the chart with `helm push`, which writes the one from the other."),
        }]
    })
}

fn app_version(case: &Case) -> Vec<Judgement> {
    let (release, rules) = (case.release, case.rules);
    with_chart(case, |chart| {
        let labelled = release.images.iter().find_map(|image| image.label(VERSION));
        let (expected, origin, is_certain) =
            match (&rules.channel.chart.app_version, &release.version) {
                (Some(template), _) => match release.template(rules).fill(template) {
                    Ok(expected) => (expected, "the policy", true),
                    Err(fault) => return vec![Judgement::unread(&fault)],
                },
                // Where the label says the same as the tag, the release contradicts itself.
                (None, Some(claim)) => (
                    claim.value.clone(),
                    claim.origin.as_str(),
                    claim.is_asserted
                        || labelled.is_some_and(|label| version::same(label, &claim.value)),
                ),
                (None, None) => {
                    return vec![Judgement::skipped(
                        "the release has no version to compare it with",
                    )];
                }
            };
        let finding = match chart
            .metadata
            .app_version
            .as_deref()
            .map(|found| clip(found, 100))
        {
            Some(found) if version::same(&found, &expected) => {
                return vec![Judgement::passed(format!(
                    "the chart's appVersion is {found}"
                ))];
            }
            Some(found) => Judgement::failed_if(
                is_certain,
                format!("the chart's appVersion is {found}, but the release is {expected}"),
            )
            .contrast(format!("{expected} (from {origin})"), found),
            None if origin != "the policy"
                && !release
                    .version
                    .as_ref()
                    .is_some_and(|claim| claim.is_asserted) =>
            {
                return vec![Judgement::skipped("the chart has no appVersion")];
            }
            None => Judgement::failed("the chart has no appVersion")
                .contrast(format!("{expected} (from {origin})"), "nothing"),
        };
        vec![finding.remedy(format!(
            "Package it with `helm package --app-version {expected}`."
        ))]
    })
}
