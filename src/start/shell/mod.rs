//! What a shell script ends by running, told by walking it with its arguments and the image's files.
//!
//! The container is taken to be given no variable and no file beyond those that are known. A test
//! that this decides is followed one way, and any other both ways, with a `State` for each.
//! `control` walks compound commands, `simple` and `builtins` the others, and `programs` notes
//! what each program that is run on the way may change.

#[cfg(test)]
mod agreement;
mod builtins;
mod condition;
mod control;
mod effects;
mod expand;
mod files;
mod pattern;
mod programs;
mod simple;
mod state;
mod syntax;
#[cfg(any(test, fuzzing))]
pub mod trial;
mod utilities;
mod value;
mod walk;

use super::changes::Changes;
use super::launch::Words;
use super::process::Process;
use state::State;
use syntax::{Command, Status};
use value::Value;
use walk::{BYTES_PARSED_IN_A_STEP, Guards, TOO_MANY_STEPS, Walk};

pub use walk::Run;

/// A script, as a shell is asked to run it.
pub struct Invocation<'a> {
    pub text: &'a str,
    /// `$0`
    pub name: Option<&'a str>,
    pub args: &'a Words,
    /// The name of the shell's real file, such as `bash` for a `/bin/sh` that links there.
    pub shell: &'a str,
}

pub struct Walked {
    /// Each program that it may be there to run. None, if it runs only the shell's own commands.
    pub endings: Vec<Run>,
    /// It has no branch, and runs nothing but its one ending.
    pub is_plain: bool,
    /// All that it may have changed, by any of its ends.
    pub changes: Changes,
}

/// Why a script could not be followed. It reads as the end of a sentence.
pub type Unfollowed = &'static str;

pub fn walk(process: &Process, invocation: &Invocation) -> Result<Walked, Unfollowed> {
    if !process
        .budget
        .spend(invocation.text.len() / BYTES_PARSED_IN_A_STEP)
    {
        return Err(TOO_MANY_STEPS);
    }
    let script = syntax::parse(invocation.text);
    let mut walk = Walk::new(process, invocation.shell, Guards::Obeyed);
    let mut endings = walk.endings(&script, invocation)?;
    // Many a script exits unless it is given a password. What it would go on to run still counts.
    if walk.was_refused && !endings.iter().any(Run::is_program) {
        walk = Walk::new(process, invocation.shell, Guards::Passed);
        walk.is_plain = false;
        endings = walk.endings(&script, invocation)?;
        if endings.is_empty() {
            return Err("it exits with an error unless it is given something at run time");
        }
    }
    if !endings.iter().any(Run::is_program) {
        // Such as one that is only the condition of a loop.
        endings.extend(walk.runs.iter().rfind(|run| run.is_program()).cloned());
    }
    if endings.iter().any(Run::is_program) {
        endings.retain(Run::is_program);
    }
    if walk.has_met_unreadable && endings.iter().any(|run| run.argv == [None]) {
        return Err("part of it does not parse");
    }
    Ok(Walked {
        endings,
        is_plain: walk.is_plain,
        changes: walk.changes,
    })
}

impl Walk<'_> {
    fn endings(
        &mut self,
        script: &Command,
        invocation: &Invocation,
    ) -> Result<Vec<Run>, Unfollowed> {
        let Process { launch, viewer, .. } = self.process;
        let name = Value::of(invocation.name);
        let start = State::new(name, invocation.args, &launch.env, &viewer.folder);
        let ends = self.run(script, start);
        if let Some(why) = self.given_up {
            return Err(why);
        }
        let mut ids = Vec::new();
        for end in ends {
            let is_refusal = end.status == Some(Status::Failure) && !self.lacks_program(&end);
            if !is_refusal {
                ids.extend(end.runs);
            }
        }
        ids.sort_unstable();
        ids.dedup();
        Ok(ids.into_iter().map(|id| self.runs[id].clone()).collect())
    }
}
