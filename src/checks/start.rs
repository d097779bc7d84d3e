//! The image's own command will start.

use super::{Case, Check, unless_any};
use crate::check_id::CheckId;
use crate::release::{Contents, PlatformImage};
use crate::report::{Judgement, Outcome};
use crate::start::{Certainty, Problem, Trouble};
use crate::text::{count, list};

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::StartCommand,
        title: "Each link of the start chain exists and is a program",
        about: "The chain is followed from Entrypoint and Cmd, through PATH and WorkingDir, `#!` lines, `env`, inits such \
                as tini and dumb-init, `sh -c`, and scripts that end in `exec`. A link must not be empty, cut short, an \
                archive or an error page, nor have CRLF after its `#!`.",
        blind: "What a script does beyond plain commands. After such a script, only a file of the wrong machine fails. \
                Files that an interpreter is told to load, such as `python app.py`.",
        gap: "a start command",
        run: Some(command),
    },
    Check {
        id: CheckId::StartUser,
        title: "A named user and group exist",
        about: "The runtime looks a name up in the image's `/etc/passwd` and `/etc/group`. Numbers need no entry.",
        blind: "A user that the program switches to by itself.",
        gap: "",
        run: Some(user),
    },
    Check {
        id: CheckId::StartPermission,
        title: "The image's user can reach and execute each link",
        about: "Modes and owners are applied to every folder on the way, with the user's groups. Scripts must be \
                readable too. It only warns where Docker and containerd would differ.",
        blind: "ACLs, SELinux, AppArmor, `noexec` mounts and user namespaces.",
        gap: "",
        run: Some(permission),
    },
    Check {
        id: CheckId::StartLibraries,
        title: "A dynamic program has its loader, libraries and symbol versions",
        about: "The whole closure is searched for as glibc or musl would: RPATH, RUNPATH and `$ORIGIN`, \
                `LD_LIBRARY_PATH`, `ld.so.cache`, musl's path file and the loader's default folders.",
        blind: "Libraries opened with `dlopen`, single missing symbols, and loaders other than glibc's and musl's. \
                A library that the node injects, such as `libcuda.so.1`, counts as missing: waive it.",
        gap: "",
        run: Some(libraries),
    },
];

pub(super) fn finding(problem: &Problem, image: &PlatformImage) -> Judgement {
    let outcome = match problem.certainty {
        Certainty::Certain => Outcome::Failed,
        Certainty::Suspected => Outcome::Warned,
        Certainty::Unread => Outcome::Unknown,
    };
    let mut finding = Judgement::new(outcome, &problem.message)
        .at(&problem.path)
        .remedy(&problem.remedy);
    if let Some((expected, found)) = &problem.contrast {
        finding = finding.contrast(expected, found);
    }
    Judgement {
        layer: problem
            .layer
            .and_then(|layer| image.layer_digest(layer))
            .map(ToString::to_string),
        ..finding
    }
}

pub(super) fn problems(contents: &Contents, trouble: Trouble) -> Vec<&Problem> {
    let mut problems: Vec<&Problem> = Vec::new();
    for problem in contents
        .chains
        .iter()
        .flat_map(|chain| &chain.problems)
        .filter(|problem| problem.trouble == trouble)
    {
        problems.extend(Some(problem).filter(|problem| !problems.contains(problem)));
    }
    problems
}

/// The problems of one kind on each platform, or else what `otherwise` says.
pub(super) fn judge(
    case: &Case,
    trouble: Trouble,
    otherwise: impl Fn(&PlatformImage, &Contents) -> Judgement,
) -> Vec<Judgement> {
    case.each_contents(|image, contents| {
        unless_any(
            problems(contents, trouble)
                .into_iter()
                .map(|problem| finding(problem, image)),
            otherwise(image, contents),
        )
    })
}

/// Passes only if the chain got far enough for there to be something to judge.
pub(super) fn passed_if(is_judged: bool, message: String) -> Judgement {
    if is_judged {
        Judgement::passed(message)
    } else {
        Judgement::skipped("no program was reached that this applies to")
    }
}

fn paths(contents: &Contents) -> String {
    list(contents.links().map(|link| &link.path))
}

fn command(case: &Case) -> Vec<Judgement> {
    judge(case, Trouble::Command, |_, contents| {
        let lost = contents.chains.iter().find_map(|chain| chain.lost.as_ref());
        match (paths(contents), lost) {
            (none, None) if none.is_empty() => Judgement::skipped("the image has no command"),
            (none, Some(why)) if none.is_empty() => Judgement::skipped(why),
            (paths, None) => Judgement::passed(format!("found {paths}")),
            (paths, Some(why)) => Judgement::passed(format!("found {paths}; {why}")),
        }
    })
}

fn user(case: &Case) -> Vec<Judgement> {
    judge(case, Trouble::User, |image, _| {
        match image
            .config
            .as_ref()
            .map_or("", |config| &config.process.user)
        {
            "" => Judgement::passed("it runs as root"),
            user => Judgement::passed(format!("it runs as {user}")),
        }
    })
}

fn permission(case: &Case) -> Vec<Judgement> {
    judge(case, Trouble::Permission, |_, contents| {
        passed_if(
            is_reached(contents),
            format!("the user may execute {}", paths(contents)),
        )
    })
}

/// Whether the chains got past finding their files and telling their machines.
pub(super) fn is_reached(contents: &Contents) -> bool {
    contents.links().next().is_some() && problems(contents, Trouble::Architecture).is_empty()
}

fn libraries(case: &Case) -> Vec<Judgement> {
    judge(case, Trouble::Libraries, |_, contents| {
        let message = match contents
            .chains
            .iter()
            .map(|chain| chain.libraries.len())
            .sum()
        {
            0 => "it is statically linked".into(),
            number => format!(
                "found {}, with the symbol versions needed",
                count(number, "shared object")
            ),
        };
        passed_if(
            is_reached(contents)
                && contents
                    .links()
                    .any(|link| link.content.elf().is_some_and(|elf| elf.damage.is_none())),
            message,
        )
    })
}
