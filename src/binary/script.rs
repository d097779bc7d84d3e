//! A file that starts with `#!`.

use std::io::Read;

use super::allowance::Allowance;
use super::head::extend_head;
use crate::fault::Result;
use crate::text::from_name_bytes;

/// The kernel reads this much of a `#!` line.
const LONGEST_INTERPRETER_LINE: usize = 256;
/// The only white space to the kernel. A carriage return is part of a name.
const BLANKS: [char; 2] = [' ', '\t'];

#[derive(Debug)]
pub struct Script {
    pub interpreter: String,
    /// The kernel passes all that follows the interpreter as one argument.
    pub argument: Option<String>,
    /// All of it, if it is for a shell and within the allowance.
    pub text: Option<String>,
}

pub fn is_shell(name: &str) -> bool {
    matches!(name, "sh" | "bash" | "dash" | "ash" | "ksh" | "mksh")
}

impl Script {
    /// `head` is the start of the file and `rest` the remainder. `None` if the `#!` names nothing.
    pub(super) fn read(
        mut head: Vec<u8>,
        rest: &mut impl Read,
        size: u64,
        allowance: &mut Allowance,
    ) -> Result<Option<Self>> {
        let line = interpreter_line(&head);
        let line = line.trim_matches(BLANKS);
        if line.is_empty() {
            return Ok(None);
        }
        let (interpreter, argument) = match line.split_once(BLANKS) {
            Some((interpreter, rest)) => (interpreter, Some(rest.trim_start_matches(BLANKS))),
            None => (line, None),
        };
        let mut script = Self {
            interpreter: interpreter.to_owned(),
            argument: argument.map(str::to_owned),
            text: None,
        };
        if script.is_for_a_shell() && allowance.admit_script(size) {
            extend_head(&mut head, rest, size)?;
            script.text = Some(String::from_utf8_lossy(&head).into_owned());
        }
        Ok(Some(script))
    }

    pub fn is_for_a_shell(&self) -> bool {
        let parts = std::iter::once(&self.interpreter).chain(&self.argument);
        parts.flat_map(|part| part.split([' ', '/'])).any(is_shell)
    }
}

/// What follows the `#!`, as far as the kernel reads.
fn interpreter_line(head: &[u8]) -> String {
    let seen = &head["#!".len()..head.len().min(LONGEST_INTERPRETER_LINE)];
    let end = memchr::memchr2(b'\n', 0, seen).unwrap_or(seen.len());
    from_name_bytes(&seen[..end])
}
