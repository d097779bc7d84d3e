//! Programs and libraries for another machine anywhere in an image, less those that belong there.

mod commands;
mod places;
mod siblings;
mod stray;
mod words;

pub use stray::Stray;

use super::launch::Launch;
use crate::binary::Machine;
use crate::rootfs::Rootfs;
use siblings::NativeBuilds;

pub fn strays(rootfs: &Rootfs, native: Machine, launch: &Launch) -> Vec<Stray> {
    let commands = commands::real_paths(rootfs, launch);
    let mut strays = Vec::new();
    let mut native_paths = Vec::new();
    rootfs.each_file(|path, inode| {
        let is_native = inode
            .elf()
            .is_some_and(|elf| elf.machine == native && elf.other_system.is_none());
        if is_native {
            native_paths.push(path.to_owned());
        } else if let Some(stray) = Stray::of(path, inode, native, &commands) {
            strays.push(stray);
        }
    });
    if !strays.is_empty() {
        let native_builds = NativeBuilds::of(&native_paths);
        strays.retain(|stray| !native_builds.has_sibling_of(stray));
    }
    strays
}
