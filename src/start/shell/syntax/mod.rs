//! The POSIX shell's grammar, with the parts of bash that entrypoints use.
//!
//! It is read by recursive descent: commands hold words, and words hold commands. That takes time
//! in proportion to the text, and nests no deeper than `cursor::DEEPEST_NESTING`.

mod compound;
mod cursor;
mod lists;
mod simple;
mod tree;
mod words;

pub use cursor::is_name;
pub use lists::parse;
pub use tree::{
    Arm, Assigned, Assignment, Command, Extent, Fallback, Operation, Output, Parameter, Part,
    Quoting, Side, Simple, Status, Word,
};
