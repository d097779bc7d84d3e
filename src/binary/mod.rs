//! What a file is, told from one pass over its bytes.

mod alien;
mod allowance;
mod content;
mod elf;
mod go;
mod head;
mod inert;
mod machine;
mod script;

pub use alien::{Alien, AlienFormat};
pub use allowance::Allowance;
pub use content::Content;
pub use elf::{Dynamic, Elf, ElfKind, NeededVersion};
pub use go::GoBuild;
pub use machine::Machine;
pub use script::{Script, is_shell};
