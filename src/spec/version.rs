//! The one answer to "which version is this?".
//!
//! For each target, the first of these that there is:
//!
//! 1. `--expect-version`.
//! 2. Nothing, in a channel that has no versions.
//! 3. Its own tag, in a channel whose tags spell the version.
//! 4. A version tag among the other targets, unless the image states another version.
//! 5. The image's label or annotation.
//! 6. For a floating tag, the plain release's tag that the image is promoted from.

use super::claim::{Claim, Origin};
use super::options::Options;
use crate::oci::Source;
use crate::policy::VersionSource;
use crate::version::{Fit, TagShape, Version, VersionName, fit};

/// All that says which version a release is. It is the same for every target.
#[derive(Debug)]
pub struct VersionClues<'a> {
    /// From `--expect-version`.
    expected: Option<&'a VersionName>,
    /// From the image's label or annotation.
    stated: Option<&'a Version>,
    /// The plainest of the final tags that name a release.
    plainest_version_tag: Option<&'a str>,
    /// Whether the user stands behind the tags, with `--as`, `--to` or a policy.
    tags_are_asserted: bool,
}

impl<'a> VersionClues<'a> {
    pub fn new(options: &'a Options, stated: Option<&'a Version>, has_policy: bool) -> Self {
        let mut clues = Self {
            expected: options.version.as_ref(),
            stated,
            plainest_version_tag: None,
            tags_are_asserted: has_policy || !options.final_names.is_empty(),
        };
        let tags = options
            .final_names
            .iter()
            .filter_map(|name| name.tag.as_deref());
        let version_tags = tags.filter(|tag| TagShape::of(tag).release(clues.known()).is_some());
        clues.plainest_version_tag = version_tags.min_by_key(|tag| {
            let is_short = matches!(TagShape::of(tag), TagShape::Short(_));
            (is_short, tag.len(), *tag)
        });
        clues
    }

    pub fn stated(&self) -> Option<&'a Version> {
        self.stated
    }

    /// The version as the user or the image gives it, whatever any tag spells.
    fn known(&self) -> Option<&'a Version> {
        self.expected
            .and_then(VersionName::numbered)
            .or(self.stated)
    }

    /// As `known`, or else a version tag that shows `tag` to be its series, as `2026.01.3` does
    /// `2026.01`.
    pub fn for_choosing_channel(&self, tag: &str) -> Option<Version> {
        let of_version_tag = || {
            Version::parse(self.plainest_version_tag?)
                .filter(|version| fit(tag, version) == Fit::Series)
        };
        self.known().cloned().or_else(of_version_tag)
    }

    /// The final tag that names this release, unless the image is known to be another.
    pub fn releases_tag(&self) -> Option<&'a str> {
        let tag = self.plainest_version_tag?;
        self.known()
            .is_none_or(|known| fit(tag, known) == Fit::Own)
            .then_some(tag)
    }

    /// The version that a target with this tag is held to.
    pub fn claim(&self, tag: Option<&str>, source: VersionSource) -> Option<Claim<VersionName>> {
        if let Some(expected) = self.expected {
            return Some(Claim::asserted(
                expected.clone(),
                Origin::ExpectVersionOption,
            ));
        }
        match (source, tag) {
            (VersionSource::None, _) => None,
            (VersionSource::Tag, Some(tag)) => Some(Claim {
                value: self.spelt_by(tag),
                origin: Origin::OwnTag(tag.to_owned()),
                is_asserted: self.tags_are_asserted,
            }),
            (VersionSource::Tag | VersionSource::Label, _) => self.of_release(),
        }
    }

    /// The version for a tag that spells none.
    pub fn of_release(&self) -> Option<Claim<VersionName>> {
        if let Some(tag) = self.releases_tag() {
            return Some(Claim::asserted(
                self.spelt_by(tag),
                Origin::OtherTag(tag.to_owned()),
            ));
        }
        let stated = VersionName::Numbered(self.stated?.clone());
        Some(Claim::inferred(stated, Origin::VersionLabel))
    }

    /// The tag `1.4.0-alpine` on an image labelled 1.4.0 is a flavour of the release 1.4.0.
    fn spelt_by(&self, tag: &str) -> VersionName {
        let spelt = VersionName::new(tag);
        match (spelt.numbered(), self.stated) {
            (Some(own), Some(stated)) if own.is_flavour_of(stated) => {
                VersionName::Numbered(stated.clone())
            }
            _ => spelt,
        }
    }
}

/// A candidate's tag may have any suffix, so only a plain one counts.
pub fn of_present_tag(source: &Source) -> Option<Claim<VersionName>> {
    let tag = source.tag()?;
    let version = Version::parse(&tag)
        .filter(|version| version.is_full_and_plain() && !version.is_placeholder())?;
    Some(Claim::inferred(
        VersionName::Numbered(version),
        Origin::OtherTag(tag),
    ))
}
