//! The worst outcome of each image on each platform.

use itertools::Itertools;

use super::badge::Badge;
use super::parts::{Matrix, MatrixCell, MatrixRow};
use crate::report::{Finding, Outcome, PlatformRecord, Report};
use crate::text::{count, list_some};

/// The column for results that are about an image, and no one platform of it.
const WHOLE_IMAGE: &str = "as a whole";
/// The row for results that are about no one image, such as those of the chart or of a proof.
const WHOLE_RELEASE: &str = "the release";
const MOST_CHECKS_NAMED: usize = 3;

/// Each result of `report` names its image, even if there is only one.
pub fn images(report: &Report) -> Matrix<'_> {
    let judged = || {
        let results = report.results.iter();
        results.filter(|finding| finding.outcome != Outcome::Skipped)
    };
    let named = judged().filter_map(|finding| finding.image.as_deref());
    let has_others = judged().any(|finding| finding.image.is_none());
    let last = has_others.then_some(WHOLE_RELEASE);
    let names = named.unique().chain(last).collect_vec();
    let platforms = judged().filter_map(|finding| finding.platform.as_deref());
    let columns = [WHOLE_IMAGE].into_iter().chain(platforms.unique());
    let columns = columns.collect_vec();
    let by_place = judged().into_group_map_by(|finding| {
        let image = finding.image.as_deref().unwrap_or(WHOLE_RELEASE);
        (image, finding.platform.as_deref().unwrap_or(WHOLE_IMAGE))
    });
    let row = |&name| {
        let cell_in = |&column| {
            let results = by_place.get(&(name, column))?;
            cell(results, record(report, name, column))
        };
        let cells = columns.iter().map(cell_in).collect();
        MatrixRow { name, cells }
    };
    Matrix {
        corner: "Image",
        rows: names.iter().map(row).collect(),
        columns,
    }
}

fn record<'a>(report: &'a Report, image: &str, platform: &str) -> Option<&'a PlatformRecord> {
    let subject = &report.subject;
    let companion = subject.companions.iter().find(|it| it.image == image);
    let records = companion.map_or(&subject.platforms, |it| &it.platforms);
    records.iter().find(|record| record.platform == platform)
}

fn cell(results: &[&Finding], record: Option<&PlatformRecord>) -> Option<MatrixCell> {
    let worst = results.iter().map(|finding| finding.outcome).max()?;
    let decisive = results.iter().filter(|finding| finding.outcome == worst);
    let checks = decisive.map(|finding| finding.check).unique().collect_vec();
    let (badge, note) = if worst != Outcome::Passed {
        (Badge::of(worst), list_some(&checks, MOST_CHECKS_NAMED))
    } else if record.is_some_and(|record| !record.inspected) {
        (Badge::partial(), "its files were not read".into())
    } else if results.iter().any(|finding| finding.partial) {
        (Badge::partial(), "not followed to its end".into())
    } else {
        (Badge::of(worst), count(checks.len(), "check"))
    };
    Some(MatrixCell { badge, note })
}
