//! Bounds on what a release may make relproof read or hold, each well above what real images bring.

use std::fmt;
use std::str::FromStr;

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    ManifestSize,
    ConfigSize,
    AttestationSize,
    IndexDepth,
    IndexWidth,
    Layers,
    Entries,
    UnpackedSize,
    NameLength,
    PaxSize,
    ChartSize,
    PolicySize,
    PolicyDepth,
    Tags,
}

/// Name and default of each limit, in the order of the enum.
const TABLE: [(Limit, &str, u64); 14] = [
    (Limit::ManifestSize, "manifest-size", 4 * MIB),
    (Limit::ConfigSize, "config-size", 8 * MIB),
    (Limit::AttestationSize, "attestation-size", 32 * MIB),
    (Limit::IndexDepth, "index-depth", 8),
    (Limit::IndexWidth, "index-width", 512),
    (Limit::Layers, "layers", 512),
    (Limit::Entries, "entries", 2_000_000),
    (Limit::UnpackedSize, "unpacked-size", 64 * GIB),
    (Limit::NameLength, "name-length", 8 * KIB),
    (Limit::PaxSize, "pax-size", MIB),
    (Limit::ChartSize, "chart-size", 100 * MIB),
    (Limit::PolicySize, "policy-size", MIB),
    (Limit::PolicyDepth, "policy-depth", 64),
    (Limit::Tags, "tags", 100_000),
];

impl Limit {
    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits([u64; TABLE.len()]);

impl Default for Limits {
    fn default() -> Self {
        Self(TABLE.map(|(_, _, default)| default))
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
#[error("over the {name} limit of {}; raise it with --limit {name}={}", Amount(*.max), Amount(.max.saturating_mul(2)), name = .limit.name())]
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
        let (limit, ..) = TABLE
            .iter()
            .find(|(_, known, _)| *known == name)
            .ok_or_else(|| {
                format!(
                    "there is no limit `{name}`; the limits are {}",
                    TABLE.map(|(_, name, _)| name).join(", ")
                )
            })?;
        let (digits, unit) = UNITS
            .iter()
            .find_map(|(suffix, unit)| Some((value.strip_suffix(suffix)?, *unit)))
            .unwrap_or((value, 1));
        let amount = digits
            .parse::<u64>()
            .ok()
            .and_then(|count| count.checked_mul(unit));
        Ok(Self(
            *limit,
            amount.ok_or_else(|| {
                format!("`{value}` is not a whole number, alone or with KiB, MiB or GiB")
            })?,
        ))
    }
}

const UNITS: [(&str, u64); 3] = [("GiB", GIB), ("MiB", MIB), ("KiB", KIB)];

struct Amount(u64);

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match UNITS
            .iter()
            .find(|(_, unit)| self.0 > 0 && self.0.is_multiple_of(*unit))
        {
            Some((suffix, unit)) => write!(f, "{}{suffix}", self.0 / unit),
            None => write!(f, "{}", self.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_the_order_of_the_enum() {
        assert!(
            TABLE
                .iter()
                .enumerate()
                .all(|(place, (limit, ..))| *limit as usize == place)
        );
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
