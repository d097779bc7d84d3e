//! The policy's levels and a target's waivers, applied to results.

use jiff::civil::Date;

use crate::check_id::CheckId;
use crate::policy::{Level, Levels, Waiver};
use crate::report::{Finding, Judgement, Outcome};
use crate::text::glob;

/// Nothing but `off` changes an unknown result: a waiver excuses what was seen, and not what was
/// never read.
pub fn settle(
    mut results: Vec<Finding>,
    levels: &Levels,
    waivers: &[Waiver],
    today: Date,
) -> Vec<Finding> {
    let about_waivers = judge_waivers(waivers, &results, today);
    results.extend(
        about_waivers
            .into_iter()
            .map(|judgement| judgement.by(CheckId::PolicyWaivers)),
    );
    results.dedup_by(|next, first| next.check == first.check && levels.is_off(first.check));

    let in_date: Vec<&Waiver> = waivers
        .iter()
        .filter(|waiver| expired_on(waiver, today).is_none())
        .collect();
    results
        .into_iter()
        .map(|finding| adjust(finding, levels, &in_date))
        .collect()
}

fn adjust(mut finding: Finding, levels: &Levels, waivers: &[&Waiver]) -> Finding {
    let waiver = waivers.iter().find(|waiver| covers(waiver, &finding));
    match (levels.of(finding.check), waiver, finding.outcome) {
        (Some(Level::Off), ..) => {
            return Judgement::skipped("the policy turns it off").by(finding.check);
        }
        (_, Some(waiver), _) => {
            finding.outcome = Outcome::Waived;
            finding.waiver = Some(waiver.reason.clone());
        }
        (Some(Level::Fail), None, Outcome::Warned) => finding.outcome = Outcome::Failed,
        (Some(Level::Warn), None, Outcome::Failed) => finding.outcome = Outcome::Warned,
        _ => {}
    }
    finding
}

fn judge_waivers(waivers: &[Waiver], results: &[Finding], today: Date) -> Vec<Judgement> {
    let mut judgements: Vec<Judgement> = waivers
        .iter()
        .filter_map(|waiver| complaint(waiver, results, today))
        .collect();
    if judgements.is_empty() && !waivers.is_empty() {
        judgements.push(Judgement::passed("each waiver is in date and in use"));
    }
    judgements
}

fn complaint(waiver: &Waiver, results: &[Finding], today: Date) -> Option<Judgement> {
    let check = waiver.check;
    if let Some(day) = expired_on(waiver, today) {
        let expired = Judgement::warned(format!("the waiver of {check} expired on {day}"));
        return Some(expired.remedy("Mend the cause, or renew the waiver."));
    }
    // A check that does not apply to this tag, or could not be made, may need it another time.
    let of_check = || results.iter().filter(|finding| finding.check == check);
    let applies = of_check().any(|finding| finding.outcome != Outcome::Skipped);
    let may_be_needed =
        of_check().any(|finding| covers(waiver, finding) || finding.outcome == Outcome::Unknown);
    let unused = || {
        Judgement::warned(format!("the waiver of {check} is unused"))
            .remedy("Take it out of the policy.")
    };
    (applies && !may_be_needed).then(unused)
}

fn expired_on(waiver: &Waiver, today: Date) -> Option<Date> {
    waiver.expires.filter(|last_day| *last_day < today)
}

fn covers(waiver: &Waiver, finding: &Finding) -> bool {
    let is_on_platform = waiver
        .platform
        .as_ref()
        .is_none_or(|platform| Some(platform.to_string()) == finding.platform);
    let is_at_path = matches(&waiver.path, &finding.path);
    let is_of_image = matches(&waiver.image, &finding.image);
    let is_waivable = matches!(finding.outcome, Outcome::Failed | Outcome::Warned);
    waiver.check == finding.check && is_waivable && is_of_image && is_on_platform && is_at_path
}

/// With no pattern, anything will do.
fn matches(pattern: &Option<String>, text: &Option<String>) -> bool {
    pattern
        .as_ref()
        .is_none_or(|pattern| text.as_ref().is_some_and(|text| glob(pattern, text)))
}
