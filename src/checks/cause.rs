//! The line of a Dockerfile that most likely gave a platform the wrong executable.

use parse_dockerfile::{Instruction, Stage};
use regex_lite::Regex;

use crate::oci::Platform;
use crate::release::Dockerfile;
use crate::text::clip;

/// A place in the file, what is wrong there, and the remedy.
type Suspect = (usize, &'static str, &'static str);

/// The cause, and its remedy.
pub fn find(dockerfile: &Dockerfile, platform: &Platform) -> Option<(String, &'static str)> {
    let text = dockerfile.text.as_str();
    let parsed = parse_dockerfile::parse(text).ok()?;
    let stages: Vec<Stage> = parsed.stages().collect();
    let is_other = |value: &str| {
        !value.contains('$') && !value.split('/').any(|part| part == platform.architecture)
    };
    let (offset, why, remedy) = fixed_base(&stages, is_other)
        .or_else(|| default_target(&parsed.instructions, text, is_other))
        .or_else(|| fixed_goarch(text, is_other))
        .or_else(|| stages.iter().find_map(|stage| unused_target(stage, text)))?;
    let number = text.get(..offset)?.matches('\n').count() + 1;
    let line = text.lines().nth(number - 1)?.trim();
    Some((
        format!(
            "{}, line {number}: `{}` {why}.",
            dockerfile.name,
            clip(line, 200)
        ),
        remedy,
    ))
}

/// The matches of `pattern` in a part of the file, outside comments, each with its offset and its first group.
fn matches<'a>(
    pattern: &str,
    text: &'a str,
    part: std::ops::Range<usize>,
) -> Vec<(usize, &'a str)> {
    let (Ok(pattern), Some(within)) = (Regex::new(pattern), text.get(part.clone())) else {
        return Vec::new();
    };
    let is_comment = |offset: usize| {
        text[..offset]
            .rsplit('\n')
            .next()
            .is_some_and(|before| before.trim_start().starts_with('#'))
    };
    let found = pattern
        .captures_iter(within)
        .filter_map(|found| Some((part.start + found.get(0)?.start(), found.get(1)?.as_str())));
    found
        .filter(|(offset, _)| !is_comment(*offset))
        .take(100)
        .collect()
}

fn platform_flag<'a>(stage: &'a Stage) -> Option<&'a str> {
    Some(
        &stage
            .from
            .options
            .iter()
            .find(|flag| flag.name.value == "platform")?
            .value
            .as_ref()?
            .value,
    )
}

fn fixed_base(stages: &[Stage], is_other: impl Fn(&str) -> bool) -> Option<Suspect> {
    let mut stage = stages.last()?;
    // The last stage may continue an earlier one, and then has its platform.
    for earlier in stages.iter().rev().skip(1) {
        if earlier
            .from
            .as_
            .as_ref()
            .is_some_and(|(_, name)| name.value.eq_ignore_ascii_case(&stage.from.image.value))
        {
            stage = earlier;
        }
    }
    platform_flag(stage)
        .filter(|value| value.contains("BUILD") || is_other(value))
        .map(|_| {
            (
                stage.from.from.span.start,
                "gives every platform the same base",
                "Take --platform off the stage that becomes the image.",
            )
        })
}

fn default_target(
    instructions: &[Instruction],
    text: &str,
    is_other: impl Fn(&str) -> bool,
) -> Option<Suspect> {
    let arguments = instructions
        .iter()
        .filter_map(|instruction| match instruction {
            Instruction::Arg(arg) => Some(arg.arguments.span.clone()),
            _ => None,
        });
    let mut defaults = arguments
        .flat_map(|span| matches(r#"\bTARGET(?:ARCH|PLATFORM)=["']?([\w/$]+)"#, text, span));
    defaults
        .find(|(_, value)| is_other(value))
        .map(|(offset, _)| {
            (
                offset,
                "sets a default, which wins over the value that BuildKit supplies",
                "Write plain `ARG TARGETARCH`, with no default.",
            )
        })
}

fn fixed_goarch(text: &str, is_other: impl Fn(&str) -> bool) -> Option<Suspect> {
    let found = matches(r#"\bGOARCH[= ]["']?([\w$]+)"#, text, 0..text.len())
        .into_iter()
        .find(|(_, value)| is_other(value));
    found.map(|(offset, _)| {
        (
            offset,
            "builds every platform for one architecture",
            "Declare `ARG TARGETARCH`, and use GOARCH=$TARGETARCH.",
        )
    })
}

fn unused_target(stage: &Stage, text: &str) -> Option<Suspect> {
    let start = stage.from.from.span.start;
    let end = matches(r"(?im)^\s*(FROM)\s", text, start..text.len())
        .get(1)
        .map_or(text.len(), |(offset, _)| *offset);
    let first = |pattern: &str| {
        matches(pattern, text, start..end)
            .first()
            .map(|(offset, _)| *offset)
    };
    let remedy = "Declare `ARG TARGETARCH` in that stage, and build with GOARCH=$TARGETARCH.";
    match (
        first(r"\$\{?(TARGETARCH)"),
        first(r"(?im)^[ \t]*ARG\b.*\b(TARGETARCH)"),
        first(r"\b(go build)\b"),
    ) {
        (Some(used), None, _) => Some((
            used,
            "uses TARGETARCH, which is empty in a stage that does not declare it",
            remedy,
        )),
        (None, _, Some(build))
            if platform_flag(stage).is_some() && first(r"\b(GOARCH|xx-go)\b").is_none() =>
        {
            Some((
                build,
                "runs on the builder's platform with no GOARCH",
                remedy,
            ))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cause(text: &str) -> Option<String> {
        find(
            &Dockerfile {
                name: "Dockerfile".into(),
                text: text.into(),
            },
            &"linux/arm64".parse().unwrap(),
        )
        .map(|(cause, _)| cause)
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
        assert_eq!(
            cause(&format!(
                "{BUILDER}# not GOARCH=amd64\nARG TARGETARCH\nRUN GOARCH=$TARGETARCH go build\nFROM scratch"
            )),
            None
        );
        assert_eq!(cause("not a Dockerfile"), None);
    }
}
