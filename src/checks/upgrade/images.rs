//! What an image had, and has no longer.

use super::previous;
use crate::checks::case::{Case, Whole};
use crate::oci::Process;
use crate::paths::file_name;
use crate::release::{ImagePair, Outline, Outlines};
use crate::report::Judgement;
use crate::text::{list, megabytes};

/// What base images start when they are given no command.
const PROMPTS: [&str; 9] = [
    "ash", "bash", "dash", "irb", "jshell", "node", "python", "python3", "sh",
];
const GROWTH_FACTOR: u64 = 3;
const GROWTH_IN_BYTES: u64 = 20_000_000;

/// `judge` is also given the name of the previous release.
fn each_pair(
    whole: &Whole,
    judge: impl Fn(&Case, &ImagePair, &str) -> Vec<Judgement>,
) -> Vec<Judgement> {
    let previous = &whole.release.previous;
    let name = previous::name(previous);
    let mut judgements = Vec::new();
    for (place, case) in whole.images().enumerate() {
        let judged = previous.image(place).map(|pair| judge(&case, pair, &name));
        let mark = |judgement: Judgement| judgement.of_image(case.image_spec.title());
        judgements.extend(judged.into_iter().flatten().map(mark));
    }
    judgements
}

/// `warn` is given the image as it was and as it is.
fn each_outline(
    whole: &Whole,
    passed: &str,
    warn: impl Fn(&Outline, &Outline, &str) -> Vec<Judgement>,
) -> Vec<Judgement> {
    each_pair(whole, |_, pair, name| {
        let Some(Outlines {
            platform,
            before,
            after,
        }) = pair.readable_outlines()
        else {
            return Vec::new();
        };
        let mut judgements = warn(before, after, name);
        if judgements.is_empty() {
            judgements.push(Judgement::passed(passed));
        }
        let mark = |judgement: Judgement| judgement.on(platform);
        judgements.into_iter().map(mark).collect()
    })
}

pub fn platforms(whole: &Whole) -> Vec<Judgement> {
    each_pair(whole, |case, pair, name| {
        let now = || case.image.platforms.iter().map(|image| &image.platform);
        let before = pair.platforms.iter();
        let lost = list(before.filter(|node| !now().any(|image| node.runs(image))));
        let judgement = if lost.is_empty() {
            Judgement::passed(format!("it has each platform that {name} had"))
        } else {
            Judgement::warned(format!("{name} had {lost}, and this release does not"))
                .contrast(list(&pair.platforms), list(now()))
                .remedy("Build it again, or tell its users that it is dropped.")
        };
        vec![judgement]
    })
}

pub fn command(whole: &Whole) -> Vec<Judgement> {
    each_outline(
        whole,
        "it has not lost its command",
        |before, after, name| {
            let (old, new) = (&before.config.process, &after.config.process);
            let is_no_longer_run = |word: &String| {
                let name = file_name(word);
                before.programs.contains(name) && !after.started.contains(name)
            };
            let has_lost_cmd = new.entrypoint == old.entrypoint
                && new.cmd.is_empty()
                && old.cmd.first().is_some_and(is_no_longer_run);
            let is_lost = !is_idle(before) && (is_idle(after) || has_lost_cmd);
            let lost = Judgement::warned(format!(
                "{name} had a command, and this release has lost it"
            ))
            .contrast(command_line(old), command_line(new))
            .remedy(
                "Set ENTRYPOINT and CMD in the last stage. An ENTRYPOINT clears its base's CMD.",
            );
            Vec::from_iter(is_lost.then_some(lost))
        },
    )
}

/// It starts nothing, or only a prompt.
fn is_idle(image: &Outline) -> bool {
    let process = &image.config.process;
    match (&process.entrypoint[..], &process.cmd[..]) {
        (_, []) if image.starts_no_program => true,
        ([], []) => true,
        ([only], []) | ([] | [_], [only]) => PROMPTS.contains(&file_name(only)),
        _ => false,
    }
}

fn command_line(process: &Process) -> String {
    match [&process.entrypoint[..], &process.cmd].concat().join(" ") {
        nothing if nothing.is_empty() => "none".into(),
        line => line,
    }
}

pub fn user(whole: &Whole) -> Vec<Judgement> {
    each_outline(
        whole,
        "its user has not become root",
        |before, after, name| {
            let (old, new) = (&before.config.process.user, &after.config.process.user);
            let is_root = |user: &str| matches!(user.split(':').next(), Some("" | "0" | "root"));
            let message = format!("it runs as root, and {name} ran as the user {old}");
            let became_root = Judgement::warned(message).remedy("Set USER in the last stage.");
            Vec::from_iter((is_root(new) && !is_root(old)).then_some(became_root))
        },
    )
}

pub fn data(whole: &Whole) -> Vec<Judgement> {
    let passed = "it has lost neither root certificates nor time zones";
    each_outline(whole, passed, |before, after, name| {
        let lost = |what: &str, package: &str, old: &Option<String>, new: &Option<String>| {
            let path = old.as_ref().filter(|_| new.is_none())?;
            let message = format!("{name} had {what} in {path}, and this release has none");
            let remedy = format!("Copy them in, or use a base that has the package {package}.");
            Some(Judgement::warned(message).at(path).remedy(remedy))
        };
        let (old, new) = (&before.certificates, &after.certificates);
        let certificates = lost("root certificates", "ca-certificates", old, new);
        let time_zones = lost(
            "time zones",
            "tzdata",
            &before.time_zones,
            &after.time_zones,
        );
        certificates.into_iter().chain(time_zones).collect()
    })
}

pub fn size(whole: &Whole) -> Vec<Judgement> {
    each_outline(whole, "its size is in keeping", |before, after, name| {
        let has_swollen = after.size >= before.size.saturating_mul(GROWTH_FACTOR)
            && after.size >= before.size.saturating_add(GROWTH_IN_BYTES);
        let (old, new) = (megabytes(before.size), megabytes(after.size));
        let swollen = Judgement::warned(format!("its files take {new}, and in {name} took {old}"))
            .remedy("See whether a build stage, a cache or the source was shipped.");
        Vec::from_iter(has_swollen.then_some(swollen))
    })
}
