//! Roles, and the bindings that give them to accounts.

mod bindings;
pub mod permissions;

pub use self::bindings::{Roles, flaw};
