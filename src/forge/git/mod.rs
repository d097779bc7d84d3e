//! A repository's tags, branches and trees.
//!
//! Where a clone has an `origin`, what a name points to is for origin to say. A commit's content is
//! the same everywhere, so that comes from the clone if it is there. The clone is only read: what
//! has to be fetched goes to a temporary repository, without any files.

mod branches;
mod checkout;
mod clone;
mod commits;
mod origin;
mod ref_name;
mod repository;
mod source;
mod tags;

pub use self::checkout::Checkout;
pub use self::source::Git;
