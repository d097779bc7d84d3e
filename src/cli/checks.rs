//! `relproof checks`, which also writes docs/checks.md.

use clap::Args;
use itertools::Itertools;

use super::examples::help_ending_in;
use super::output::print;
use crate::check_id::CheckId;
use crate::checks::{self, Check};
use crate::fault::{Fault, Result};
use crate::screen::Screen;
use crate::text::glob;
use crate::yaml;

const TITLE_COLUMN: usize = 23;

const PREFACE: &str = "\
# Checks

This page is the output of `relproof checks --markdown`. A policy can set the level of any check, or waive it, except
those under `proof`, `promote` and `command`: see [the policy](policy.md#levels-and-waivers).
";

const EXAMPLES: &str = "\
Examples:
  relproof checks
  relproof checks binary.architecture";

/// List the checks, or explain one
#[derive(Args)]
#[command(help_template = help_ending_in(EXAMPLES))]
pub struct Checks {
    /// A check's id, or a family such as `start`
    id: Option<String>,
    /// Explain them in Markdown
    #[arg(long)]
    markdown: bool,
}

impl Checks {
    pub fn run(self) -> Result<u8> {
        let asked = self.asked()?;
        let screen = Screen::of(std::io::stdout());
        let text = if self.markdown {
            let families = asked.chunk_by(|a, b| a.id.family() == b.id.family());
            PREFACE.to_owned() + &families.map(section).collect::<String>()
        } else if self.id.is_some() {
            screen.fill(&asked.into_iter().map(explanation).join("\n"))
        } else {
            asked.iter().map(|check| line(check, screen)).collect()
        };
        print(&text)?;
        Ok(0)
    }

    fn asked(&self) -> Result<Vec<&'static Check>> {
        let Some(word) = &self.id else {
            return Ok(checks::all().collect());
        };
        let is_asked = |check: &&Check| glob(word, check.id.as_str()) || word == check.id.family();
        let asked: Vec<&Check> = checks::all().filter(is_asked).collect();
        if asked.is_empty() {
            let known: Vec<&str> = CheckId::all().map(CheckId::as_str).collect();
            return Err(Fault::unknown(yaml::unknown("check", word, &known)));
        }
        Ok(asked)
    }
}

fn line(check: &Check, screen: Screen) -> String {
    let indent = format!("\n{}", " ".repeat(TITLE_COLUMN));
    let title = screen.wrap(check.title, TITLE_COLUMN).join(&indent);
    format!("{:TITLE_COLUMN$}{title}\n", check.id)
}

fn explanation(
    Check {
        id,
        title,
        about,
        blind,
        ..
    }: &Check,
) -> String {
    format!("{id}: {title}\n\n{about}\n\nCannot see: {blind}\n")
}

/// For the checks of one family.
fn section(checks: &[&Check]) -> String {
    let family = checks[0].id.family();
    let mut section =
        format!("\n## {family}\n\n| Id | What it checks | What it cannot see |\n|---|---|---|\n");
    for Check {
        id,
        title,
        about,
        blind,
        ..
    } in checks
    {
        section += &format!("| `{id}` | **{title}.** {about} | {blind} |\n");
    }
    section
}
