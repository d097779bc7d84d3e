//! Results that say the same thing, as when one unreadable layer leaves a dozen checks unknown.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::phrases::{for_targets, in_image};
use crate::check_id::CheckId;
use crate::report::{Finding, Outcome};
use crate::text::list;

pub struct Group<'a> {
    /// It speaks for the rest.
    pub first: &'a Finding,
    checks: Vec<CheckId>,
    pub platforms: Vec<&'a str>,
}

/// What the results of one group have in common.
#[derive(PartialEq, Eq, Hash)]
struct Saying<'a> {
    outcome: Outcome,
    message: &'a str,
    image: Option<&'a str>,
    targets: &'a [String],
    details: Vec<(&'static str, &'a str)>,
}

impl<'a> Saying<'a> {
    fn of(finding: &'a Finding) -> Self {
        // Checks that are unknown for one reason may each suggest a remedy of their own.
        let details = match finding.outcome {
            Outcome::Unknown => Vec::new(),
            _ => finding.details(),
        };
        Self {
            outcome: finding.outcome,
            message: &finding.message,
            image: finding.image.as_deref(),
            targets: &finding.targets,
            details,
        }
    }
}

/// The results that neither passed nor were skipped, with the most serious first.
pub fn notable(results: &[Finding]) -> Vec<Group<'_>> {
    let mut groups: Vec<Group> = Vec::new();
    let mut places: HashMap<Saying, usize> = HashMap::new();
    for finding in results.iter().filter(|finding| finding.is_notable()) {
        let place = *places.entry(Saying::of(finding)).or_insert(groups.len());
        match groups.get_mut(place) {
            Some(group) => group.add(finding),
            None => groups.push(Group::new(finding)),
        }
    }
    groups.sort_by_key(|group| Reverse(group.first.outcome));
    groups
}

impl<'a> Group<'a> {
    fn new(first: &'a Finding) -> Self {
        Self {
            first,
            checks: vec![first.check],
            platforms: first.platform.as_deref().into_iter().collect(),
        }
    }

    fn add(&mut self, finding: &'a Finding) {
        if !self.checks.contains(&finding.check) {
            self.checks.push(finding.check);
        }
        if let Some(platform) = finding.platform.as_deref()
            && !self.platforms.contains(&platform)
        {
            self.platforms.push(platform);
        }
    }

    /// Such as "start.command and 3 more".
    pub fn checks(&self) -> String {
        match &self.checks[..] {
            [first, rest @ ..] if rest.len() > 1 => format!("{first} and {} more", rest.len()),
            few => list(few),
        }
    }

    /// Such as " on linux/arm64 for example.com/app:1.4.0", or nothing for the whole release.
    pub fn place(&self) -> String {
        let mut place = in_image(self.first);
        if !self.platforms.is_empty() {
            place += &format!(" on {}", list(&self.platforms));
        }
        place + &for_targets(self.first)
    }
}
