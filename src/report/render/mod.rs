//! A report in each format. Whatever a release or a registry said stays text in all of them.

mod annotations;
pub mod audit;
mod changes;
mod columns;
mod format;
mod grid;
mod groups;
mod history;
mod intoto;
mod json;
mod junit;
mod markdown;
mod markup;
mod page;
mod phrases;
mod problem;
mod proof;
mod readback;
mod recognise;
mod sarif;
mod terminal;
mod text;
mod view;

use std::borrow::Cow;

pub use self::format::Format;
pub use self::json::json;
pub use self::recognise::is_report;
pub use self::sarif::Rule;
pub use self::view::{Detail, View};
use crate::report::Report;

/// Text comes with colour codes, for the caller to keep or strip.
pub fn report(report: &Report, format: Format, view: View, rules: &[Rule]) -> String {
    let shown = &*without_needless_names(report);
    match format {
        Format::Text => text::report(shown, view),
        Format::Json => json(report),
        Format::Markdown => markdown::report(shown),
        Format::Html => page::report(shown, report),
        Format::Junit => junit::report(shown),
        Format::Sarif => json(&sarif::log(shown, rules)),
        Format::Github => annotations::report(shown),
        Format::Intoto => json(&intoto::statement(shown, report)),
    }
}

/// In a release of one image, a reader need not be told which a result is about.
fn without_needless_names(report: &Report) -> Cow<'_, Report> {
    let mut report = Cow::Borrowed(report);
    if report.subject.companions.is_empty() {
        for finding in &mut report.to_mut().results {
            finding.image = None;
        }
    }
    report
}
