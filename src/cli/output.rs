//! Where a report goes: standard output, files, and a GitHub Actions job.

use std::fs::OpenOptions;
use std::io::{Write, stderr, stdout};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::inputs::Inputs;
use crate::check_id::CheckId;
use crate::checks;
use crate::fault::{Fault, Result};
use crate::report::render::{self, Detail, Format, View};
use crate::report::{Command, Judgement, PolicyRecord, Report, Subject, Verdict};
use crate::screen::Screen;
use crate::text::{clip, inert_lines, list};

/// GitHub drops a step's summary that is larger than 1 MiB.
const LONGEST_SUMMARY: usize = 900_000;

#[derive(Args, Clone)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// What goes to standard output
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    format: Format,
    /// Also write a format to a file; repeatable
    #[arg(long = "output", value_name = "FORMAT=PATH", value_parser = output_file)]
    files: Vec<OutputFile>,
    /// List every result in the text, and keep its digests whole
    #[arg(long, short)]
    verbose: bool,
}

#[derive(Clone)]
struct OutputFile {
    format: Format,
    path: PathBuf,
}

fn output_file(text: &str) -> Result<OutputFile, String> {
    let Some((format, path)) = text.split_once('=').filter(|(_, path)| !path.is_empty()) else {
        return Err("write FORMAT=PATH, such as json=report.json".into());
    };
    let ignore_case = true;
    let format = Format::from_str(format, ignore_case).map_err(|_| {
        let known = Format::value_variants()
            .iter()
            .filter_map(Format::to_possible_value);
        format!(
            "the formats are {}",
            list(known.map(|value| value.get_name().to_owned()))
        )
    })?;
    Ok(OutputFile {
        format,
        path: path.into(),
    })
}

/// A report or an audit, ready to be written.
pub struct Finished<'a> {
    pub render: &'a dyn Fn(Format, View) -> String,
    pub verdict: Verdict,
    pub digest: Option<&'a str>,
    /// It holds nothing but an error that is on standard error already.
    pub is_only_an_error: bool,
}

impl Output {
    pub fn formats(&self) -> impl Iterator<Item = Format> {
        self.files
            .iter()
            .map(|file| file.format)
            .chain([self.format])
    }

    /// Empties the files, so that an old report never outlives a run that dies, and a bad path
    /// shows at once. If one of them is an input, none is touched.
    pub fn claim_files(&self, inputs: &Inputs) -> Result<()> {
        if let Some(file) = self
            .files
            .iter()
            .find(|file| inputs.would_lose_one_to(&file.path))
        {
            let message = format!(
                "{} is an input, and --output would overwrite it",
                file.path.display()
            );
            return Err(Fault::unknown(message).remedy("Write the report to another file."));
        }
        self.files
            .iter()
            .try_for_each(|file| replace(&file.path, ""))
    }

    /// Runs a command, and sees that a report comes of it even if it cannot begin.
    pub async fn report(
        &self,
        command: Command,
        reference: String,
        work: impl Future<Output = Result<Report>>,
    ) -> Result<u8> {
        let outcome = work.await;
        let is_only_an_error = outcome.is_err();
        let report = outcome.unwrap_or_else(|fault| {
            complain(&fault);
            let subject = Subject {
                reference,
                ..Subject::default()
            };
            let results = vec![Judgement::unread(&fault).by(CheckId::CommandInput)];
            Report::new(
                command,
                subject,
                PolicyRecord::default(),
                results,
                jiff::Timestamp::now(),
            )
        });
        let rules = checks::all().map(|check| render::Rule {
            id: check.id,
            title: check.title,
            about: check.about,
        });
        let rules: Vec<render::Rule> = rules.collect();
        self.emit(&Finished {
            render: &|format, view| render::report(&report, format, view, &rules),
            verdict: report.verdict,
            digest: report.subject.digest.as_deref(),
            is_only_an_error,
        })
    }

    /// Tries every destination, and gives the exit status. A rejection keeps its own even if one
    /// fails.
    pub fn emit(&self, finished: &Finished) -> Result<u8> {
        let render = |format, screen| (finished.render)(format, self.view(screen));
        let mut outcomes = Vec::new();
        for file in &self.files {
            let colourless =
                anstream::adapter::strip_str(&render(file.format, Screen::Stream)).to_string();
            outcomes.push(replace(&file.path, &colourless));
        }
        if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            outcomes.extend(tell_github_actions(finished, self.view(Screen::Stream)));
        }
        if !(finished.is_only_an_error && self.format == Format::Text) {
            outcomes.push(print(&render(self.format, Screen::of(stdout()))));
        }
        if let Some(fault) = outcomes.into_iter().find_map(Result::err) {
            if finished.verdict != Verdict::Rejected {
                return Err(fault);
            }
            complain(&fault);
        }
        Ok(finished.verdict.exit_status())
    }

    fn view(&self, screen: Screen) -> View {
        let detail = if self.verbose {
            Detail::Everything
        } else {
            Detail::Summary
        };
        View { screen, detail }
    }
}

fn tell_github_actions(finished: &Finished, view: View) -> Vec<Result<()>> {
    let job_file = |name: &str| {
        std::env::var_os(name)
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
    };
    let mut outcomes = Vec::new();
    if let Some(path) = job_file("GITHUB_STEP_SUMMARY") {
        let summary = clip(&(finished.render)(Format::Markdown, view), LONGEST_SUMMARY);
        outcomes.push(append(&path, &(summary + "\n")));
    }
    if let Some(path) = job_file("GITHUB_OUTPUT") {
        let digest = finished.digest.unwrap_or_default();
        outcomes.push(append(
            &path,
            &format!("verdict={}\ndigest={digest}\n", finished.verdict),
        ));
    }
    outcomes
}

fn replace(path: &Path, text: &str) -> Result<()> {
    write(OpenOptions::new().write(true).truncate(true), path, text)
}

fn append(path: &Path, text: &str) -> Result<()> {
    write(OpenOptions::new().append(true), path, text)
}

fn write(options: &mut OpenOptions, path: &Path, text: &str) -> Result<()> {
    let written = options
        .create(true)
        .open(path)
        .and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|error| {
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
    let message = format!("error: {}", inert_lines(&fault.to_string()));
    // With standard error closed too, the exit status is all that is left to say it.
    let _ = writeln!(stderr(), "{}", Screen::of(stderr()).fill(&message));
    Verdict::Incomplete.exit_status()
}
