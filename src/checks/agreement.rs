//! The platforms of one image state one revision and one version.

use itertools::Itertools;

use super::case::Case;
use super::stated::INHERITED;
use crate::oci::{Annotations, REVISION, VERSION};
use crate::release::{Image, are_of_official_image};
use crate::report::Judgement;
use crate::text::{clip, list};
use crate::version::{Commit, same_spelling};

const LONGEST_VALUE: usize = 100;
const ONE_BUILD: &str =
    "Build all platforms from one commit, with the same labels and annotations.";

/// One place that states a value.
struct Mention<'a> {
    value: &'a str,
    place: String,
    may_be_inherited: bool,
}

pub fn agree(case: &Case) -> Vec<Judgement> {
    let same_commit = |a: &str, b: &str| {
        a == b
            || a.parse::<Commit>()
                .is_ok_and(|commit| commit.is_named_by(b))
    };
    let of_revision = judge_agreement(case.image, REVISION, "revision", same_commit);
    let of_version = judge_agreement(case.image, VERSION, "version", same_spelling);
    of_revision.into_iter().chain(of_version).collect()
}

/// `None` if nothing states it.
fn judge_agreement(
    whole: &Image,
    name: &str,
    noun: &str,
    is_same: fn(&str, &str) -> bool,
) -> Option<Judgement> {
    let all = mentions(whole, name);
    if all.is_empty() {
        return None;
    }
    let differ = |mentions: Vec<&Mention>| {
        let values: Vec<&str> = mentions.iter().map(|it| it.value).unique().collect();
        !values.iter().all(|a| values.iter().all(|b| is_same(a, b)))
    };
    let unlabelled = unlabelled_among_labelled(whole, name);
    let judgement = if differ(all.iter().filter(|it| !it.may_be_inherited).collect()) {
        Judgement::failed(format!("the release states more than one {noun}")).remedy(ONE_BUILD)
    } else if differ(all.iter().collect()) {
        Judgement::warned(format!("an annotation states another {noun}")).remedy(INHERITED)
    } else if !unlabelled.is_empty() {
        let message = format!("{unlabelled} has no {noun} label, though other platforms have");
        Judgement::warned(message).remedy(ONE_BUILD)
    } else {
        return Some(Judgement::passed(format!(
            "the {noun} is the same throughout"
        )));
    };
    Some(judgement.contrast(format!("one {noun}"), describe(&all)))
}

fn mentions<'a>(whole: &'a Image, name: &str) -> Vec<Mention<'a>> {
    let annotated = |annotations: &'a Annotations| annotations.get(name).map(String::as_str);
    let mut mentions = Vec::new();
    for index in &whole.indexes {
        mentions.extend(annotated(&index.annotations).map(|value| Mention {
            value,
            place: "the index's annotation".into(),
            may_be_inherited: are_of_official_image(&index.annotations),
        }));
    }
    for image in &whole.platforms {
        let of_manifest = image.manifest.iter().map(|document| &document.annotations);
        let values = of_manifest
            .chain([&image.entry.annotations])
            .filter_map(annotated);
        mentions.extend(values.dedup().map(|value| Mention {
            value,
            place: format!("the annotation of {}", image.platform),
            may_be_inherited: true,
        }));
        mentions.extend(image.label(name).map(|value| Mention {
            value,
            place: image.platform.to_string(),
            may_be_inherited: false,
        }));
    }
    mentions.retain(|mention| !mention.value.is_empty());
    mentions
}

/// Such as "1.3.0 in linux/arm64; 1.4.0 in linux/amd64, linux/s390x".
fn describe(mentions: &[Mention]) -> String {
    let by_value = mentions
        .iter()
        .map(|it| (it.value, &it.place))
        .into_group_map();
    let in_order = by_value.into_iter().sorted();
    in_order
        .map(|(value, places)| format!("{} in {}", clip(value, LONGEST_VALUE), list(places)))
        .join("; ")
}

fn unlabelled_among_labelled(whole: &Image, name: &str) -> String {
    let read = whole.platforms.iter().filter(|image| image.config.is_ok());
    let (labelled, unlabelled): (Vec<_>, Vec<_>) =
        read.partition(|image| image.label(name).is_some());
    if labelled.is_empty() {
        String::new()
    } else {
        list(unlabelled.iter().map(|image| &image.platform))
    }
}
