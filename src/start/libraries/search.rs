//! Every path at which the loader would look for a library, in order.

use std::cell::Cell;

use super::cache;
use super::files::readable_content;
use super::lists::{self, List};
use super::loader::{Libc, Loader, MOST_FOLDERS};
use super::object::{Object, Objects};
use crate::binary::Content;
use crate::paths::{file_name, parent};
use crate::start::process::Process;

pub const LIBRARY_PATH_VARIABLE: &str = "LD_LIBRARY_PATH";
/// Under any folder of libraries, this one holds a folder of builds for each CPU level.
pub const HWCAPS_FOLDER: &str = "glibc-hwcaps";

/// The search for one library that one object needs.
pub struct Search<'a> {
    pub process: &'a Process<'a>,
    pub loader: &'a Loader,
    pub objects: &'a Objects,
    pub name: &'a str,
    pub needed_by: &'a Object,
    /// Set once `paths` has left out the end of a list.
    pub is_cut_short: Cell<bool>,
}

impl Search<'_> {
    pub fn paths(&self) -> Vec<String> {
        if self.name.contains('/') {
            return self.expand(self.name, self.needed_by);
        }
        match self.loader.libc {
            Libc::Glibc => self.glibc_paths(),
            Libc::Musl => self.musl_paths(),
        }
    }

    /// musl treats RUNPATH as it does RPATH, and hands both down to every library below.
    fn musl_paths(&self) -> Vec<String> {
        let mut folders = self.folders_from_environment();
        for object in self.objects.lineage(self.needed_by) {
            let dynamic = object.dynamic();
            if let Some(list) = dynamic.runpath.as_ref().or(dynamic.rpath.as_ref()) {
                folders.extend(self.expand(list, object));
            }
        }
        folders.extend(self.first_of(self.loader.default_folders.iter().cloned()));
        self.paths_in(&folders)
    }

    fn glibc_paths(&self) -> Vec<String> {
        let named_folders = self.glibc_named_folders();
        let default_folders: &[String] = if self.needed_by.dynamic().skips_default_folders {
            &[]
        } else {
            &self.loader.default_folders
        };
        let cached = self.cached_paths().into_iter();
        let (mut for_levels, for_any_cpu): (Vec<_>, Vec<_>) =
            cached.partition(|path| path.contains(HWCAPS_FOLDER));
        for folder in named_folders.iter().chain(default_folders) {
            for_levels.extend(self.hwcaps_paths(folder));
        }

        let mut paths = self.paths_in(&named_folders);
        // The cache gives one path. If that is stale, the loader does not ask it again.
        paths.extend(
            for_any_cpu
                .into_iter()
                .find(|path| !self.is_for_another_machine(path)),
        );
        paths.extend(self.paths_in(default_folders));
        // The loader prefers these, but only the others show that it starts on every node.
        paths.extend(
            for_levels
                .into_iter()
                .filter(|path| self.is_level_promised(path)),
        );
        paths
    }

    fn is_for_another_machine(&self, path: &str) -> bool {
        let file = self.process.find(path).ok();
        let elf = file.as_ref().and_then(|file| file.inode.elf());
        elf.is_some_and(|elf| elf.machine != self.loader.machine)
    }

    /// Nearly every node has x86-64-v2, whatever the platform says.
    fn is_level_promised(&self, path: &str) -> bool {
        let promised = self.process.platform.level().unwrap_or(0) / 10;
        let level = file_name(parent(path)).strip_prefix("x86-64-v");
        level.is_none_or(|level| {
            level
                .parse()
                .is_ok_and(|level: u32| level <= promised.max(2))
        })
    }

    /// RUNPATH serves only the file that has it, and switches off every RPATH for that file's own
    /// needs.
    fn glibc_named_folders(&self) -> Vec<String> {
        let from_environment = self.folders_from_environment();
        match &self.needed_by.dynamic().runpath {
            Some(runpath) => [from_environment, self.expand(runpath, self.needed_by)].concat(),
            None => [self.inherited_rpath_folders(), from_environment].concat(),
        }
    }

    fn inherited_rpath_folders(&self) -> Vec<String> {
        let mut folders = Vec::new();
        for object in self.objects.lineage(self.needed_by) {
            let dynamic = object.dynamic();
            if let Some(rpath) = &dynamic.rpath
                && dynamic.runpath.is_none()
            {
                folders.extend(self.expand(rpath, object));
            }
        }
        folders
    }

    fn folders_from_environment(&self) -> Vec<String> {
        match self.loader.variable(self.process, LIBRARY_PATH_VARIABLE) {
            Some("") | None => Vec::new(),
            Some(text) => {
                let program = &self.objects.list[Objects::PROGRAM];
                self.first_of(lists::folders(self.loader, text, List::Variable, program))
            }
        }
    }

    fn cached_paths(&self) -> Vec<String> {
        let content = readable_content(self.process, &self.loader.cache);
        let Some(Content::Kept(bytes)) = content.as_deref() else {
            return Vec::new();
        };
        let mut paths = self.first_of(cache::paths(bytes, self.name, self.loader.machine));
        if self.needed_by.dynamic().skips_default_folders {
            let folders = &self.loader.default_folders;
            paths.retain(|path| !folders.iter().any(|folder| path.starts_with(folder)));
        }
        paths
    }

    fn hwcaps_paths(&self, folder: &str) -> Vec<String> {
        let hwcaps = format!("{folder}/{HWCAPS_FOLDER}");
        let levels = self.process.rootfs.names_in(&hwcaps);
        levels
            .iter()
            .map(|level| format!("{hwcaps}/{level}/{}", self.name))
            .collect()
    }

    fn first_of<T>(&self, mut places: impl Iterator<Item = T>) -> Vec<T> {
        let first = places.by_ref().take(MOST_FOLDERS).collect();
        if places.next().is_some() {
            self.is_cut_short.set(true);
        }
        first
    }

    fn paths_in(&self, folders: &[String]) -> Vec<String> {
        folders
            .iter()
            .map(|folder| format!("{folder}/{}", self.name))
            .collect()
    }

    fn expand(&self, text: &str, owner: &Object) -> Vec<String> {
        self.first_of(lists::folders(self.loader, text, List::InFile, owner))
    }
}
