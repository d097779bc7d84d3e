//! Many tags of one repository, verified with all that they share read once.

mod blobs;
mod companions;
mod judged;
mod run;
mod select;
mod since;

pub use self::run::Audit;
pub use self::select::Selection;
