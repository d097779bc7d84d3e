//! The releases that a floating tag follows.

use super::numbered::Version;
use super::tag::TagShape;

/// Such as `latest`, `1.4` or `1.4-alpine`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Series {
    pub tag: String,
    /// Those that each of its releases begins with.
    numbers: Vec<u64>,
}

impl Series {
    /// For a tag that spells its numbers as a version does, or has none.
    pub fn of_tag(tag: &str) -> Self {
        match TagShape::of(tag) {
            TagShape::Short(spelt) => Self::new(tag, spelt.numbers),
            TagShape::Full(_) | TagShape::Other => Self::new(tag, Vec::new()),
        }
    }

    pub fn new(tag: &str, numbers: Vec<u64>) -> Self {
        Self {
            tag: tag.to_owned(),
            numbers,
        }
    }

    pub fn has_numbers_of(&self, version: &Version) -> bool {
        version.numbers.starts_with(&self.numbers)
    }

    /// Those of a repository's releases that the tag follows: stable ones, of its own flavour.
    /// A repository may also have tags such as `2026.01.05`, so only versions of `like`'s sort
    /// count.
    pub fn members<'a, 't>(
        &self,
        releases: &'a [(Version, &'t str)],
        like: &Version,
    ) -> Vec<&'a (Version, &'t str)> {
        let flavour = self.flavour(releases);
        let is_member = |version: &Version| {
            version.is_stable()
                && self.has_numbers_of(version)
                && version.flavour() == flavour
                && version.is_by_calendar() == like.is_by_calendar()
        };
        releases
            .iter()
            .filter(|(version, _)| is_member(version))
            .collect()
    }

    /// Empty for the default one. A word such as `alpine` is a flavour only if a release has it.
    pub(super) fn flavour(&self, releases: &[(Version, &str)]) -> String {
        let tag = self.tag.as_str();
        if let Some(spelt) = Version::parse(tag) {
            return spelt.suffix.flavour_of_series();
        }
        if let Some(("latest" | "stable", flavour)) = tag.split_once('-') {
            return flavour.to_ascii_lowercase();
        }
        let flavours = releases.iter().map(|(version, _)| version.flavour());
        let spelt =
            flavours.filter(|flavour| tag == flavour || tag.ends_with(&format!("-{flavour}")));
        spelt.max_by_key(String::len).unwrap_or_default()
    }
}

/// The floating tags that projects commonly have for a release, whether or not this one does.
pub fn usual_series(release: &Version) -> Vec<Series> {
    let suffix = match release.flavour() {
        flavour if flavour.is_empty() => flavour,
        flavour => format!("-{flavour}"),
    };
    let mut all = vec![Series::new(&format!("latest{suffix}"), Vec::new())];
    for count in 1..release.numbers.len().min(3) {
        let spelt: Vec<&str> = (0..count)
            .filter_map(|place| release.spelt_number(place))
            .collect();
        for prefix in ["", "v"] {
            let tag = format!("{prefix}{}{suffix}", spelt.join("."));
            all.push(Series::new(&tag, release.numbers[..count].to_vec()));
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::version::releases_among;

    #[test]
    fn a_tag_follows_the_stable_releases_of_its_numbers_and_its_flavour() {
        let tags = "0.0.0 1.3.9 1.4.0 1.4.1 1.4.2-rc.1 1.4.1-3-gabc1234 1.40.0 2.0.0 2.1.0-alpine \
                    1.4.3-alpine 2.2.0-debian-12-r1 2.2.0-debian-12-r2 3.0.0-beta.1 2026.01.05";
        let tags: Vec<String> = tags.split_whitespace().map(String::from).collect();
        let (releases, like) = (releases_among(&tags), Version::parse("1.4.0").unwrap());
        for (tag, newest) in [
            ("latest", Some("2.0.0")),
            ("lts", Some("2.0.0")),
            ("1", Some("1.40.0")),
            ("v1.4", Some("1.4.1")),
            ("1.4.x", Some("1.4.1")),
            ("1.4-alpine", Some("1.4.3-alpine")),
            ("alpine", Some("2.1.0-alpine")),
            ("latest-debian-12", Some("2.2.0-debian-12-r2")),
            ("latest-ubi", None),
            ("3", None),
            ("0", None),
        ] {
            let members = Series::of_tag(tag).members(&releases, &like);
            assert_eq!(members.last().map(|(_, tag)| *tag), newest, "{tag}");
        }
    }
}
