//! What Go's own build stamp says.

use super::{Case, Check, unless_any};
use crate::binary::GoBuild;
use crate::check_id::CheckId;
use crate::oci::{REVISION, SOURCE};
use crate::policy::Claim;
use crate::release::{Contents, PlatformImage};
use crate::report::Judgement;
use crate::start::Link;
use crate::version::Commit;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::GoPlatform,
        title: "A Go program's GOOS and GOARCH are the platform's",
        about: "Read from the stamp that Go 1.18 and later leave in every program. It also catches ELF programs for \
                other systems, such as illumos. The result names the toolchain.",
        blind: "Programs with no stamp, such as packed or obfuscated ones.",
        gap: "",
        run: Some(platform),
    },
    Check {
        id: CheckId::GoRevision,
        title: "A Go program was built from the merge commit",
        about: "`vcs.revision` is compared with the merge commit, for the entrypoint's module. Against the revision \
                label alone, or for a module that plainly comes from another repository, it only warns.",
        blind: "A build outside a git work tree, which leaves no revision. That is normal.",
        gap: "",
        run: Some(revision),
    },
    Check {
        id: CheckId::GoDirty,
        title: "A Go program was built from a clean tree",
        about: "Warns where `vcs.modified` is true.",
        blind: "Which files differed. A `.dockerignore` that leaves out tracked files is enough.",
        gap: "",
        run: Some(dirty),
    },
];

fn stamp(link: &Link) -> Option<(&Link, &GoBuild)> {
    Some((link, link.content.elf()?.go.as_ref()?))
}

/// The programs of the release's own module, rather than inits and probes that others built.
fn own_programs<'a>(image: &PlatformImage, contents: &'a Contents) -> Vec<(&'a Link, &'a GoBuild)> {
    let mut programs: Vec<_> = contents
        .links()
        .filter(|link| !link.is_wrapper)
        .filter_map(stamp)
        .collect();
    let entrypoint = contents
        .chains
        .first()
        .and_then(|chain| stamp(chain.links.last()?))
        .map(|(_, build)| &build.module);
    programs.retain(|(_, build)| {
        entrypoint.map_or_else(
            || is_from_source(image, build) == Some(true),
            |module| *module == build.module,
        )
    });
    programs
}

/// Whether the module's path is the repository in the source label, where both are on one forge.
fn is_from_source(image: &PlatformImage, build: &GoBuild) -> Option<bool> {
    let repository = |path: &str| {
        path.trim_end_matches(".git")
            .to_lowercase()
            .split('/')
            .take(3)
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let (source, module) = (
        repository(image.label(SOURCE)?.split_once("://")?.1),
        repository(build.module.as_ref()?),
    );
    (source[0] == module[0]).then_some(source == module)
}

/// The merge commit, or else what the image's own label claims.
pub(super) fn expected_commit(case: &Case, image: &PlatformImage) -> Option<Claim<Commit>> {
    let labelled = || {
        Some(Claim {
            value: image.label(REVISION)?.parse().ok()?,
            origin: "the revision label".into(),
            is_asserted: false,
        })
    };
    case.release.revision.clone().or_else(labelled)
}

fn platform(case: &Case) -> Vec<Judgement> {
    case.each_contents(|image, contents| {
        let wrong = super::start::problems(contents, crate::start::Trouble::Architecture);
        let judge = |(link, build): (&Link, &GoBuild)| {
            let (os, architecture) = (build.setting("GOOS")?, build.setting("GOARCH")?);
            let built = format!(
                "{} was built by {} for {os}/{architecture}",
                link.path, build.toolchain
            );
            Some(
                match (os, architecture) == (&image.platform.os, &image.platform.architecture) {
                    true => Judgement::passed(built),
                    // One fault, one failure.
                    false if wrong.iter().any(|problem| problem.path == link.path) => {
                        Judgement::skipped(format!("{built}: see binary.architecture"))
                    }
                    false => Judgement::failed(built)
                        .contrast(&image.platform, format!("{os}/{architecture}"))
                        .at(&link.path)
                        .remedy("Set GOOS and GOARCH for the platform."),
                },
            )
        };
        unless_any(
            contents.links().filter_map(stamp).filter_map(judge),
            Judgement::skipped("no executable has Go's stamp"),
        )
    })
}

fn revision(case: &Case) -> Vec<Judgement> {
    case.each_contents(|image, contents| {
        let Some(expected) = expected_commit(case, image) else {
            return vec![Judgement::skipped("no merge commit is known")];
        };
        let judge = |(link, build): (&Link, &GoBuild)| {
            let found = build.setting("vcs.revision")?;
            let (built, is_certain) = (
                format!("{} was built from {found}", link.path),
                expected.is_asserted && is_from_source(image, build) != Some(false),
            );
            Some(match expected.value.is_named_by(found) {
                true => Judgement::passed(built),
                false => Judgement::failed_if(is_certain, format!("{built}, not from {}", expected.value.short()))
                    .contrast(format!("{} (from {})", expected.value, expected.origin), found)
                    .at(&link.path)
                    .remedy("Build it from the merge commit. A cached layer or a stale artifact may have been reused."),
            })
        };
        unless_any(
            own_programs(image, contents).into_iter().filter_map(judge),
            Judgement::skipped("no executable has a git stamp"),
        )
    })
}

fn dirty(case: &Case) -> Vec<Judgement> {
    case.each_contents(|image, contents| {
        let judge = |(link, build): (&Link, &GoBuild)| {
            Some(match build.setting("vcs.modified")? {
                "true" => Judgement::warned(format!("{} was built from a dirty tree", link.path))
                    .contrast("vcs.modified=false", "vcs.modified=true")
                    .at(&link.path)
                    .remedy("Build from a clean checkout, and have git ignore what the build generates."),
                _ => Judgement::passed(format!("{} was built from a clean tree", link.path)),
            })
        };
        unless_any(
            own_programs(image, contents).into_iter().filter_map(judge),
            Judgement::skipped("no executable has a git stamp"),
        )
    })
}
