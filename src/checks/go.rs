//! What Go's own build stamp says.

use itertools::Itertools;

use super::case::{Case, unless_any};
use super::problems::has_wrong_architecture;
use super::record::{Check, Run};
use crate::binary::GoBuild;
use crate::check_id::CheckId;
use crate::oci::SOURCE;
use crate::release::{Contents, PlatformImage, Release};
use crate::report::Judgement;
use crate::spec::Claim;
use crate::start::Link;
use crate::version::Commit;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::GoPlatform,
        title: "A Go program's GOOS and GOARCH are the platform's",
        about: "Read from the stamp that Go 1.18 and later leave in every program. It also \
                catches ELF programs for other systems, such as illumos. The result names the \
                toolchain.",
        blind: "Programs with no stamp, such as packed or obfuscated ones.",
        gap: None,
        run: Run::PerImage(platform),
    },
    Check {
        id: CheckId::GoRevision,
        title: "A Go program was built from the merge commit",
        about: "`vcs.revision` is compared with the merge commit, for the entrypoint's module. A \
                program of which the git repository has neither the module nor the commit is \
                another project's, and is listed as not verified. Against the revision label \
                alone, or for a module that is not the source label's, it only warns.",
        blind: "A build outside a git work tree, which leaves no revision. That is normal.",
        gap: None,
        run: Run::PerImage(revision),
    },
    Check {
        id: CheckId::GoDirty,
        title: "A Go program was built from a clean tree",
        about: "Warns where `vcs.modified` is true.",
        blind: "Which files differed. A `.dockerignore` that leaves out tracked files is enough.",
        gap: None,
        run: Run::PerImage(dirty),
    },
];

/// A link of a start chain that has Go's stamp.
struct Program<'a> {
    path: &'a str,
    build: &'a GoBuild,
}

impl<'a> Program<'a> {
    fn of(link: &'a Link) -> Option<Self> {
        Some(Self {
            path: &link.path,
            build: link.content.elf()?.go.as_ref()?,
        })
    }
}

/// Those that programs were built from, besides the release's. For each it matters whose it is.
pub fn other_go_commits(release: &Release) -> Vec<Commit> {
    let git = release.history.git.as_ref();
    let Some(own) = git.and_then(|git| git.commit.as_ref()) else {
        return Vec::new();
    };
    let platforms = release.images.iter().flat_map(|image| &image.platforms);
    let contents = platforms.filter_map(PlatformImage::readable_contents);
    let programs = contents.flat_map(Contents::links).filter_map(Program::of);
    let stamped = programs.filter_map(|program| program.build.setting("vcs.revision"));
    let others = stamped.filter(|found| !own.is_named_by(found)).unique();
    others.filter_map(|found| found.parse().ok()).collect()
}

/// The programs of the release's own module, rather than inits and probes that others built.
fn own_programs<'a>(image: &PlatformImage, contents: &'a Contents) -> Vec<Program<'a>> {
    let last_of_command = contents.chains.first().and_then(|chain| chain.links.last());
    let entrypoint = last_of_command.and_then(Program::of);
    let is_own = |program: &Program| match &entrypoint {
        Some(entrypoint) => entrypoint.build.module == program.build.module,
        None => is_from_source(image, program.build) == Some(true),
    };
    let links = contents.links().filter(|link| !link.is_wrapper);
    links.filter_map(Program::of).filter(is_own).collect()
}

/// Whether the git repository is known to hold neither its module nor its commit.
fn is_another_projects(case: &Case, build: &GoBuild) -> bool {
    let (Some(source), Some(module)) = (&case.release.history.go_source, &build.module) else {
        return false;
    };
    let is_its_module =
        |held: &String| without_major_version(held) == without_major_version(module);
    let stamped = build.setting("vcs.revision").unwrap_or_default();
    let is_its_commit = |held: &Commit| held.is_named_by(stamped);
    !source.modules.iter().any(is_its_module) && !source.commits.iter().any(is_its_commit)
}

/// A stale program may be from before its module became `/v2`.
fn without_major_version(module: &str) -> &str {
    match module.rsplit_once("/v") {
        Some((path, major)) if major.parse::<u32>().is_ok() => path,
        _ => module,
    }
}

/// Whether the module's path is the repository in the source label. `None` unless both are on one
/// forge.
fn is_from_source(image: &PlatformImage, build: &GoBuild) -> Option<bool> {
    let (_, source) = image.label(SOURCE)?.split_once("://")?;
    let source = host_owner_and_name(source);
    let module = host_owner_and_name(build.module.as_ref()?);
    (source.first() == module.first()).then_some(source == module)
}

fn host_owner_and_name(path: &str) -> Vec<String> {
    let path = path.trim_end_matches(".git").to_lowercase();
    path.split('/').take(3).map(str::to_owned).collect()
}

fn platform(case: &Case) -> Vec<Judgement> {
    case.each_contents(|image, contents| {
        let programs = contents.links().filter_map(Program::of);
        let judgements = programs.filter_map(|program| judge_platform(&program, image, contents));
        unless_any(
            judgements,
            Judgement::skipped("no executable has Go's stamp"),
        )
    })
}

fn judge_platform(
    program: &Program,
    image: &PlatformImage,
    contents: &Contents,
) -> Option<Judgement> {
    let Program { path, build } = program;
    let os = build.setting("GOOS")?;
    let architecture = build.setting("GOARCH")?;
    let built = format!(
        "{path} was built by {} for {os}/{architecture}",
        build.toolchain
    );
    if os == image.platform.os && architecture == image.platform.architecture {
        return Some(Judgement::passed(built));
    }
    // One fault, one failure.
    if has_wrong_architecture(contents, path) {
        return Some(Judgement::skipped(format!(
            "{built}: see binary.architecture"
        )));
    }
    let judgement = Judgement::failed(built)
        .contrast(&image.platform, format!("{os}/{architecture}"))
        .at(path)
        .remedy("Set GOOS and GOARCH for the platform.");
    Some(judgement)
}

fn revision(case: &Case) -> Vec<Judgement> {
    case.each_contents(|image, contents| {
        let Some(expected) = case.expected_commit(image) else {
            return vec![Judgement::skipped("no merge commit is known")];
        };
        let programs = own_programs(image, contents);
        let judgements = programs
            .iter()
            .filter_map(|program| judge_revision(case, program, image, &expected));
        unless_any(
            judgements,
            Judgement::skipped("no executable of its own has a git stamp"),
        )
    })
}

fn judge_revision(
    case: &Case,
    program: &Program,
    image: &PlatformImage,
    expected: &Claim<Commit>,
) -> Option<Judgement> {
    let found = program.build.setting("vcs.revision")?;
    let built = format!("{} was built from {found}", program.path);
    if expected.value.is_named_by(found) {
        return Some(Judgement::passed(built));
    }
    if is_another_projects(case, program.build) {
        let gap = format!("the commit of {}, which is another project's", program.path);
        return Some(Judgement::unverified(gap, built).remedy("verify that project's own release"));
    }
    let is_certain = expected.is_asserted && is_from_source(image, program.build) != Some(false);
    let judgement = Judgement::failed_if(
        is_certain,
        format!("{built}, not from {}", expected.value.short()),
    )
    .contrast(expected, found)
    .at(program.path)
    .remedy(
        "Build it from the merge commit. A cached layer or a stale artifact may have been reused.",
    );
    Some(judgement)
}

fn dirty(case: &Case) -> Vec<Judgement> {
    case.each_contents(|image, contents| {
        let mut programs = own_programs(image, contents);
        programs.retain(|program| !is_another_projects(case, program.build));
        unless_any(
            programs.iter().filter_map(judge_tree),
            Judgement::skipped("no executable of its own has a git stamp"),
        )
    })
}

fn judge_tree(Program { path, build }: &Program) -> Option<Judgement> {
    Some(match build.setting("vcs.modified")? {
        "true" => Judgement::warned(format!("{path} was built from a dirty tree"))
            .contrast("vcs.modified=false", "vcs.modified=true")
            .at(path)
            .remedy("Build from a clean checkout, and have git ignore what the build generates."),
        _ => Judgement::passed(format!("{path} was built from a clean tree")),
    })
}
