//! The files of an image that are at hand as commands.

use std::collections::HashSet;

use crate::rootfs::{Rootfs, Viewer};
use crate::start::launch::Launch;

/// The real paths of the programs that are on PATH, or that a word of the command names.
pub fn real_paths(rootfs: &Rootfs, launch: &Launch) -> HashSet<String> {
    let mut programs = HashSet::new();
    for folder in folders_on_path(rootfs, launch) {
        for name in rootfs.names_in(&folder) {
            programs.extend(executable_at(rootfs, &format!("{folder}/{name}")));
        }
    }
    for path in paths_in_command(launch) {
        programs.extend(executable_at(rootfs, path));
    }
    programs
}

/// By their real paths, so that none is gone through twice.
fn folders_on_path(rootfs: &Rootfs, launch: &Launch) -> HashSet<String> {
    let folders = launch.path().unwrap_or_default().split(':');
    let absolute = folders.filter(|folder| folder.starts_with('/'));
    let found = absolute.filter_map(|folder| rootfs.find(folder, &Viewer::root()).ok());
    found.map(|folder| folder.path).collect()
}

/// An argument may be a whole script, as after `sh -c`, so each is split into words.
fn paths_in_command(launch: &Launch) -> impl Iterator<Item = &str> {
    let known_arguments = launch.argv.iter().filter_map(Option::as_deref);
    known_arguments
        .flat_map(|argument| argument.split([' ', ';', '&', '\n']))
        .filter(|word| word.starts_with('/'))
}

/// The real path, if someone may execute what is there.
fn executable_at(rootfs: &Rootfs, path: &str) -> Option<String> {
    let file = rootfs.find(path, &Viewer::root()).ok()?;
    file.inode.has_execute_bit().then_some(file.path)
}
