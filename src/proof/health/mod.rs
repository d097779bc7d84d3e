//! What every proof shows: the workloads are ready, they run the verified image, and none restarts.

mod container;
mod cron;
mod delay;
mod logs;
mod permissions;
mod pods;
mod pulls;
mod rollout;
mod trouble;
mod workload;

pub use self::container::{VerifiedImage, container_specs};
pub use self::cron::start_cron_jobs;
pub use self::logs::repeated_error;
pub use self::permissions::judge_permissions;
pub use self::pods::{ReleasePods, Scope};
pub use self::pulls::{excuse_for_pull, unpullable_since};
pub use self::rollout::{Rollout, wait_for_rollout, watch_jobs};
pub use self::workload::is_ready;
