//! A name for what one proof makes in Docker, and a locked folder that shows the proof to be alive.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::fault::{Fault, Result};

const NAME_PREFIX: &str = "relproof-";
const NAME_HEX_DIGITS: usize = 12;
const LOCK_FILE: &str = "lock";

pub struct Lease {
    pub name: String,
    /// Only this user can enter it.
    pub folder: PathBuf,
    /// Shows `relproof clean` that the run is still alive.
    _lock: Option<File>,
}

/// What became of the run that took a lease.
pub enum Holder {
    StillRunning,
    /// It has ended, and this process now holds its lock.
    Ended(Lease),
    /// There is no lock that this user can open.
    Unknown(Lease),
}

/// Whether relproof could have chosen this name.
pub fn is_lease_name(name: &str) -> bool {
    name.strip_prefix(NAME_PREFIX).is_some_and(|digits| {
        digits.len() == NAME_HEX_DIGITS && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    })
}

impl Lease {
    pub fn take() -> Result<Self> {
        let number = fastrand::u64(..1 << (4 * NAME_HEX_DIGITS));
        let name = format!("{NAME_PREFIX}{number:0NAME_HEX_DIGITS$x}");
        let folder = std::path::absolute(folder_of(&name)).map_err(Fault::scratch)?;
        let lock = create_locked_folder(&folder).map_err(Fault::scratch)?;
        Ok(Self {
            name,
            folder,
            _lock: Some(lock),
        })
    }

    /// Finds out about one that another run took.
    pub fn holder(name: &str) -> Holder {
        let folder = folder_of(name);
        let lock = File::open(folder.join(LOCK_FILE));
        let lease = |lock| Self {
            name: name.to_owned(),
            folder,
            _lock: lock,
        };
        match lock {
            Ok(lock) if lock.try_lock().is_ok() => Holder::Ended(lease(Some(lock))),
            Ok(_) => Holder::StillRunning,
            Err(_) => Holder::Unknown(lease(None)),
        }
    }

    /// Gives the file's path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.folder.join(name);
        std::fs::write(&path, content).map_err(Fault::scratch)?;
        Ok(path)
    }

    /// For a clean-up that failed, and so left the folder with a kubeconfig or variables in it.
    pub fn name_folder_in(&self, mut fault: Fault) -> Fault {
        let folder = self.folder.display().to_string();
        if self.folder.exists() && !fault.message.contains(&folder) {
            fault.message += &format!("; the folder {folder} is left");
        }
        fault
    }

    pub fn remove_folder(&self) -> Result<()> {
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
