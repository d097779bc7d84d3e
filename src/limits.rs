//! Bounds on what a release may make relproof read or hold, each well above what real images bring.

use std::str::FromStr;

use strum::{EnumCount, VariantArray};

use crate::text::list;

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
/// The largest first.
const UNITS: [(&str, u64); 3] = [("GiB", GIB), ("MiB", MIB), ("KiB", KIB)];

/// Each is shown, and written after `--limit`, in kebab case.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, EnumCount, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Limit {
    ManifestSize,
    ConfigSize,
    AttestationSize,
    /// Of one release.
    Images,
    IndexDepth,
    IndexWidth,
    Layers,
    Entries,
    UnpackedSize,
    NameLength,
    PaxSize,
    /// Of a shell script that is read to see what it runs.
    ScriptSize,
    ChartSize,
    /// Of a classic Helm repository's `index.yaml`.
    ChartIndexSize,
    /// That are looked at in a registry, to find one by its appVersion.
    ChartVersions,
    PolicySize,
    PolicyDepth,
    /// Of evidence, a Dockerfile, values or manifests.
    FileSize,
    Tags,
    /// That match one pattern.
    Branches,
    /// Of a container that a proof runs in Docker.
    ContainerMemory,
    ContainerProcesses,
}

/// What a limit is a number of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Measure {
    Bytes,
    Count,
}

impl Limit {
    fn measure(self) -> Measure {
        match self {
            Self::ManifestSize
            | Self::ConfigSize
            | Self::AttestationSize
            | Self::UnpackedSize
            | Self::NameLength
            | Self::PaxSize
            | Self::ScriptSize
            | Self::ChartSize
            | Self::ChartIndexSize
            | Self::PolicySize
            | Self::FileSize
            | Self::ContainerMemory => Measure::Bytes,
            Self::Images
            | Self::IndexDepth
            | Self::IndexWidth
            | Self::Layers
            | Self::Entries
            | Self::ChartVersions
            | Self::PolicyDepth
            | Self::Tags
            | Self::Branches
            | Self::ContainerProcesses => Measure::Count,
        }
    }

    /// As it is written after `--limit`: a size with the largest unit that divides it.
    fn spell(self, number: u64) -> String {
        let has_unit = self.measure() == Measure::Bytes && number > 0;
        let mut units = UNITS.into_iter();
        match units.find(|(_, unit)| has_unit && number.is_multiple_of(*unit)) {
            Some((suffix, unit)) => format!("{}{suffix}", number / unit),
            None => number.to_string(),
        }
    }

    fn default_max(self) -> u64 {
        match self {
            Self::ManifestSize => 4 * MIB,
            Self::ConfigSize => 8 * MIB,
            Self::AttestationSize => 32 * MIB,
            Self::Images => 128,
            Self::IndexDepth => 8,
            Self::IndexWidth => 512,
            Self::Layers => 512,
            Self::Entries => 2_000_000,
            Self::UnpackedSize => 64 * GIB,
            Self::NameLength => 8 * KIB,
            Self::PaxSize => MIB,
            Self::ScriptSize => 256 * KIB,
            Self::ChartSize => 100 * MIB,
            Self::ChartIndexSize => 128 * MIB,
            Self::ChartVersions => 2000,
            Self::PolicySize => MIB,
            Self::PolicyDepth => 64,
            Self::FileSize => 64 * MIB,
            Self::Tags => 100_000,
            Self::Branches => 256,
            Self::ContainerMemory => 2 * GIB,
            Self::ContainerProcesses => 2000,
        }
    }
}

/// The most that each limit allows, in the order of the enum.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits([u64; Limit::COUNT]);

impl Default for Limits {
    fn default() -> Self {
        Self(std::array::from_fn(|i| Limit::VARIANTS[i].default_max()))
    }
}

impl Limits {
    pub fn get(&self, limit: Limit) -> u64 {
        self.0[limit as usize]
    }

    #[must_use]
    pub fn with(mut self, limit: Limit, max: u64) -> Self {
        self.0[limit as usize] = max;
        self
    }

    pub fn check(&self, limit: Limit, value: u64) -> Result<(), Exceeded> {
        if value > self.get(limit) {
            Err(self.exceeded(limit))
        } else {
            Ok(())
        }
    }

    pub fn exceeded(&self, limit: Limit) -> Exceeded {
        Exceeded {
            limit,
            max: self.get(limit),
        }
    }
}

/// Reads as the end of a sentence: "the manifest is {exceeded}".
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "over the {limit} limit of {}; raise it with --limit {limit}={}",
    .limit.spell(*.max),
    .limit.spell(.max.saturating_mul(2).max(1))
)]
pub struct Exceeded {
    pub limit: Limit,
    pub max: u64,
}

/// One `NAME=VALUE` from the command line.
#[derive(Debug, Clone, Copy)]
pub struct Setting(pub Limit, pub u64);

impl FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text
            .split_once('=')
            .ok_or("write NAME=VALUE, such as manifest-size=16MiB")?;
        let limit: Limit = name.parse().map_err(|_| {
            let known = list(Limit::VARIANTS);
            format!("there is no limit `{name}`; the limits are {known}")
        })?;
        let max = parse_amount(value).ok_or_else(|| match limit.measure() {
            Measure::Bytes => {
                format!("`{value}` is not a whole number, alone or with KiB, MiB or GiB")
            }
            Measure::Count => format!("`{value}` is not a whole number"),
        })?;
        Ok(Self(limit, max))
    }
}

/// A count may have a unit too, though none is ever suggested for it.
fn parse_amount(text: &str) -> Option<u64> {
    for (suffix, unit) in UNITS {
        if let Some(digits) = text.strip_suffix(suffix) {
            return digits.parse::<u64>().ok()?.checked_mul(unit);
        }
    }
    text.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_starts_at_its_own_default() {
        for limit in Limit::VARIANTS {
            assert_eq!(Limits::default().get(*limit), limit.default_max());
        }
    }

    #[test]
    fn the_remedy_is_an_option_that_raises_the_limit() {
        let message = Limits::default()
            .check(Limit::ManifestSize, 5 * MIB)
            .unwrap_err()
            .to_string();
        assert_eq!(
            message,
            "over the manifest-size limit of 4MiB; raise it with --limit manifest-size=8MiB"
        );
        let Setting(limit, max) = message.rsplit(' ').next().unwrap().parse().unwrap();
        assert_eq!(
            Limits::default()
                .with(limit, max)
                .check(Limit::ManifestSize, 5 * MIB),
            Ok(())
        );
    }

    #[test]
    fn a_count_is_never_given_a_unit_of_size() {
        let message = |limits: Limits| limits.exceeded(Limit::Layers).to_string();
        assert!(message(Limits::default()).ends_with("of 512; raise it with --limit layers=1024"));
        let none = Limits::default().with(Limit::Layers, 0);
        assert!(message(none).ends_with("layers=1"));
        let complaint = "layers=many".parse::<Setting>().unwrap_err();
        assert_eq!(complaint, "`many` is not a whole number");
    }

    #[test]
    fn a_count_may_be_written_with_a_unit() {
        let Setting(_, max) = "layers=1KiB".parse().unwrap();
        assert_eq!(max, 1024);
    }

    #[test]
    fn a_bad_setting_names_the_cause() {
        assert!(
            "size=1"
                .parse::<Setting>()
                .unwrap_err()
                .contains("manifest-size")
        );
        assert!(
            "entries=99999999999GiB"
                .parse::<Setting>()
                .unwrap_err()
                .contains("whole number")
        );
    }
}
