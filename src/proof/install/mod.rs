//! Putting things into the cluster: the set-up, and then the release itself.

mod blame;
mod helm;
mod rehearsal;
mod release;
mod setup;
mod survey;

pub use self::release::{Installation, Method};
pub use self::setup::{set_up, survey_set_up};
pub use self::survey::Survey;
