//! Results, the verdict, the versioned format and its renderers.

mod finding;
mod format;
pub mod render;

pub use finding::{Finding, Judgement, Outcome, Verdict};
pub use format::*;
