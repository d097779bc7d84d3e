//! Every check, and running them all.

use jiff::civil::Date;

use super::case::Case;
use super::record::{Check, Run};
use super::settle::settle;
use super::{
    binary, chart, ci, foreign, git, go, index, labels, others, provenance, start, trust, workload,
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
    trust::CHECKS,
    others::CHECKS,
];

pub fn all() -> impl Iterator<Item = &'static Check> {
    FAMILIES.iter().copied().flatten()
}

/// The results of every check for one target, after the policy's levels and that target's waivers.
pub fn judge(spec: &Spec, target: &Target, release: &Release, today: Date) -> Vec<Finding> {
    let main = Case {
        release,
        image: release.main_image(),
        spec,
        image_spec: spec.main_image(),
        target,
    };
    // A reference that is not found may be a slip, and so is every name that was derived from it.
    let is_absent = main
        .image
        .root
        .as_ref()
        .is_err_and(|fault| fault.blame == Blame::Missing);
    let checks = all().filter(|check| !is_absent || check.id.family() == "index");
    let found = checks.flat_map(|check| run(check, main)).collect();

    let mut results = settle(found, spec.levels(), &target.waivers, today);
    let is_unread = release
        .images
        .iter()
        .any(|image| image.platforms.is_empty());
    if is_unread && Verdict::of(&results) == Verdict::Accepted {
        results.push(
            Judgement::unknown("no image was read, and no policy can accept that")
                .by(CheckId::IndexRead),
        );
    }
    results
}

fn run(check: &Check, main: Case) -> Vec<Finding> {
    let (judge, cases) = match check.run {
        Run::PerImage(judge) => (judge, main.for_each_image().collect()),
        Run::Once(judge) => (judge, vec![main]),
        Run::Elsewhere => return Vec::new(),
    };
    let mut findings = Vec::new();
    for case in cases {
        let mut judgements = judge(&case);
        if judgements.is_empty() {
            let is_unread = case.image.platforms.is_empty();
            let why = if is_unread {
                "no image was read"
            } else {
                "there is nothing for it to check"
            };
            judgements.push(Judgement::skipped(why));
        }
        findings.extend(
            judgements
                .into_iter()
                .map(|judgement| judgement.by(check.id)),
        );
    }
    findings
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
