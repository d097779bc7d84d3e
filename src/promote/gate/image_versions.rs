//! All that says which version the image is.

use crate::fault::{Fault, Result};
use crate::promote::request::TagRequest;
use crate::promote::standing::Standing;
use crate::verify::{Verified, VerifiedImage};
use crate::version::{Fit, Version, VersionName, fit};

/// A tag must fit every one of them, whereas only one is needed to tell forward from back.
pub struct ImageVersions<'a> {
    /// By its labels or annotations.
    pub stated: &'a [Version],
    /// Why it may state more.
    pub unread: Option<&'a Fault>,
    /// By `--expect-version`.
    pub expected: Option<&'a Version>,
    /// The version that this target is held to.
    pub claimed: Option<&'a Version>,
    /// By a version tag that holds it already.
    pub tagged: &'a Result<Option<Version>>,
    /// By the tag that it is promoted from. This counts only to number a rebuild.
    pub of_source: Option<Version>,
}

impl<'a> ImageVersions<'a> {
    pub fn of(
        request: &TagRequest<'a>,
        image: VerifiedImage<'a>,
        verified: &'a Verified,
        standing: &'a Standing,
    ) -> Self {
        let statements = &image.image.statements;
        let source_tag = image.spec.source.tag();
        Self {
            stated: &statements.versions,
            unread: statements.unread.as_ref(),
            expected: verified
                .spec
                .options
                .version
                .as_ref()
                .and_then(VersionName::numbered),
            claimed: request.verified.target.numbered_version(),
            tagged: standing.tagged_version(image.spec),
            of_source: source_tag.and_then(|tag| Version::parse(&tag)),
        }
    }

    /// Where the platforms disagree, the oldest counts.
    pub fn for_ordering(&self) -> Option<&'a Version> {
        self.stated.iter().min().or(self.claimed).or(self.of_tag())
    }

    /// The version of a tag that holds it already, unless that is a candidate's or a series'.
    pub fn released_as(&self) -> Option<&'a Version> {
        let tagged = self.of_tag()?;
        let is_series = self
            .claimed
            .is_some_and(|claimed| fit(tagged.as_str(), claimed) == Fit::Series);
        (tagged.is_final() && !is_series).then_some(tagged)
    }

    fn of_tag(&self) -> Option<&'a Version> {
        self.tagged.as_ref().ok()?.as_ref()
    }
}
