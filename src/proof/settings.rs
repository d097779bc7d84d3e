//! Where and how the user wants a proof to run.

use std::path::PathBuf;
use std::time::Duration;

use crate::policy::Variable;

pub struct Settings {
    pub venue: Venue,
    /// How long the workloads must stay up. It cannot shorten what the scenario states.
    pub settle: Option<Duration>,
    /// Whether to run the chart's own tests.
    pub helm_test: bool,
    /// For a plain container, in place of the policy's.
    pub args: Vec<String>,
    /// For a plain container, over the policy's.
    pub env: Vec<Variable>,
    /// Where the diagnostics go if the proof does not pass.
    pub artifacts: PathBuf,
}

pub enum Venue {
    /// A new cluster of relproof's own.
    Kind {
        node_image: Option<String>,
        keep: bool,
    },
    /// A cluster of the user's.
    Existing {
        kubeconfig: PathBuf,
        context: Option<String>,
        install: bool,
        /// An apply may replace objects that were there.
        overwrite: bool,
    },
}

impl Venue {
    /// Otherwise the proof is of what already runs there.
    pub fn is_installing(&self) -> bool {
        match self {
            Self::Kind { .. } => true,
            Self::Existing { install, .. } => *install,
        }
    }
}
