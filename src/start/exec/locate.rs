//! From the name in a call to a file: by its path, or by a search of PATH.

use super::call::{Caller, End, Executable};
use crate::binary::Content;
use crate::paths::clip_path;
use crate::rootfs::{Miss, Permission, Viewer};
use crate::start::access::explain_miss;
use crate::start::chain::Chain;
use crate::start::problem::{Problem, Trouble};
use crate::start::process::Process;

pub fn locate(process: &Process, name: &str, caller: Caller) -> Result<Executable, End> {
    let searches_path = !name.contains('/') && !matches!(caller, Caller::Kernel { .. });
    if searches_path {
        return search_path(process, name, caller);
    }
    match process.find(name) {
        Ok(file) => Ok(Executable {
            path: name.to_owned(),
            file,
        }),
        Err(miss) => Err(missing(process, name, miss)),
    }
}

/// The path of what a shell would run by that name, and the file there.
pub fn find_command(process: &Process, name: &str) -> Option<Executable> {
    locate(process, name, Caller::Program).ok()
}

fn search_path(process: &Process, name: &str, caller: Caller) -> Result<Executable, End> {
    let Some(folders) = process.launch.path() else {
        return Err(End::Lost("PATH is known only at run time".into()));
    };
    // The search passes over a file that the user may not execute or reach. If it finds no other,
    // the first such file is the one to report on.
    let mut first_unusable = None;
    let mut may_be_supplied = false;
    for folder in folders.split(':') {
        let path = join(folder, name);
        match process.find(&path) {
            Ok(file) if !file.inode.is_file() => {}
            Ok(file) if !process.viewer.may(Permission::Execute, &file.inode) => {
                first_unusable.get_or_insert(Ok(Executable { path, file }));
            }
            Ok(_) if caller == Caller::Runtime && !path.starts_with('/') => {
                return Err(in_relative_folder(name, &path));
            }
            Ok(file) => return Ok(Executable { path, file }),
            Err(Miss::Supplied) if process.may_be_written(&path) => {
                return Err(missing(process, &path, Miss::Supplied));
            }
            Err(Miss::Supplied) => may_be_supplied = true,
            Err(miss @ Miss::Denied(_)) if exists_for_root(process, &path) => {
                first_unusable.get_or_insert(Err(missing(process, &path, miss)));
            }
            Err(_) => {}
        }
    }
    if may_be_supplied {
        return Err(missing(process, name, Miss::Supplied));
    }
    if process.has_more_on_path {
        return Err(End::Lost("part of PATH is known only at run time".into()));
    }
    first_unusable.unwrap_or_else(|| Err(not_on_path(process, name, folders)))
}

/// An empty entry of PATH means the working folder.
fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        format!("./{name}")
    } else {
        format!("{}/{name}", folder.trim_end_matches('/'))
    }
}

fn exists_for_root(process: &Process, path: &str) -> bool {
    process.rootfs.find(path, &Viewer::root()).is_ok()
}

/// How the chain ends where `path` leads to nothing.
pub fn missing(process: &Process, path: &str, miss: Miss) -> End {
    missing_as(process, path, &subject(&process.chain, path), miss)
}

/// `subject` is what the message calls the file.
pub fn missing_as(process: &Process, path: &str, subject: &str, miss: Miss) -> End {
    let is_expected_from_volume = process.is_command_inferred && process.is_in_volume(path);
    match explain_miss(&process.viewer, path, subject, miss) {
        Some(problem) if problem.trouble != Trouble::Command => problem.into(),
        Some(problem) if !is_expected_from_volume => absent(process, problem),
        _ if process.chain.changes.is_empty() => {
            End::Lost(format!("{path} may come from a volume"))
        }
        _ => End::Lost(format!(
            "{path} may come from a volume, or from the script before it"
        )),
    }
}

pub fn absent(process: &Process, problem: Problem) -> End {
    if process.is_command_inferred {
        End::Absent(Box::new(problem.suspected()))
    } else {
        problem.into()
    }
}

fn in_relative_folder(name: &str, path: &str) -> End {
    let message =
        format!("{name} is found only through a relative folder on PATH, which runc refuses");
    let remedy = "Name it by its absolute path.";
    Problem::new(Trouble::Command, path, message, remedy).into()
}

fn not_on_path(process: &Process, name: &str, folders: &str) -> End {
    let subject = subject(&process.chain, name);
    let message = format!("{subject} is not on PATH ({})", clip_path(folders));
    let remedy = if name.contains(' ') {
        "Give the command and each of its arguments as a word of its own."
    } else {
        "Install it in the image, or correct the command or PATH."
    };
    absent(
        process,
        Problem::new(Trouble::Command, name, message, remedy),
    )
}

/// Names a missing file, and says whose interpreter or child it is.
fn subject(chain: &Chain, name: &str) -> String {
    let name = clip_path(name);
    let mut links = chain.links.iter();
    let last_script = links.rfind(|link| matches!(*link.content, Content::Script(_)));
    match last_script.or(chain.links.last()) {
        Some(starter) => format!("{name}, which {} starts,", starter.path),
        None => name,
    }
}
