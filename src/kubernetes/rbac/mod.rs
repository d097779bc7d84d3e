//! Roles, and the bindings that give them to accounts.

mod bindings;

pub use self::bindings::flaw;
