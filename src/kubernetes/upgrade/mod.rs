//! What becomes of one release's objects when the next is applied over them.

pub mod crd_schemas;
mod differences;
mod immutable;
mod versioned;

pub use self::immutable::{Refusal, is_made_anew, refusals};
pub use self::versioned::{Versioned, versioned_fields};
