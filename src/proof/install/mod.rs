//! Putting things into the cluster: the set-up, and then the release itself.

mod helm;
mod release;
mod setup;

pub use self::release::{Method, release};
pub use self::setup::set_up;
