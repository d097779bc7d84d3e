//! Platforms, normalised as containerd does it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::text::clip;

/// Without one of these in front, `arm/v7` would pass for a system and an architecture.
const SYSTEMS: [&str; 8] = [
    "linux", "windows", "darwin", "freebsd", "netbsd", "openbsd", "wasi", "wasip1",
];
/// Of each part that is shown, since an index may hold any text there.
const LONGEST_PART: usize = 40;

/// Two values are equal exactly when containerd would take them for one platform.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(from = "Unnormalised")]
pub struct Platform {
    pub os: String,
    pub architecture: String,
    /// Empty for an architecture's baseline, except on 32-bit ARM, which always has one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub variant: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Unnormalised {
    os: String,
    architecture: String,
    variant: String,
}

impl From<Unnormalised> for Platform {
    fn from(fields: Unnormalised) -> Self {
        Self::new(&fields.os, &fields.architecture, &fields.variant)
    }
}

impl Platform {
    pub fn new(os: &str, architecture: &str, variant: &str) -> Self {
        let architecture = architecture.to_lowercase();
        let mut variant = variant.to_lowercase();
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
        let is_stated = |part: &str| !part.is_empty() && part != "unknown";
        is_stated(&self.os) && is_stated(&self.architecture)
    }

    /// The variant's number times ten: 82 for `v8.2`.
    pub fn level(&self) -> Option<u32> {
        let number = self.variant.strip_prefix('v')?;
        let (major, minor) = number.split_once('.').unwrap_or((number, "0"));
        let major: u8 = major.parse().ok()?;
        let minor: u8 = minor.parse().ok()?;
        Some(u32::from(major) * 10 + u32::from(minor))
    }

    /// Whether a node of this platform runs an image made for `image`: a later variant runs an
    /// earlier one.
    pub fn runs(&self, image: &Self) -> bool {
        if self.os != image.os || self.architecture != image.architecture {
            return false;
        }
        let is_later = self.level().unwrap_or(0) > image.level().unwrap_or(0);
        self.variant == image.variant || is_later
    }
}

impl FromStr for Platform {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Vec<&str> = text.trim().split('/').collect();
        let are_words = parts.iter().all(|part| is_word(part));
        match parts[..] {
            [os, architecture] if are_words && is_system(os) => Ok(Self::new(os, architecture, "")),
            [os, architecture, variant] if are_words => Ok(Self::new(os, architecture, variant)),
            _ => Err(format!(
                "`{text}` is not a platform; write OS/ARCH[/VARIANT], such as linux/arm64"
            )),
        }
    }
}

fn is_word(part: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || "._-".contains(c);
    !part.is_empty() && part.chars().all(is_allowed)
}

fn is_system(os: &str) -> bool {
    SYSTEMS.contains(&os.to_lowercase().as_str())
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |part| clip(part, LONGEST_PART);
        write!(f, "{}/{}", shown(&self.os), shown(&self.architecture))?;
        if !self.variant.is_empty() {
            write!(f, "/{}", shown(&self.variant))?;
        }
        Ok(())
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
