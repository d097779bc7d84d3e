//! Whether a file of the right machine asks for more than every node of its platform has.
//!
//! Levels are in tenths, as `Platform::level` gives them: v8.2 is 82.

use std::ops::RangeInclusive;

use super::problem::{Problem, Trouble};
use crate::binary::Elf;
use crate::oci::Platform;

const SMALL_PAGE: u64 = 4096;

/// How a file comes to be in the process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The kernel starts it, as it does a program and its loader.
    Program,
    Library,
}

/// How the CPU levels of one architecture are stated and judged.
struct Levels {
    /// The setting in Go's stamp that names the level.
    go_setting: &'static str,
    /// What messages call the place where other toolchains record it.
    record: Option<&'static str>,
    /// The level that a label with no variant implies.
    baseline: u32,
    /// The levels that many real nodes lack. A need for any other only warns.
    fatal: RangeInclusive<u32>,
}

const AMD64: Levels = Levels {
    go_setting: "GOAMD64",
    record: Some("its x86 ISA note"),
    baseline: 10,
    fatal: 30..=u32::MAX,
};
const ARM: Levels = Levels {
    go_setting: "GOARM",
    record: Some("its ARM attributes"),
    baseline: 70,
    fatal: 0..=70,
};
const ARM64: Levels = Levels {
    go_setting: "GOARM64",
    record: None,
    baseline: 80,
    fatal: 90..=u32::MAX,
};

/// Ordered by level first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Need {
    level: u32,
    /// What in the file says so.
    source: String,
}

pub fn problems(path: &str, elf: &Elf, platform: &Platform, role: Role) -> Vec<Problem> {
    let mut problems = Vec::new();
    problems.extend(too_new(path, elf, platform, role));
    problems.extend(small_pages_only(path, elf, platform));
    problems
}

fn too_new(path: &str, elf: &Elf, platform: &Platform, role: Role) -> Option<Problem> {
    let architecture = platform.architecture.as_str();
    let levels = match architecture {
        "amd64" => AMD64,
        // A library's ARM attributes are not judged: one that picks its code at run time, as
        // OpenSSL does, records the newest version that it can use.
        "arm" if role == Role::Program => ARM,
        "arm64" => ARM64,
        _ => return None,
    };
    let Need { level, source } = stamped_need(elf, &levels).max(recorded_need(elf, &levels))?;
    let allowed_level = platform.level().unwrap_or(levels.baseline);
    if level <= allowed_level {
        return None;
    }

    let needed = as_variant(level);
    let allowed = as_variant(allowed_level);
    let message = format!(
        "{path} needs {architecture} {needed} ({source}), but the image is labelled {platform}"
    );
    let remedy = format!("Build it for {allowed}, or publish it as linux/{architecture}/{needed}.");
    let problem = Problem::new(Trouble::CpuLevel, path, message, remedy).contrast(allowed, needed);
    if levels.fatal.contains(&level) {
        Some(problem)
    } else {
        Some(problem.suspected())
    }
}

fn stamped_need(elf: &Elf, levels: &Levels) -> Option<Need> {
    let value = elf.go.as_ref()?.setting(levels.go_setting)?;
    // Options may follow the level, as in `v8.0,lse`.
    let variant = value.split(',').next()?;
    Some(Need {
        level: Platform::new("", "", variant).level()?,
        source: format!("{}={value}", levels.go_setting),
    })
}

fn recorded_need(elf: &Elf, levels: &Levels) -> Option<Need> {
    Some(Need {
        level: elf.cpu_level? * 10,
        source: levels.record?.to_owned(),
    })
}

fn as_variant(level: u32) -> String {
    let major = level / 10;
    match level % 10 {
        0 => format!("v{major}"),
        minor => format!("v{major}.{minor}"),
    }
}

fn small_pages_only(path: &str, elf: &Elf, platform: &Platform) -> Option<Problem> {
    if platform.architecture != "arm64" || elf.alignment > SMALL_PAGE {
        return None;
    }
    let message = format!(
        "{path} is laid out for 4K pages only, and will not load on arm64 kernels with 16K or 64K \
         pages"
    );
    let remedy = "Link it with -Wl,-z,max-page-size=65536.";
    let problem = Problem::new(Trouble::PageSize, path, message, remedy)
        .contrast("segments aligned to 65536", elf.alignment);
    Some(problem.suspected())
}
