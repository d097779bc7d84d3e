//! The one step that every command takes: from a spec, through the facts, to results.

mod changes;
mod gaps;
mod merge;
mod run;
mod subject;
mod verified;

pub use self::merge::merge;
pub use self::run::{check_files, verify, verify_sharing};
pub use self::subject::policy_record;
pub use self::verified::{Verified, VerifiedImage, VerifiedTarget};
