//! A commented policy, drafted from a published release and from the clone that `init` is run in.
//!
//! The draft accepts that release and the next. A rule that the release does not meet is written
//! as a comment, with the reason.

mod described;
mod draft;
mod packages;
mod project;
mod run;
mod yaml;

pub use self::run::draft;
