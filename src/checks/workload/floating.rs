//! A versioned package names images that stay what they are.

use std::collections::BTreeSet;

use super::manifests::{names_any_release, with_manifests};
use crate::checks::case::{Case, Whole, unless_any};
use crate::release::{PackageKind, Use};
use crate::report::Judgement;
use crate::version::{Fit, Version, fit};

pub fn floating_tags(whole: &Whole) -> Vec<Judgement> {
    with_manifests(whole, || {
        let mut uses = whole.release.packages.uses();
        // `helm create` itself writes a test pod that runs an untagged busybox.
        uses.retain(|used| !used.is_test && is_versioned(whole, used.package));
        if uses.is_empty() {
            return vec![Judgement::skipped(
                "no package with a version names an image",
            )];
        }
        let mut seen = BTreeSet::new();
        let floating = uses
            .iter()
            .filter(|used| floats(whole, used) && seen.insert(&used.reference));
        unless_any(
            floating.map(|used| warn(whole, used)),
            Judgement::passed("no image is named by a floating tag"),
        )
    })
}

fn is_versioned(whole: &Whole, package: PackageKind) -> bool {
    let is_real = |version: &Version| !version.is_placeholder();
    let chart = whole.release.packages.readable_chart();
    match chart.filter(|_| package == PackageKind::Chart) {
        Some(chart) => {
            let version = Version::parse(&chart.metadata.version);
            whole.target.is_versioned && version.is_some_and(|version| is_real(&version))
        }
        None => whole.target.numbered_version().is_some_and(is_real),
    }
}

/// Another project's `1.36` may be a release or a series, so only a word counts there.
fn floats(whole: &Whole, used: &Use) -> bool {
    let (Some(tag), None) = (&used.reference.tag, &used.reference.digest) else {
        return false;
    };
    let is_own = owner(whole, used).is_some();
    let version = whole.target.numbered_version();
    let is_series = version.is_some_and(|version| fit(tag, version) == Fit::Series);
    let is_certainly_image = is_own || used.container().is_some();
    (used.has_moving_tag() && is_certainly_image) || (is_own && is_series)
}

fn owner<'a>(whole: &Whole<'a>, used: &Use) -> Option<Case<'a>> {
    whole.images().find(|case| names_any_release(used, case))
}

fn warn(whole: &Whole, used: &Use) -> Judgement {
    let name = owner(whole, used).map_or_else(
        || used.reference.name.to_string(),
        |case| case.image_spec.title(),
    );
    Judgement::warned(format!("{}, a floating tag", used.describe()))
        .of_image(name)
        .remedy(
            "Name a version or a digest, so that this release installs the same bytes next year.",
        )
}
