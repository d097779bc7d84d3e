//! Other programs, run as children with a deadline.

pub mod cosign;
mod helm;
mod process;

pub use helm::{Helm, kustomize};
pub use process::{Program, Run};

use crate::fault::{Fault, Result};

pub const GIT: Program = Program {
    name: "git",
    remedy: "Install git, or name no git repository.",
};
pub const HELM: Program = Program {
    name: "helm",
    remedy: "Install helm 3 or 4 (https://helm.sh/docs/intro/install/), or set `workload.*: off` under `checks` in the \
             policy.",
};
pub const KUBECTL: Program = Program {
    name: "kubectl",
    remedy: "Install kubectl (https://kubernetes.io/docs/tasks/tools/).",
};
pub const DOCKER: Program = Program {
    name: "docker",
    remedy: "Install Docker (https://docs.docker.com/engine/install/).",
};
pub const KIND: Program = Program {
    name: "kind",
    remedy: "Install kind (https://kind.sigs.k8s.io/docs/user/quick-start/).",
};
pub const COSIGN: Program = Program {
    name: "cosign",
    remedy: "Install cosign (https://docs.sigstore.dev/cosign/system_config/installation/).",
};

/// A folder that only this user can enter, removed when dropped.
pub fn scratch_folder() -> Result<tempfile::TempDir> {
    let private = <std::fs::Permissions as std::os::unix::fs::PermissionsExt>::from_mode(0o700);
    tempfile::Builder::new()
        .prefix("relproof-")
        .permissions(private)
        .tempdir()
        .map_err(Fault::scratch)
}
