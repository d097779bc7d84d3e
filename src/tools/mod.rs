//! Other programs, run as children with a deadline.

pub mod cosign;
mod docker;
mod group;
pub mod helm;
mod kustomize;
mod process;
mod programs;
mod reused_values;
mod scratch;

pub use self::docker::docker_platform;
pub use self::group::LastWill;
pub use self::helm::{Helm, Occasion, Templated};
pub use self::kustomize::{has_kustomization, kustomize};
pub use self::process::Run;
pub use self::programs::{DOCKER, GIT, KIND};
pub use self::scratch::scratch_folder;
