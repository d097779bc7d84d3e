//! A registry read-back, ready for a pull request or a job summary.

use super::changes;
use super::grid::{Cell, Grid, PARTIAL};
use super::groups::{Group, notable};
use super::markup::{block, bullets, code, escape, linked, mark, section, table};
use super::phrases::{package_digest, summary};
use super::proof::proof_lines;
use super::readback::{self, Line};
use crate::report::{
    Comparison, Diagnostics, Executable, Gap, PackageRecord, PlatformRecord, ProofRecord, Report,
    StepRecord, Subject, TagRecord,
};

pub fn report(report: &Report) -> String {
    let mut page = title(report);
    let problems = bullets(notable(&report.results).iter().map(problem));
    page += &section("Findings", &problems);
    page += &report
        .comparison
        .as_ref()
        .map(what_changed)
        .unwrap_or_default();
    page += &section("Read back", &read_back(&report.subject));
    page += &section("Platforms", &platforms(&report.subject));
    page += &section(
        "Confirmed",
        &bullets(readback::confirmed(report).iter().map(statement)),
    );
    page += &section("Checks", &grid(report));
    for record in &report.proofs {
        page += &section("Proof", &proof(record));
    }
    if let Some(promotion) = &report.promotion {
        page += &section("Promotion", &bullets(promotion.tags.iter().map(tag)));
    }
    page += &section("Not verified", &bullets(report.gaps.iter().map(gap)));
    page + &footer(report)
}

fn title(report: &Report) -> String {
    let reference = code(&report.subject.reference);
    format!(
        "## {reference}: {}\n\n{}\n",
        report.verdict,
        summary(report)
    )
}

fn problem(group: &Group) -> String {
    let finding = group.first;
    let checks = code(&group.checks());
    let place = escape(&group.place());
    let message = linked(finding.words(), finding.link.as_deref());
    let mut problem = format!("**{}** {checks}{place}: {message}", finding.outcome);
    for (name, value) in finding.details() {
        problem += &format!("\n  - {name}: {}", code(value));
    }
    problem
}

fn what_changed(comparison: &Comparison) -> String {
    let line =
        |(label, text): (String, String)| format!("**{}**: {}", escape(&label), escape(&text));
    let lines = changes::lines(comparison).into_iter().map(line);
    section(&escape(&changes::title(comparison)), &bullets(lines))
}

fn code_or_none(value: Option<&str>) -> String {
    value.map_or("none".into(), code)
}

fn read_back(subject: &Subject) -> String {
    let mut rows = Vec::new();
    if let Some(digest) = &subject.digest
        && subject.media_type.is_some()
    {
        let what = format!("image {}", code(&subject.reference));
        rows.push(vec![what, code(digest)]);
    }
    for image in &subject.platforms {
        rows.push(vec![escape(&image.platform), code(&image.digest)]);
    }
    for image in &subject.companions {
        let what = format!("image {}", code(&image.reference));
        rows.push(vec![what, code_or_none(image.digest.as_deref())]);
        for platform in &image.platforms {
            rows.push(vec![escape(&platform.platform), code(&platform.digest)]);
        }
    }
    if let Some(chart) = &subject.chart {
        rows.push(package_row("chart", chart));
    }
    if let Some(bundle) = &subject.kustomize {
        rows.push(package_row("kustomize bundle", bundle));
    }
    for file in &subject.manifests {
        rows.push(package_row("manifests", file));
    }
    if let Some(revision) = &subject.revision {
        rows.push(vec!["merge commit".into(), code(revision)]);
    }
    table(&["What", "Digest"], &rows)
}

fn package_row(kind: &str, package: &PackageRecord) -> Vec<String> {
    let mut what = format!("{kind} {}", code(&package.reference));
    if let Some(version) = &package.version {
        let app_version = code_or_none(package.app_version.as_deref());
        what += &format!(", version {}, appVersion {app_version}", code(version));
    }
    vec![what, code_or_none(package_digest(package))]
}

fn platforms(subject: &Subject) -> String {
    let header = ["Platform", "Revision label", "Version label", "Executables"];
    let mut rows: Vec<Vec<String>> = subject.platforms.iter().map(platform_row).collect();
    for image in &subject.companions {
        for mut row in image.platforms.iter().map(platform_row) {
            row[0] += &format!(" of {}", code(&image.image));
            rows.push(row);
        }
    }
    table(&header, &rows)
}

fn platform_row(image: &PlatformRecord) -> Vec<String> {
    let executables = if image.inspected {
        let described: Vec<String> = image.executables.iter().map(executable).collect();
        described.join("; ")
    } else {
        "not inspected".into()
    };
    vec![
        escape(&image.platform),
        code_or_none(image.revision_label.as_deref()),
        code_or_none(image.version_label.as_deref()),
        executables,
    ]
}

fn executable(file: &Executable) -> String {
    let described = format!("{} is {}", code(&file.path), escape(&file.description));
    match &file.go_toolchain {
        Some(toolchain) => format!("{described} ({})", escape(toolchain)),
        None => described,
    }
}

fn statement(line: &Line) -> String {
    linked(&line.text, line.link.as_deref())
}

fn gap(gap: &Gap) -> String {
    format!("{}: {}", escape(&gap.what), escape(&gap.remedy))
}

fn grid(report: &Report) -> String {
    let grid = Grid::of(report);
    let mut header = vec!["Check"];
    header.extend(grid.columns);
    let mut rows = Vec::new();
    for row in grid.rows {
        let mut cells = vec![code(row.name)];
        cells.extend(row.cells.into_iter().map(grid_cell));
        rows.push(cells);
    }
    table(&header, &rows)
}

fn grid_cell(cell: Cell) -> String {
    if cell.is_partial() {
        PARTIAL.to_owned()
    } else {
        mark(cell.outcome)
    }
}

fn proof(proof: &ProofRecord) -> String {
    let fact = |line: Line| format!("**{}**: {}", line.label, escape(&line.text));
    let facts = bullets(proof_lines(proof).into_iter().map(fact));
    let rows: Vec<Vec<String>> = proof.steps.iter().map(step_row).collect();
    let steps = table(&["Step", "Outcome", "Time"], &rows);
    let diagnostics = proof.diagnostics.as_ref().map(diagnostics);
    format!("{facts}\n{steps}{}", diagnostics.unwrap_or_default())
}

fn step_row(step: &StepRecord) -> Vec<String> {
    let time = format!("{:.1} s", step.seconds);
    vec![escape(&step.name), mark(Some(step.outcome)), time]
}

fn diagnostics(diagnostics: &Diagnostics) -> String {
    let mut blocks = block("Timeline", &diagnostics.timeline.join("\n"));
    blocks += &block("Events", &diagnostics.events.join("\n"));
    for (container, log) in &diagnostics.logs {
        blocks += &block(&format!("Log of {container}"), log);
    }
    blocks
}

fn tag(tag: &TagRecord) -> String {
    format!("{}: {}", code(&tag.reference), escape(&tag.describe()))
}

fn footer(report: &Report) -> String {
    let version = escape(&report.tool.version);
    let created = escape(&report.created);
    let mut policy = escape(&report.policy.source);
    if let Some(digest) = &report.policy.digest {
        policy += &format!(", {}", code(digest));
    }
    format!("\nrelproof {version} at {created}. Policy: {policy}.\n")
}
