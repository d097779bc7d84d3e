//! The policy's levels and waivers, applied to results.

use jiff::civil::Date;

use crate::check_id::CheckId;
use crate::policy::Rules;
use crate::policy::format::{Level, Waiver};
use crate::report::{Finding, Judgement, Outcome};
use crate::text::glob;

pub(super) const TURNED_OFF: &str = "the policy turns it off";

/// Nothing but `off` changes an unknown result: a waiver excuses what was seen, not what was never read.
pub fn settle(results: Vec<Finding>, rules: &Rules, today: Date) -> Vec<Finding> {
    let is_for_this_tag = |waiver: &&Waiver| {
        waiver.tags.is_empty()
            || waiver
                .tags
                .iter()
                .any(|pattern| rules.tag.iter().any(|tag| glob(pattern, tag)))
    };
    let waivers: Vec<&Waiver> = rules
        .policy
        .waivers
        .iter()
        .filter(is_for_this_tag)
        .collect();
    let expiry = |waiver: &Waiver| {
        waiver
            .expires
            .as_ref()
            .map(|day| day.0)
            .filter(|day| *day < today)
    };
    let complaint = |waiver: &&Waiver| {
        let mut of_check = results
            .iter()
            .filter(|finding| finding.check.as_str() == waiver.check);
        let finding = match expiry(waiver) {
            Some(day) => {
                Judgement::warned(format!("the waiver of {} expired on {day}", waiver.check))
                    .remedy("Mend the cause, or renew the waiver.")
            }
            None if of_check.clone().next().is_none() => return None,
            None if of_check
                .any(|finding| covers(waiver, finding) || finding.outcome == Outcome::Unknown) =>
            {
                return None;
            }
            None => Judgement::warned(format!("the waiver of {} is unused", waiver.check))
                .remedy("Take it out of the policy."),
        };
        Some(finding.by(CheckId::PolicyWaivers))
    };
    let mut complaints: Vec<Finding> = waivers.iter().filter_map(complaint).collect();
    if complaints.is_empty() && !waivers.is_empty() {
        complaints.push(
            Judgement::passed("each waiver is in date and in use").by(CheckId::PolicyWaivers),
        );
    }

    let mut settled: Vec<Finding> = Vec::new();
    for mut finding in results.into_iter().chain(complaints) {
        let level = rules
            .level(finding.check)
            .filter(|_| finding.check.is_adjustable());
        let waiver = waivers
            .iter()
            .find(|waiver| expiry(waiver).is_none() && covers(waiver, &finding));
        match (level, waiver, finding.outcome) {
            (Some(Level::Off), ..)
                if settled
                    .last()
                    .is_some_and(|last| last.check == finding.check) =>
            {
                continue;
            }
            (Some(Level::Off), ..) => finding = Judgement::skipped(TURNED_OFF).by(finding.check),
            (_, Some(waiver), _) => {
                (finding.outcome, finding.waiver) = (Outcome::Waived, Some(waiver.reason.clone()))
            }
            (Some(Level::Fail), None, Outcome::Warned) => finding.outcome = Outcome::Failed,
            (Some(Level::Warn), None, Outcome::Failed) => finding.outcome = Outcome::Warned,
            _ => {}
        }
        settled.push(finding);
    }
    settled
}

fn covers(waiver: &Waiver, finding: &Finding) -> bool {
    waiver.check == finding.check.as_str()
        && matches!(finding.outcome, Outcome::Failed | Outcome::Warned)
        && waiver
            .platform
            .as_ref()
            .is_none_or(|platform| Some(platform.0.to_string()) == finding.platform)
        && waiver.path.as_ref().is_none_or(|pattern| {
            finding
                .path
                .as_ref()
                .is_some_and(|path| glob(pattern, path))
        })
}
