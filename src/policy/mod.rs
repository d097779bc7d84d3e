//! The policy file: found, parsed, and validated into types that cannot be wrong.

mod channel;
mod find;
mod float;
pub mod format;
mod launch;
mod location;
mod requirements;
mod template;
mod valid;
mod validate;

pub use self::channel::{ChannelName, ChartSection, CiSection, GitSection, Sections, Setting};
pub use self::find::Policies;
#[cfg(any(test, fuzzing))]
pub use self::float::Float;
pub use self::format::{Level, Subject, Values, VersionSource};
pub use self::launch::{ImageCommand, Launch, Variable};
pub use self::location::{Address, Location, LocationTemplate, WebAddress};
pub use self::requirements::{Credential, QUEUE_EVENT, RequiredRun, RunName, Signer};
pub use self::template::{Placeholder, Placeholders, Template};
pub use self::valid::{
    Companion, Levels, Policy, PolicyFile, Proofs, RequiredSignature, Route, Waiver,
};
