//! Git commits as labels and users spell them.

use std::fmt;
use std::str::FromStr;

/// A git object id, whole or abbreviated, in lower case.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Commit(String);

impl Commit {
    /// Whether `text` names this commit, when either may be abbreviated.
    pub fn is_named_by(&self, text: &str) -> bool {
        text.trim()
            .parse()
            .is_ok_and(|other: Self| self.0.starts_with(&other.0) || other.0.starts_with(&self.0))
    }

    pub fn is_whole(&self) -> bool {
        matches!(self.0.len(), 40 | 64)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..7]
    }
}

impl FromStr for Commit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if (7..=64).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_hexdigit()) {
            Ok(Self(text.to_ascii_lowercase()))
        } else {
            Err("a commit is seven or more hex digits, as `git rev-parse HEAD` prints".into())
        }
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commit_is_named_by_a_prefix_of_seven_or_more() {
        let commit: Commit = "B229115aa".parse().unwrap();
        assert!(commit.is_named_by("b229115") && commit.is_named_by("b229115aabb"));
        assert!(
            !commit.is_named_by("b22911")
                && !commit.is_named_by("")
                && !commit.is_named_by("b229115aa-dirty")
        );
    }
}
