//! What the user sees on standard error while waiting.

use std::io::{Write, stderr};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::screen::Screen;
use crate::text::inert;

const SPINNER_INTERVAL: Duration = Duration::from_millis(120);

/// Draws bars on a terminal. Elsewhere, as in a CI log, it prints a line for each step and nothing
/// for bytes.
#[derive(Clone)]
pub struct Progress {
    bars: MultiProgress,
    quiet: bool,
}

impl Progress {
    pub fn new(quiet: bool) -> Self {
        let target = if quiet {
            ProgressDrawTarget::hidden()
        } else {
            ProgressDrawTarget::stderr()
        };
        Self {
            bars: MultiProgress::with_draw_target(target),
            quiet,
        }
    }

    /// A bar that clears itself when dropped.
    pub fn bytes(&self, label: &str, total: u64) -> ProgressBar {
        self.bar("{msg:28} {bar:30} {bytes}/{total_bytes}", label, total)
    }

    pub fn items(&self, label: &str, total: usize) -> ProgressBar {
        self.bar("{msg:28} {bar:30} {pos}/{len}", label, total as u64)
    }

    /// Shows `label` as under way until the result is dropped.
    pub fn step(&self, label: &str) -> ProgressBar {
        let bar = self.bar("{spinner} {wide_msg} {elapsed}", label, 0);
        if self.bars.is_hidden() {
            self.note(label);
        } else {
            bar.enable_steady_tick(SPINNER_INTERVAL);
        }
        bar
    }

    /// One more item is done.
    pub fn tick(&self, bar: &ProgressBar, line: &str) {
        bar.inc(1);
        if self.bars.is_hidden() {
            self.note(line);
        }
    }

    /// Prints a line that stays, above any bars.
    pub fn note(&self, line: &str) {
        if !self.quiet {
            let note = Screen::of(stderr()).fill(&format!("relproof: {}", inert(line)));
            // A closed standard error is no reason to stop.
            let _ = self.bars.suspend(|| writeln!(stderr(), "{note}"));
        }
    }

    fn bar(&self, template: &str, label: &str, total: u64) -> ProgressBar {
        if self.bars.is_hidden() {
            return ProgressBar::hidden();
        }
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden())
            .with_style(style)
            .with_message(inert(label).into_owned())
            .with_finish(ProgressFinish::AndClear);
        self.bars.add(bar)
    }
}
