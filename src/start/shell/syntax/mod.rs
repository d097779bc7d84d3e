//! The POSIX shell's grammar, with the parts of bash that entrypoints use.
//!
//! It takes time in proportion to the text, and nests no deeper than `cursor::DEEPEST_NESTING`.

mod cursor;
mod grammar;
mod tree;

pub use cursor::is_name;
pub use grammar::parse;
pub use tree::{
    Arm, Assigned, Assignment, Command, Extent, Fallback, Operation, Output, Parameter, Part,
    Quoting, Side, Simple, Status, Word,
};
