//! `relproof checks`, which also writes docs/checks.md.

use clap::Args;

use super::output::print;
use crate::checks::{self, Check};
use crate::fault::{Fault, Result};
use crate::{text, yaml};

const PREFACE: &str = "\
# Checks

This page is the output of `relproof checks --markdown`. A policy can set the level of any check, or waive it, except
those under `proof`, `promote` and `command`: see [the policy](policy.md#levels-and-waivers).
";

/// List the checks, or explain one
#[derive(Args)]
#[command(after_help = "Examples:\n  relproof checks\n  relproof checks binary.architecture")]
pub struct Checks {
    /// A check's id, or a family such as `start`
    id: Option<String>,
    /// Explain them in Markdown
    #[arg(long)]
    markdown: bool,
}

impl Checks {
    pub fn run(self) -> Result<u8> {
        let is_asked = |check: &&Check| {
            self.id
                .as_ref()
                .is_none_or(|id| text::glob(id, check.id.as_str()) || id == check.id.family())
        };
        let asked: Vec<&Check> = checks::all().filter(is_asked).collect();
        if let Some(id) = self.id.as_ref().filter(|_| asked.is_empty()) {
            return Err(Fault::unknown(yaml::unknown(
                "check",
                id,
                &checks::all()
                    .map(|check| check.id.as_str())
                    .collect::<Vec<_>>(),
            )));
        }
        let explain = |check: &&Check| {
            format!(
                "{}: {}\n\n{}\n\nCannot see: {}\n",
                check.id, check.title, check.about, check.blind
            )
        };
        let text = match (self.markdown, &self.id) {
            (true, _) => {
                PREFACE.to_owned()
                    + &asked
                        .chunk_by(|a, b| a.id.family() == b.id.family())
                        .map(section)
                        .collect::<String>()
            }
            (false, None) => asked
                .iter()
                .map(|check| format!("{:22} {}\n", check.id, check.title))
                .collect(),
            (false, Some(_)) => asked.iter().map(explain).collect::<Vec<_>>().join("\n"),
        };
        print(&text).map(|()| 0)
    }
}

fn section(checks: &[&Check]) -> String {
    let row = |check: &&Check| {
        format!(
            "| `{}` | **{}.** {} | {} |\n",
            check.id, check.title, check.about, check.blind
        )
    };
    format!(
        "\n## {}\n\n| Id | What it checks | What it cannot see |\n|---|---|---|\n{}",
        checks[0].id.family(),
        checks.iter().map(row).collect::<String>()
    )
}
