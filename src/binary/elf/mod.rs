//! An ELF file as the kernel and the loader see it: by its program headers, so stripping hides
//! nothing.
//!
//! The file streams past once. `headers` reads its start, `forecast` chooses from that which parts
//! to keep, and `pass` keeps them. `dynamic` and `notes` then read what was kept, through
//! `segments`.

mod capture;
mod dynamic;
mod facts;
mod forecast;
mod headers;
mod notes;
mod pass;
mod ranges;
mod search;
mod segments;
mod tables;

pub use dynamic::Dynamic;
pub use facts::{Elf, ElfKind};
pub use tables::NeededVersion;
