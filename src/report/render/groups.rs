//! Results that say the same thing, as when one unreadable layer leaves a dozen checks unknown.

use std::cmp::Reverse;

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

/// The results that neither passed nor were skipped, with the most serious first.
pub fn notable(results: &[Finding]) -> Vec<Group<'_>> {
    let mut groups: Vec<Group> = Vec::new();
    for finding in results.iter().filter(|finding| finding.is_notable()) {
        match groups.iter_mut().find(|group| group.says_the_same(finding)) {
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

    fn says_the_same(&self, finding: &Finding) -> bool {
        let first = self.first;
        if first.outcome != finding.outcome || first.message != finding.message {
            return false;
        }
        if first.targets != finding.targets || first.image != finding.image {
            return false;
        }
        first.outcome == Outcome::Unknown || first.details() == finding.details()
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
