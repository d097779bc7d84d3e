//! The page of `verify`, `prove` and `promote`.

use askama::Template;

use super::badge::Badge;
use super::chart::Chart;
use super::frame;
use super::images::images;
use super::parts::{Facts, Findings, Matrix, MatrixCell, MatrixRow, Prose};
use crate::report::render::changes;
use crate::report::render::grid::{Grid, Row};
use crate::report::render::phrases::{result_name, summary};
use crate::report::render::proof::proof_lines;
use crate::report::render::readback::{self, Line};
use crate::report::{ProofRecord, Report};

#[derive(Template)]
#[template(path = "release.html")]
struct Page<'a> {
    report: &'a Report,
    verdict: Badge,
    images: Matrix<'a>,
    checks: Matrix<'a>,
    findings: Findings<'a>,
    proofs: Vec<Proof<'a>>,
    /// Each has a title, and is left out if it has no lines.
    lists: Vec<(String, Facts)>,
}

struct Proof<'a> {
    record: &'a ProofRecord,
    facts: Facts,
    chart: Option<Chart<'a>>,
    baseline_chart: Option<Chart<'a>>,
}

/// `shown` is `whole` without the names of images that a reader does not need.
pub fn report(shown: &Report, whole: &Report) -> String {
    let tags = shown.promotion.iter().flat_map(readback::tags);
    let mut lists = vec![
        ("Promotion".into(), tags.collect()),
        ("Read back".into(), read_back(shown)),
        what_changed(shown),
    ];
    lists.retain(|(_, facts)| !facts.lines.is_empty());
    frame::finish(&Page {
        report: shown,
        verdict: Badge::of_verdict(shown.verdict),
        images: images(whole),
        checks: checks(shown),
        findings: Findings::among(&shown.results),
        proofs: shown.proofs.iter().map(proof).collect(),
        lists,
    })
}

fn checks(report: &Report) -> Matrix<'_> {
    let Grid { columns, rows } = Grid::of(report);
    let row = |Row { name, cells }| {
        let badges = cells.into_iter().map(Badge::of_cell);
        let cells = badges.map(|badge| badge.map(MatrixCell::from)).collect();
        MatrixRow { name, cells }
    };
    Matrix {
        corner: "Check",
        columns,
        rows: rows.into_iter().map(row).collect(),
    }
}

fn read_back(report: &Report) -> Facts {
    let mut lines = readback::read(&report.subject);
    lines.extend(readback::final_names(report));
    lines.extend(readback::confirmed(report));
    Facts { lines }
}

fn what_changed(report: &Report) -> (String, Facts) {
    let Some(comparison) = &report.comparison else {
        return Default::default();
    };
    let lines = changes::lines(comparison).into_iter();
    let lines = lines.map(|(label, text)| Line::new(&label, text));
    (changes::title(comparison), lines.collect())
}

fn proof(record: &ProofRecord) -> Proof<'_> {
    let baseline = record.baseline.as_ref();
    Proof {
        record,
        facts: Facts::from_iter(proof_lines(record)),
        chart: record.timeline.as_ref().map(Chart::of),
        baseline_chart: baseline.and_then(|it| it.timeline.as_ref()).map(Chart::of),
    }
}
