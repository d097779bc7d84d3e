//! Proofs in a plain Docker container: of an image with nothing to install, and of the policy's
//! commands.

mod bench;
mod commands;
pub(super) mod docker;
mod fate;
mod program;

pub use self::commands::{COMMANDS, commands_digest, prove_commands};
pub use self::program::prove_program;
