//! The image's own command will start.

use super::case::Case;
use super::problems::{is_reached, judge_trouble, nothing_reached};
use super::record::{Check, Run, Unchecked};
use crate::check_id::CheckId;
use crate::release::Contents;
use crate::report::{Judgement, Outcome};
use crate::start::{Link, Trouble};
use crate::text::{count, list};

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::StartCommand,
        title: "Each link of the start chain exists and is a program",
        about: "The chain is followed from Entrypoint and Cmd, and from HEALTHCHECK, through PATH \
                and WorkingDir, `#!` lines, `env`, inits such as tini, gosu, and shell scripts, \
                which are walked with their arguments. A link must not be empty, cut short, an \
                archive or an error page, nor have CRLF after its `#!`. The file that node, \
                python, ruby, perl, php, dotnet or `java -jar` is told to run must exist. It warns \
                where nothing that a script could end by running is there, and of a Cmd that \
                repeats the entrypoint.",
        blind: "What a script does when it is given other variables, arguments or files. Files \
                that a program makes without being told of them. The commands that a script runs \
                on the way to its last. What an interpreter's file imports, and Java's classes.",
        gap: Some(Unchecked {
            what: "a start command",
            remedy: "set `executables` in the policy",
        }),
        run: Run::PerImage(command),
    },
    Check {
        id: CheckId::StartUser,
        title: "A named user and group exist",
        about: "The runtime looks a name up in the image's `/etc/passwd` and `/etc/group`. \
                Numbers need no entry.",
        blind: "A user that the program switches to by itself.",
        gap: None,
        run: Run::PerImage(user),
    },
    Check {
        id: CheckId::StartPermission,
        title: "The image's user can reach and execute each link",
        about: "Modes and owners are applied to every folder on the way, with the user's \
                groups. Scripts must be readable too. It only warns where Docker and containerd \
                would differ.",
        blind: "ACLs, SELinux, AppArmor, `noexec` mounts and user namespaces.",
        gap: None,
        run: Run::PerImage(permission),
    },
    Check {
        id: CheckId::StartLibraries,
        title: "A dynamic program has its loader, libraries and symbol versions",
        about: "The whole closure is searched for as glibc or musl would: RPATH, RUNPATH and \
                `$ORIGIN`, `LD_LIBRARY_PATH`, `ld.so.cache`, musl's path file and the loader's \
                default folders. A set-id program, or one with file capabilities, loses what the \
                loader's secure mode takes from it.",
        blind: "Libraries opened with `dlopen`, single missing symbols, and loaders other than \
                glibc's and musl's. The subfolders such as `tls` that glibc searched before 2.37, \
                and `no-new-privileges`. A library that the node injects, such as `libcuda.so.1`, \
                counts as missing: waive it. After a script that runs `ldconfig` or installs \
                software, a missing library is only listed as not verified.",
        gap: None,
        run: Run::PerImage(libraries),
    },
];

fn paths(contents: &Contents) -> String {
    list(contents.links().map(|link| &link.path))
}

/// A pass holds only in part where a chain is lost.
fn judge_chains(
    case: &Case,
    trouble: Trouble,
    otherwise: fn(&Contents) -> Judgement,
) -> Vec<Judgement> {
    judge_trouble(case, trouble, |_, contents| {
        let mut judgement = otherwise(contents);
        let is_lost = contents.lost_chains().next().is_some();
        judgement.partial = is_lost && judgement.outcome == Outcome::Passed;
        judgement
    })
}

fn command(case: &Case) -> Vec<Judgement> {
    judge_chains(case, Trouble::Command, |contents| {
        let found = paths(contents);
        match contents.chains.iter().find_map(|chain| chain.lost.as_ref()) {
            None if found.is_empty() => Judgement::skipped("the image has no command"),
            None => Judgement::passed(format!("found {found}")),
            Some(why_lost) if found.is_empty() => Judgement::skipped(why_lost),
            Some(why_lost) => Judgement::passed(format!("found {found}; {why_lost}")),
        }
    })
}

fn user(case: &Case) -> Vec<Judgement> {
    judge_trouble(case, Trouble::User, |image, _| {
        let user = image
            .config
            .as_ref()
            .map_or("", |config| &config.process.user);
        let user = if user.is_empty() { "root" } else { user };
        Judgement::passed(format!("it runs as {user}"))
    })
}

fn permission(case: &Case) -> Vec<Judgement> {
    judge_chains(case, Trouble::Permission, |contents| {
        if !is_reached(contents) {
            return nothing_reached();
        }
        Judgement::passed(format!("the user may execute {}", paths(contents)))
    })
}

fn libraries(case: &Case) -> Vec<Judgement> {
    judge_chains(case, Trouble::Libraries, |contents| {
        let is_whole_program =
            |link: &Link| link.content.elf().is_some_and(|elf| elf.damage.is_none());
        if !is_reached(contents) || !contents.links().any(is_whole_program) {
            return nothing_reached();
        }
        match contents
            .chains
            .iter()
            .map(|chain| chain.libraries.len())
            .sum()
        {
            0 => Judgement::passed("it is statically linked"),
            number => {
                let found = count(number, "shared object");
                Judgement::passed(format!("found {found}, with the symbol versions needed"))
            }
        }
    })
}
