//! The `exec` that ends a script which does other things first.

use super::certain;
use super::handoff::Handoff;
use super::word::Word;

const EXEC: &str = "exec ";
/// With these, a script may choose the right program for the machine.
const MACHINE_TESTS: &[&str] = &["uname", "arch", "dpkg", "HOSTTYPE"];
/// With these, it may put that program in place.
const FILE_MAKERS: &[&str] = &["ln", "cp", "mv", "install", "curl", "wget", "tar"];
/// With these, a name that is not an absolute path may come to mean another file.
const LOOKUP_CHANGERS: &[&str] = &["PATH", "cd"];

pub fn handoff(script: &str) -> Option<Handoff> {
    let without_continuations = script.replace("\\\n", " ");
    let code = Code::of(&without_continuations);
    if code.mentions(MACHINE_TESTS) || code.mentions(FILE_MAKERS) {
        return None;
    }
    let exec = code.last_exec()?;
    let handoff = certain::handoff(exec.text)?;
    let is_likely = match handoff.words.first()? {
        Word::Arguments => !code.may_change_arguments() && !code.mentions(LOOKUP_CHANGERS),
        Word::Text(name) if name.starts_with('/') => exec.ends_script,
        Word::Text(_) => exec.ends_script && !code.mentions(LOOKUP_CHANGERS),
        Word::Open(_) => false,
    };
    is_likely.then_some(Handoff {
        is_certain: false,
        ..handoff
    })
}

/// The lines of a script that are neither blank nor comments.
struct Code<'a> {
    lines: Vec<&'a str>,
}

struct Exec<'a> {
    /// From `exec` to the end of its line.
    text: &'a str,
    /// It is on the last line, and starts a command there.
    ends_script: bool,
}

impl<'a> Code<'a> {
    fn of(script: &'a str) -> Self {
        let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
        Self {
            lines: script.lines().filter(is_code).collect(),
        }
    }

    fn mentions(&self, wanted: &[&str]) -> bool {
        let ends_word = |c: char| !c.is_alphanumeric() && c != '_';
        let mut words = self.lines.iter().flat_map(|line| line.split(ends_word));
        words.any(|word| wanted.contains(&word))
    }

    fn may_change_arguments(&self) -> bool {
        self.mentions(&["shift"]) || self.lines.iter().any(|line| line.contains("set --"))
    }

    fn last_exec(&self) -> Option<Exec<'a>> {
        let place = self.lines.iter().rposition(|line| line.contains(EXEC))?;
        let line = self.lines[place];
        let (before, text) = line.split_at(line.rfind(EXEC)?);
        let is_on_last_line = place + 1 == self.lines.len();
        let starts_command = before.is_empty() || before.trim_end().ends_with([';', '&']);
        Some(Exec {
            text,
            ends_script: is_on_last_line && starts_command,
        })
    }
}
