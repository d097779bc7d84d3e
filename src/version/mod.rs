//! Versions as projects spell them: the one place that parses, orders and classifies them.

mod commit;
mod name;
mod numbered;
mod range;
mod suffix;
mod tag;

pub use self::commit::Commit;
pub use self::name::VersionName;
pub use self::numbered::{Version, same_spelling};
pub use self::numbered::{bare, same_spelling as same};
pub use self::range::Range;
pub use self::tag::{Fit, TagShape, fit, releases_among};

/// A full version: three numbers, then anything that semantic versioning allows. Calendar versions may pad with zeros.
pub fn parse(text: &str) -> Option<semver::Version> {
    let text = bare(text).replacen('_', "+", 1);
    let (numbers, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let [major, minor, patch] = <[u64; 3]>::try_from(numbers_of(numbers)?).ok()?;
    semver::Version::parse(&format!("{major}.{minor}.{patch}{suffix}")).ok()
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

pub fn is_in_series(version: &semver::Version, series: &[u64]) -> bool {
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
