//! What every proof shows: the workloads are ready, they run the verified image, and none restarts.

mod container;
mod cron;
mod delay;
mod hooks;
mod logs;
mod permissions;
mod pods;
mod pulls;
mod rollout;
mod scope;
mod trouble;
mod workload;

pub use self::container::{VerifiedImage, container_specs, containers, log_name};
pub use self::cron::start_cron_jobs;
pub use self::hooks::with_hooks_watched;
pub use self::logs::repeated_error;
pub use self::permissions::judge_permissions;
pub use self::pods::ReleasePods;
pub use self::rollout::{Rollout, wait_for_rollout, watch_jobs};
pub use self::scope::{Arrival, Scope};
pub use self::workload::is_ready;
