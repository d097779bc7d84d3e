//! What the kernel makes of each file that it is asked to execute.

use std::sync::Arc;

use super::call::{Call, Caller, End, Executable, Onward, Step};
use super::locate::locate;
use super::machine::wrong_machine;
use super::{interpreter, program};
use crate::binary::{Content, ElfKind};
use crate::rootfs::Permission;
use crate::start::access::refusal;
use crate::start::chain::Link;
use crate::start::problem::{Problem, Trouble};
use crate::start::process::Process;

/// A longer chain is taken for a loop.
const MOST_LINKS: usize = 24;

pub fn execve(process: &mut Process, call: &Call) -> Step {
    let Some((name, args)) = call.argv.split_first() else {
        return Ok(Onward::Arrived);
    };
    let Some(name) = name else {
        let why = "the next command is known only at run time";
        return Err(End::Lost(why.into()));
    };
    if process.chain.links.len() >= MOST_LINKS {
        let why = "the commands start each other without end";
        return Err(End::Lost(why.into()));
    }
    process.is_search_changed |= process.is_path_changed && !name.contains('/');
    let executable = locate(process, name, call.caller)?;
    let Executable { path, file } = &executable;
    let content = add_link(process, &executable);
    if let Some(problem) = wrong_machine(path, &content, process.platform) {
        return Err(problem.in_layer(executable.layer()).into());
    }
    if let Some(problem) = refusal(&process.viewer, Permission::Execute, path, &file.inode) {
        process.report(problem);
    }
    process.pass_execve();
    match &*content {
        Content::Elf(elf) if elf.kind == ElfKind::Program => match elf.damage {
            Some(damage) => Err(not_a_program(&executable, &format!("an ELF file {damage}"))),
            None => program::run(process, &executable, elf, args),
        },
        Content::Script(script) => {
            interpreter::run(process, &executable, script, args, call.caller)
        }
        Content::Text | Content::Source(_) | Content::Kept(_) if call.caller == Caller::Program => {
            let why = format!("{path} has no #! line, and is left to a shell");
            Err(End::Lost(why))
        }
        other => Err(not_a_program(&executable, &other.describe())),
    }
}

/// Adds the file to the chain, and gives its content.
fn add_link(process: &mut Process, executable: &Executable) -> Arc<Content> {
    let content = match executable.file.inode.content() {
        Some(content) => content.clone(),
        None => Arc::new(Content::Inert("not a regular file")),
    };
    process.chain.links.push(Link {
        path: executable.path.clone(),
        real_path: executable.file.path.clone(),
        content: content.clone(),
        is_wrapper: false,
    });
    content
}

fn not_a_program(executable: &Executable, what: &str) -> End {
    let path = &executable.path;
    let message = format!("{path} is {what}, not a program");
    let remedy =
        "Check the step that puts it there: a failed download or copy often leaves such a file.";
    Problem::new(Trouble::Command, path, message, remedy)
        .contrast("an ELF program, or a script with #!", what)
        .in_layer(executable.layer())
        .into()
}
