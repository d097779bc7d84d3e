//! Runs a verified release in a cluster, and judges how it behaves.
//!
//! `run` is the outline: `prepare` gives a cluster that holds the image, the phases in `phase`
//! are carried out in it, and `cleanup` leaves it. `Halt` ends a proof early from anywhere.

mod cleanup;
mod cluster;
mod diagnostics;
#[cfg(test)]
mod fixtures;
mod halt;
mod health;
mod image;
mod input;
mod install;
mod phase;
mod phase_runner;
mod prepare;
mod record;
mod run;
pub mod scenario;
mod settings;
mod symptoms;
mod timing;

pub use self::cluster::clean;
pub use self::input::Input;
pub use self::record::Proof;
pub use self::run::prove;
pub use self::settings::{Settings, Venue};
