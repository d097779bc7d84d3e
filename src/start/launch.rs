//! A process as a runtime is asked to start it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::buildpacks::BuildMetadata;
use super::capabilities::Capabilities;
use super::user::Identity;
use crate::oci::Process;

/// What Docker and containerd set when the image does not.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// The words of a command. `None` stands for one that is known only at run time.
pub type Words = [Option<String>];

#[derive(Debug, Clone)]
pub struct Launch {
    /// `None` stands for a word that is known only at run time.
    pub argv: Vec<Option<String>>,
    /// Likewise for a value.
    pub env: BTreeMap<String, Option<String>>,
    /// The working folder.
    pub folder: String,
    pub identity: Identity,
    pub mounts: Vec<String>,
    /// The image's own. Each starts with the image's files, unless its user mounts others.
    pub volumes: Vec<String>,
    /// `None` where nothing says how the container will be run.
    pub capabilities: Option<Capabilities>,
    pub buildpacks: Option<Arc<BuildMetadata>>,
}

impl Launch {
    pub fn of_image(process: &Process) -> Self {
        let mut env = BTreeMap::from([("PATH".to_owned(), Some(DEFAULT_PATH.to_owned()))]);
        for variable in &process.env {
            if let Some((name, value)) = variable.split_once('=') {
                env.insert(name.to_owned(), Some(value.to_owned()));
            }
        }
        let words = process.entrypoint.iter().chain(&process.cmd);
        Self {
            argv: words.cloned().map(Some).collect(),
            env,
            folder: process.working_dir.clone(),
            identity: Identity::of_user(&process.user),
            mounts: Vec::new(),
            volumes: process.volumes.keys().cloned().collect(),
            capabilities: None,
            buildpacks: BuildMetadata::of(process).map(Arc::new),
        }
    }

    /// The value of `PATH`.
    pub fn path(&self) -> Option<&str> {
        self.variable("PATH")
    }

    /// `None` if it is not set, or is known only at run time.
    pub(super) fn variable(&self, name: &str) -> Option<&str> {
        self.env.get(name)?.as_deref()
    }

    pub(super) fn is_set_at_run_time(&self, name: &str) -> bool {
        self.env.get(name).is_some_and(Option::is_none)
    }
}
