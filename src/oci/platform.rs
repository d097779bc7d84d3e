//! Platforms, normalised as containerd does it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Two values are equal exactly when containerd would take them for one platform.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(from = "Spelt")]
pub struct Platform {
    pub os: String,
    pub architecture: String,
    /// Empty for an architecture's baseline, except on 32-bit ARM, which always has one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub variant: String,
}

#[derive(Deserialize)]
struct Spelt {
    #[serde(default, deserialize_with = "super::or_default")]
    os: String,
    #[serde(default, deserialize_with = "super::or_default")]
    architecture: String,
    #[serde(default, deserialize_with = "super::or_default")]
    variant: String,
}

impl From<Spelt> for Platform {
    fn from(spelt: Spelt) -> Self {
        Self::new(&spelt.os, &spelt.architecture, &spelt.variant)
    }
}

impl Platform {
    pub fn new(os: &str, architecture: &str, variant: &str) -> Self {
        let (architecture, mut variant) = (architecture.to_lowercase(), variant.to_lowercase());
        if variant.starts_with(|c: char| c.is_ascii_digit()) {
            variant.insert(0, 'v');
        }
        let (architecture, variant) = match (architecture.as_str(), variant.as_str()) {
            ("i386", _) => ("386", ""),
            ("x86_64" | "x86-64" | "amd64", "v1") => ("amd64", ""),
            ("x86_64" | "x86-64", variant) => ("amd64", variant),
            ("aarch64" | "arm64", "v8" | "v8.0") => ("arm64", ""),
            ("aarch64" | "arm64", "v9.0") => ("arm64", "v9"),
            ("aarch64", variant) => ("arm64", variant),
            ("armhf", _) | ("arm", "") => ("arm", "v7"),
            ("armel", _) => ("arm", "v6"),
            other => other,
        };
        let os = os.to_lowercase().replace("macos", "darwin");
        Self {
            os,
            architecture: architecture.to_owned(),
            variant: variant.to_owned(),
        }
    }

    pub fn is_linux(&self) -> bool {
        self.os == "linux"
    }

    /// Whether it names a machine at all. Attestations are listed as `unknown/unknown`.
    pub fn is_stated(&self) -> bool {
        [&self.os, &self.architecture]
            .iter()
            .all(|part| !part.is_empty() && *part != "unknown")
    }

    /// The variant's number times ten: 82 for `v8.2`.
    pub fn level(&self) -> Option<u32> {
        let number = self.variant.strip_prefix('v')?;
        let (major, minor) = number.split_once('.').unwrap_or((number, "0"));
        Some(u32::from(major.parse::<u8>().ok()?) * 10 + u32::from(minor.parse::<u8>().ok()?))
    }

    /// Whether a node of this platform runs an image made for `image`: a later variant runs an earlier one.
    pub fn runs(&self, image: &Self) -> bool {
        (&self.os, &self.architecture) == (&image.os, &image.architecture)
            && (self.variant == image.variant
                || image.level().unwrap_or(0) < self.level().unwrap_or(0))
    }
}

impl FromStr for Platform {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const SYSTEMS: [&str; 7] = [
            "linux", "windows", "darwin", "freebsd", "netbsd", "openbsd", "wasip1",
        ];
        let is_word = |part: &&str| {
            !part.is_empty()
                && part
                    .chars()
                    .all(|c| c.is_alphanumeric() || "._-".contains(c))
        };
        let parts: Vec<&str> = text.trim().split('/').collect();
        let is_system = |os: &str| SYSTEMS.contains(&os.to_lowercase().as_str()) || os == "wasi";
        match parts[..] {
            [os, architecture] if parts.iter().all(is_word) && is_system(os) => {
                Ok(Self::new(os, architecture, ""))
            }
            [os, architecture, variant] if parts.iter().all(is_word) => {
                Ok(Self::new(os, architecture, variant))
            }
            _ => Err(format!(
                "`{text}` is not a platform; write OS/ARCH[/VARIANT], such as linux/arm64"
            )),
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clip = |part| crate::text::clip(part, 40);
        write!(f, "{}/{}", clip(&self.os), clip(&self.architecture))?;
        if self.variant.is_empty() {
            Ok(())
        } else {
            write!(f, "/{}", clip(&self.variant))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn platform(text: &str) -> Platform {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_normalise_as_containerd_does() {
        for (spelt, normal) in [
            ("linux/arm64/v8", "linux/arm64"),
            ("Linux/aarch64", "linux/arm64"),
            ("linux/x86_64/v1", "linux/amd64"),
            ("linux/amd64/v3", "linux/amd64/v3"),
            ("linux/arm", "linux/arm/v7"),
            ("linux/arm/6", "linux/arm/v6"),
            ("linux/i386", "linux/386"),
        ] {
            assert_eq!(platform(spelt).to_string(), normal);
        }
    }

    #[test]
    fn a_later_variant_runs_an_earlier_one() {
        assert!(platform("linux/amd64/v3").runs(&platform("linux/amd64")));
        assert!(platform("linux/arm/v7").runs(&platform("linux/arm/v6")));
        assert!(!platform("linux/amd64").runs(&platform("linux/amd64/v3")));
        assert!(!platform("linux/arm64").runs(&platform("linux/amd64")));
    }

    #[test]
    fn an_architecture_alone_is_refused() {
        assert!("arm64".parse::<Platform>().is_err() && "arm/v7".parse::<Platform>().is_err());
    }
}
