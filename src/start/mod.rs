//! What runc, the kernel and the loader would do with a command and a user. No I/O.
//!
//! `Launch::follow` turns a `Launch` into a `Chain`. `exec` goes from each link to the next, and
//! asks `libraries` and `cpu` about every program on the way. `shell` tells what a script runs, and
//! `interpreters` what node and its like look for. `foreign` looks at all other files.

mod access;
mod budget;
mod buildpacks;
mod capabilities;
mod chain;
mod changes;
mod cpu;
mod exec;
mod foreign;
mod image;
mod interpreters;
mod launch;
mod libraries;
mod names;
mod problem;
mod process;
mod python;
mod shell;
mod user;
mod wrappers;

pub use capabilities::Capabilities;
pub use chain::{Chain, Link, Purpose};
pub use foreign::{Stray, strays};
pub use image::chains;
pub use launch::Launch;
#[cfg(any(test, fuzzing))]
pub use libraries::paths_in_cache;
pub use problem::{Certainty, Problem, Trouble};
#[cfg(any(test, fuzzing))]
pub use shell::trial::programs_run_by;
pub use user::Identity;
