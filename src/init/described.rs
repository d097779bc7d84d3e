//! A release that has been verified with no policy, as a draft sees it.

use std::path::Path;

use super::project::Project;
use crate::check_id::CheckId;
use crate::oci::Name;
use crate::report::{Finding, Outcome};
use crate::verify::{Verified, VerifiedImage, VerifiedTarget};

pub struct Described<'a> {
    pub name: Name,
    pub verified: &'a Verified,
    pub project: Option<&'a Project>,
    /// Where the policy will be.
    pub folder: &'a Path,
}

impl<'a> Described<'a> {
    pub fn target(&self) -> &'a VerifiedTarget {
        self.verified.first_target()
    }

    pub fn version(&self) -> Option<&'a str> {
        self.target()
            .target
            .version
            .as_ref()
            .map(|claim| claim.value.as_str())
    }

    /// The main image and its companions. One that was found and is of another commit is none, and
    /// neither is one that does not take the main image's tag.
    pub fn images(&self) -> Vec<VerifiedImage<'a>> {
        let belongs = |image: &VerifiedImage| {
            let title = Some(image.spec.title());
            let mut doubts = self.complaints(|check| check == CheckId::LabelsCompanions);
            if image.spec.role.is_declared() {
                let tag = image.spec.source.tag();
                tag == self.verified.spec.images[0].source.tag() || tag == self.target().target.tag
            } else {
                !doubts.any(|finding| finding.image == title)
            }
        };
        self.verified.images().filter(belongs).collect()
    }

    /// What these checks say against the release, which a policy's rules could turn into failures.
    pub fn complaints(
        &self,
        is_wanted: impl Fn(CheckId) -> bool,
    ) -> impl Iterator<Item = &'a Finding> {
        let results = self.target().results.iter();
        results
            .filter(move |finding| finding.outcome >= Outcome::Warned && is_wanted(finding.check))
    }

    /// With the release's own version as a placeholder, so that it holds for the next one too.
    pub fn for_any_version(&self, text: &str) -> String {
        match self.target().target.numbered_version() {
            Some(version) => replace_whole(text, version.as_str(), "{version}"),
            None => text.to_owned(),
        }
    }

    /// The same for a path or a URL, which may also name the series, as `release-1.4` does.
    pub fn place_for_any_version(&self, place: &str) -> String {
        let place = self.for_any_version(place);
        let version = self.target().target.numbered_version();
        match version.and_then(|version| version.spelt_number(0).zip(version.spelt_number(1))) {
            Some((major, minor)) => {
                replace_whole(&place, &format!("{major}.{minor}"), "{major}.{minor}")
            }
            None => place,
        }
    }
}

/// Only where the version is not part of a longer number, as `1.4.0` is of `11.4.0`.
fn replace_whole(text: &str, version: &str, placeholder: &str) -> String {
    let mut replaced = text.to_owned();
    for (start, _) in text.rmatch_indices(version) {
        let end = start + version.len();
        let has_digit_before = text[..start]
            .trim_end_matches('.')
            .ends_with(|c: char| c.is_ascii_digit());
        let has_digit_after = text[end..]
            .trim_start_matches('.')
            .starts_with(|c: char| c.is_ascii_digit());
        if !has_digit_before && !has_digit_after {
            replaced.replace_range(start..end, placeholder);
        }
    }
    replaced
}
