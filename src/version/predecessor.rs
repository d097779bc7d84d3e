//! The release whose users upgrade to a version.

use super::numbered::Version;
use super::series::Series;
use super::tag::TagShape;

/// The highest of a repository's releases below this one, of the same flavour. A pre-release
/// counts only where no final one is below, and `alpine3.19` for `alpine3.20` only where that has
/// no release below. `own_tag` may say which flavour the version is.
pub fn predecessor<'a, 't>(
    version: &Version,
    own_tag: Option<&str>,
    releases: &'a [(Version, &'t str)],
) -> Option<&'a (Version, &'t str)> {
    let flavour = match own_tag.map(|tag| (tag, TagShape::of(tag))) {
        _ if !version.flavour().is_empty() => version.flavour(),
        Some((_, TagShape::Full(spelt))) => spelt.flavour(),
        Some((tag, _)) => Series::of_tag(tag).flavour(releases),
        None => String::new(),
    };
    let earlier = releases.iter().filter(|(other, _)| {
        other.is_older_than(version)
            && without_numbers(&other.flavour()) == without_numbers(&flavour)
            && other.is_by_calendar() == version.is_by_calendar()
            && !other.is_placeholder()
    });
    earlier.max_by_key(|(other, _)| (other.flavour() == flavour, other.is_final(), other))
}

fn without_numbers(flavour: &str) -> String {
    flavour.replace(|c: char| c.is_ascii_digit() || c == '.', "")
}

/// Whether the step is one at which semantic versioning lets things break.
pub fn announces_break(before: &Version, after: &Version) -> bool {
    let significant = if after.number(0) == 0 { 2 } else { 1 };
    before.compare_numbers(after, significant).is_lt() || !before.is_final()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::version::releases_among;

    fn version(text: &str) -> Version {
        Version::parse(text).unwrap()
    }

    #[test]
    fn the_predecessor_is_the_highest_lower_release_of_the_same_sort() {
        let tags = "latest 1 1.3 0.0.0-edge 0.1.0-rc.1 0.1.0-rc.2 1.2.9 v1.3.0 1.3.1-rc.1 1.10.0 \
                    1.3.0-alpine 1.3.2-alpine 1.3.0-9-gabc1234 2026.01.05 2026.02.01 \
                    1.2.0-py3.11 1.3.0-py3.12";
        let tags: Vec<String> = tags.split(' ').map(String::from).collect();
        let releases = releases_among(&tags);
        for (own, tag, expected) in [
            ("1.4.0", "1.4.0", Some("v1.3.0")),
            ("1.4.0-rc.2", "1.4.0-rc.2", Some("v1.3.0")),
            ("1.3.0", "latest", Some("1.2.9")),
            ("2.0.0", "2.0.0", Some("1.10.0")),
            ("1.4.0", "1.4.0-alpine", Some("1.3.2-alpine")),
            ("1.4.0", "alpine", Some("1.3.2-alpine")),
            ("1.4.0", "1.4.0-debian", None),
            ("1.4.0", "1.4.0-py3.11", Some("1.2.0-py3.11")),
            ("1.4.0", "1.4.0-py3.13", Some("1.3.0-py3.12")),
            ("0.1.0", "0.1.0", Some("0.1.0-rc.2")),
            ("0.1.0-rc.1", "0.1.0-rc.1", None),
            ("2026.02.01", "2026.02.01", Some("2026.01.05")),
            ("2026.01.05", "2026.01.05", None),
        ] {
            let found = predecessor(&version(own), Some(tag), &releases);
            assert_eq!(found.map(|(_, tag)| *tag), expected, "{own} as {tag}");
        }
    }

    #[test]
    fn a_new_major_announces_a_break_and_below_one_a_new_minor() {
        for (before, after, expected) in [
            ("1.9.0", "2.0.0", true),
            ("0.9.3", "1.0.0", true),
            ("0.3.9", "0.4.0", true),
            ("1.0.0-rc.1", "1.0.0", true),
            ("1.3.0", "1.4.0", false),
            ("0.3.0", "0.3.1", false),
            ("2.0.0", "1.9.0", false),
        ] {
            let announces = announces_break(&version(before), &version(after));
            assert_eq!(announces, expected, "{before} to {after}");
        }
    }
}
