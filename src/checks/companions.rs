//! The images of one release come from one commit, and are one version.

use std::fmt::Display;

use super::case::Case;
use crate::release::Statements;
use crate::report::Judgement;
use crate::spec::Role;
use crate::version::{Commit, Version};

pub fn agree(case: &Case) -> Vec<Judgement> {
    if case.image_spec.role == Role::Main || case.image.platforms.is_empty() {
        return Vec::new();
    }
    if let Some(fault) = &case.image.statements.unread {
        return vec![Judgement::unread(fault)];
    }
    let same_commit = |a: &Commit, b: &Commit| a.is_named_by(b.as_str());
    let of_revision = compare(
        case,
        "revision",
        |stated| stated.revision.as_ref(),
        same_commit,
    );
    let of_version = compare(
        case,
        "version",
        Statements::version,
        Version::is_same_release,
    );
    if of_revision.is_none() && of_version.is_none() && case.image_spec.role.is_declared() {
        return vec![
            Judgement::unverified(
                "that images with no revision or version label belong together",
                "there is no revision or version to compare",
            )
            .remedy("label each with org.opencontainers.image.revision"),
        ];
    }
    of_revision.into_iter().chain(of_version).collect()
}

/// `None` unless this image and an earlier one both state it.
fn compare<T: Display>(
    case: &Case,
    noun: &str,
    stated: fn(&Statements) -> Option<&T>,
    is_same: fn(&T, &T) -> bool,
) -> Option<Judgement> {
    let own = stated(&case.image.statements)?;
    let mut earlier = case
        .whole()
        .images()
        .take_while(|other| !std::ptr::eq(other.image, case.image));
    let (first, name) = earlier
        .find_map(|other| Some((stated(&other.image.statements)?, other.image_spec.title())))?;
    if is_same(own, first) {
        return Some(Judgement::passed(format!("its {noun} is that of {name}")));
    }
    let judgement = Judgement::failed(format!(
        "its {noun} is {own}, but that of {name} is {first}"
    ))
    .contrast(first, own)
    .remedy("Build all the release's images from one commit, in one run.");
    Some(judgement)
}
