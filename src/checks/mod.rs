//! Pure functions from a release and its rules to results.
//!
//! To add a check, write its record and function in the file of its family. A new family also goes in `FAMILIES`.

mod binary;
pub mod cause;
mod chart;
mod ci;
mod foreign;
mod git;
mod go;
mod index;
mod labels;
mod others;
mod provenance;
mod settle;
mod start;
mod summary;
mod trust;
mod workload;

pub use settle::settle;
pub use summary::{not_verified, policy_record, report};

use crate::check_id::CheckId;
use crate::fault::Blame;
use crate::policy::Rules;
use crate::release::{Contents, PlatformImage, Release};
use crate::report::{Finding, Judgement};

const FAMILIES: [&[Check]; 14] = [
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
    others::ADJUSTABLE,
    others::FIXED,
];

pub struct Check {
    /// Never changes once released.
    pub id: CheckId,
    pub title: &'static str,
    pub about: &'static str,
    /// What it cannot see.
    pub blind: &'static str,
    /// What a report lists as not verified when the check is skipped altogether. Empty if that is no gap.
    gap: &'static str,
    /// `None` for a check that another command carries out.
    run: Option<fn(&Case) -> Vec<Judgement>>,
}

pub fn all() -> impl Iterator<Item = &'static Check> {
    FAMILIES.into_iter().flatten()
}

/// The ids that a policy may set a level for, or waive.
pub fn adjustable_ids() -> Vec<&'static str> {
    CheckId::all()
        .filter(|id| id.is_adjustable())
        .map(CheckId::as_str)
        .collect()
}

/// The results of every check, before the policy's levels and waivers.
pub fn run(release: &Release, rules: &Rules) -> Vec<Finding> {
    let case = Case { release, rules };
    let results = |check: &Check| match (check.run?(&case), release.images.is_empty()) {
        (none, true) if none.is_empty() => {
            Some(vec![Judgement::skipped("no image was read").by(check.id)])
        }
        (none, false) if none.is_empty() => Some(vec![
            Judgement::skipped("there is nothing for it to check").by(check.id),
        ]),
        (findings, _) => Some(
            findings
                .into_iter()
                .map(|finding| finding.by(check.id))
                .collect(),
        ),
    };
    // A reference that is not found may be a slip, and then so is every git tag or chart that was derived from it.
    let is_absent = release
        .root
        .as_ref()
        .is_err_and(|fault| fault.blame == Blame::Missing);
    all()
        .filter(|check| !is_absent || check.id.family() == "index")
        .filter_map(results)
        .flatten()
        .collect()
}

struct Case<'a> {
    release: &'a Release,
    rules: &'a Rules,
}

impl Case<'_> {
    fn each_image<F: IntoIterator<Item = Judgement>>(
        &self,
        judge: impl Fn(&PlatformImage) -> F,
    ) -> Vec<Judgement> {
        let stamped = |image: &PlatformImage| {
            let stamp =
                |finding: Judgement| finding.on(&image.platform).in_manifest(&image.entry.digest);
            judge(image).into_iter().map(stamp).collect::<Vec<_>>()
        };
        self.release.images.iter().flat_map(stamped).collect()
    }

    fn each_contents(
        &self,
        judge: impl Fn(&PlatformImage, &Contents) -> Vec<Judgement>,
    ) -> Vec<Judgement> {
        self.each_image(|image| match &image.contents {
            None => vec![Judgement::skipped(format!(
                "{} images are not inspected",
                image.platform.os
            ))],
            Some(Err(fault)) => vec![Judgement::unread(fault)],
            Some(Ok(contents)) => judge(image, contents),
        })
    }
}

/// The findings, or `otherwise` if there are none.
fn unless_any(
    findings: impl IntoIterator<Item = Judgement>,
    otherwise: Judgement,
) -> Vec<Judgement> {
    Some(findings.into_iter().collect::<Vec<_>>())
        .filter(|findings| !findings.is_empty())
        .unwrap_or_else(|| vec![otherwise])
}
