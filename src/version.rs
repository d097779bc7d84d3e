//! Release versions and commit ids as tags, labels and users spell them.

use std::fmt;
use std::str::FromStr;

use semver::Version;

/// The version without a leading `v`.
pub fn bare(version: &str) -> &str {
    version
        .strip_prefix(['v', 'V'])
        .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        .unwrap_or(version)
}

/// A tag cannot hold `+`, so publishers write `_` (Helm) or `-` (Docker's metadata action) in its place.
pub fn same(a: &str, b: &str) -> bool {
    let (a, b) = (bare(a), bare(b));
    let as_tag = |version: &str, tag: &str| {
        version.replace('+', "_") == tag || version.replace('+', "-") == tag
    };
    a == b || as_tag(a, b) || as_tag(b, a)
}

/// A full version: three numbers, then anything that semantic versioning allows. Calendar versions may pad with zeros.
pub fn parse(text: &str) -> Option<Version> {
    let text = bare(text).replacen('_', "+", 1);
    let (numbers, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let [major, minor, patch] = <[u64; 3]>::try_from(numbers_of(numbers)?).ok()?;
    Version::parse(&format!("{major}.{minor}.{patch}{suffix}")).ok()
}

/// The numbers of a floating tag such as `0.2`, `v1` or `1.4-alpine`.
pub fn series(tag: &str) -> Option<Vec<u64>> {
    let numbers = bare(tag).split('-').next()?;
    // A long number is a date or a build count.
    numbers_of(numbers).filter(|numbers| matches!(numbers[..], [0..100] | [0..10_000, _]))
}

/// `1.4.0-alpine` is a flavour of `1.4.0`, and `1.4.0-rc.1` is not.
pub fn is_flavour_of(tag: &str, version: &str) -> bool {
    const EARLY: [&str; 7] = ["rc", "alpha", "beta", "pre", "dev", "snapshot", "nightly"];
    let suffix = bare(tag)
        .strip_prefix(bare(version))
        .and_then(|rest| rest.strip_prefix('-'));
    suffix.is_some_and(|suffix| {
        suffix.starts_with(char::is_alphabetic)
            && !EARLY
                .iter()
                .any(|word| suffix.to_lowercase().starts_with(word))
    })
}

pub fn is_in_series(version: &Version, series: &[u64]) -> bool {
    [version.major, version.minor].starts_with(series)
}

fn numbers_of(text: &str) -> Option<Vec<u64>> {
    text.split('.')
        .map(|part| {
            part.bytes()
                .all(|b| b.is_ascii_digit())
                .then(|| part.parse().ok())?
        })
        .collect()
}

/// A git object id, whole or abbreviated, in lower case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit(String);

impl Commit {
    /// Whether `text` names this commit, when either may be abbreviated.
    pub fn is_named_by(&self, text: &str) -> bool {
        text.trim()
            .parse()
            .is_ok_and(|other: Self| self.0.starts_with(&other.0) || other.0.starts_with(&self.0))
    }

    pub fn is_whole(&self) -> bool {
        matches!(self.0.len(), 40 | 64)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..7]
    }
}

impl FromStr for Commit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if (7..=64).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_hexdigit()) {
            Ok(Self(text.to_ascii_lowercase()))
        } else {
            Err("a commit is seven or more hex digits, as `git rev-parse HEAD` prints".into())
        }
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_version_are_the_same() {
        assert!(
            same("v1.4.0", "1.4.0")
                && same("1.4.0+b7", "1.4.0_b7")
                && same("1.4.0-b7", "v1.4.0+b7")
        );
        assert!(!same("1.4.0", "1.4.0-rc.1") && !same("1.10", "1.1") && !same("vedge", "edge"));
    }

    #[test]
    fn full_versions_are_told_from_series() {
        assert_eq!(
            parse("v2026.01.5-rc.1").unwrap().to_string(),
            "2026.1.5-rc.1"
        );
        assert_eq!(
            (parse("1.4"), series("v1.4-alpine")),
            (None, Some(vec![1, 4]))
        );
        assert_eq!(
            (series("1.4.0"), series("812"), series("latest")),
            (None, None, None)
        );
    }

    #[test]
    fn a_commit_is_named_by_a_prefix_of_seven_or_more() {
        let commit: Commit = "B229115aa".parse().unwrap();
        assert!(commit.is_named_by("b229115") && commit.is_named_by("b229115aabb"));
        assert!(
            !commit.is_named_by("b22911")
                && !commit.is_named_by("")
                && !commit.is_named_by("b229115aa-dirty")
        );
    }
}
