//! Rendered Kubernetes objects: their containers, and what a cluster would make of them. No I/O.

pub mod apis;
mod container;
pub mod crd;
mod fields;
mod flaw;
mod object;
mod objects;
mod placement;
mod quantity;
pub mod schema;
mod workloads;

pub use self::container::{Action, Container, Trigger};
pub use self::flaw::{Flaw, Weight};
pub use self::object::Object;
pub use self::objects::Objects;
pub use self::workloads::{MentionKind, Workloads};
