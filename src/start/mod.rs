//! What runc, the kernel and the loader would do with a command and a user. No I/O.

mod capabilities;
mod cpu;
mod exec;
mod foreign;
mod libraries;
mod loader_cache;
mod user;
mod wrappers;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use capabilities::Capabilities;
pub use foreign::{Stray, strays};
pub use user::Identity;

use crate::binary::Content;
use crate::oci::{Platform, Process};
use crate::rootfs::Rootfs;

/// What Docker and containerd set when the image does not.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// A process as a runtime is asked to start it.
#[derive(Debug, Clone)]
pub struct Launch {
    /// `None` stands for a word that is known only at run time.
    pub argv: Vec<Option<String>>,
    /// Likewise for a value.
    pub env: BTreeMap<String, Option<String>>,
    pub folder: String,
    pub identity: Identity,
    pub mounts: Vec<String>,
    /// `None` where nothing says how the container will be run.
    pub capabilities: Option<Capabilities>,
}

impl Launch {
    pub fn of_image(process: &Process) -> Self {
        let variables = process
            .env
            .iter()
            .filter_map(|variable| variable.split_once('='));
        let variables = [("PATH", DEFAULT_PATH)].into_iter().chain(variables);
        Self {
            argv: process
                .entrypoint
                .iter()
                .chain(&process.cmd)
                .cloned()
                .map(Some)
                .collect(),
            env: variables
                .map(|(name, value)| (name.to_owned(), Some(value.to_owned())))
                .collect(),
            folder: process.working_dir.clone(),
            identity: Identity {
                user: process.user.clone(),
                ..Identity::default()
            },
            mounts: Vec::new(),
            capabilities: None,
        }
    }

    pub fn path(&self) -> Option<&str> {
        self.env.get("PATH")?.as_deref()
    }

    pub fn follow(&self, rootfs: &Rootfs, platform: &Platform) -> Chain {
        exec::follow(self, rootfs, platform)
    }
}

/// The files that would be executed, in order, and what would go wrong.
#[derive(Debug, Clone, Default)]
pub struct Chain {
    pub links: Vec<Link>,
    pub problems: Vec<Problem>,
    /// The real paths of the loaders and shared libraries that were resolved.
    pub libraries: Vec<String>,
    /// Why the chain goes on in a way that cannot be told from the image.
    pub lost: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Link {
    /// As it was named, once looked up on PATH.
    pub path: String,
    pub real_path: String,
    pub content: Arc<Content>,
    /// It only starts the next link, as an init, a shell or `env` does.
    pub is_wrapper: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trouble {
    Architecture,
    Command,
    Permission,
    User,
    Libraries,
    CpuLevel,
    PageSize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    Certain,
    /// It depends on the node or the runtime.
    Suspected,
    /// What would settle it could not be read.
    Unread,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub trouble: Trouble,
    pub certainty: Certainty,
    pub path: String,
    pub layer: Option<usize>,
    pub message: String,
    /// What was expected, and what was found.
    pub contrast: Option<(String, String)>,
    pub remedy: String,
}

impl Problem {
    fn new(trouble: Trouble, path: &str, message: String, remedy: impl Into<String>) -> Self {
        let (certainty, path) = (Certainty::Certain, path.to_owned());
        Self {
            trouble,
            certainty,
            path,
            layer: None,
            message,
            contrast: None,
            remedy: remedy.into(),
        }
    }

    fn contrast(self, expected: impl ToString, found: impl ToString) -> Self {
        Self {
            contrast: Some((expected.to_string(), found.to_string())),
            ..self
        }
    }

    fn in_layer(self, layer: usize) -> Self {
        Self {
            layer: Some(layer),
            ..self
        }
    }

    fn certain_if(self, is_certain: bool) -> Self {
        Self {
            certainty: if is_certain {
                Certainty::Certain
            } else {
                Certainty::Suspected
            },
            ..self
        }
    }

    fn unread(self) -> Self {
        Self {
            certainty: Certainty::Unread,
            ..self
        }
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}
