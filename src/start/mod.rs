//! What runc, the kernel and the loader would do with a command and a user. No I/O.
//!
//! `Launch::follow` turns a `Launch` into a `Chain`. `exec` goes from each link to the next, and
//! asks `libraries` and `cpu` about every program on the way. `foreign` looks at all other files.

mod access;
mod capabilities;
mod chain;
mod cpu;
mod exec;
mod foreign;
mod launch;
mod libraries;
mod paths;
mod problem;
mod process;
mod user;

pub use capabilities::Capabilities;
pub use chain::{Chain, Link};
pub use foreign::{Stray, strays};
pub use launch::Launch;
pub use problem::{Certainty, Problem, Trouble};
pub use user::Identity;
