//! The programs that relproof runs, and how to get each.

use std::ffi::OsStr;

use super::process::Run;

#[derive(Debug, Clone, Copy)]
pub struct Program {
    pub name: &'static str,
    /// What to tell a user who does not have it.
    pub remedy: &'static str,
}

impl Program {
    pub fn run<S: AsRef<OsStr>>(self, args: impl IntoIterator<Item = S>) -> Run {
        Run::new(self.name.as_ref(), self.remedy).args(args)
    }
}

pub const GIT: Program = Program {
    name: "git",
    remedy: "Install git, or name no git repository.",
};
pub const HELM: Program = Program {
    name: "helm",
    remedy: "Install helm 3 or 4 (https://helm.sh/docs/intro/install/), or set `workload.*: off` \
             under `checks` in the policy.",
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
