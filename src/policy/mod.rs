//! What the user asserts: a policy file, parsed and validated, and joined with the command's options.

mod channel;
pub mod format;
mod load;
mod requirements;
mod rules;

pub use channel::Channel;
pub use load::{Loaded, Policies};
pub use requirements::{Credential, RequiredRun, RunName, Signer};
pub use rules::{Assertions, Claim, Location, Rules, Template};
