//! Whether each companion would get the release's tags, and in a repository that is meant for them.

use std::collections::BTreeSet;

use crate::fault::{Fault, Result};
use crate::oci::{Name, Reference};
use crate::spec::{GivenImage, ImageSpec, Spec};

pub fn check(spec: &Spec) -> Result<()> {
    let Some((main, companions)) = spec.images.split_first() else {
        return Ok(());
    };
    for given in spec
        .options
        .companions
        .iter()
        .filter(|given| !spec.is_in_policy(&given.name))
    {
        if spec.lists_companions() {
            return Err(Fault::unknown(format!(
                "the policy lists its companions, and {} is not one",
                given.name
            ))
            .remedy("Correct the name, as --with NAME=REF, or add it under `companions`."));
        }
        check_is_not_staging(given, main)?;
    }
    for companion in companions {
        main.final_names
            .iter()
            .try_for_each(|target| check_gets_tag(companion, target))?;
    }
    Ok(())
}

/// `--with REF` alone has the companion tagged where it is. If that looks like the place that the
/// main image is taken from, its name for users has more likely been forgotten.
fn check_is_not_staging(given: &GivenImage, main: &ImageSpec) -> Result<()> {
    let Some(staging) = main.source.name().filter(|_| !given.is_named) else {
        return Ok(());
    };
    let of_targets = main
        .final_names
        .iter()
        .flat_map(|target| words(&target.name));
    let only_of_staging = &words(&staging) - &of_targets.collect();
    let is_in_staging = |name: &Name| name.namespace() == staging.namespace();
    let leaves_namespace = !main
        .final_names
        .iter()
        .any(|target| is_in_staging(&target.name));
    let is_left_behind = leaves_namespace && is_in_staging(&given.name);
    if !is_left_behind && only_of_staging.is_disjoint(&words(&given.name)) {
        return Ok(());
    }
    let message = format!(
        "the main image leaves {staging}, and {} would be tagged where it is",
        given.name
    );
    Err(Fault::unknown(message).remedy(
        "Say where users pull it from, with --with NAME=REF or under `companions` in the policy.",
    ))
}

fn words(name: &Name) -> BTreeSet<&str> {
    name.repository
        .split(['/', '-', '_', '.'])
        .chain([name.registry.as_str()])
        .collect()
}

/// A companion need not be in every mirror, but it has to have each tag somewhere.
fn check_gets_tag(companion: &ImageSpec, target: &Reference) -> Result<()> {
    let has_it = !companion.is_candidate_elsewhere() && companion.source.tag() == target.tag;
    if has_it
        || companion
            .final_names
            .iter()
            .any(|own| own.tag == target.tag)
    {
        return Ok(());
    }
    let message = format!(
        "nothing says which repository of {} goes with {target}",
        companion.title()
    );
    Err(Fault::unknown(message).remedy(
        "Give the companion a mirror in the same namespace, or promote to the main image's own \
         repository first.",
    ))
}
