//! relproof verifies a published container release before anyone depends on it.
//!
//! The command line and the file formats are the interface, so the only public item is [`run`].

// The fuzzer's build leaves out `run`, so that only the parsers take time to optimise.
#![cfg_attr(fuzzing, allow(dead_code, unused_imports))]

mod archive;
mod audit;
mod binary;
mod chart;
mod check_id;
mod checks;
mod cli;
mod context;
mod fault;
mod files;
mod forge;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod gather;
mod init;
mod kubernetes;
mod limits;
mod memo;
mod mismatch;
mod net;
mod oci;
mod paths;
mod policy;
mod progress;
mod promote;
mod proof;
#[cfg(test)]
mod properties;
mod prove;
mod registry;
mod release;
mod report;
mod rootfs;
mod screen;
mod spec;
mod start;
mod stop;
mod store;
mod text;
mod threads;
mod tools;
mod verify;
mod version;
mod workspace;
#[cfg(test)]
mod wrong_values;
mod yaml;

#[cfg(not(fuzzing))]
pub use cli::run;
