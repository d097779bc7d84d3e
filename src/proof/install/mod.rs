//! Putting things into the cluster: the set-up, and then the release itself.

mod helm;
mod release;
mod setup;
mod survey;

pub use self::helm::ran_out_of_time;
pub use self::release::{Installation, Method};
pub use self::setup::{set_up, survey_set_up};
pub use self::survey::Survey;
