//! The line of a Dockerfile that most likely gave a platform the wrong executable.

use std::ops::Range;

use parse_dockerfile::{Instruction, Stage};
use regex_lite::Regex;

use crate::oci::Platform;
use crate::release::Dockerfile;
use crate::text::clip;

const LONGEST_QUOTED_LINE: usize = 200;
const MOST_MATCHES: usize = 100;

// Each pattern has one group.
const TARGET_DEFAULT: &str = r#"\bTARGET(?:ARCH|PLATFORM)=["']?([\w/$]+)"#;
const GOARCH_VALUE: &str = r#"\bGOARCH[= ]["']?([\w$]+)"#;
const STAGE_START: &str = r"(?im)^\s*(FROM)\s";
const TARGETARCH_USE: &str = r"\$\{?(TARGETARCH)";
const TARGETARCH_DECLARATION: &str = r"(?im)^[ \t]*ARG\b.*\b(TARGETARCH)";
const GO_BUILD: &str = r"\b(go build)\b";
const CROSS_COMPILATION: &str = r"\b(GOARCH|xx-go)\b";

/// A place in the file that would explain the wrong executable.
struct Suspect {
    offset: usize,
    /// Reads as the rest of a sentence that starts with the line.
    mistake: &'static str,
    remedy: &'static str,
}

/// The cause, and its remedy.
pub fn find(dockerfile: &Dockerfile, platform: &Platform) -> Option<(String, &'static str)> {
    let text = dockerfile.text.as_str();
    let parsed = parse_dockerfile::parse(text).ok()?;
    let stages: Vec<Stage> = parsed.stages().collect();
    let suspect = fixed_base(&stages, platform)
        .or_else(|| default_target(&parsed.instructions, text, platform))
        .or_else(|| fixed_goarch(text, platform))
        .or_else(|| stages.iter().find_map(|stage| ignored_target(stage, text)))?;

    let lines_before = text.get(..suspect.offset)?.matches('\n').count();
    let line = text.lines().nth(lines_before)?.trim();
    let cause = format!(
        "{}, line {}: `{}` {}.",
        dockerfile.name,
        lines_before + 1,
        clip(line, LONGEST_QUOTED_LINE),
        suspect.mistake
    );
    Some((cause, suspect.remedy))
}

/// The image's base is for the builder's platform, or for one that is spelt out.
fn fixed_base(stages: &[Stage], platform: &Platform) -> Option<Suspect> {
    let stage = stage_with_final_base(stages)?;
    let flag = platform_flag(stage)?;
    let is_fixed = flag.contains("BUILD") || names_other_architecture(flag, platform);
    is_fixed.then_some(Suspect {
        offset: start_of(stage),
        mistake: "gives every platform the same base",
        remedy: "Take --platform off the stage that becomes the image.",
    })
}

/// The last stage may continue an earlier one, and then has its platform.
fn stage_with_final_base<'a, 'b, 'c>(stages: &'a [Stage<'b, 'c>]) -> Option<&'a Stage<'b, 'c>> {
    let (mut stage, earlier_stages) = stages.split_last()?;
    for earlier in earlier_stages.iter().rev() {
        if let Some((_, name)) = &earlier.from.as_
            && name.value.eq_ignore_ascii_case(&stage.from.image.value)
        {
            stage = earlier;
        }
    }
    Some(stage)
}

/// As in `ARG TARGETARCH=amd64`.
fn default_target(
    instructions: &[Instruction],
    text: &str,
    platform: &Platform,
) -> Option<Suspect> {
    let declarations = instructions
        .iter()
        .filter_map(|instruction| match instruction {
            Instruction::Arg(arg) => Some(arg.arguments.span.clone()),
            _ => None,
        });
    let default = declarations
        .flat_map(|declaration| matches(TARGET_DEFAULT, text, declaration))
        .find(|default| names_other_architecture(default.group, platform))?;
    Some(Suspect {
        offset: default.offset,
        mistake: "sets a default, which wins over the value that BuildKit supplies",
        remedy: "Write plain `ARG TARGETARCH`, with no default.",
    })
}

/// As in `GOARCH=amd64 go build`.
fn fixed_goarch(text: &str, platform: &Platform) -> Option<Suspect> {
    let setting = matches(GOARCH_VALUE, text, 0..text.len())
        .into_iter()
        .find(|setting| names_other_architecture(setting.group, platform))?;
    Some(Suspect {
        offset: setting.offset,
        mistake: "builds every platform for one architecture",
        remedy: "Declare `ARG TARGETARCH`, and use GOARCH=$TARGETARCH.",
    })
}

/// The stage never learns which architecture it is to build for.
fn ignored_target(stage: &Stage, text: &str) -> Option<Suspect> {
    let remedy = "Declare `ARG TARGETARCH` in that stage, and build with GOARCH=$TARGETARCH.";
    let extent = extent_of(stage, text);
    let first = |pattern: &str| matches(pattern, text, extent.clone()).into_iter().next();

    if let Some(usage) = first(TARGETARCH_USE) {
        let is_undeclared = first(TARGETARCH_DECLARATION).is_none();
        return is_undeclared.then_some(Suspect {
            offset: usage.offset,
            mistake: "uses TARGETARCH, which is empty in a stage that does not declare it",
            remedy,
        });
    }
    let build = first(GO_BUILD)?;
    let builds_for_builder = platform_flag(stage).is_some() && first(CROSS_COMPILATION).is_none();
    builds_for_builder.then_some(Suspect {
        offset: build.offset,
        mistake: "runs on the builder's platform with no GOARCH",
        remedy,
    })
}

/// `value` is an architecture or a platform. One with a variable in it may come to anything.
fn names_other_architecture(value: &str, platform: &Platform) -> bool {
    !value.contains('$') && !value.split('/').any(|part| part == platform.architecture)
}

/// The value of `FROM --platform`.
fn platform_flag<'a>(stage: &'a Stage) -> Option<&'a str> {
    let mut flags = stage.from.options.iter();
    let flag = flags.find(|flag| flag.name.value == "platform")?;
    Some(&flag.value.as_ref()?.value)
}

fn start_of(stage: &Stage) -> usize {
    stage.from.from.span.start
}

/// From the stage's own `FROM` to the next one.
fn extent_of(stage: &Stage, text: &str) -> Range<usize> {
    let start = start_of(stage);
    match matches(STAGE_START, text, start..text.len()).as_slice() {
        [_own, next, ..] => start..next.offset,
        _ => start..text.len(),
    }
}

struct Match<'a> {
    /// Of the whole match, in the file.
    offset: usize,
    group: &'a str,
}

/// The matches of `pattern` in a part of the file, outside comments.
fn matches<'a>(pattern: &str, text: &'a str, part: Range<usize>) -> Vec<Match<'a>> {
    let Ok(pattern) = Regex::new(pattern) else {
        return Vec::new();
    };
    let Some(within) = text.get(part.clone()) else {
        return Vec::new();
    };
    let found = pattern.captures_iter(within).filter_map(|captures| {
        Some(Match {
            offset: part.start + captures.get(0)?.start(),
            group: captures.get(1)?.as_str(),
        })
    });
    found
        .filter(|found| !is_in_comment(text, found.offset))
        .take(MOST_MATCHES)
        .collect()
}

fn is_in_comment(text: &str, offset: usize) -> bool {
    let line_so_far = text[..offset].rsplit('\n').next().unwrap_or_default();
    line_so_far.trim_start().starts_with('#')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cause(text: &str) -> Option<String> {
        let dockerfile = Dockerfile {
            name: "Dockerfile".into(),
            text: text.into(),
        };
        let (cause, _remedy) = find(&dockerfile, &"linux/arm64".parse().unwrap())?;
        Some(cause)
    }

    const BUILDER: &str = "FROM --platform=$BUILDPLATFORM golang AS build\n";

    #[test]
    fn each_usual_cause_is_found_on_its_line() {
        for (rest, expected) in [
            (
                "ARG TARGETOS\nARG TARGETARCH=amd64\nRUN GOARCH=$TARGETARCH go build\nFROM scratch",
                "line 3: `ARG TARGETARCH=amd64` sets",
            ),
            (
                "RUN CGO_ENABLED=0 \\\n  GOARCH=amd64 go build\nFROM scratch",
                "line 3: `GOARCH=amd64 go build` builds",
            ),
            (
                "FROM --platform=${BUILDPLATFORM} alpine",
                "line 2: `FROM --platform=${BUILDPLATFORM} alpine` gives",
            ),
            (
                "FROM build",
                "line 1: `FROM --platform=$BUILDPLATFORM golang AS build` gives",
            ),
            (
                "RUN GOARCH=${TARGETARCH} go build\nFROM scratch\nARG TARGETARCH",
                "line 2: `RUN GOARCH=${TARGETARCH} go build` uses",
            ),
            ("RUN go build\nFROM scratch", "line 2: `RUN go build` runs"),
        ] {
            let found = cause(&format!("{BUILDER}{rest}")).unwrap_or_default();
            assert!(found.contains(expected), "{rest}: {found}");
        }
    }

    #[test]
    fn a_sound_dockerfile_is_not_blamed() {
        let rest =
            "# not GOARCH=amd64\nARG TARGETARCH\nRUN GOARCH=$TARGETARCH go build\nFROM scratch";
        assert_eq!(cause(&format!("{BUILDER}{rest}")), None);
        assert_eq!(cause("not a Dockerfile"), None);
    }
}
