//! What becomes of one release's objects when the next is applied over them.

mod differences;
mod immutable;

pub use self::immutable::{Refusal, is_made_anew, refusals};
