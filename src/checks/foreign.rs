//! Nothing else in the image is built for another machine.

use super::case::{Case, unless_any};
use super::problems::has_wrong_architecture;
use super::record::{Check, Run};
use crate::check_id::CheckId;
use crate::paths::file_name;
use crate::release::{Contents, PlatformImage};
use crate::report::Judgement;
use crate::start::Stray;
use crate::text::{glob, list};

pub const CHECKS: &[Check] = &[Check {
    id: CheckId::BinaryForeign,
    title: "No other program or library is built for another machine",
    about: "One on PATH, or named in the command, that the platform cannot run fails, and \
            others warn, with one result for each layer. It is silent on eBPF and GPU objects, \
            firmware, cross toolchains, multiarch folders, test data, and prebuilt files that \
            have a native sibling. An architecture in a file's name excuses nothing.",
    blind: "Files inside jars, wheels and other archives, and whether a file is ever used.",
    gap: None,
    run: Run::PerImage(foreign),
}];

const MOST_NAMED: usize = 8;
/// Whoever sees these named knows at once that the whole base is wrong.
const BEST_KNOWN: [&str; 6] = ["sh", "bash", "dash", "busybox", "env", "ls"];

fn foreign(case: &Case) -> Vec<Judgement> {
    case.each_contents(|image, contents| {
        // A file that a waiver names stands apart, so that waiving it does not waive its layer.
        let group = |stray: &Stray| (stray.layer, waiver_naming(stray, case));
        let mut strays: Vec<&Stray> = contents.strays.iter().collect();
        strays.retain(|stray| !is_reported_as_link(stray, contents));
        strays.sort_by_cached_key(|stray| (group(stray), obscurity(stray)));
        let groups = strays.chunk_by(|a, b| group(a) == group(b));
        unless_any(
            groups.map(|strays| judge_group(strays, image)),
            Judgement::passed("no other file is built for another machine"),
        )
    })
}

fn is_reported_as_link(stray: &Stray, contents: &Contents) -> bool {
    contents
        .links()
        .any(|link| link.real_path == stray.path && has_wrong_architecture(contents, &link.path))
}

/// The place of the first waiver of this check whose path matches.
fn waiver_naming(stray: &Stray, case: &Case) -> Option<usize> {
    let waivers = case
        .target
        .waivers
        .iter()
        .filter(|waiver| waiver.check == CheckId::BinaryForeign);
    let mut patterns = waivers.filter_map(|waiver| waiver.path.as_ref());
    patterns.position(|pattern| glob(pattern, &stray.path))
}

fn is_best_known(stray: &Stray) -> bool {
    let name = file_name(&stray.path);
    BEST_KNOWN.contains(&name)
}

/// The file that says most sorts first.
fn obscurity(stray: &Stray) -> impl Ord + use<> {
    let depth = stray.path.matches('/').count();
    (
        !stray.is_on_path,
        stray.often_runs,
        !is_best_known(stray),
        depth,
    )
}

/// The first of the files speaks for the group.
fn judge_group(strays: &[&Stray], image: &PlatformImage) -> Judgement {
    let first = strays[0];
    let platform = &image.platform;
    let place = if first.is_on_path {
        ", on PATH or in the command,"
    } else {
        ""
    };
    let others = match strays.len() - 1 {
        0 => String::new(),
        1 => "; its layer has 1 more file that does not fit either".into(),
        more => format!("; its layer has {more} more files that do not fit either"),
    };
    let named = strays
        .iter()
        .take(MOST_NAMED)
        .map(|stray| format!("{} ({})", stray.path, stray.machine));
    let remedy = if is_best_known(first) {
        format!("Use a base image for {platform}: its FROM line may pin a digest or a --platform.")
    } else {
        format!(
            "Build or download these for {platform} in a stage of that platform, or leave them out."
        )
    };
    let message = format!(
        "{}{place} is {}, but the image is labelled {platform}{others}",
        first.path, first.machine
    );
    let is_certain = first.is_on_path && !first.often_runs;
    Judgement::failed_if(is_certain, message)
        .contrast(format!("files for {platform}"), list(named))
        .at(&first.path)
        .in_layer(list(image.layer_digest(first.layer)))
        .remedy(remedy)
}
