//! A file that starts with `#!`.

use std::io::Read;

use super::head::extend_head;
use super::shell::{self, Handoff};
use crate::fault::Result;
use crate::text::from_name_bytes;

/// The kernel reads this much of a `#!` line.
const LONGEST_INTERPRETER_LINE: usize = 256;
/// A longer shell script is not read to see what it runs.
const LONGEST_SCRIPT: u64 = 64 << 10;
/// The only white space to the kernel. A carriage return is part of a name.
const BLANKS: [char; 2] = [' ', '\t'];

#[derive(Debug)]
pub struct Script {
    pub interpreter: String,
    /// The kernel passes all that follows the interpreter as one argument.
    pub argument: Option<String>,
    /// What it goes on to run, if it is read by a shell.
    pub handoff: Option<Handoff>,
}

impl Script {
    /// `head` is the start of the file and `rest` the remainder. `None` if the `#!` names nothing.
    pub(super) fn read(mut head: Vec<u8>, rest: &mut impl Read, size: u64) -> Result<Option<Self>> {
        let line = interpreter_line(&head);
        let line = line.trim_matches(BLANKS);
        if line.is_empty() {
            return Ok(None);
        }
        let (interpreter, argument) = match line.split_once(BLANKS) {
            Some((interpreter, rest)) => (interpreter, Some(rest.trim_start_matches(BLANKS))),
            None => (line, None),
        };
        let names_a_shell = line.split([' ', '/']).any(shell::is_shell);
        let handoff = if names_a_shell && size <= LONGEST_SCRIPT {
            extend_head(&mut head, rest, size)?;
            shell::handoff(&String::from_utf8_lossy(&head))
        } else {
            None
        };
        Ok(Some(Self {
            interpreter: interpreter.to_owned(),
            argument: argument.map(str::to_owned),
            handoff,
        }))
    }
}

/// What follows the `#!`, as far as the kernel reads.
fn interpreter_line(head: &[u8]) -> String {
    let seen = &head["#!".len()..head.len().min(LONGEST_INTERPRETER_LINE)];
    let end = memchr::memchr2(b'\n', 0, seen).unwrap_or(seen.len());
    from_name_bytes(&seen[..end])
}
