//! Every check, and running them all.

use jiff::civil::Date;

use super::case::{Case, Whole, unless_any};
use super::record::{Check, Run};
use super::settle::settle;
use super::{
    binary, chart, ci, foreign, git, go, index, labels, objects, others, provenance, start, tags,
    trust, undeclared, upgrade, workload,
};
use crate::check_id::CheckId;
use crate::fault::Blame;
use crate::release::Release;
use crate::report::{Finding, Judgement, Verdict};
use crate::spec::{Spec, Target};

const FAMILIES: &[&[Check]] = &[
    index::CHECKS,
    binary::CHECKS,
    foreign::CHECKS,
    start::CHECKS,
    labels::CHECKS,
    go::CHECKS,
    provenance::CHECKS,
    git::CHECKS,
    ci::CHECKS,
    chart::CHECKS,
    workload::CHECKS,
    objects::CHECKS,
    upgrade::CHECKS,
    tags::CHECKS,
    trust::CHECKS,
    others::CHECKS,
];

pub fn all() -> impl Iterator<Item = &'static Check> {
    FAMILIES.iter().copied().flatten()
}

/// The results of every check for one target, after the policy's levels and that target's waivers.
pub fn judge(spec: &Spec, target: &Target, release: &Release, today: Date) -> Vec<Finding> {
    let whole = Whole {
        release,
        spec,
        target,
    };
    // A reference that is not found may be a slip, and so is every name that was derived from it.
    let is_absent = whole.main().is_some_and(|main| {
        let root = main.image.root.as_ref();
        root.is_err_and(|fault| fault.blame == Blame::Missing)
    });
    let checks = all().filter(|check| !is_absent || check.id.family() == "index");
    let mut found: Vec<Finding> = checks.flat_map(|check| run(check, whole)).collect();
    if let Some(main) = whole.main().filter(|_| is_absent) {
        found.retain(|finding| finding.image == Some(main.image_spec.title()));
    }

    let mut results = settle(found, spec.levels(), &target.waivers, today);
    let is_unread = whole
        .images()
        .any(|case| case.image_spec.role.is_declared() && case.image.platforms.is_empty());
    if is_unread && Verdict::of(&results) == Verdict::Accepted {
        results.push(
            Judgement::unknown("no image was read, and no policy can accept that")
                .by(CheckId::IndexRead),
        );
    }
    results
}

const NOTHING_TO_CHECK: &str = "there is nothing for it to check";

fn run(check: &Check, whole: Whole) -> Vec<Finding> {
    let judgements = match check.run {
        Run::PerImage(judge) => whole
            .images()
            .filter(|case| undeclared::applies(check.id, case))
            .flat_map(|case| of_image(check.id, judge, &case))
            .collect(),
        Run::Once(judge) => unless_any(judge(&whole), Judgement::skipped(NOTHING_TO_CHECK)),
        Run::Elsewhere => Vec::new(),
    };
    judgements
        .into_iter()
        .map(|judgement| judgement.by(check.id))
        .collect()
}

fn of_image(check: CheckId, judge: fn(&Case) -> Vec<Judgement>, case: &Case) -> Vec<Judgement> {
    let why = if case.image.platforms.is_empty() {
        "no image was read"
    } else {
        NOTHING_TO_CHECK
    };
    let judgements = unless_any(judge(case), Judgement::skipped(why));
    let name = case.image_spec.title();
    judgements
        .into_iter()
        .map(|judgement| undeclared::weigh(judgement, check, case).of_image(&name))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_id_has_one_record_and_in_the_same_order() {
        let with_records: Vec<CheckId> = all().map(|check| check.id).collect();
        assert_eq!(with_records, CheckId::all().collect::<Vec<_>>());
    }
}
