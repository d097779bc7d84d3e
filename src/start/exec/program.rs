//! An ELF program of the right machine: whether it loads, and what it goes on to start.

use super::call::{Call, Caller, End, Executable, Onward, Step};
use super::shell::Shell;
use super::{launcher, source};
use crate::binary::Elf;
use crate::paths::file_name;
use crate::start::cpu::{self, Role};
use crate::start::launch::Words;
use crate::start::libraries;
use crate::start::problem::{Problem, Trouble};
use crate::start::process::Process;
use crate::start::user::Identity;
use crate::start::wrappers::{self, Command, Next};
use crate::text::list;

/// `program` is the last link of the chain so far.
pub fn run(process: &mut Process, program: &Executable, elf: &Elf, args: &Words) -> Step {
    check_loading(process, program, elf);
    if launcher::is_launcher(program) {
        process.chain.mark_last_as_wrapper();
        return launcher::run(process, program, args);
    }
    let next = what_it_starts(program, args);
    if !matches!(next, Next::Nothing | Next::ShellInput) {
        process.chain.mark_last_as_wrapper();
    }
    match next {
        Next::Nothing => source::find(process, program, args).map(|()| Onward::Arrived),
        Next::NoCommand | Next::ShellInput => Ok(Onward::Arrived),
        Next::Unclear => Err(End::Lost(format!(
            "what {} starts cannot be told from its arguments",
            program.path
        ))),
        Next::Exec(command) => start_wrapped(process, command),
        Next::ShellText { text, name, args } => {
            Shell::new(program, args).run_text(process, text, name)
        }
        Next::ShellFile { path, args } => Shell::new(program, args).run_file(process, path),
    }
}

/// Reports whatever would keep the program from reaching its first instruction.
fn check_loading(process: &mut Process, program: &Executable, elf: &Elf) {
    if let Some(problem) = lacking_capabilities(process, program) {
        process.report(problem.in_layer(program.layer()));
    }
    for problem in cpu::problems(&program.path, elf, process.platform, Role::Program) {
        process.report(problem.in_layer(program.layer()));
    }
    libraries::load(process, &program.path, &program.file, elf);
}

fn lacking_capabilities(process: &Process, program: &Executable) -> Option<Problem> {
    let held = process.launch.capabilities?;
    let granted = program.file.inode.capabilities;
    let lacking = held.lacking(granted.permitted);
    if lacking.is_empty() || !granted.are_required {
        return None;
    }
    let path = &program.path;
    let names = list(lacking.iter().map(|name| format!("CAP_{name}")));
    let message = format!(
        "{path} has the file capability {names}, which the container lacks, so the kernel refuses \
         it"
    );
    let remedy = format!(
        "Add {} to securityContext.capabilities.add, or build without setcap.",
        list(lacking)
    );
    Some(Problem::new(Trouble::Permission, path, message, remedy))
}

/// A multi-call program goes by the name that it was called by, and any other by its own.
fn what_it_starts<'a>(program: &Executable, args: &'a Words) -> Next<'a> {
    let called_name = file_name(&program.path);
    let own_name = file_name(&program.file.path);
    match wrappers::next(called_name, args) {
        Next::Nothing if own_name != "busybox" => wrappers::next(own_name, args),
        next => next,
    }
}

fn start_wrapped(process: &mut Process, command: Command) -> Step {
    for (name, value) in command.env {
        process.launch.env.insert(name, Some(value));
    }
    if let Some(user) = command.user {
        let identity = Identity::of_user(&user);
        process.become_user(&identity).map_err(End::Problem)?;
    }
    Ok(Onward::Call(Call {
        argv: command.argv,
        caller: Caller::Program,
    }))
}
