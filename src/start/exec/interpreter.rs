//! From a script's `#!` line to the call of its interpreter.

use super::call::{Call, Caller, End, Executable, Onward, Step};
use crate::binary::Script;
use crate::paths::file_name;
use crate::rootfs::Permission;
use crate::start::access::refusal;
use crate::start::launch::Words;
use crate::start::problem::{Problem, Trouble};
use crate::start::process::Process;

/// The kernel follows this many `#!` lines in one call.
const MOST_INTERPRETER_LINES: usize = 5;

pub fn run(
    process: &mut Process,
    executable: &Executable,
    script: &Script,
    args: &Words,
    caller: Caller,
) -> Step {
    let Executable { path, file } = executable;
    if is_broken_by_carriage_return(script) {
        return Err(windows_line_ends(executable));
    }
    let interpreter_lines = caller.interpreter_lines() + 1;
    if interpreter_lines > MOST_INTERPRETER_LINES {
        return Err(too_many_lines(executable));
    }
    if let Some(problem) = refusal(&process.viewer, Permission::Read, path, &file.inode) {
        process.report(problem);
    }

    // The script is there, so whatever its first line lacks is certain to stop it.
    process.is_command_inferred = false;
    let mut argv = vec![Some(script.interpreter.clone())];
    if let Some(argument) = &script.argument {
        argv.push(Some(argument.clone()));
    }
    argv.push(Some(path.clone()));
    argv.extend_from_slice(args);
    Ok(Onward::Call(Call {
        argv,
        caller: Caller::Kernel { interpreter_lines },
    }))
}

fn is_broken_by_carriage_return(script: &Script) -> bool {
    if script.interpreter.ends_with('\r') {
        return true;
    }
    let Some(argument) = &script.argument else {
        return false;
    };
    // Perl alone passes over a carriage return among its options, and `env -S` splits at one.
    let is_perl = file_name(&script.interpreter).starts_with("perl");
    argument.ends_with('\r') && !is_perl && !argument.starts_with("-S")
}

fn windows_line_ends(script: &Executable) -> End {
    let path = &script.path;
    let message = format!(
        "{path} has Windows line ends (CRLF), so its #! line names something that does not exist"
    );
    let remedy = "Save it with LF line ends, and set `eol=lf` for it in .gitattributes.";
    Problem::new(Trouble::Command, path, message, remedy)
        .in_layer(script.layer())
        .into()
}

fn too_many_lines(script: &Executable) -> End {
    let path = &script.path;
    let message = format!("{path} is one #! line more than the kernel follows");
    let remedy = "Name a real program on the #! line.";
    Problem::new(Trouble::Command, path, message, remedy)
        .in_layer(script.layer())
        .into()
}
