//! The three things that every proof shows: the workloads are ready, they run the verified image,
//! and none restarts.

mod container;
mod pods;
mod rollout;
mod trouble;
mod workload;

pub use self::container::{VerifiedImage, container_specs};
pub use self::pods::ReleasePods;
pub use self::rollout::wait_for_rollout;
pub use self::workload::{Workload, is_ready};
