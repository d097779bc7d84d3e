//! The chain of `execve` calls from a container's command to its program.
//!
//! Each step takes a `Call`, and gives the next one. `execve` finds and judges the file, and then
//! `program` goes on from an ELF file, `interpreter` from a `#!` line, and `shell` from a script.
//! `source` looks for the file that node and its like are to run. `launcher` finds the process of a
//! buildpacks image. `follow` strings the steps together.

mod call;
mod execve;
mod follow;
mod interpreter;
mod launcher;
mod locate;
mod machine;
mod program;
mod shell;
mod source;

pub use follow::follow;
pub use locate::find_command;
