//! The labels name this release.

use std::collections::BTreeMap;

use super::{Case, Check, unless_any};
use crate::check_id::CheckId;
use crate::oci::{REVISION, VERSION};
use crate::release::PlatformImage;
use crate::report::Judgement;
use crate::text::{clip, glob, list};
use crate::version::{self, Commit};

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::LabelsRevision,
        title: "Each revision label is the merge commit",
        about: "`org.opencontainers.image.revision` is compared with `--revision`, or else with the commit of the \
                release's git tag. Where no platform has the label, the annotation stands in.",
        blind: "A right label on the wrong bytes. `go.revision` and `provenance.revision` look further.",
        gap: "the merge commit",
        run: Some(revision),
    },
    Check {
        id: CheckId::LabelsVersion,
        title: "Each version label is the release's version",
        about: "`org.opencontainers.image.version` is compared with `--expect-version`, or the version in the tag. A \
                leading `v` makes no difference. A tag that neither a policy nor `--as` stands behind only warns.",
        blind: "The version that the program itself reports.",
        gap: "the version",
        run: Some(version_label),
    },
    Check {
        id: CheckId::LabelsTag,
        title: "Each tag fits the release's version",
        about: "A tag that spells a version, or a series such as `1.4`, holds that version. A candidate's own tag may \
                add a suffix.",
        blind: "Whether a floating tag holds the newest of its series.",
        gap: "",
        run: Some(tag),
    },
    Check {
        id: CheckId::LabelsAgree,
        title: "Platforms and annotations agree on the revision and version",
        about: "Different values mean that the platforms came from different builds. A label that only some platforms \
                have warns.",
        blind: "Other labels.",
        gap: "",
        run: Some(agree),
    },
    Check {
        id: CheckId::LabelsRequired,
        title: "The policy's labels are there",
        about: "Each platform has every label under `labels`, with a value that matches.",
        blind: "Whether a value is true.",
        gap: "",
        run: Some(required),
    },
];

/// An image's label, or its annotation if the release has no such label at all, as when ko builds it.
fn claimed<'a>(case: &'a Case, image: &'a PlatformImage, name: &str) -> Option<&'a str> {
    if case
        .release
        .images
        .iter()
        .any(|image| image.label(name).is_some())
    {
        return image.label(name);
    }
    let documents = image
        .manifest
        .iter()
        .chain(&case.release.indexes)
        .map(|document| &document.annotations);
    [&image.entry.annotations]
        .into_iter()
        .chain(documents)
        .find_map(|annotations| annotations.get(name))
        .map(String::as_str)
}

fn each_label(
    case: &Case,
    name: &str,
    judge: impl Fn(Option<String>) -> Judgement,
) -> Vec<Judgement> {
    case.each_image(|image| match &image.config {
        Ok(_) => [judge(
            claimed(case, image, name).map(|value| clip(value, 200)),
        )],
        Err(fault) => [Judgement::unread(fault)],
    })
}

fn revision(case: &Case) -> Vec<Judgement> {
    let Some(expected) = &case.release.revision else {
        return vec![
            match case.release.git.as_ref().and_then(|git| git.tag.as_ref()) {
                Some((name, Err(fault))) => {
                    Judgement::unread(&fault.clone().about(format!("the git tag {name}")))
                }
                _ => Judgement::skipped("no merge commit is known: give --revision or --git-repo"),
            },
        ];
    };
    let wanted = format!("{} (from {})", expected.value, expected.origin);
    each_label(case, REVISION, |label| match label {
        Some(label) if expected.value.is_named_by(&label) => {
            Judgement::passed(format!("the revision label is {label}"))
        }
        Some(label) => Judgement::failed(format!(
            "the revision label is {label}, not the merge commit {}",
            expected.value.short()
        ))
        .contrast(&wanted, label)
        .remedy("Build from the merge commit, and set the label in that build."),
        None => Judgement::failed("there is no revision label")
            .contrast(&wanted, "nothing")
            .remedy(format!("Set {REVISION} when building.")),
    })
}

fn version_label(case: &Case) -> Vec<Judgement> {
    let Some(expected) = &case.rules.version else {
        return vec![Judgement::skipped(
            "the tag spells no version, and none was given with --expect-version",
        )];
    };
    let (value, wanted) = (
        &expected.value,
        format!("{} (from {})", expected.value, expected.origin),
    );
    let must_exist = case.rules.asserted.version.is_some() || case.rules.file.is_some();
    each_label(case, VERSION, |label| match label {
        Some(label)
            if version::same(&label, value)
                || (case.rules.asserted.version.is_none()
                    && version::is_flavour_of(value, &label)) =>
        {
            Judgement::passed(format!("the version label is {label}"))
        }
        Some(label) => Judgement::failed_if(
            expected.is_asserted,
            format!("the version label is {label}, but the release is {value}"),
        )
        .contrast(&wanted, label)
        .remedy(format!(
            "Set {VERSION} when building; without that, the base image's is inherited."
        )),
        None if !expected.is_asserted => Judgement::skipped("there is no version label"),
        None => Judgement::failed_if(must_exist, "there is no version label")
            .contrast(&wanted, "nothing")
            .remedy(format!("Set {VERSION} when building.")),
    })
}

fn tag(case: &Case) -> Vec<Judgement> {
    let (rules, finals) = (case.rules, &case.rules.asserted.final_names);
    let Some((release, parsed)) = case
        .release
        .version
        .as_ref()
        .and_then(|claim| Some((claim, version::parse(&claim.value)?)))
    else {
        return Vec::new();
    };
    let own = case
        .release
        .source
        .tag()
        .map(|tag| (tag, !finals.is_empty()));
    let tags = finals
        .iter()
        .filter_map(|name| Some((name.tag.clone()?, false)))
        .chain(own);
    let judge = |(tag, is_candidate): (String, bool)| {
        let fits = match (version::parse(&tag), version::series(&tag)) {
            _ if release.origin == format!("the tag {tag}") => return None,
            (Some(spelt), _) if is_candidate => {
                (spelt.major, spelt.minor, spelt.patch)
                    == (parsed.major, parsed.minor, parsed.patch)
            }
            (Some(_), _) => {
                version::same(&tag, &release.value) || version::is_flavour_of(&tag, &release.value)
            }
            // A candidate's tag may be any number, such as a run's.
            (None, Some(series)) if !is_candidate => version::is_in_series(&parsed, &series),
            _ => return None,
        };
        let is_certain = release.is_asserted || rules.file.is_some() || !finals.is_empty();
        Some(match fits {
            true => Judgement::passed(format!("the tag {tag} fits the version {}", release.value)),
            false => Judgement::failed_if(
                is_certain,
                format!("the tag {tag} does not fit the version {}", release.value),
            )
            .contrast(
                format!("a tag for {} (from {})", release.value, release.origin),
                tag,
            )
            .remedy("Point the tag at a release of its own version."),
        })
    };
    tags.filter_map(judge).collect()
}

fn agree(case: &Case) -> Vec<Judgement> {
    let release = case.release;
    let judge = |name: &str, noun: &str, is_same: &dyn Fn(&str, &str) -> bool| {
        let mut places: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        let indexes = release.indexes.iter().map(|index| {
            (
                index.annotations.get(name).map(String::as_str),
                "the index's annotation".to_owned(),
            )
        });
        let images = release.images.iter().flat_map(|image| {
            let annotations = image
                .manifest
                .iter()
                .map(|document| &document.annotations)
                .chain([&image.entry.annotations]);
            let annotations = annotations.map(|all| {
                (
                    all.get(name).map(String::as_str),
                    format!("the annotation of {}", image.platform),
                )
            });
            annotations.chain([(image.label(name), image.platform.to_string())])
        });
        for (value, place) in indexes
            .chain(images)
            .filter_map(|(value, place)| Some((value.filter(|value| !value.is_empty())?, place)))
        {
            places.entry(value).or_default().push(place);
        }
        let found = places
            .iter()
            .map(|(value, places)| format!("{} in {}", clip(value, 100), list(places)))
            .collect::<Vec<_>>()
            .join("; ");
        let is_labelled = release
            .images
            .iter()
            .any(|image| image.label(name).is_some());
        let bare = list(
            release
                .images
                .iter()
                .filter(|image| is_labelled && image.config.is_ok() && image.label(name).is_none())
                .map(|image| &image.platform),
        );
        let finding = match () {
            () if places.is_empty() => return None,
            () if !places.keys().all(|a| places.keys().all(|b| is_same(a, b))) => {
                Judgement::failed(format!("the release states more than one {noun}"))
            }
            () if !bare.is_empty() => Judgement::warned(format!(
                "{bare} has no {noun} label, though other platforms have"
            )),
            () => {
                return Some(Judgement::passed(format!(
                    "the {noun} is the same throughout"
                )));
            }
        };
        Some(
            finding.contrast(format!("one {noun}"), found).remedy(
                "Build all platforms from one commit, with the same labels and annotations.",
            ),
        )
    };
    let same_commit = |a: &str, b: &str| {
        a == b
            || a.parse::<Commit>()
                .is_ok_and(|commit| commit.is_named_by(b))
    };
    judge(REVISION, "revision", &same_commit)
        .into_iter()
        .chain(judge(VERSION, "version", &version::same))
        .collect()
}

fn required(case: &Case) -> Vec<Judgement> {
    let (wanted, template) = (&case.rules.policy.labels, case.release.template(case.rules));
    if wanted.is_empty() {
        return vec![Judgement::skipped("the policy requires no other label")];
    }
    case.each_image(|image| {
        let config = match &image.config {
            Ok(config) => config,
            Err(fault) => return vec![Judgement::unread(fault)],
        };
        let wrong = wanted.iter().filter_map(|(name, pattern)| {
            let (pattern, found) = match template.fill(pattern) {
                Ok(pattern) => (pattern, config.label(name)),
                Err(fault) => return Some(Judgement::unread(&fault)),
            };
            let message = format!(
                "the label {name} {}",
                if found.is_some() {
                    "has another value"
                } else {
                    "is missing"
                }
            );
            let finding = Judgement::failed(message)
                .contrast(&pattern, clip(found.unwrap_or("nothing"), 200))
                .remedy("Set it when building.");
            (!found.is_some_and(|found| glob(&pattern, found))).then_some(finding)
        });
        unless_any(
            wrong,
            Judgement::passed(format!("it has {}", list(wanted.keys()))),
        )
    })
}
