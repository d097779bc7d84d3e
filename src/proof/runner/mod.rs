//! Carrying out a proof's phases, while its pods are watched for trouble.
//!
//! `stages` goes through them. The other files hold the phases, as methods of one `Runner`.

mod changes;
mod confirm;
mod stages;
mod state;

pub use self::stages::run_stages;
