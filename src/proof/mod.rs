//! Runs a verified release in a cluster or a `container`, and judges how it behaves.
//!
//! `run` is the outline: `prepare` gives a cluster that holds the image, `runner` carries out the
//! phases of `phase` in it, and `cleanup` leaves it. `Halt` ends a proof early from anywhere.

mod archive;
mod clean;
mod cleanup;
mod cluster;
pub mod container;
mod diagnostics;
#[cfg(test)]
mod fixtures;
mod given;
mod halt;
mod health;
mod image;
mod input;
mod install;
mod journal;
mod lease;
mod leftovers;
mod phase;
mod prepare;
mod record;
mod run;
mod runner;
pub mod scenario;
mod settings;
mod symptoms;
mod timing;

pub use self::clean::clean;
pub use self::input::{Input, Inputs, Named};
pub use self::record::Proof;
pub use self::run::prove;
pub use self::settings::{Settings, Venue};
