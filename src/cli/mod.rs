//! A file for each command, which parses its options, calls the module that does the work, and
//! prints what comes back.

mod audit;
mod checks;
mod clean;
mod commands;
mod environment;
mod examples;
mod init;
mod inputs;
mod options;
mod output;
#[cfg(test)]
mod pasting;
mod promote;
mod prove;
mod schema;
mod verify;

pub use self::commands::run;
