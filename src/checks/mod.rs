//! Pure functions from a release and its spec to results.
//!
//! Each family of checks has a file, which starts with their records. `labels.rs` is a good one to
//! read first, and docs/architecture.md says how to add a check.

mod agreement;
mod binary;
mod case;
mod catalog;
pub mod cause;
mod chart;
mod ci;
mod companions;
mod foreign;
mod git;
mod go;
mod index;
mod labels;
mod launch;
mod objects;
mod others;
mod problems;
mod provenance;
mod record;
mod settle;
mod start;
mod stated;
mod tags;
mod trust;
mod undeclared;
mod unpack;
mod upgrade;
mod workload;

pub use self::binary::wants_dockerfile;
pub use self::catalog::{all, judge};
pub use self::go::other_go_commits;
pub use self::record::{Check, Unchecked};
