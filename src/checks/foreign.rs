//! Nothing else in the image is built for another machine.

use super::start::problems;
use super::{Case, Check, unless_any};
use crate::check_id::CheckId;
use crate::release::PlatformImage;
use crate::report::Judgement;
use crate::start::{Stray, Trouble};
use crate::text::{count, list};

pub const CHECKS: &[Check] = &[Check {
    id: CheckId::BinaryForeign,
    title: "No other program or library is built for another machine",
    about: "One on PATH, or named in the command, that the platform cannot run fails, and others warn, with one result for each layer. It is \
            silent on eBPF and GPU objects, firmware, cross toolchains, multiarch folders, test data, and prebuilt \
            files that have a native sibling. An architecture in a file's name excuses nothing.",
    blind: "Files inside jars, wheels and other archives, and whether a file is ever used.",
    gap: "",
    run: Some(foreign),
}];

const MOST_NAMED: usize = 8;
/// Whoever sees these named knows at once that the whole base is wrong.
const BEST_KNOWN: [&str; 6] = ["sh", "bash", "dash", "busybox", "env", "ls"];

fn foreign(case: &Case) -> Vec<Judgement> {
    case.each_contents(|image, contents| {
        let wrong = problems(contents, Trouble::Architecture);
        let is_reported = |stray: &Stray| {
            contents.links().any(|link| {
                link.real_path == stray.path
                    && wrong.iter().any(|problem| problem.path == link.path)
            })
        };
        let mut strays: Vec<&Stray> = contents
            .strays
            .iter()
            .filter(|stray| !is_reported(stray))
            .collect();
        // A file that a waiver names stands apart, so that waiving it does not waive its whole layer.
        let waived = |stray: &Stray| {
            let paths = case
                .rules
                .policy
                .waivers
                .iter()
                .filter(|waiver| waiver.check == CheckId::BinaryForeign.as_str())
                .filter_map(|waiver| waiver.path.as_ref());
            paths
                .into_iter()
                .position(|pattern| crate::text::glob(pattern, &stray.path))
        };
        strays.sort_by_cached_key(|stray| (stray.layer, waived(stray), importance(stray)));
        let groups = strays.chunk_by(|a, b| a.layer == b.layer && waived(a) == waived(b));
        unless_any(
            groups.map(|strays| finding(strays, image)),
            Judgement::passed("no other file is built for another machine"),
        )
    })
}

fn importance(stray: &Stray) -> (bool, bool, bool, usize) {
    let name = stray.path.rsplit('/').next().unwrap_or_default();
    (
        !stray.is_on_path,
        stray.often_runs,
        !BEST_KNOWN.contains(&name),
        stray.path.matches('/').count(),
    )
}

fn finding(strays: &[&Stray], image: &PlatformImage) -> Judgement {
    let (chief, platform) = (strays[0], &image.platform);
    let place = if chief.is_on_path {
        ", on PATH or in the command,"
    } else {
        ""
    };
    let others = match strays.len() - 1 {
        0 => String::new(),
        more => format!(
            "; its layer has {} that do not fit either",
            count(more, "more file")
        )
        .replace("file that do ", "file that does "),
    };
    let named = list(
        strays
            .iter()
            .take(MOST_NAMED)
            .map(|stray| format!("{} ({})", stray.path, stray.machine)),
    );
    let remedy = if BEST_KNOWN
        .iter()
        .any(|name| chief.path.ends_with(&format!("/{name}")))
    {
        format!("Use a base image for {platform}: its FROM line may pin a digest or a --platform.")
    } else {
        format!(
            "Build or download these for {platform} in a stage of that platform, or leave them out."
        )
    };
    let message = format!(
        "{}{place} is {}, but the image is labelled {platform}{others}",
        chief.path, chief.machine
    );
    Judgement::failed_if(chief.is_on_path && !chief.often_runs, message)
        .contrast(format!("files for {platform}"), named)
        .at(&chief.path)
        .in_layer(list(image.layer_digest(chief.layer)))
        .remedy(remedy)
}
