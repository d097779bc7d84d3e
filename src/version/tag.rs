//! What an image's tag says about its version.

use std::collections::HashSet;

use super::numbered::{Version, same_spelling};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TagShape {
    /// Three numbers or more, which name one release.
    Full(Version),
    /// One or two numbers. `1.4` is a series for the image 1.4.2, and the release 1.4's own tag.
    Short(Version),
    /// Such as `latest`, a commit, a build's number or a date.
    Other,
}

impl TagShape {
    pub fn of(tag: &str) -> Self {
        match Version::parse(tag) {
            Some(version) if version.numbers.len() >= 3 => Self::Full(version),
            Some(version) if !version.is_date() => Self::Short(version),
            _ => Self::Other,
        }
    }

    /// The release that the tag names, if it names one and not a series. Only a short tag depends
    /// on `own`, the image's version. Where that is unknown, `2026.01` is a release and `1.4` is
    /// not.
    pub fn release(&self, own: Option<&Version>) -> Option<&Version> {
        match (self, own) {
            (Self::Full(spelt), _) => Some(spelt),
            (Self::Short(spelt), Some(own)) if own.numbers == spelt.numbers => Some(spelt),
            (Self::Short(spelt), None) if spelt.is_year_and_month() => Some(spelt),
            _ => None,
        }
    }
}

/// Such as `latest`, which follows the releases.
pub fn is_floating_word(tag: &str) -> bool {
    matches!(tag, "latest" | "stable")
}

/// Such as `edge`, which follows a branch.
pub fn is_edge_word(tag: &str) -> bool {
    matches!(tag, "edge" | "main" | "master" | "nightly")
}

/// How a tag stands to an image's version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// It spells that version, perhaps adding a flavour or leaving out build metadata.
    Own,
    /// It spells a series that the version is in.
    Series,
    /// It spells another version or series.
    Wrong,
    /// It says nothing about the version.
    Silent,
}

pub fn fit(tag: &str, version: &Version) -> Fit {
    let Some(spelt) = Version::parse(tag) else {
        return Fit::Silent;
    };
    let is_short = spelt.numbers.len() < 3;
    // A date tag may say when any version was built.
    if is_short && spelt.is_date() && !version.is_date() {
        return Fit::Silent;
    }
    let keeps_suffix = spelt.suffix.flavour.starts_with(&version.suffix.flavour)
        && !spelt.suffix.spells_another_build_than(&version.suffix);
    if is_short && spelt.numbers.len() < version.numbers.len() {
        let is_within = spelt.shares_numbers_with(version)
            && !spelt.suffix.is_other_flavour_than(&version.suffix);
        return if is_within { Fit::Series } else { Fit::Wrong };
    }
    if same_spelling(tag, version.as_str()) || (spelt.is_same_release(version) && keeps_suffix) {
        Fit::Own
    } else {
        Fit::Wrong
    }
}

/// The tags of a repository that name releases, oldest first. A tag of two numbers is one unless
/// a longer tag shows it to be a series. A lone number may count builds, so it never is.
pub fn releases_among(tags: &[String]) -> Vec<(Version, &str)> {
    let mut releases: Vec<(Version, &str)> = tags
        .iter()
        .filter_map(|tag| Some((Version::parse(tag)?, tag.as_str())))
        .collect();
    let longer = releases
        .iter()
        .filter(|(version, _)| version.numbers.len() > 2);
    let series: HashSet<Vec<u64>> = longer
        .map(|(version, _)| version.numbers[..2].to_vec())
        .collect();
    releases
        .retain(|(version, _)| version.numbers.len() >= 2 && !series.contains(&version.numbers));
    releases.sort();
    releases
}

/// The tags that may say which version an image is, the most telling first: the releases from the
/// newest, then the commits after them, and then such as `1.4` beside `1.4.1`. With no `1.4.0`,
/// that is a release if no longer tag holds the same image.
pub fn version_tags(tags: &[String]) -> Vec<(Version, &str)> {
    let releases = releases_among(tags);
    let spelt_in_full: HashSet<&[u64]> = releases
        .iter()
        .filter(|(version, _)| version.number(2) == 0 && version.is_final())
        .map(|(version, _)| &version.numbers[..2])
        .collect();
    let mut short: Vec<(Version, &str)> = tags
        .iter()
        .filter_map(|tag| Some((Version::parse(tag)?, tag.as_str())))
        .filter(|(version, _)| version.numbers.len() == 2)
        .filter(|(version, _)| !spelt_in_full.contains(&version.numbers[..]))
        .filter(|short| releases.binary_search(short).is_err())
        .collect();
    short.sort();
    let (described, released) = releases
        .into_iter()
        .partition(|(version, _)| version.is_after_a_tag());
    let mut telling = [short, described, released].concat();
    telling.retain(|(version, _)| !version.is_placeholder());
    telling.reverse();
    telling
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        Version::parse(text).unwrap()
    }

    #[test]
    fn a_tag_fits_only_its_own_version_or_series() {
        let cases = [
            ("v1.4.0", "1.4.0", Fit::Own),
            ("1.4.0", "1.4.0+b7", Fit::Own),
            ("1.4.0-b7", "1.4.0+b7", Fit::Own),
            ("1.5.0-ubuntu22.04", "1.5.0", Fit::Own),
            ("8.2.1-debian-12-r0", "8.2.1", Fit::Own),
            ("8.2.1-debian-12", "8.2.1-debian-12-r0", Fit::Own),
            ("1.4.0-rc.1-alpine", "1.4.0-rc.1", Fit::Own),
            ("2026.01", "2026.01", Fit::Own),
            ("1.4", "1.4", Fit::Own),
            ("1.4-alpine", "1.4.2", Fit::Series),
            ("1.4", "1.4.2-alpine", Fit::Series),
            ("1.4-alpine", "1.4.2-alpine3.20", Fit::Series),
            ("1.4-alpine3.20", "1.4.2-alpine", Fit::Series),
            ("1.4-alpine", "1.4.2-3abc123", Fit::Series),
            ("1.4.x", "1.4.2-alpine", Fit::Series),
            ("1-stable", "1.4.2-alpine", Fit::Series),
            ("8-debian-12", "8.2.1-debian-12-r0", Fit::Series),
            ("1.4-alpine", "1.4.2-ubuntu22.04", Fit::Wrong),
            ("1.4-ubuntu24.04", "1.4.2-ubuntu22.04", Fit::Wrong),
            ("1", "1.4", Fit::Series),
            ("1.4", "1.4.0.10", Fit::Series),
            ("1.5.0-ubuntu22.04", "1.4.0", Fit::Wrong),
            ("8.2.1-debian-12-r1", "8.2.1-debian-12-r0", Fit::Wrong),
            ("1.4.0", "1.4.0-debug", Fit::Wrong),
            ("1.4.0", "1.4.0-canary.3", Fit::Wrong),
            ("1.4.0-canary.3", "1.4.0", Fit::Wrong),
            ("1.4.0", "1.4.0-9-gabc1234", Fit::Wrong),
            ("1.4.0.10", "1.4.0", Fit::Wrong),
            ("1.4.0_b8", "1.4.0+b7", Fit::Wrong),
            ("1.4.0-b8", "1.4.0+b7", Fit::Wrong),
            ("2026.02", "2026.01", Fit::Wrong),
            ("1.4", "1.40.0", Fit::Wrong),
            ("20260106", "20260105", Fit::Wrong),
            ("20260106", "1.4.0", Fit::Silent),
            ("latest", "1.4.0", Fit::Silent),
            ("812", "1.4.0", Fit::Silent),
        ];
        for (tag, own, expected) in cases {
            assert_eq!(fit(tag, &version(own)), expected, "{tag} for {own}");
        }
    }

    #[test]
    fn a_short_tag_is_a_release_only_for_an_image_of_that_very_version() {
        let is_release = |tag: &str, own: Option<&str>| {
            TagShape::of(tag)
                .release(own.map(version).as_ref())
                .is_some()
        };
        assert!(
            is_release("1.4", Some("1.4"))
                && is_release("2026.01", None)
                && is_release("1.4.0.10", None)
        );
        assert!(!is_release("1.4", Some("1.4.0")) && !is_release("1.4", None));
        assert!(!is_release("2026.01", Some("2026.01.3")));
    }

    #[test]
    fn series_and_counts_are_not_among_a_repositorys_releases() {
        let tags = ["latest", "1.10.0", "1.10", "1", "1.9", "7", "1.10.0-rc.1"].map(String::from);
        let releases: Vec<&str> = releases_among(&tags)
            .into_iter()
            .map(|(_, tag)| tag)
            .collect();
        assert_eq!(releases, ["1.9", "1.10.0-rc.1", "1.10.0"]);
    }

    #[test]
    fn a_releases_own_tag_tells_more_than_a_later_commits_or_a_short_one() {
        let tags = [
            "1.4",
            "1.4.0",
            "1.4.0-1-gabc1234",
            "1.5",
            "1.5.1",
            "0.0.0-edge",
        ]
        .map(String::from);
        let telling: Vec<&str> = version_tags(&tags)
            .into_iter()
            .map(|(_, tag)| tag)
            .collect();
        assert_eq!(telling, ["1.5.1", "1.4.0", "1.4.0-1-gabc1234", "1.5"]);
    }
}
