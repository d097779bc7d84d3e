//! A scenario: the file that describes it, and running its steps in a cluster.
//!
//! Reading one starts at `load`, and running one at `runner`. Assertions are judged by `goals` and
//! `invariants`, which are pure functions of the log of changes.

mod actions;
mod events;
mod expectation;
pub mod format;
mod goals;
mod http;
mod invariants;
mod load;
mod lookup;
pub mod manifests;
mod matching;
mod paths;
mod runner;
mod selection;
mod step;
#[cfg(any(test, fuzzing))]
mod trial;
mod vacuity;
mod validate;
mod values;
mod waiting;

pub use self::actions::applied_by;
pub use self::load::{Overrides, Scenario};
pub use self::lookup::Lookup;
pub use self::runner::{Remembered, run_steps};
pub use self::step::SetupAction;
#[cfg(any(test, fuzzing))]
pub use self::trial::try_without_cluster;
pub use self::values::InstallValues;
