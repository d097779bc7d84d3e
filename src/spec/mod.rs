//! A pure function from a policy and a command's options to all that a release is held to.

mod channel;
mod chart;
mod claim;
mod companions;
mod deployed;
mod earlier_releases;
mod given_previous;
mod history;
mod image;
mod names;
mod options;
mod packages;
mod previous;
mod previous_packages;
mod resolve;
mod target;
mod version;

pub use self::channel::Mobility;
pub use self::chart::{AssumedCluster, ChartQuery, ChartRules};
pub use self::claim::{Claim, Origin};
pub use self::deployed::DeployedImage;
pub use self::given_previous::GivenPrevious;
pub use self::history::{CiRules, GitTagRule};
pub use self::image::{ImageSpec, Role};
pub use self::names::{Demand, FloatQuery, MirrorQuery};
pub use self::options::{ChartState, GivenImage, Options, Purpose};
pub use self::packages::{BundleRules, Wanted};
pub use self::previous::PreviousSearch;
pub use self::previous_packages::Earlier;
pub use self::resolve::{RenderDepth, Spec};
pub use self::target::Target;

#[cfg(test)]
mod tests;
