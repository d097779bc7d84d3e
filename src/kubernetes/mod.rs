//! The containers in rendered Kubernetes objects. No I/O.

mod container;
mod fields;
mod placement;
mod workloads;

pub use self::container::{Action, Container, Trigger};
pub use self::workloads::{MentionKind, Workloads};
