//! Loads what a program needs, and what those libraries need in turn, breadth first.

use std::cell::Cell;

use super::files::{readable_text, unloadable};
use super::lists;
use super::loader::{Libc, Loader};
use super::object::{Object, ObjectId, Objects};
use super::problems::{MOST_PROBLEMS, cut_short, library_problem, too_many_problems, unreadable};
use super::search::{HWCAPS_FOLDER, LIBRARY_PATH_VARIABLE, Search};
use crate::paths::{clip_path, parent};
use crate::rootfs::{Found, Miss, Permission};
use crate::start::cpu::{self, Role};
use crate::start::problem::Problem;
use crate::start::process::Process;
use crate::text::{clip, list};

/// The needs of objects beyond this many are not followed.
const MOST_OBJECTS: usize = 2000;
const MOST_PRELOADS: usize = 64;
const LONGEST_QUOTED_LIST: usize = 600;

/// Gives all that was loaded, and reports to the process what could not be.
pub fn load(
    process: &mut Process,
    loader: &Loader,
    program_object: Object,
    loader_object: Object,
) -> Objects {
    let mut closure = Closure {
        process,
        loader,
        objects: Objects::new(program_object, loader_object),
    };
    closure.load_preloads();
    closure.load_needs();
    closure.objects
}

/// Adds a loader or a library to the chain, and judges what it asks of the CPU.
pub fn note_loaded(process: &mut Process, path: &str, file: &Found, role: Role) {
    if !process.chain.libraries.contains(&file.path) {
        process.chain.libraries.push(file.path.clone());
    }
    let Some(elf) = file.inode.elf() else {
        return;
    };
    for problem in cpu::problems(path, elf, process.platform, role) {
        // One file is enough to show that a whole userland asks too much.
        let is_alike = |known: &Problem| {
            known.trouble == problem.trouble && known.certainty == problem.certainty
        };
        if !process.chain.problems.iter().any(is_alike) {
            process.report(problem.in_layer(file.inode.layer));
        }
    }
}

struct Closure<'a, 'b> {
    process: &'a mut Process<'b>,
    loader: &'a Loader,
    objects: Objects,
}

impl Closure<'_, '_> {
    fn load_preloads(&mut self) {
        let from_environment = self.loader.variable(self.process, "LD_PRELOAD");
        let from_file = match self.loader.libc {
            Libc::Glibc => readable_text(self.process, &self.loader.preloads),
            Libc::Musl => None,
        };
        let preloads = format!(
            "{} {}",
            from_environment.unwrap_or_default(),
            from_file.unwrap_or_default()
        );
        let mut names = preloads
            .split([' ', ':', '\n'])
            .filter(|name| !name.is_empty());
        for name in names.by_ref().take(MOST_PRELOADS) {
            // The loader carries on without a preload that it cannot find.
            let _ = self.load_library(name, Objects::PROGRAM);
        }
        if names.next().is_some() {
            let what = format!("has more than {MOST_PRELOADS} preloads");
            self.process
                .report(cut_short(self.objects.program_path(), &what));
        }
    }

    /// The list of objects grows while this goes through it.
    fn load_needs(&mut self) {
        let mut problems = 0;
        for id in 0..MOST_OBJECTS {
            let Some(object) = self.objects.list.get(id) else {
                return;
            };
            for name in object.dynamic().needed.clone() {
                if problems >= MOST_PROBLEMS {
                    return self
                        .process
                        .report(too_many_problems(self.objects.program_path()));
                }
                if let Err(problem) = self.load_library(&name, id) {
                    self.process.report(*problem);
                    problems += 1;
                }
            }
        }
        if self.objects.list.len() > MOST_OBJECTS {
            let what = format!("loads more than {MOST_OBJECTS} files");
            self.process
                .report(cut_short(self.objects.program_path(), &what));
        }
    }

    fn load_library(&mut self, name: &str, needed_by: ObjectId) -> Result<(), Box<Problem>> {
        if self.objects.named(name, self.loader.libc).is_some() || self.loader.provides(name) {
            return Ok(());
        }
        let search = Search {
            process: self.process,
            loader: self.loader,
            objects: &self.objects,
            name,
            needed_by: &self.objects.list[needed_by],
            is_cut_short: Cell::new(false),
        };
        match choose(&search)? {
            Choice::File { path, file } => {
                let library = Object::library(name, &path, &file, needed_by)
                    .ok_or_else(|| unreadable(&path))?;
                self.objects.list.push(library);
                note_loaded(self.process, &path, &file, Role::Library);
            }
            Choice::MayBeSupplied => {
                self.process.chain.lost = Some(format!("{name} may be supplied at run time"));
            }
        }
        Ok(())
    }
}

/// What the loader takes for a library.
enum Choice {
    File {
        path: String,
        file: Found,
    },
    /// The image has none, but the search leads to a place that the image does not settle.
    MayBeSupplied,
}

fn choose(search: &Search) -> Result<Choice, Box<Problem>> {
    let Search {
        process, loader, ..
    } = search;
    let uid = process.viewer.uid;
    let mut may_be_supplied = process.launch.is_set_at_run_time(LIBRARY_PATH_VARIABLE);
    // Why the loader went on from a place where the library is, or may be.
    let mut passed_over = None;

    let paths = search.paths();
    for path in &paths {
        let file = match process.find(path) {
            Ok(file) => file,
            Err(Miss::Supplied) if process.may_be_written(path) => {
                return Ok(Choice::MayBeSupplied);
            }
            Err(miss) => {
                let depends_on_node = lists::depends_on_node(loader, path);
                may_be_supplied |= depends_on_node || matches!(miss, Miss::Supplied);
                if let Miss::Denied(folder) = miss {
                    let why = format!("{} may not be entered by uid {uid}", folder.path);
                    passed_over.get_or_insert(why);
                }
                continue;
            }
        };
        if !process.viewer.may(Permission::Read, &file.inode) {
            passed_over = Some(format!("{path} cannot be read by uid {uid}"));
            continue;
        }
        let Some(what) = unloadable(&file.inode, loader.machine) else {
            let path = path.clone();
            return Ok(Choice::File { path, file });
        };
        if !looks_past(loader, &file) {
            return Err(wrong_file(search, path, &file, &what).into());
        }
        passed_over = Some(format!("{path} is {what}"));
    }
    if may_be_supplied {
        return Ok(Choice::MayBeSupplied);
    }
    if search.is_cut_short.get() {
        let what = format!("looks for {} in too many places", clip_path(search.name));
        return Err(cut_short(&search.needed_by.path, &what).into());
    }
    Err(not_found(search, &paths, passed_over).into())
}

/// glibc looks further after a library of another machine, and after nothing else.
fn looks_past(loader: &Loader, file: &Found) -> bool {
    let elf = file.inode.elf();
    loader.libc == Libc::Glibc && elf.is_some_and(|elf| elf.machine != loader.machine)
}

fn wrong_file(search: &Search, path: &str, file: &Found, what: &str) -> Problem {
    let needed_by = &search.needed_by.path;
    let message = format!("{needed_by} needs {}, but {path} is {what}", search.name);
    let remedy = format!("Install the library for {}.", search.process.platform);
    library_problem(path, message, &remedy).in_layer(file.inode.layer)
}

fn not_found(search: &Search, tried: &[String], passed_over: Option<String>) -> Problem {
    let mut folders: Vec<&str> = tried
        .iter()
        .map(|path| parent(path))
        .filter(|folder| !folder.contains(HWCAPS_FOLDER))
        .collect();
    folders.dedup();
    let folders = clip(&list(folders), LONGEST_QUOTED_LIST);

    let needed_by = &search.needed_by.path;
    let message = format!(
        "{needed_by} needs {}, which the loader will not find",
        clip_path(search.name)
    );
    let remedy =
        "Install the library, or put its folder in RUNPATH or LD_LIBRARY_PATH, or run ldconfig.";
    let expected = format!("{} in {folders}", search.name);
    let found = passed_over.unwrap_or_else(|| "nothing".into());
    library_problem(needed_by, message, remedy).contrast(expected, found)
}
