//! What follows a version's numbers.
//!
//! Semantic versioning calls every such suffix a pre-release. Image tags also use one for a
//! flavour, as in `1.5.0-alpine`, and for a rebuild, as in `1.5.0-r2`, which are final releases.

use std::cmp::Ordering;

/// Words that mark a pre-release when they come before any flavour.
const PRE_RELEASE_WORDS: [&str; 24] = [
    "alpha",
    "beta",
    "rc",
    "cr",
    "pre",
    "prerelease",
    "preview",
    "dev",
    "develop",
    "development",
    "wip",
    "snapshot",
    "nightly",
    "daily",
    "canary",
    "next",
    "edge",
    "unstable",
    "experimental",
    "insider",
    "insiders",
    "ea",
    "milestone",
    "dirty",
];
/// Words that mark one even after a flavour. In `alpine-edge`, the last word is Alpine's.
const CERTAIN_PRE_RELEASE_WORDS: [&str; 6] =
    ["alpha", "beta", "rc", "canary", "nightly", "snapshot"];
/// These come before every other pre-release, whatever the alphabet says.
const EARLIEST_WORDS: [&str; 2] = ["dev", "snapshot"];
/// Words that mark a series, as in `1.4.x` and `1-stable`, and are no flavour of it.
const SERIES_WORDS: [&str; 5] = ["x", "latest", "stable", "lts", "current"];
/// Revisions that are built from the release's own commit.
const REBUILD_WORDS: [&str; 2] = ["r", "rev"];
/// Revisions that have a commit of their own.
const PATCH_WORDS: [&str; 4] = ["p", "patch", "post", "hotfix"];

/// A run of digits or of letters. Numbers compare by value, so `rc9` comes before `rc10`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Chunk {
    Number(u64),
    Word(String),
}

/// From earlier to later.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    PreRelease(Vec<Chunk>),
    #[default]
    Final,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Suffix {
    pub stage: Stage,
    /// The 9 in `1.4.0-9-gabc1234`, which `git describe` writes for a commit after the tag.
    pub commits_since_tag: u64,
    /// `debian` and `12` in `8.2.1-debian-12-r0`.
    pub flavour: Vec<String>,
    /// The 0 in `8.2.1-debian-12-r0`.
    pub revision: Option<u64>,
    /// Whether the revision changes the source, as `hotfix.1` does.
    pub is_patch: bool,
    /// `b7` in `1.4.0+b7`.
    pub build: Option<String>,
}

impl Suffix {
    /// `text` is all that follows the numbers, with its first separator.
    pub fn parse(text: &str) -> Option<Self> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || ".-+_~".contains(c);
        if !text.chars().all(is_allowed) {
            return None;
        }
        let text = text.to_ascii_lowercase();
        let (text, build) = split_build(&text);
        let mut suffix = Self {
            build: build.map(str::to_owned),
            ..Self::default()
        };
        if text.is_empty() {
            return Some(suffix);
        }
        let text = spell_out_attached_stage(text);
        let text = text.strip_prefix(['-', '.', '_', '~']).unwrap_or(&text);
        let mut parts: Vec<&str> = text.split('-').collect();
        if parts.contains(&"") {
            return None;
        }
        suffix.commits_since_tag = take_git_description(&mut parts);
        for part in parts {
            suffix.add(part);
        }
        Some(suffix)
    }

    /// Orders two builds of one release in one kind of flavour, as `alpine3.20` before `alpine3.21`
    /// and `-r1` before `-r2`. Any others are equal.
    pub fn compare_rebuilds(&self, other: &Self) -> Ordering {
        let (own, theirs) = (self.flavour_chunks(), other.flavour_chunks());
        if !is_alike(&own, &theirs) {
            return Ordering::Equal;
        }
        let revision = |suffix: &Self| suffix.revision.unwrap_or(0);
        own.cmp(&theirs).then(revision(self).cmp(&revision(other)))
    }

    /// A tag cannot hold `+`, so `1.4.0-b8` may be meant for `1.4.0+b8`, and is not for `1.4.0+b7`.
    pub fn spells_another_build_than(&self, other: &Self) -> bool {
        let (Some(build), Some(part)) = (&other.build, self.flavour.get(other.flavour.len()))
        else {
            return false;
        };
        part != build && is_alike(&chunks(part), &chunks(build))
    }

    /// Whether each spells something that the other lacks. `alpine` may stand for `alpine3.20`, and
    /// no flavour at all for the default one.
    pub fn is_other_flavour_than(&self, other: &Self) -> bool {
        let marks_series = |chunk: &Chunk| matches!(chunk, Chunk::Word(word) if SERIES_WORDS.contains(&word.as_str()));
        let (mut own, theirs) = (self.flavour_chunks(), other.flavour_chunks());
        own.retain(|chunk| !marks_series(chunk));
        let says_more = |a: &[Chunk], b: &[Chunk]| a.iter().any(|chunk| !b.contains(chunk));
        says_more(&own, &theirs) && says_more(&theirs, &own)
    }

    /// For a series' tag, in which a word such as `x` or `lts` is no flavour.
    pub fn flavour_of_series(&self) -> String {
        let mut parts = self.flavour.clone();
        parts.retain(|part| !SERIES_WORDS.contains(&part.as_str()));
        parts.join("-")
    }

    fn flavour_chunks(&self) -> Vec<Chunk> {
        let ordered = self.flavour.iter().filter(|part| !is_commit_id(part));
        ordered.flat_map(|part| chunks(part)).collect()
    }

    fn add(&mut self, part: &str) {
        if let Some(revision) = revision_number(part) {
            self.revision = Some(revision);
            self.is_patch = PATCH_WORDS.contains(&split_word(part).0);
        } else if self.is_pre_release_part(part) {
            match &mut self.stage {
                Stage::PreRelease(earlier) => earlier.extend(chunks(part)),
                Stage::Final => self.stage = Stage::PreRelease(chunks(part)),
            }
        } else {
            self.flavour.push(part.to_owned());
        }
    }

    fn is_pre_release_part(&self, part: &str) -> bool {
        let (word, rest) = split_word(part);
        if !self.flavour.is_empty() {
            return CERTAIN_PRE_RELEASE_WORDS.contains(&word);
        }
        if is_commit_id(part) {
            return false;
        }
        let is_milestone = word == "m" && is_number(rest);
        word.is_empty() || is_milestone || PRE_RELEASE_WORDS.contains(&word)
    }
}

/// A tag cannot hold `+`, so Helm writes `_` in its place. `1.4.0_rc1` is a pre-release even so.
fn split_build(text: &str) -> (&str, Option<&str>) {
    if let Some((before, build)) = text.split_once('+') {
        return (before, Some(build));
    }
    match text.split_once('_') {
        Some((before, build)) if !PRE_RELEASE_WORDS.contains(&split_word(build).0) => {
            (before, Some(build))
        }
        _ => (text, None),
    }
}

/// Python writes `1.4.0a1` and `1.4.0b2`, with no separator.
fn spell_out_attached_stage(text: &str) -> String {
    let (word, rest) = split_word(text);
    let is_numbered = rest.starts_with(|c: char| c.is_ascii_digit());
    match word {
        "a" if is_numbered => format!("alpha{rest}"),
        "b" if is_numbered => format!("beta{rest}"),
        _ => text.to_owned(),
    }
}

/// Takes `9-gabc1234` off the end, and gives the 9. A `-dirty` after it goes too.
fn take_git_description(parts: &mut Vec<&str>) -> u64 {
    let clean = parts.strip_suffix(&["dirty"]).unwrap_or(parts);
    let [before @ .., count, commit] = clean else {
        return 0;
    };
    let names_commit = commit.strip_prefix('g').is_some_and(is_hex);
    match count.parse() {
        Ok(count) if names_commit && count > 0 => {
            parts.truncate(before.len());
            count
        }
        // With --long, git describes the tagged commit itself as 0 commits after the tag.
        Ok(_) if names_commit => {
            let described = before.len();
            parts.drain(described..described + 2);
            0
        }
        _ => 0,
    }
}

fn revision_number(part: &str) -> Option<u64> {
    let (word, rest) = split_word(part);
    let rest = rest.strip_prefix('.').unwrap_or(rest);
    if (REBUILD_WORDS.contains(&word) || PATCH_WORDS.contains(&word)) && is_number(rest) {
        rest.parse().ok()
    } else {
        None
    }
}

/// The letters at the start, and the rest.
fn split_word(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_alphabetic());
    text.split_at(end.unwrap_or(text.len()))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_commit_id(part: &str) -> bool {
    part.len() >= 7 && is_hex(part) && !is_number(part)
}

/// Whether they differ at most in their numbers.
fn is_alike(a: &[Chunk], b: &[Chunk]) -> bool {
    let is_pair =
        |(a, b): (&Chunk, &Chunk)| a == b || matches!((a, b), (Chunk::Number(_), Chunk::Number(_)));
    a.len() == b.len() && a.iter().zip(b).all(is_pair)
}

fn chunks(part: &str) -> Vec<Chunk> {
    let mut chunks = Vec::new();
    if EARLIEST_WORDS.contains(&split_word(part).0) {
        chunks.push(Chunk::Word(String::new()));
    }
    for piece in part.split(['.', '_', '~']) {
        for run in piece
            .as_bytes()
            .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
        {
            let run = String::from_utf8_lossy(run);
            chunks.push(
                run.parse()
                    .map_or_else(|_| Chunk::Word(run.to_string()), Chunk::Number),
            );
        }
    }
    chunks
}
