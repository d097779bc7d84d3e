//! The container's first process, as it changes from one link of the chain to the next.

use super::capabilities::Capabilities;
use super::chain::Chain;
use super::launch::Launch;
use super::paths::clip_path;
use super::problem::{Problem, Trouble};
use super::user::Identity;
use crate::oci::Platform;
use crate::rootfs::{Found, Miss, Rootfs, Viewer};

const RUNTIME_MOUNTS: [&str; 3] = ["/proc", "/dev", "/sys"];

pub struct Process<'a> {
    pub rootfs: &'a Rootfs,
    pub platform: &'a Platform,
    /// Its environment follows what wrappers such as `env` set.
    pub launch: Launch,
    pub viewer: Viewer,
    /// What has been found so far.
    pub chain: Chain,
    /// False once a script has done something that might change what follows.
    pub is_certain: bool,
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
        Self {
            rootfs,
            platform,
            launch: launch.clone(),
            viewer: Viewer {
                mounts,
                ..Viewer::root()
            },
            chain: Chain::default(),
            is_certain: true,
        }
    }

    pub fn find(&self, path: &str) -> Result<Found, Miss> {
        self.rootfs.find(path, &self.viewer)
    }

    /// Behind a script that may do anything, only a file of the wrong machine is beyond doubt.
    pub fn report(&mut self, problem: Problem) {
        let is_beyond_doubt = self.is_certain || problem.trouble.is_about_machine();
        if !is_beyond_doubt {
            let why = format!("{} may be set up by the script before it", problem.path);
            self.chain.lost.get_or_insert(why);
        } else if !self.chain.problems.contains(&problem) {
            self.chain.problems.push(problem);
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

    /// The runtime makes the folder if it is missing, so only something in its way stops this.
    pub fn enter_working_folder(&mut self) -> Result<(), Box<Problem>> {
        let folder = &self.launch.folder;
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
