//! A report in each format. Whatever a release or a registry said stays text in all of them.

mod annotations;
pub mod audit;
mod format;
mod grid;
mod groups;
mod intoto;
mod json;
mod junit;
mod markdown;
mod markup;
mod phrases;
mod recognise;
mod sarif;
mod terminal;
mod text;

pub use self::format::Format;
pub use self::json::json;
pub use self::recognise::is_report;
pub use self::sarif::Rule;
use crate::report::Report;

/// Text comes with colour codes, for the caller to keep or strip.
pub fn report(report: &Report, format: Format, rules: &[Rule]) -> String {
    match format {
        Format::Text => text::report(report),
        Format::Json => json(report),
        Format::Markdown => markdown::report(report),
        Format::Junit => junit::report(report),
        Format::Sarif => json(&sarif::log(report, rules)),
        Format::Github => annotations::report(report),
        Format::Intoto => json(&intoto::statement(report)),
    }
}
