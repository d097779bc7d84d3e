//! A cluster's name and its private kubeconfig, whether relproof makes it or the user named it.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use kube::config::Kubeconfig;

use crate::fault::{Fault, Result};
use crate::tools::Run;

const NAME_PREFIX: &str = "relproof-";
const NAME_HEX_DIGITS: usize = 12;
const LOCK_FILE: &str = "lock";

pub struct Cluster {
    pub name: String,
    /// relproof makes it and removes it. Otherwise it is the user's.
    pub is_own: bool,
    /// The user lets an apply replace objects that were there.
    pub may_be_overwritten: bool,
    /// Holds the kubeconfig and the lock.
    pub(super) folder: PathBuf,
    /// Shows `relproof clean` that the run is still alive.
    _lock: Option<File>,
}

/// What became of the run that made a cluster.
pub enum Owner {
    StillRunning,
    /// It has ended, and this process now holds its lock.
    Ended(Cluster),
    /// There is no lock that this user can open.
    Unknown(Cluster),
}

/// Whether relproof could have given a cluster this name.
pub fn is_own_name(name: &str) -> bool {
    name.strip_prefix(NAME_PREFIX).is_some_and(|digits| {
        digits.len() == NAME_HEX_DIGITS && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    })
}

impl Cluster {
    /// Takes a name and a folder. Nothing exists in Docker until Kind creates it.
    pub fn reserve() -> Result<Self> {
        let number = fastrand::u64(..1 << (4 * NAME_HEX_DIGITS));
        let name = format!("{NAME_PREFIX}{number:0NAME_HEX_DIGITS$x}");
        let folder = std::path::absolute(folder_of(&name)).map_err(Fault::scratch)?;
        let lock = create_locked_folder(&folder).map_err(Fault::scratch)?;
        Ok(Self {
            name,
            is_own: true,
            may_be_overwritten: false,
            folder,
            _lock: Some(lock),
        })
    }

    /// Makes a private copy of the kubeconfig that holds the one context, so that no child can
    /// reach another.
    pub fn existing(kubeconfig: &Path, context: Option<&str>) -> Result<Self> {
        let config = read_one_context(kubeconfig, context)?;
        let cluster = Self {
            name: config.current_context.clone().unwrap_or_default(),
            is_own: false,
            ..Self::reserve()?
        };
        let copy = serde_json::to_vec(&config).unwrap_or_default();
        std::fs::write(cluster.kubeconfig(), copy).map_err(Fault::scratch)?;
        Ok(cluster)
    }

    /// Finds out about a cluster that another run made.
    pub(super) fn owner(name: &str) -> Owner {
        let folder = folder_of(name);
        let lock = File::open(folder.join(LOCK_FILE));
        let cluster = |lock| Self {
            name: name.to_owned(),
            is_own: true,
            may_be_overwritten: false,
            folder,
            _lock: lock,
        };
        match lock {
            Ok(lock) if lock.try_lock().is_ok() => Owner::Ended(cluster(Some(lock))),
            Ok(_) => Owner::StillRunning,
            Err(_) => Owner::Unknown(cluster(None)),
        }
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    /// Points a child at this cluster. A user's cluster may need the user's environment to log in.
    /// relproof's own gets none of it.
    pub fn connect(&self, run: Run) -> Run {
        let run = if self.is_own {
            run.isolated(&self.folder, &[])
        } else {
            run.inheriting()
        };
        run.env("KUBECONFIG", self.kubeconfig())
    }

    pub(super) fn remove_folder(&self) -> Result<()> {
        match std::fs::remove_dir_all(&self.folder) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                let folder = self.folder.display();
                Err(Fault::unknown(format!("cannot remove {folder}: {error}")))
            }
            _ => Ok(()),
        }
    }
}

fn folder_of(name: &str) -> PathBuf {
    std::env::temp_dir().join(name)
}

fn create_locked_folder(folder: &Path) -> io::Result<File> {
    DirBuilder::new().mode(0o700).create(folder)?;
    let lock = File::create(folder.join(LOCK_FILE))?;
    lock.lock()?;
    Ok(lock)
}

/// The kubeconfig with only the named context, or else its current one.
fn read_one_context(path: &Path, context: Option<&str>) -> Result<Kubeconfig> {
    let shown = path.display();
    let absolute = std::path::absolute(path).map_err(Fault::scratch)?;
    // The parser's own message may quote a token.
    let mut config = Kubeconfig::read_from(absolute)
        .map_err(|_| Fault::unknown(format!("{shown} is not a readable kubeconfig")))?;

    let name = context.or(config.current_context.as_deref());
    let name = name.unwrap_or_default().to_owned();
    config.contexts.retain(|named| named.name == name);
    let first = config.contexts.first();
    let Some(chosen) = first.and_then(|named| named.context.clone()) else {
        let fault = Fault::unknown(format!("{shown} has no context `{name}`"));
        return Err(fault.remedy("Name one with --context."));
    };
    config.clusters.retain(|named| named.name == chosen.cluster);
    let user = chosen.user.as_ref();
    config.auth_infos.retain(|named| Some(&named.name) == user);
    config.current_context = Some(name);
    Ok(config)
}
