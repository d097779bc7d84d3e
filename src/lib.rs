//! relproof verifies a published container release before anyone depends on it.
//!
//! The command line and the file formats are the interface, so the only public item is [`run`].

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
mod yaml;

pub use cli::run;
