//! A release of Kubernetes.

use std::fmt;
use std::str::FromStr;

use crate::version::Version;

/// Such as 1.34. A patch release changes no API.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct KubeVersion {
    pub(super) minor: u32,
}

impl FromStr for KubeVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let version = Version::parse(text).filter(|version| version.spelt_number(0) == Some("1"));
        let minor = version.and_then(|version| version.spelt_number(1)?.parse().ok());
        let minor = minor.ok_or("write a version of Kubernetes, such as 1.34")?;
        Ok(Self { minor })
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)
    }
}
