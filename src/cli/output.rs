//! Where a report goes: standard output, files, and a GitHub Actions job.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use crate::check_id::CheckId;
use crate::checks;
use crate::fault::{Fault, Result};
use crate::report::render::{self, Format};
use crate::report::{Judgement, PolicyRecord, Report, Subject, Verdict};
use crate::text::inert_lines;

/// GitHub drops a step's summary that is larger than 1 MiB.
const LONGEST_SUMMARY: usize = 900_000;

#[derive(Args, Clone)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// What goes to standard output
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub format: Format,
    /// Also write a format to a file; repeatable
    #[arg(long, value_name = "FORMAT=PATH", value_parser = destination)]
    pub output: Vec<(Format, PathBuf)>,
}

fn destination(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, path) = text
        .split_once('=')
        .filter(|(_, path)| !path.is_empty())
        .ok_or("write FORMAT=PATH, such as json=report.json")?;
    let formats = Format::value_variants()
        .iter()
        .map(|format| format!("{format:?}").to_lowercase());
    Ok((
        Format::from_str(format, true)
            .map_err(|_| format!("the formats are {}", crate::text::list(formats)))?,
        path.into(),
    ))
}

impl Output {
    /// Empties the files first, so that an old report never outlives a run that dies, and a bad path shows at once.
    pub fn prepare(&self) -> Result<()> {
        self.output
            .iter()
            .try_for_each(|(_, path)| write(path, "", false))
    }

    /// Runs a command, and sees that a report comes of it even if it cannot begin.
    pub async fn report(
        &self,
        command: &str,
        reference: String,
        work: impl Future<Output = Result<Report>>,
    ) -> Result<u8> {
        self.prepare()?;
        let (report, is_told) = match work.await {
            Ok(report) => (report, false),
            Err(fault) => {
                complain(&fault);
                let results = vec![Judgement::unread(&fault).by(CheckId::CommandInput)];
                (
                    Report::new(
                        command,
                        Subject {
                            reference,
                            ..Subject::default()
                        },
                        PolicyRecord::default(),
                        results,
                    ),
                    true,
                )
            }
        };
        let rules: Vec<render::Rule> = checks::all()
            .map(|check| render::Rule {
                id: check.id,
                title: check.title,
                about: check.about,
            })
            .collect();
        self.emit(
            |format| render::report(&report, format, &rules),
            is_told,
            report.verdict,
            report.subject.digest.as_deref(),
        )
    }

    /// Tries every destination, and then fails if any did.
    pub fn emit(
        &self,
        render: impl Fn(Format) -> String,
        is_told: bool,
        verdict: Verdict,
        digest: Option<&str>,
    ) -> Result<u8> {
        let plain = |format| anstream::adapter::strip_str(&render(format)).to_string();
        let mut outcomes: Vec<Result<()>> = self
            .output
            .iter()
            .map(|(format, path)| write(path, &plain(*format), false))
            .collect();
        let job_file = |name: &str| {
            std::env::var_os(name)
                .filter(|path| !path.is_empty())
                .map(PathBuf::from)
        };
        if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            let summary = || crate::text::clip(&render(Format::Markdown), LONGEST_SUMMARY) + "\n";
            outcomes
                .extend(job_file("GITHUB_STEP_SUMMARY").map(|path| write(&path, &summary(), true)));
            let outputs = format!("verdict={verdict}\ndigest={}\n", digest.unwrap_or_default());
            outcomes.extend(job_file("GITHUB_OUTPUT").map(|path| write(&path, &outputs, true)));
        }
        if !(is_told && self.format == Format::Text) {
            outcomes.push(print(&render(self.format)));
        }
        match outcomes.into_iter().collect::<Result<()>>() {
            Err(fault) if verdict == Verdict::Rejected => drop(complain(&fault)),
            written => written?,
        }
        Ok(verdict.exit_status())
    }
}

fn write(path: &Path, text: &str, append: bool) -> Result<()> {
    let file = std::fs::OpenOptions::new()
        .create(true)
        .write(true)
        .append(append)
        .truncate(!append)
        .open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(|error| {
            Fault::unknown(format!("cannot write {}: {error}", path.display()))
                .remedy("Check that its folder exists and has space.")
        })
}

/// Colour follows `NO_COLOR` and whether standard output is a terminal.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    let printed = stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush());
    printed.map_err(|error| Fault::unknown(format!("cannot write to standard output: {error}")))
}

/// Gives the exit status for it.
pub fn complain(fault: &Fault) -> u8 {
    // With standard error closed too, the exit status is all that is left to say it.
    let _ = writeln!(
        std::io::stderr(),
        "error: {}",
        inert_lines(&fault.to_string())
    );
    Verdict::Incomplete.exit_status()
}
