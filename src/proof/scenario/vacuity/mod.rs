//! Assertions that held only because they could not fail. No I/O.
//!
//! They are told by the kind's schema, and by the states that the objects were seen in.

mod conditions;
mod doubt;
mod events;
mod fields;
mod shape;
mod states;

pub use self::doubt::no_time;
pub use self::events::doubt_of_events;
pub use self::shape::Shape;
pub use self::states::{Claim, Seen, doubt_of_states};
