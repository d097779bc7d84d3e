//! Ranges of versions, with Cargo's operators and any spelling of a version.

use std::cmp::Ordering;
use std::str::FromStr;

use super::numbered::Version;
use crate::text::clip;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Operator {
    Exactly,
    Above,
    AtLeast,
    Below,
    AtMost,
    SameMinor,
    Compatible,
}

/// A longer sign comes before one that it starts with.
const SIGNS: [(&str, Operator); 7] = [
    (">=", Operator::AtLeast),
    ("<=", Operator::AtMost),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("=", Operator::Exactly),
    ("~", Operator::SameMinor),
    ("^", Operator::Compatible),
];
const WILDCARDS: [&str; 3] = ["*", "x", "X"];

#[derive(Debug, Clone)]
struct Condition {
    operator: Operator,
    bound: Version,
}

/// Such as `>=0.2.0, <0.3`. Every condition must hold.
#[derive(Debug, Clone)]
pub struct Range(Vec<Condition>);

impl Range {
    /// As in Cargo, a range takes in a pre-release only if it names one with the same numbers.
    pub fn contains(&self, version: &Version) -> bool {
        let names_its_like = |condition: &Condition| {
            !condition.bound.is_final() && condition.bound.shares_numbers_with(version)
        };
        let is_asked_for = version.is_final() || self.0.iter().any(names_its_like);
        is_asked_for && self.0.iter().all(|condition| condition.holds(version))
    }
}

impl Condition {
    fn holds(&self, version: &Version) -> bool {
        let order = self.compare(version);
        let shares = |count: usize| version.compare_numbers(&self.bound, count).is_eq();
        let (numbers, flavour) = (&self.bound.numbers, &self.bound.suffix.flavour);
        match self.operator {
            Operator::Exactly => order.is_eq() && version.suffix.flavour.starts_with(flavour),
            Operator::Above => order.is_gt(),
            Operator::AtLeast => order.is_ge(),
            Operator::Below => order.is_lt(),
            Operator::AtMost => order.is_le(),
            Operator::SameMinor => order.is_ge() && shares(numbers.len().min(2)),
            Operator::Compatible => {
                let first_nonzero = numbers.iter().position(|number| *number != 0);
                order.is_ge() && shares(first_nonzero.map_or(numbers.len(), |place| place + 1))
            }
        }
    }

    /// `1.4.2` is within the bound `1.4`, which is a series, and `1.4.0.10` is above `1.4.0`.
    fn numbers_that_count(&self, version: &Version) -> usize {
        let spelt = self.bound.numbers.len();
        let is_series = spelt < 3 || self.operator == Operator::Exactly;
        if is_series {
            spelt
        } else {
            spelt.max(version.numbers.len())
        }
    }

    fn compare(&self, version: &Version) -> Ordering {
        let (own, bound) = (&version.suffix, &self.bound.suffix);
        let by_revision = match bound.revision {
            Some(_) => own.revision.cmp(&bound.revision),
            None => Ordering::Equal,
        };
        let by_numbers = version.compare_numbers(&self.bound, self.numbers_that_count(version));
        by_numbers
            .then_with(|| own.stage.cmp(&bound.stage))
            .then(own.commits_since_tag.cmp(&bound.commits_since_tag))
            .then(by_revision)
    }

    fn parse(text: &str) -> Option<Self> {
        let signed = SIGNS
            .iter()
            .find_map(|(sign, operator)| Some((text.strip_prefix(sign)?, Some(*operator))));
        let (spelt, operator) = signed.unwrap_or((text, None));
        let mut bound = spelt.trim();
        while let Some((before, last)) = bound.rsplit_once('.')
            && WILDCARDS.contains(&last)
        {
            bound = before;
        }
        let usual = if bound == spelt.trim() {
            Operator::Compatible
        } else {
            Operator::Exactly
        };
        let bound = Version::parse(bound).or_else(|| Version::parse_bound(bound))?;
        Some(Self {
            operator: operator.unwrap_or(usual),
            bound,
        })
    }
}

impl FromStr for Range {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if WILDCARDS.contains(&text.trim()) {
            return Ok(Self(Vec::new()));
        }
        let condition = |part: &str| {
            Condition::parse(part.trim()).ok_or_else(|| {
                format!(
                    "`{}` is no condition on a version; write a range as '>=1.2, <2'",
                    clip(part.trim(), 80)
                )
            })
        };
        text.split(',')
            .map(condition)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn contains(range: &str, version: &str) -> bool {
        range
            .parse::<Range>()
            .unwrap()
            .contains(&Version::parse(version).unwrap())
    }

    #[test]
    fn any_spelling_of_a_version_is_in_or_out_of_a_range() {
        assert!(
            contains(">=2026.01", "2026.01")
                && !contains(">=2026.02", "2026.01")
                && contains("<2026", "2025.12")
        );
        assert!(
            contains(">1.4.0.9", "1.4.0.10")
                && contains("1.4.*", "1.4.0.10")
                && contains(">=1.4", "1.4")
        );
        assert!(contains(">=1.5", "1.5.0-ubuntu22.04") && contains("^8", "8.2.1-debian-12-r0"));
        assert!(!contains(">=1", "1.4.0-canary.3") && !contains(">=1", "1.4.0-9-gabc1234"));
        assert!(contains(">1.4.0-r1", "1.4.0-r2") && !contains("=1.4.0-r1", "1.4.0-r2"));
        assert!(contains(">1.4.0", "1.4.0.10") && !contains("<=1.4.0", "1.4.0.10"));
        assert!(contains("=1.4.0-alpine", "1.4.0-alpine") && !contains("=1.4.0-alpine", "1.4.0"));
    }

    #[test]
    fn a_bad_range_names_the_part_that_is_wrong() {
        assert!(
            ">=1, soon"
                .parse::<Range>()
                .unwrap_err()
                .starts_with("`soon` is no condition")
        );
        assert!("".parse::<Range>().is_err() && ">=1 <2".parse::<Range>().is_err());
    }

    const FULL: &str = r"[0-2]\.[0-2]\.[0-2](-(alpha|rc)\.[12])?";
    const PARTIAL: &str = r"[0-2](\.[0-2])?(\.\*)?";

    proptest! {
        #[test]
        fn a_range_means_what_it_means_to_cargo(
            range in proptest::string::string_regex(&format!(
                "(>=|<=|>|<|=|~|\\^|)({FULL}|{PARTIAL})(, <{FULL})?")).unwrap(),
            version in FULL,
        ) {
            let theirs: semver::VersionReq = range.parse().unwrap();
            // Cargo has no single rule for a pre-release beside a bound that leaves numbers out.
            let is_partial = theirs.comparators[0].patch.is_none();
            prop_assume!(!(is_partial && version.contains('-')));
            prop_assert_eq!(contains(&range, &version), theirs.matches(&version.parse().unwrap()));
        }
    }
}
