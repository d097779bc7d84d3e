//! Diagnostics go to files in full, and into a report in part.

use std::io;
use std::path::Path;

use super::timeline::LONGEST_LINE;
use crate::fault::{Fault, Result};
use crate::report::Diagnostics;
use crate::text::{clip, inert_lines};

const LINES_IN_A_REPORT: usize = 60;

/// Writes it all to files, and notes where, even if only some could be written.
pub fn save(diagnostics: &mut Diagnostics, folder: &Path) -> Result<()> {
    let shown = folder.display();
    let written = write_files(diagnostics, folder);
    diagnostics.folder = folder.is_dir().then(|| shown.to_string());
    written.map_err(|error| Fault::unknown(format!("cannot write to {shown}: {error}")))
}

fn write_files(diagnostics: &Diagnostics, folder: &Path) -> io::Result<()> {
    let write =
        |name: &str, text: &str| std::fs::write(folder.join(name), inert_lines(text) + "\n");
    std::fs::create_dir_all(folder)?;
    write("timeline.txt", &diagnostics.timeline.join("\n"))?;
    write("events.txt", &diagnostics.events.join("\n"))?;
    for (name, log) in &diagnostics.logs {
        write(&format!("{}.log", name.replace('/', "_")), log)?;
    }
    Ok(())
}

/// Cuts it down to what a report can hold.
pub fn shorten(diagnostics: &mut Diagnostics) {
    keep_last_lines(&mut diagnostics.timeline);
    keep_last_lines(&mut diagnostics.events);
    for log in diagnostics.logs.values_mut() {
        let mut lines = log.lines().map(|line| clip(line, LONGEST_LINE)).collect();
        keep_last_lines(&mut lines);
        *log = lines.join("\n");
    }
}

fn keep_last_lines(lines: &mut Vec<String>) {
    let surplus = lines.len().saturating_sub(LINES_IN_A_REPORT);
    lines.drain(..surplus);
}
