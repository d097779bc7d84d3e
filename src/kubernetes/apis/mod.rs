//! Which APIs a cluster serves.

mod removed;
mod served;
mod version;

pub use self::served::{Cluster, flaw};
pub use self::version::KubeVersion;
