//! The files of an image that are at hand as commands.

use std::collections::HashSet;

use crate::rootfs::{Rootfs, Viewer};
use crate::start::launch::Launch;

const MOST_FOLDERS: usize = 256;
const MOST_WORDS: usize = 256;

/// The real paths of the programs that are on PATH, or that a word of the command names.
pub fn real_paths(rootfs: &Rootfs, launch: &Launch) -> HashSet<String> {
    let mut programs = HashSet::new();
    for folder in folders_on_path(launch) {
        for name in rootfs.names_in(folder) {
            programs.extend(executable_at(rootfs, &format!("{folder}/{name}")));
        }
    }
    for path in paths_in_command(launch) {
        programs.extend(executable_at(rootfs, path));
    }
    programs
}

fn folders_on_path(launch: &Launch) -> HashSet<&str> {
    let folders = launch.path().unwrap_or_default().split(':');
    let absolute = folders.filter(|folder| folder.starts_with('/'));
    absolute.take(MOST_FOLDERS).collect()
}

/// An argument may be a whole script, as after `sh -c`, so each is split into words.
fn paths_in_command(launch: &Launch) -> impl Iterator<Item = &str> {
    let known_arguments = launch.argv.iter().filter_map(Option::as_deref);
    known_arguments
        .flat_map(|argument| argument.split([' ', ';', '&', '\n']))
        .filter(|word| word.starts_with('/'))
        .take(MOST_WORDS)
}

/// The real path, if someone may execute what is there.
fn executable_at(rootfs: &Rootfs, path: &str) -> Option<String> {
    let file = rootfs.find(path, &Viewer::root()).ok()?;
    file.inode.has_execute_bit().then_some(file.path)
}
