//! What a release calls its version.

use std::fmt;

use super::numbered::{Version, bare, same_spelling};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum VersionName {
    Numbered(Version),
    /// Such as `edge`, which has no order.
    Word(String),
}

impl VersionName {
    pub fn new(text: &str) -> Self {
        Version::parse(text).map_or_else(|| Self::Word(bare(text).to_owned()), Self::Numbered)
    }

    /// Without a leading `v`.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Numbered(version) => version.as_str(),
            Self::Word(word) => word,
        }
    }

    pub fn numbered(&self) -> Option<&Version> {
        match self {
            Self::Numbered(version) => Some(version),
            Self::Word(_) => None,
        }
    }

    /// Whether a chart with this appVersion is for this release. One chart serves every flavour.
    pub fn is_carried_as(&self, app_version: &str) -> bool {
        let versions = self.numbered().zip(Version::parse(app_version));
        self.is_named_by(app_version)
            || versions.is_some_and(|(own, carried)| own.is_flavour_of(&carried))
    }

    /// Whether a label or a field with this text names the same release, in the same flavour.
    pub fn is_named_by(&self, text: &str) -> bool {
        if same_spelling(self.as_str(), text) {
            return true;
        }
        match (self.numbered(), Version::parse(text)) {
            (Some(own), Some(other)) => {
                own.is_same_release(&other) && own.suffix.flavour == other.suffix.flavour
            }
            _ => false,
        }
    }
}

impl fmt::Display for VersionName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn build_metadata_may_be_left_out_but_not_changed() {
        let is_named = |name: &str, text: &str| VersionName::new(name).is_named_by(text);
        assert!(
            is_named("1.4.0", "v1.4.0+b7")
                && is_named("1.4.0-rc.1", "1.4.0rc1")
                && is_named("edge", "edge")
        );
        assert!(!is_named("1.4.0+b8", "1.4.0+b7") && !is_named("1.4.0", "1.4.0-alpine"));
        assert!(!is_named("1.4.0", "1.4.0-rc.1") && !is_named("1.4.0", "1.4.0.10"));
    }
}
