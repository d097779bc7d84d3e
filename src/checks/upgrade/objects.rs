//! Whether a cluster will take the upgrade of each object.

use itertools::Itertools;
use serde_json::Value;

use super::previous;
use crate::chart::Metadata;
use crate::checks::case::Whole;
use crate::checks::objects::placed::{Origin, Placed};
use crate::checks::workload::with_manifests;
use crate::kubernetes::Object;
use crate::kubernetes::upgrade::{self, Refusal, Versioned};
use crate::release::{PackageKind, RenderingPair};
use crate::report::Judgement;
use crate::text::{clip, list_some};
use crate::version::{Version, announces_break};

const FIELDS_NAMED: usize = 3;
const LONGEST_VALUE: usize = 100;

/// What `judge` places for each pair of renderings, or else `passed`. Nothing, if there is none.
pub fn each_pair<'a>(
    pairs: impl IntoIterator<Item = &'a RenderingPair>,
    passed: String,
    judge: impl Fn(&'a RenderingPair) -> Vec<(&'a Object, Judgement)>,
) -> Vec<Judgement> {
    let mut placed = None;
    for pair in pairs {
        let placed = placed.get_or_insert_with(Placed::default);
        let origin = Origin {
            kind: pair.kind,
            name: &pair.name,
        };
        for (object, judgement) in judge(pair) {
            placed.add(object, origin, judgement);
        }
    }
    placed.map_or_else(Vec::new, |placed| placed.or_passed(passed))
}

pub fn immutable(whole: &Whole) -> Vec<Judgement> {
    let previous = &whole.release.previous;
    let name = previous::name(previous);
    let source = whole.release.packages.readable_chart();
    let source = source.map(|chart| &chart.source);
    let passed = format!("a cluster will take each change since {name}");
    each_pair(&previous.renderings, passed, |pair| {
        let is_announced = is_break_announced(whole, pair.kind);
        let mut judged = Vec::new();
        for (object, refusals) in pair.refused() {
            let made_by = source.zip(object.template.as_deref());
            let is_named_anew = object.kind() == "Job"
                && object.name().contains(|c: char| c.is_ascii_digit())
                && made_by.is_some_and(|(source, path)| source.may_name_anew(path));
            if is_named_anew {
                continue;
            }
            let is_in_doubt = object.is_in_crds_folder()
                || made_by.is_some_and(|(source, path)| source.looks_up(path));
            for of_one_field in refusals.chunk_by(|a, b| a.field == b.field) {
                let judgement = refused(of_one_field, &name);
                judged.push((object, judgement.only_warn_if(is_announced || is_in_doubt)));
            }
        }
        judged
    })
}

/// A chart speaks by its own version, and any other package by the release's.
fn is_break_announced(whole: &Whole, kind: PackageKind) -> bool {
    let previous = &whole.release.previous;
    let (before, after) = match kind {
        PackageKind::Chart => {
            let own = whole.release.packages.readable_chart();
            let version_of = |chart: &Metadata| Version::parse(&chart.version);
            (
                previous.chart.as_ref().and_then(version_of),
                own.and_then(|chart| version_of(&chart.metadata)),
            )
        }
        PackageKind::Bundle | PackageKind::Manifests => (
            previous.version.clone(),
            whole.target.numbered_version().cloned(),
        ),
    };
    let both = before.zip(after);
    both.is_some_and(|(before, after)| announces_break(&before, &after))
}

/// For the refusals of one field, of which there is at least one.
fn refused(refusals: &[Refusal], previous: &str) -> Judgement {
    let Refusal {
        field, complaint, ..
    } = refusals[0];
    let differences: Vec<String> = refusals.iter().map(difference).collect();
    let message = format!(
        "{field} {complaint}, so the upgrade from {previous} is refused: {}",
        list_some(&differences, FIELDS_NAMED)
    );
    let remedy = match field {
        "spec.strategy.type" => {
            "Spell out rollingUpdate in one release, and change the type in the next."
        }
        "spec.versions" => "Keep that version, with `served: false`, until users have migrated.",
        "spec.template" => "Make the Job a hook, or give it a new name in each release.",
        _ => "Put it back, give the object a new name, or release it as a new major version.",
    };
    Judgement::failed(message).remedy(remedy)
}

fn difference(refusal: &Refusal) -> String {
    let difference = &refusal.difference;
    let whole_path = difference.field.to_string();
    let inside = whole_path
        .strip_prefix(refusal.field)
        .unwrap_or(&whole_path);
    let place = match inside.trim_start_matches('.') {
        "" => "it",
        inside => inside,
    };
    if refusal.may_hold_secret() {
        return format!("{place} differs");
    }
    let shown = |value: &Value| match value {
        Value::Null => "unset".to_owned(),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            format!("a list of {}", items.len())
        }
        other => clip(&other.to_string(), LONGEST_VALUE),
    };
    let (before, after) = (shown(&difference.before), shown(&difference.after));
    format!("{place} was {before} and is {after}")
}

pub fn versioned(whole: &Whole) -> Vec<Judgement> {
    let packages = &whole.release.packages;
    let chart = packages.readable_chart().map(|chart| &chart.metadata);
    let of_chart = chart
        .into_iter()
        .flat_map(|chart| chart.app_version.iter().chain([&chart.version]));
    let versions: Vec<Version> = of_chart
        .filter_map(|text| Version::parse(text))
        .chain(whole.target.numbered_version().cloned())
        .collect();
    with_manifests(whole, || {
        let mut placed = Placed::default();
        for (rendering, objects) in packages.rendered() {
            let origin = Origin {
                kind: rendering.kind,
                name: &rendering.name,
            };
            let kept = objects.list.iter().filter(|it| !upgrade::is_made_anew(it));
            for object in kept {
                let mut fields = upgrade::versioned_fields(object, &versions);
                fields.retain(|field| !was_the_same(whole, object, field));
                if let Some(judgement) = holds_version(&fields) {
                    placed.add(object, origin, judgement);
                }
            }
        }
        placed.or_passed("no selector or claim template holds the version")
    })
}

/// Then it does not follow the releases, whatever it looks like.
fn was_the_same(whole: &Whole, object: &Object, versioned: &Versioned) -> bool {
    let pairs = whole.release.previous.renderings.iter();
    let mut earlier = pairs.flat_map(|pair| &pair.before.list);
    earlier.any(|old| old.id() == object.id() && versioned.field.read(&old.value) == versioned.text)
}

fn holds_version(fields: &[Versioned]) -> Option<Judgement> {
    let text = clip(fields.first()?.text, LONGEST_VALUE);
    let paths = fields
        .iter()
        .map(|versioned| &versioned.field)
        .collect_vec();
    let message = format!(
        "{} holds the version, as {text}, and cannot change, so the next upgrade is refused",
        list_some(&paths, FIELDS_NAMED)
    );
    let remedy = "Keep only labels there that are the same in every release.";
    Some(Judgement::failed(message).remedy(remedy))
}

pub fn values(whole: &Whole) -> Vec<Judgement> {
    let previous = &whole.release.previous;
    let name = previous::name(previous);
    let pairs = previous.renderings.iter();
    let charts = pairs
        .filter(|pair| pair.kind == PackageKind::Chart)
        .collect_vec();
    let complaints = charts.iter().filter_map(|pair| {
        let said = pair.complaint_on_reuse.as_deref()?;
        Some((&pair.name, error_in(said)))
    });
    let warn = |(rendering, complaint): (&String, &str)| {
        let message = format!(
            "{rendering} does not render with the defaults of {name}, as under `helm upgrade \
             --reuse-values`: {complaint}"
        );
        Judgement::warned(message).remedy(
            "Let the template do without the new value, or tell users to upgrade with \
             --reset-then-reuse-values.",
        )
    };
    let warnings = complaints
        .unique_by(|(_, said)| *said)
        .map(warn)
        .collect_vec();
    if warnings.is_empty() && !charts.is_empty() {
        return vec![Judgement::passed(format!(
            "it renders with the defaults of {name}"
        ))];
    }
    warnings
}

/// Without helm's remarks on the copy of the chart that it was given.
fn error_in(said: &str) -> &str {
    said.split_once("Error: ").map_or(said, |(_, error)| error)
}
