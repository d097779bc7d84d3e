//! A program's loader and its closure of shared libraries, searched for as glibc and musl each do.
//!
//! `loader` finds the loader, and `closure` loads each library from the first fitting path that
//! `search` lists. Then `versions` compares the symbol versions.

mod cache;
mod closure;
mod files;
mod lists;
mod loader;
mod object;
mod problems;
mod search;
mod versions;

#[cfg(any(test, fuzzing))]
pub use cache::paths as paths_in_cache;

use super::cpu::Role;
use super::process::Process;
use crate::binary::Elf;
use crate::rootfs::Found;
use loader::{Libc, Loader};
use object::Object;

/// Adds to the process's chain what the loader would load for a program, and what would stop it.
pub fn load(process: &mut Process, path: &str, program: &Found, elf: &Elf) {
    let Some(loader_path) = &elf.interpreter else {
        return;
    };
    let loader_file = match loader::find(process, path, loader_path, elf.machine) {
        Ok(Some(file)) => file,
        Ok(None) => return,
        Err(problem) => return process.report(*problem),
    };
    let Some(program_object) = Object::started_by_kernel(path, program) else {
        return process.report(problems::unreadable(path));
    };
    let Some(loader_object) = Object::started_by_kernel(loader_path, &loader_file) else {
        return process.report(problems::unreadable(loader_path));
    };
    closure::note_loaded(process, loader_path, &loader_file, Role::Program);

    let Some(loader) = Loader::identify(process, loader_path, &loader_file, &program.inode) else {
        let why = format!("{loader_path} is neither glibc's loader nor musl's");
        process.chain.lost = Some(why);
        return;
    };
    let objects = closure::load(process, &loader, program_object, loader_object);
    if loader.libc == Libc::Glibc {
        for problem in versions::problems(&objects) {
            process.report(problem);
        }
    }
}
