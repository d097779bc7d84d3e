//! The container's first process, as it changes from one link of the chain to the next.

use std::rc::Rc;

use super::budget::Budget;
use super::capabilities::Capabilities;
use super::chain::Chain;
use super::changes::Change;
use super::launch::Launch;
use super::problem::{Certainty, Problem, Trouble};
use super::user::Identity;
use crate::oci::Platform;
use crate::paths::{clip_path, file_name};
use crate::rootfs::{Found, Miss, Rootfs, Viewer, is_within};

const RUNTIME_MOUNTS: [&str; 3] = ["/proc", "/dev", "/sys"];

#[derive(Clone)]
pub struct Process<'a> {
    pub rootfs: &'a Rootfs,
    pub platform: &'a Platform,
    /// Its environment follows what wrappers such as `env` set.
    pub launch: Launch,
    pub viewer: Viewer,
    /// What has been found so far.
    pub chain: Chain,
    /// The command at hand was worked out from a script's tests and variables, and others at run
    /// time may give another.
    pub is_command_inferred: bool,
    /// A script has set `PATH`, which matters only once a command is looked up on it.
    pub is_path_changed: bool,
    /// That has happened, or a script has set a variable that the loader reads.
    pub is_search_changed: bool,
    /// `PATH` has folders besides those that are known.
    pub has_more_on_path: bool,
    pub budget: Budget,
    /// The real paths of those that the image declares.
    volumes: Rc<[String]>,
}

impl<'a> Process<'a> {
    /// As the runtime first has it: with its mounts, as root, and in the root folder.
    pub fn new(launch: &Launch, rootfs: &'a Rootfs, platform: &'a Platform) -> Self {
        let own_mounts = launch.mounts.iter().map(String::as_str);
        let mounts = RUNTIME_MOUNTS
            .into_iter()
            .chain(own_mounts)
            .filter_map(|mount| rootfs.real_path(mount).ok())
            .collect();
        let volumes = launch.volumes.iter();
        Self {
            rootfs,
            platform,
            launch: launch.clone(),
            viewer: Viewer {
                mounts,
                ..Viewer::root()
            },
            chain: Chain::default(),
            is_command_inferred: false,
            is_path_changed: false,
            is_search_changed: false,
            has_more_on_path: false,
            budget: Budget::default(),
            volumes: volumes
                .filter_map(|volume| rootfs.real_path(volume).ok())
                .collect(),
        }
    }

    /// What a script may have put in place counts as supplied, as the files of a mount do.
    pub fn find(&self, path: &str) -> Result<Found, Miss> {
        let changes = &self.chain.changes;
        let found = self.rootfs.find(path, &self.viewer);
        if changes.is_empty() {
            return found;
        }
        // Resolving a path that is not there takes a walk for each of its names.
        let names = path.matches('/').count();
        if !self.budget.spend(1 + names * names / 8) {
            return Err(Miss::Supplied);
        }
        let may_differ = match &found {
            Ok(file) => changes.may_replace(&file.path) || self.may_be_written(path),
            Err(Miss::Denied(folder)) => changes.may_open_up(&folder.path),
            Err(_) => self
                .real_path(path)
                .is_some_and(|path| changes.may_make(&path)),
        };
        if may_differ {
            Err(Miss::Supplied)
        } else {
            found
        }
    }

    /// Whether a script may have put a file there, or a link.
    pub fn may_be_written(&self, path: &str) -> bool {
        let changes = &self.chain.changes;
        if changes.is_empty() {
            return false;
        }
        let (folder, name) = path.split_at(path.len() - file_name(path).len());
        let real_folder = self.real_path(folder);
        real_folder.is_some_and(|folder| changes.may_replace(&format!("{folder}/{name}")))
    }

    /// Whether the path lies in a volume that the image declares.
    pub fn is_in_volume(&self, path: &str) -> bool {
        let Some(path) = self.real_path(path) else {
            return false;
        };
        self.volumes.iter().any(|volume| is_within(&path, volume))
    }

    fn real_path(&self, path: &str) -> Option<String> {
        let folder = if path.starts_with('/') {
            ""
        } else {
            &self.viewer.folder
        };
        self.rootfs.real_path(&format!("{folder}/{path}")).ok()
    }

    /// A problem that a script may have mended only loses the chain. One that a script may bear on
    /// is a suspicion.
    pub fn report(&mut self, mut problem: Problem) {
        if self.may_be_mended(&problem) {
            let path = clip_path(&problem.path);
            let why = format!("what {path} needs may be set up by the script before it");
            self.chain.lost.get_or_insert(why);
            return;
        }
        if problem.certainty == Certainty::Certain && self.is_in_doubt(&problem) {
            problem = problem.suspected();
        }
        if !self.chain.problems.contains(&problem) {
            self.chain.problems.push(problem);
        }
    }

    fn may_be_mended(&self, problem: &Problem) -> bool {
        let changes = &self.chain.changes;
        let may_be_anything = changes.includes(&Change::Anything);
        match problem.trouble {
            Trouble::Architecture | Trouble::CpuLevel | Trouble::PageSize => false,
            Trouble::Command => may_be_anything,
            Trouble::Libraries => may_be_anything || self.may_be_written("/etc/ld.so.cache"),
            Trouble::User => may_be_anything || self.may_be_written("/etc/passwd"),
            Trouble::Permission => {
                let real_path = self.real_path(&problem.path);
                may_be_anything || real_path.is_some_and(|path| changes.may_open_up(&path))
            }
        }
    }

    fn is_in_doubt(&self, problem: &Problem) -> bool {
        let changes = &self.chain.changes;
        match problem.trouble {
            // No script mends a program's machine, short of putting another in its place.
            Trouble::Architecture | Trouble::CpuLevel | Trouble::PageSize => {
                changes.includes(&Change::Anything)
            }
            _ => self.is_search_changed || changes.includes(&Change::Unseen),
        }
    }

    pub fn become_user(&mut self, identity: &Identity) -> Result<(), Box<Problem>> {
        let ids = identity.resolve(self.rootfs)?;
        let capabilities = self.launch.capabilities;
        let root_overrides_modes = capabilities.is_none_or(Capabilities::overrides_modes);
        self.viewer.overrides_modes = ids.uid == 0 && root_overrides_modes;
        self.viewer.uid = ids.uid;
        self.viewer.groups = ids.groups;
        Ok(())
    }

    /// In a pod, unlike under Docker, the runtime makes the first `execve` with the container's
    /// capabilities, whoever the user is.
    pub fn take_runtime_capabilities(&mut self) {
        let capabilities = self.launch.capabilities;
        self.viewer.overrides_modes |= capabilities.is_some_and(Capabilities::overrides_modes);
    }

    /// Only root keeps its capabilities through an `execve`.
    pub fn pass_execve(&mut self) {
        self.viewer.overrides_modes &= self.viewer.uid == 0;
    }

    /// The runtime makes the folder if it is missing, but cannot if something is in its way.
    pub fn enter_working_folder(&mut self) -> Result<(), Box<Problem>> {
        let folder = &self.launch.folder;
        if !folder.is_empty() && !folder.starts_with('/') {
            let message = format!(
                "the working folder {} is relative, which runc refuses",
                clip_path(folder)
            );
            let remedy = "Begin it with a slash.";
            return Err(Problem::new(Trouble::Command, folder, message, remedy).into());
        }
        if let Ok(real_path) = self.rootfs.real_path(folder)
            && !self.is_file(&real_path)
        {
            self.viewer.folder = real_path;
            return Ok(());
        }
        let message = format!("the working folder {} is not a folder", clip_path(folder));
        let remedy = "Set WORKDIR to a folder.";
        Err(Problem::new(Trouble::Command, folder, message, remedy).into())
    }

    /// Whether something other than a folder is there, and no mount covers it.
    fn is_file(&self, real_path: &str) -> bool {
        let as_root = Viewer {
            mounts: self.viewer.mounts.clone(),
            ..Viewer::root()
        };
        let as_folder = self.rootfs.find(&format!("{real_path}/"), &as_root);
        matches!(as_folder, Err(Miss::NotAFolder(_)))
    }
}
