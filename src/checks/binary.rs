//! The executables are built for the platform that they are published as.

use super::case::{Case, unless_any};
use super::cause;
use super::problems::{is_reached, judge_trouble, judgement, nothing_reached, problems};
use super::record::{Check, Run, Unchecked};
use crate::check_id::CheckId;
use crate::release::{Contents, Dockerfile, Image, PlatformImage};
use crate::report::Judgement;
use crate::spec::Role;
use crate::start::{Link, Problem, Trouble};
use crate::text::list;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::BinaryArchitecture,
        title: "Each executable is built for its platform",
        about: "The ELF machine, class and byte order of every link in the start chain, and of \
                each executable that the policy names, match the platform. Mach-O and PE files \
                are named as such. With a Dockerfile at hand, the result points at the line that \
                is the likely cause.",
        blind: "Programs that are packed inside another file, or downloaded at run time.",
        gap: Some(Unchecked {
            what: "an executable's architecture",
            remedy: "set `executables` in the policy",
        }),
        run: Run::PerImage(architecture),
    },
    Check {
        id: CheckId::BinaryCpuLevel,
        title: "No executable needs a newer CPU than its platform promises",
        about: "GOARM, GOAMD64, GOARM64, ARM attributes and the x86 ISA note are compared with \
                the platform's variant. x86-64-v2, and ARMv8 extensions, only warn, since nearly \
                all nodes have them.",
        blind: "Instructions that no note declares, as after `-march=native` or Rust's \
                `target-cpu`. A library's ARM attributes, which count code that is chosen at run \
                time. An ISA note past a file's 16th segment of notes.",
        gap: None,
        run: Run::PerImage(cpu_level),
    },
    Check {
        id: CheckId::BinaryPageSize,
        title: "arm64 files load on kernels with larger pages",
        about: "Warns of an arm64 program or library whose segments are aligned for 4K pages only.",
        blind: "A page size compiled into the program, as jemalloc's is.",
        gap: None,
        run: Run::PerImage(page_size),
    },
];

const USUAL_CAUSES: &str = "Usually a default on ARG TARGETARCH, a fixed GOARCH, or one build's \
                            output copied into every platform's image.";

/// Whether there is a wrong architecture, whose cause a Dockerfile could name.
pub fn wants_dockerfile(image: &Image) -> bool {
    let mut all = image
        .platforms
        .iter()
        .filter_map(PlatformImage::readable_contents);
    all.any(|contents| !problems(contents, Trouble::Architecture).is_empty())
}

fn architecture(case: &Case) -> Vec<Judgement> {
    case.each_contents(|image, contents| {
        let wrong = problems(contents, Trouble::Architecture);
        unless_any(
            wrong
                .into_iter()
                .map(|problem| explain(case, image, problem)),
            machines(contents),
        )
    })
}

fn machines(contents: &Contents) -> Judgement {
    let describe = |link: &Link| Some(format!("{} is {}", link.path, link.content.elf()?.machine));
    let described = list(contents.links().filter_map(describe));
    if described.is_empty() {
        nothing_reached()
    } else {
        Judgement::passed(described)
    }
}

fn explain(case: &Case, image: &PlatformImage, problem: &Problem) -> Judgement {
    let mut judgement = judgement(problem, image).cause(USUAL_CAUSES);
    let in_dockerfile =
        dockerfile(case, image).and_then(|dockerfile| cause::find(dockerfile, &image.platform));
    if let Some((cause, remedy)) = in_dockerfile {
        judgement = judgement.cause(cause);
        judgement.remedy = Some(remedy.to_owned());
    }
    let twins = platforms_with_same_file(case.image, image, &problem.path);
    if let Some(found) = &mut judgement.found
        && !twins.is_empty()
    {
        found.push_str(&format!(", byte-identical to the one in {twins}"));
    }
    judgement
}

/// The one given with `--dockerfile`, or else the one in the provenance, or else the one in git.
fn dockerfile<'a>(case: &'a Case, image: &'a PlatformImage) -> Option<&'a Dockerfile> {
    // Each companion is likely to have a Dockerfile of its own.
    let is_main = case.image_spec.role == Role::Main;
    let gathered = case.release.history.dockerfile.as_ref().filter(|_| is_main);
    if case.spec.options.dockerfile.is_some() && gathered.is_some() {
        return gathered;
    }
    let mut provenance = case.image.provenance_of(image).flatten();
    provenance
        .find_map(|provenance| provenance.dockerfile.as_ref())
        .or(gathered)
}

fn platforms_with_same_file(whole: &Image, image: &PlatformImage, path: &str) -> String {
    let fingerprint = |image: &PlatformImage| {
        let link = image
            .readable_contents()?
            .links()
            .find(|link| link.path == path)?;
        Some(link.content.elf()?.fingerprint)
    };
    let Some(own) = fingerprint(image) else {
        return String::new();
    };
    let others = whole
        .platforms
        .iter()
        .filter(|other| other.platform != image.platform);
    list(
        others
            .filter(|other| fingerprint(other) == Some(own))
            .map(|other| &other.platform),
    )
}

fn cpu_level(case: &Case) -> Vec<Judgement> {
    judge_trouble(case, Trouble::CpuLevel, |image, contents| {
        let platform = &image.platform;
        let has_levels = matches!(platform.architecture.as_str(), "amd64" | "arm" | "arm64");
        if !has_levels || !is_reached(contents) {
            return nothing_reached();
        }
        Judgement::passed(format!("nothing declares a need for more than {platform}"))
    })
}

fn page_size(case: &Case) -> Vec<Judgement> {
    judge_trouble(case, Trouble::PageSize, |image, contents| {
        if image.platform.architecture != "arm64" || !is_reached(contents) {
            return nothing_reached();
        }
        Judgement::passed("the segments allow pages larger than 4K")
    })
}
