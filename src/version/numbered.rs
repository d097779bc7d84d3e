//! A version that starts with numbers, and so has an order.

use std::cmp::Ordering;
use std::fmt;
use std::ops::RangeInclusive;

use super::commit::Commit;
use super::suffix::{Stage, Suffix};

const LONGEST_TEXT: usize = 256;
const YEARS: RangeInclusive<u64> = 1990..=2199;
/// Alone, a larger number is a count of builds or a date, and not a major version.
const LARGEST_LONE_MAJOR: u64 = 99;

/// Such as `1.4.0`, `1.4`, `2026.01`, `1.4.0.10`, `1.4.0-rc.1` or `8.2.1-debian-12-r0`.
///
/// It sorts from older to newer, and by spelling where neither is older.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Version {
    text: String,
    pub(super) numbers: Vec<u64>,
    pub(super) suffix: Suffix,
}

/// The text without a leading `v`.
pub fn bare(text: &str) -> &str {
    match text.strip_prefix(['v', 'V']) {
        Some(rest) if rest.starts_with(|c: char| c.is_ascii_digit()) => rest,
        _ => text,
    }
}

/// Whether two texts differ at most in a leading `v`, and in how `+` is written. A tag cannot hold
/// `+`, so publishers write `_` (Helm) or `-` (Docker's metadata action) in its place.
pub fn same_spelling(a: &str, b: &str) -> bool {
    let is_tag_for =
        |tag: &str, text: &str| text.replace('+', "_") == tag || text.replace('+', "-") == tag;
    let (a, b) = (bare(a), bare(b));
    a == b || is_tag_for(a, b) || is_tag_for(b, a)
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let version = Self::parse_date(text).or_else(|| Self::parse_bound(text))?;
        match version.numbers[..] {
            [alone] if alone > LARGEST_LONE_MAJOR && !version.is_date() => None,
            _ => Some(version),
        }
    }

    /// As `parse`, but any lone number will do, as in the range `>=2026`.
    pub(super) fn parse_bound(text: &str) -> Option<Self> {
        let text = bare(text.trim());
        if text.len() > LONGEST_TEXT {
            return None;
        }
        let end = text
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len());
        let digits = text[..end].trim_end_matches('.');
        let rest = &text[digits.len()..];
        let numbers: Vec<u64> = digits
            .split('.')
            .map(|number| number.parse().ok())
            .collect::<Option<_>>()?;
        // `3fa9c1d` is a commit, and not version 3 with a suffix.
        if numbers.len() == 1 && !rest.is_empty() && !rest.starts_with(['-', '+']) {
            return None;
        }
        let suffix = Suffix::parse(rest)?;
        let text = if suffix.build.is_some() && !text.contains('+') {
            text.replacen('_', "+", 1)
        } else {
            text.to_owned()
        };
        Some(Self {
            text,
            numbers,
            suffix,
        })
    }

    /// `2026-01-05` is the number 20260105.
    fn parse_date(text: &str) -> Option<Self> {
        let text = bare(text.trim());
        let lengths: Vec<usize> = text.split('-').map(str::len).collect();
        if !lengths.starts_with(&[4, 2, 2]) {
            return None;
        }
        let version = Self::parse_bound(&text.replacen('-', "", 2))?;
        Some(Self {
            text: text.to_owned(),
            ..version
        })
    }

    /// As it was spelt, without a leading `v`.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// One of its numbers with any leading zero, such as the `01` of `2026.01`.
    pub fn spelt_number(&self, place: usize) -> Option<&str> {
        self.numbers.get(place)?;
        self.text.split(|c: char| !c.is_ascii_digit()).nth(place)
    }

    /// Neither a pre-release nor a commit after a release. A flavour is final.
    pub fn is_final(&self) -> bool {
        self.suffix.stage == Stage::Final && self.suffix.commits_since_tag == 0
    }

    /// A final release, which floating tags follow.
    pub fn is_stable(&self) -> bool {
        self.is_final() && !self.is_placeholder()
    }

    /// Such as `debian-12`, or empty.
    pub(super) fn flavour(&self) -> String {
        self.suffix.flavour.join("-")
    }

    pub fn is_by_calendar(&self) -> bool {
        self.is_date() || YEARS.contains(&self.number(0))
    }

    /// As `git describe` names a commit that has no tag of its own.
    pub fn is_after_a_tag(&self) -> bool {
        self.suffix.commits_since_tag > 0
    }

    /// `abc1234` for `1.4.0-9-gabc1234`.
    pub fn described_commit(&self) -> Option<Commit> {
        let mut parts = self.text.rsplit('-').filter(|_| self.is_after_a_tag());
        parts.find_map(|part| part.strip_prefix('g')?.parse().ok())
    }

    /// Such as `8.2.1-debian-12-r0` or `1.4.0-hotfix.1`.
    pub fn is_rebuild(&self) -> bool {
        self.suffix.revision.is_some()
    }

    /// Whether this is a rebuild of the same release as `other`, which may be another of them.
    pub fn is_rebuild_of(&self, other: &Self) -> bool {
        self.is_rebuild() && self.compare_commits(other).is_eq()
    }

    /// `0.0.0-edge` and its like stand for no version at all.
    pub fn is_placeholder(&self) -> bool {
        self.numbers.iter().all(|number| *number == 0)
    }

    /// Three numbers or more, and at most build metadata after them. A tag of this shape means the
    /// same whatever the image is labelled.
    pub fn is_full_and_plain(&self) -> bool {
        self.numbers.len() >= 3 && self.is_plain()
    }

    /// Only numbers, and at most build metadata after them.
    pub fn is_plain(&self) -> bool {
        self.is_final() && self.suffix.flavour.is_empty() && self.suffix.revision.is_none()
    }

    /// Whether its suffix holds no digit, as in `1.5.0-dev`, and so names no one build.
    pub fn has_unnumbered_suffix(&self) -> bool {
        let suffix = self
            .text
            .trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        !self.is_plain() && !suffix.contains(|c: char| c.is_ascii_digit())
    }

    pub(super) fn is_date(&self) -> bool {
        YEARS.contains(&(self.number(0) / 10_000))
    }

    pub(super) fn is_year_and_month(&self) -> bool {
        self.numbers.len() == 2 && YEARS.contains(&self.number(0))
    }

    /// A number that is left out is 0.
    pub(super) fn number(&self, place: usize) -> u64 {
        self.numbers.get(place).copied().unwrap_or(0)
    }

    /// Compares the first `count` numbers.
    pub(super) fn compare_numbers(&self, other: &Self, count: usize) -> Ordering {
        let own = (0..count).map(|place| self.number(place));
        own.cmp((0..count).map(|place| other.number(place)))
    }

    /// A date as year, month and day, so that `20260105` and `2026.01.06` have an order. Zeros at
    /// the end make no difference, and are left out.
    fn comparable_numbers(&self) -> Vec<u64> {
        let mut numbers = self.numbers.clone();
        if self.is_date() {
            let date = self.number(0);
            numbers.splice(..1, [date / 10_000, date / 100 % 100, date % 100]);
        }
        while numbers.last() == Some(&0) {
            numbers.pop();
        }
        numbers
    }

    fn compare_commits(&self, other: &Self) -> Ordering {
        self.comparable_numbers()
            .cmp(&other.comparable_numbers())
            .then_with(|| self.suffix.stage.cmp(&other.suffix.stage))
            .then(
                self.suffix
                    .commits_since_tag
                    .cmp(&other.suffix.commits_since_tag),
            )
    }

    /// Different flavours, and build metadata, have no order.
    pub fn is_older_than(&self, other: &Self) -> bool {
        let by_rebuild = || self.suffix.compare_rebuilds(&other.suffix);
        self.compare_commits(other).then_with(by_rebuild).is_lt()
    }

    /// Whether this is `plain` with a word after it. What is taken for a flavour may also be a
    /// project's own word for a build that came before the release.
    pub fn adds_a_word_to(&self, plain: &Self) -> bool {
        plain.is_plain() && self.is_same_release(plain) && !self.suffix.flavour.is_empty()
    }

    /// Whether both name one release, in whatever flavour. Either may leave out the build
    /// metadata or the revision.
    pub fn is_same_release(&self, other: &Self) -> bool {
        self.compare_commits(other).is_eq()
            && agree(&self.suffix.revision, &other.suffix.revision)
            && agree(&self.suffix.build, &other.suffix.build)
    }

    /// Whether this is `plainer` with a flavour or a revision added, as `1.4.0-alpine` is `1.4.0`.
    pub fn is_flavour_of(&self, plainer: &Self) -> bool {
        let (own, theirs) = (&self.suffix, &plainer.suffix);
        let adds_revision = own.revision.is_some() && theirs.revision.is_none();
        let adds_something = own.flavour != theirs.flavour || adds_revision;
        self.is_same_release(plainer) && own.flavour.starts_with(&theirs.flavour) && adds_something
    }

    /// Whether the numbers that both spell are the same, whatever follows them.
    pub fn shares_numbers_with(&self, other: &Self) -> bool {
        let count = self.numbers.len().min(other.numbers.len());
        self.compare_numbers(other, count).is_eq()
    }

    /// `1.4.0` for `1.4.0+b7`, and `None` if there is no build metadata to leave out.
    pub fn without_build(&self) -> Option<Self> {
        Self::parse(self.text.split_once('+')?.0)
    }

    /// `8.2.1` for `8.2.1-debian-12-r0`, and `None` if it ends in no flavour or rebuild. A hotfix
    /// is never built from the plain release's commit, so it has no such plainer version.
    pub fn without_flavour(&self) -> Option<Self> {
        if self.suffix.is_patch {
            return None;
        }
        self.text
            .match_indices('-')
            .filter_map(|(end, _)| Self::parse(&self.text[..end]))
            .find(|plainer| self.is_flavour_of(plainer))
    }
}

fn agree<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
    a.is_none() || b.is_none() || a == b
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.compare_commits(other)
            .then(self.suffix.revision.cmp(&other.suffix.revision))
            .then_with(|| self.text.cmp(&other.text))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        Version::parse(text).unwrap_or_else(|| panic!("{text} is a version"))
    }

    #[test]
    fn each_of_these_is_older_than_all_after_it() {
        let oldest_first = "0.0.0-edge 1.4.0-1 1.4.0a1 1.4.0-beta.2 1.4.0-canary.3 \
                            1.4.0-canary.10 1.4.0-rc9 1.4.0-rc.10 1.4.0-rc.10-2-gabc1234 v1.4 \
                            1.4.0-9-gabc1234 1.4.0-10-g0000abc-dirty 1.4.0.9 1.4.0.10 1.4.1+b7 \
                            1.5.0-ubuntu22.04 1.10.0 8.2.1-debian-12-r2 8.2.1-debian-12-r10 \
                            2025.12 2026.01 2026.1.4 20260105 2026-01-06 2026.02";
        let versions: Vec<Version> = oldest_first.split_whitespace().map(version).collect();
        for (place, older) in versions.iter().enumerate() {
            for newer in &versions[place + 1..] {
                assert!(
                    older.is_older_than(newer) && older < newer,
                    "{older} < {newer}"
                );
                assert!(!newer.is_older_than(older), "{newer} > {older}");
            }
        }
    }

    #[test]
    fn flavours_and_builds_of_one_release_have_no_order() {
        let same = [
            "1.4",
            "1.4.0",
            "1.4.0-alpine",
            "1.4.0-ubuntu22.04",
            "1.4.0+b7",
            "1.4.0-debian-12-r3",
            "1.4.0-0-gabc1234",
        ];
        for (a, b) in same.iter().flat_map(|a| same.iter().map(move |b| (a, b))) {
            assert!(!version(a).is_older_than(&version(b)), "{a} {b}");
            assert!(version(a).is_same_release(&version(b)), "{a} {b}");
        }
    }

    #[test]
    fn builds_of_one_flavour_go_by_their_numbers() {
        let older_and_newer = [
            ("debian-11-r5", "debian-12-r0"),
            ("alpine3.20", "alpine3.21"),
            ("build.9", "build.10"),
            ("hotfix.1", "hotfix.2"),
            ("alpine", "alpine-r1"),
            ("SNAPSHOT", "alpha.1"),
        ];
        for (older, newer) in older_and_newer {
            let [older, newer] = [older, newer].map(|suffix| version(&format!("1.4.0-{suffix}")));
            assert!(
                older.is_older_than(&newer) && !newer.is_older_than(&older),
                "{older} < {newer}"
            );
        }
        assert!(!version("1.4.0-main-1abcdef").is_older_than(&version("1.4.0-main-2abcdef")));
    }

    #[test]
    fn a_flavour_is_final_and_a_pre_release_or_later_commit_is_not() {
        let finals = "1.5.0-ubuntu22.04 8.2.1-debian-12-r0 12.0.0-devel-ubi9 16.0.0-ee.0 \
                      1.5.0-pg.16 1.4.0-debug 1.4.0-alpine-edge 1.4.0+rc1 1.4.0_b7 5.1.0.Final \
                      1.4.0.post1 1.4.0-3abc123";
        for text in finals.split_whitespace() {
            assert!(version(text).is_final(), "{text}");
        }
        let others = "1.4.0-develop 1.4.0-canary.3 1.4.0-RC1 1.4.0rc1 1.4.0b2 1.4.0_rc1 \
                      1.4.0~rc1 1.4.0.dev3 1.4.0-SNAPSHOT 1.4.0-M2 1.4.0-alpine-rc.1 \
                      1.4.0-alpine-canary.3 1.4.0-jre-SNAPSHOT 1.4.0-ubi9-nightly \
                      1.4.0-9-gabc1234 1.4.0-0-gabc1234-dirty 1.4-beta";
        for text in others.split_whitespace() {
            assert!(!version(text).is_final(), "{text}");
        }
    }

    #[test]
    fn words_commits_and_counts_are_no_versions() {
        for text in [
            "",
            "edge",
            "v",
            "812",
            "3fa9c1d",
            "1234567",
            "1..2",
            "1.4.0-",
            "1.4.0 beta",
            "1.99999999999999999999",
        ] {
            assert_eq!(Version::parse(text), None, "{text}");
        }
    }

    #[test]
    fn the_spelling_is_kept() {
        assert_eq!(version("v2026.01.05").as_str(), "2026.01.05");
        assert_eq!(version("1.4.0_b7").as_str(), "1.4.0+b7");
        assert!(same_spelling("v1.4.0", "1.4.0") && same_spelling("1.4.0-b7", "v1.4.0+b7"));
        assert!(!same_spelling("1.10", "1.1") && !same_spelling("vedge", "edge"));
    }
}
