//! relproof verifies a published container release before anyone depends on it.
//!
//! The command line and the file formats are the interface; this library exposes only the entry point.

mod binary;
mod chart;
mod checks;
mod cli;
mod forge;
mod gather;
mod limits;
mod oci;
mod policy;
mod promote;
mod proof;
mod release;
mod report;
mod rootfs;
mod start;
mod store;
mod tools;

pub use cli::run;
