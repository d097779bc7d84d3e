//! Rendered Kubernetes objects: their containers, and what a cluster would make of them. No I/O.

pub mod apis;
mod container;
pub mod crd;
mod fields;
mod flaw;
pub mod hooks;
mod object;
mod objects;
mod placement;
pub mod pods;
pub mod quantity;
pub mod rbac;
pub mod schema;
mod selector;
pub mod upgrade;
mod workloads;

pub use self::container::{Action, Container, Trigger};
pub use self::flaw::{Flaw, Weight};
pub use self::object::{Id, Object, hook_events};
pub use self::objects::Objects;
pub use self::workloads::{MentionKind, Workloads};
