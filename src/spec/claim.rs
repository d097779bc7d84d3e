//! A value that the release is expected to have, and where that expectation comes from.

use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Claim<T> {
    pub value: T,
    pub origin: Origin,
    /// The user stands behind it, so a contradiction fails. One that is only inferred warns.
    pub is_asserted: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    ExpectVersionOption,
    RevisionOption,
    /// The tag that is being judged.
    OwnTag(String),
    /// A version tag that the same command writes, or reads the image from.
    OtherTag(String),
    GitTag(String),
    VersionLabel,
    RevisionLabel,
}

impl<T> Claim<T> {
    pub fn asserted(value: T, origin: Origin) -> Self {
        Self {
            value,
            origin,
            is_asserted: true,
        }
    }

    pub fn inferred(value: T, origin: Origin) -> Self {
        Self {
            value,
            origin,
            is_asserted: false,
        }
    }
}

/// Such as "1.4.0 (from the tag v1.4.0)".
impl<T: fmt::Display> fmt::Display for Claim<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (from {})", self.value, self.origin)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ExpectVersionOption => f.write_str("--expect-version"),
            Self::RevisionOption => f.write_str("--revision"),
            Self::OwnTag(tag) | Self::OtherTag(tag) => write!(f, "the tag {tag}"),
            Self::GitTag(name) => write!(f, "the git tag {name}"),
            Self::VersionLabel => f.write_str("the version label"),
            Self::RevisionLabel => f.write_str("the revision label"),
        }
    }
}
