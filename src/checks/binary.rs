//! The executables are built for the platform that they are published as.

use super::start::{finding, is_reached, judge, passed_if, problems};
use super::{Case, Check, cause, unless_any};
use crate::check_id::CheckId;
use crate::release::PlatformImage;
use crate::report::Judgement;
use crate::start::{Problem, Trouble};
use crate::text::list;

pub const CHECKS: &[Check] = &[
    Check {
        id: CheckId::BinaryArchitecture,
        title: "Each executable is built for its platform",
        about: "The ELF machine, class and byte order of every link in the start chain, and of each executable that the \
                policy names, match the platform. Mach-O and PE files are named as such. With a Dockerfile at hand, \
                the result points at the line that is the likely cause.",
        blind: "Programs that are packed inside another file, or downloaded at run time.",
        gap: "an executable's architecture",
        run: Some(architecture),
    },
    Check {
        id: CheckId::BinaryCpuLevel,
        title: "No executable needs a newer CPU than its platform promises",
        about: "GOARM, GOAMD64, GOARM64, ARM attributes and the x86 ISA note are compared with the platform's variant. \
                x86-64-v2, and ARMv8 extensions, only warn, since nearly all nodes have them.",
        blind: "Instructions that no note declares, as after `-march=native` or Rust's `target-cpu`. A library's ARM \
                attributes, which count code that is chosen at run time.",
        gap: "",
        run: Some(cpu_level),
    },
    Check {
        id: CheckId::BinaryPageSize,
        title: "arm64 files load on kernels with larger pages",
        about: "Warns of an arm64 program or library whose segments are aligned for 4K pages only.",
        blind: "A page size compiled into the program, as jemalloc's is.",
        gap: "",
        run: Some(page_size),
    },
];

const USUAL_CAUSES: &str = "Usually a default on ARG TARGETARCH, a fixed GOARCH, or one build's output copied into every \
                            platform's image.";

fn architecture(case: &Case) -> Vec<Judgement> {
    case.each_contents(|image, contents| {
        let wrong = problems(contents, Trouble::Architecture)
            .into_iter()
            .map(|problem| explain(case, image, problem));
        let right =
            list(contents.links().filter_map(|link| {
                Some(format!("{} is {}", link.path, link.content.elf()?.machine))
            }));
        unless_any(wrong, passed_if(!right.is_empty(), right))
    })
}

fn explain(case: &Case, image: &PlatformImage, problem: &Problem) -> Judgement {
    let fingerprint = |image: &PlatformImage| {
        let link = image
            .readable_contents()?
            .links()
            .find(|link| link.path == problem.path)?;
        Some(link.content.elf()?.fingerprint)
    };
    let others = case
        .release
        .images
        .iter()
        .filter(|other| other.platform != image.platform);
    let twins = list(
        others
            .filter(|other| {
                fingerprint(other).is_some() && fingerprint(other) == fingerprint(image)
            })
            .map(|other| &other.platform),
    );
    let provenance = case
        .release
        .provenance_of(image)
        .filter_map(|provenance| provenance.as_ref().ok()?.dockerfile.as_ref());
    let given = case
        .release
        .dockerfile
        .iter()
        .filter(|_| case.rules.asserted.dockerfile.is_some());
    let dockerfile = given
        .chain(provenance)
        .chain(&case.release.dockerfile)
        .next();
    let (cause, remedy) = dockerfile
        .and_then(|dockerfile| cause::find(dockerfile, &image.platform))
        .unzip();
    let mut finding = finding(problem, image).cause(cause.as_deref().unwrap_or(USUAL_CAUSES));
    finding.remedy = remedy.map(str::to_owned).or(finding.remedy);
    if let Some(found) = finding.found.as_mut().filter(|_| !twins.is_empty()) {
        found.push_str(&format!(", byte-identical to the one in {twins}"));
    }
    finding
}

fn cpu_level(case: &Case) -> Vec<Judgement> {
    judge(case, Trouble::CpuLevel, |image, contents| {
        let has_levels = matches!(
            image.platform.architecture.as_str(),
            "amd64" | "arm" | "arm64"
        );
        passed_if(
            has_levels && is_reached(contents),
            format!("nothing declares a need for more than {}", image.platform),
        )
    })
}

fn page_size(case: &Case) -> Vec<Judgement> {
    judge(case, Trouble::PageSize, |image, contents| {
        passed_if(
            image.platform.architecture == "arm64" && is_reached(contents),
            "the segments allow pages larger than 4K".into(),
        )
    })
}
