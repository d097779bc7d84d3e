//! What a report does not vouch for.

use std::collections::BTreeSet;

use crate::check_id::CheckId;
use crate::checks;
use crate::oci::Reference;
use crate::policy::Levels;
use crate::release::{Contents, Image, PlatformImage, Release};
use crate::report::{Finding, Outcome};
use crate::spec::{Role, Spec};
use crate::start::Purpose;
use crate::text::list;

/// `ran_on` are the platforms on which a proof ran to a verdict.
pub fn not_verified(
    spec: &Spec,
    release: &Release,
    results: &[Finding],
    ran_on: &[String],
) -> Vec<String> {
    let images = &release.images;
    let main = spec.main_image().map(|_| &images[0]);
    if main.is_some_and(|main| main.platforms.is_empty()) {
        return vec!["the image".into()];
    }
    let mut gaps = skipped_topics(results, spec.levels());
    let mut add = |words: &str, what: String| {
        if !what.is_empty() {
            gaps.push(format!("{words} {what}"));
        }
    };
    add(
        "rules for other images, in",
        list(spec.passed_over.iter().map(|path| path.display())),
    );
    add("checks turned off:", turned_off(results, spec.levels()));
    for (image_spec, image) in spec.images.iter().zip(images.iter()) {
        let of_companion = |what: String| match image_spec.role {
            Role::Main => what,
            _ if what.is_empty() => what,
            _ => format!("{what} in {}", image_spec.title()),
        };
        let unread = platforms(image, |image| image.readable_contents().is_none());
        add("the files of", of_companion(unread));
        let lost = of_companion(platforms(image, has_lost_chain));
        add(
            "the end of the start chain on",
            lost + &hint_at_executables(image),
        );
    }
    add(
        "other images, not inspected:",
        list(uninspected(spec, release)),
    );
    match main {
        Some(main) => add(
            "running on",
            platforms(main, |image| !ran_on.contains(&image.platform.to_string())),
        ),
        None => add("running", "any image".into()),
    }
    gaps
}

/// The images of containers that are none of those which were read.
fn uninspected(spec: &Spec, release: &Release) -> BTreeSet<Reference> {
    let is_inspected = |reference: &Reference| {
        let named = release
            .packages
            .named_images
            .get(reference)
            .and_then(|named| named.as_ref().ok());
        let digest = named
            .map(|named| &named.digest)
            .or(reference.digest.as_ref());
        let is_read = digest
            .is_some_and(|digest| release.images.iter().any(|image| image.has_digest(digest)));
        is_read
            || spec
                .images
                .iter()
                .any(|image| image.aliases.contains(reference))
    };
    let containers = release
        .packages
        .uses()
        .into_iter()
        .filter(|used| used.container().is_some());
    containers
        .map(|used| used.reference)
        .filter(|reference| !is_inspected(reference))
        .collect()
}

/// The gap of each check that had nothing to go by. Checks that share a gap must all be skipped.
fn skipped_topics(results: &[Finding], levels: &Levels) -> Vec<String> {
    let is_skipped = |check: CheckId| {
        let mut own = results.iter().filter(|finding| finding.check == check);
        !levels.is_off(check) && own.all(|finding| finding.outcome == Outcome::Skipped)
    };
    let is_open = |gap: &&str| {
        checks::all()
            .filter(|check| check.gap == Some(gap))
            .all(|check| is_skipped(check.id))
    };
    let mut gaps: Vec<&str> = checks::all()
        .filter_map(|check| check.gap)
        .filter(is_open)
        .collect();
    gaps.dedup();
    gaps.into_iter().map(String::from).collect()
}

/// A family that is off as a whole is named once.
fn turned_off(results: &[Finding], levels: &Levels) -> String {
    let name = |check: CheckId| {
        let mut family = CheckId::all().filter(|other| other.family() == check.family());
        if family.all(|other| levels.is_off(other)) {
            format!("{}.*", check.family())
        } else {
            check.to_string()
        }
    };
    let off = results
        .iter()
        .map(|finding| finding.check)
        .filter(|check| levels.is_off(*check));
    let mut names: Vec<String> = off.map(name).collect();
    names.dedup();
    list(names)
}

fn platforms(image: &Image, is_wanted: impl Fn(&PlatformImage) -> bool) -> String {
    let wanted = image.platforms.iter().filter(|image| is_wanted(image));
    list(wanted.map(|image| &image.platform))
}

fn has_lost_chain(image: &PlatformImage) -> bool {
    let contents = image.readable_contents();
    contents.is_some_and(|contents| contents.lost_chains().next().is_some())
}

/// The line of a policy that would have the ends of lost chains checked. Empty if there are none.
fn hint_at_executables(image: &Image) -> String {
    let contents = image
        .platforms
        .iter()
        .filter_map(PlatformImage::readable_contents);
    let programs: BTreeSet<&str> = contents
        .flat_map(Contents::lost_chains)
        .filter(|chain| chain.purpose != Purpose::Executable)
        .map(|chain| {
            let likely = chain
                .likely_program
                .as_deref()
                .filter(|path| needs_no_quotes(path));
            likely.unwrap_or("/path/to/program")
        })
        .collect();
    if programs.is_empty() {
        return String::new();
    }
    format!(
        " (to check it, put `executables: [{}]` in the policy)",
        list(programs)
    )
}

fn needs_no_quotes(path: &str) -> bool {
    path.chars()
        .all(|c| c.is_ascii_alphanumeric() || "/._+-".contains(c))
}
