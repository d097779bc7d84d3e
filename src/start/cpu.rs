//! Whether a file of the right machine asks for more than every node of its platform has.

use super::{Problem, Trouble};
use crate::binary::Elf;
use crate::oci::Platform;

/// A library's ARM attributes are not judged: one that picks its code at run time, as OpenSSL does, records the
/// newest version that it can use.
pub fn problems(path: &str, elf: &Elf, platform: &Platform, is_program: bool) -> Vec<Problem> {
    let stamped = |setting: &'static str| {
        let value = elf.go.as_ref()?.setting(setting)?;
        Some((
            Platform::new("", "", value.split(',').next()?).level()?,
            format!("{setting}={value}"),
        ))
    };
    let recorded = |source: &str| elf.cpu_level.map(|level| (level * 10, source.to_owned()));
    // The level that the label implies, and the range in which exceeding it stops many real nodes.
    let (needs, baseline, fatal) = match platform.architecture.as_str() {
        "amd64" => (
            [stamped("GOAMD64"), recorded("its x86 ISA note")],
            10,
            30..=u32::MAX,
        ),
        "arm" if is_program => (
            [stamped("GOARM"), recorded("its ARM attributes")],
            70,
            0..=70,
        ),
        "arm64" => ([stamped("GOARM64"), None], 80, 90..=u32::MAX),
        _ => return Vec::new(),
    };
    let allowed = platform.level().unwrap_or(baseline);
    let too_new = needs.into_iter().flatten().max().filter(|(level, _)| *level > allowed).map(|(level, source)| {
        let spell = |level: u32| format!("v{}.{}", level / 10, level % 10).replace(".0", "");
        let (needed, architecture) = (spell(level), &platform.architecture);
        let message = format!("{path} needs {architecture} {needed} ({source}), but the image is labelled {platform}");
        let remedy = format!("Build it for {}, or publish it as linux/{architecture}/{needed}.", spell(allowed));
        Problem::new(Trouble::CpuLevel, path, message, remedy)
            .contrast(spell(allowed), needed)
            .certain_if(fatal.contains(&level))
    });
    let small_pages = (platform.architecture == "arm64" && elf.alignment <= 4096).then(|| {
        let message =
            format!("{path} is laid out for 4K pages only, and will not load on arm64 kernels with 16K or 64K pages");
        let problem = Problem::new(Trouble::PageSize, path, message, "Link it with -Wl,-z,max-page-size=65536.");
        problem.contrast("segments aligned to 65536", elf.alignment).certain_if(false)
    });
    too_new.into_iter().chain(small_pages).collect()
}
