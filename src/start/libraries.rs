//! A program's loader and its closure of shared libraries, searched for as glibc and musl each do.

use std::sync::Arc;

use super::exec::Process;
use super::{Problem, Trouble, cpu, file_name, loader_cache, parent};
use crate::binary::{Content, Dynamic, Elf, ElfKind, Machine};
use crate::rootfs::{Found, Miss, Permission};
use crate::text::{clip, list};

const MOST_OBJECTS: usize = 2000;
const SET_ID: u32 = 0o6000;
/// musl's loader is all of these itself.
const MUSL_PARTS: [&str; 7] = [
    "libc.",
    "libpthread.",
    "librt.",
    "libm.",
    "libdl.",
    "libutil.",
    "libxnet.",
];

struct Object {
    /// The names under which it counts as already loaded.
    names: Vec<String>,
    path: String,
    /// What `$ORIGIN` means inside it.
    origin: String,
    content: Arc<Content>,
    needed_by: Option<usize>,
}

impl Object {
    fn new(name: &str, path: &str, found: &Found, needed_by: Option<usize>) -> Option<Self> {
        let content = found.inode.content()?.clone();
        let names = [name.to_owned()]
            .into_iter()
            .chain(content.elf()?.dynamic.as_ref()?.soname.clone())
            .collect();
        // The kernel resolves the program's links; a library keeps the folder that it was found in.
        let origin = parent(if needed_by.is_some() {
            path
        } else {
            &found.path
        })
        .to_owned();
        Some(Self {
            names,
            path: path.to_owned(),
            origin,
            content,
            needed_by,
        })
    }

    fn dynamic(&self) -> &Dynamic {
        static EMPTY: std::sync::LazyLock<Dynamic> = std::sync::LazyLock::new(Dynamic::default);
        self.content
            .elf()
            .and_then(|elf| elf.dynamic.as_ref())
            .unwrap_or(&EMPTY)
    }
}

struct Loader<'a, 'b> {
    process: &'a mut Process<'b>,
    machine: Machine,
    is_musl: bool,
    /// The program gains privileges, so the loader ignores its environment.
    is_secure: bool,
    default_folders: Vec<String>,
    /// The program, its loader, then libraries in the order of loading.
    objects: Vec<Object>,
}

fn problem(path: &str, message: String, remedy: &str) -> Problem {
    Problem::new(Trouble::Libraries, path, message, remedy)
}

fn unreadable(path: &str) -> Problem {
    let message = format!(
        "the dynamic section of {path} could not be read in one pass, so its libraries are unchecked"
    );
    problem(
        path,
        message,
        "Check it with `ldd`, and set `start.libraries: off` in the policy.",
    )
    .unread()
}

pub fn load(process: &mut Process, path: &str, program: &Found, elf: &Elf) {
    let Some(interpreter) = &elf.interpreter else {
        return;
    };
    let found = match open_loader(process, path, interpreter, elf.machine) {
        Ok(found) => found,
        Err(problem) => {
            return problem
                .into_iter()
                .for_each(|problem| process.report(*problem));
        }
    };
    let (Some(first), Some(second)) = (
        Object::new(path, path, program, None),
        Object::new(interpreter, interpreter, &found, None),
    ) else {
        return process.report(unreadable(if elf.dynamic.is_none() {
            path
        } else {
            interpreter
        }));
    };
    note_loaded(process, interpreter, &found, true);
    let musl = [interpreter, &found.path]
        .into_iter()
        .find(|path| file_name(path).starts_with("ld-musl-"));
    let default_folders = match (musl, &second.dynamic().default_folders) {
        (Some(musl), _) => musl_folders(process, musl),
        (None, _) if !second.dynamic().is_glibc_loader() => {
            return process.chain.lost = Some(format!(
                "{interpreter} is neither glibc's loader nor musl's"
            ));
        }
        (None, folders) if !folders.is_empty() => folders.clone(),
        (None, _) => usual_folders(elf.machine),
    };
    let is_secure = process.viewer.uid != 0
        && (program.inode.mode & SET_ID != 0 || program.inode.capabilities != 0);
    let objects = vec![first, second];
    let mut loader = Loader {
        process,
        machine: elf.machine,
        is_musl: musl.is_some(),
        is_secure,
        default_folders,
        objects,
    };
    loader.load_closure();
    if !loader.is_musl {
        loader.check_versions();
    }
}

fn open_loader(
    process: &Process,
    program: &str,
    path: &str,
    machine: Machine,
) -> Result<Found, Option<Box<Problem>>> {
    let subject = format!("the loader {} of {program}", clip(path, 300));
    let remedy = "Link it statically (CGO_ENABLED=0 for Go), or use a base image with the C library that it was built for.";
    let found = process.rootfs.find(path, &process.viewer).map_err(|miss| {
        process
            .explain(path, &subject, miss)
            .map(|missing| match missing.trouble {
                Trouble::Command => Box::new(problem(path, missing.message, remedy)),
                _ => Box::new(missing),
            })
    })?;
    let unfit = unfit(&found, machine).map(|what| {
        problem(path, format!("{subject} is {what}"), remedy).in_layer(found.inode.layer)
    });
    match unfit.or_else(|| process.refusal(path, &found, Permission::Execute)) {
        Some(problem) => Err(Some(Box::new(problem))),
        None => Ok(found),
    }
}

/// What the file is, if it is not something that this machine can load.
fn unfit(found: &Found, machine: Machine) -> Option<String> {
    match found.inode.content().map(AsRef::as_ref) {
        Some(Content::Elf(elf)) if elf.machine == machine && elf.kind != ElfKind::Other => {
            elf.damage.map(str::to_owned)
        }
        Some(Content::Text) => Some("text".into()),
        Some(content) => Some(content.describe()),
        None => Some("not a regular file".into()),
    }
}

fn note_loaded(process: &mut Process, path: &str, found: &Found, is_loader: bool) {
    if !process.chain.libraries.contains(&found.path) {
        process.chain.libraries.push(found.path.clone());
    }
    let Some(elf) = found.inode.content().and_then(|content| content.elf()) else {
        return;
    };
    for problem in cpu::problems(path, elf, process.platform, is_loader) {
        // One file is enough to show that a whole userland asks too much.
        if !process
            .chain
            .problems
            .iter()
            .any(|known| (known.trouble, known.certainty) == (problem.trouble, problem.certainty))
        {
            process.report(problem.in_layer(found.inode.layer));
        }
    }
}

fn kept(process: &Process, path: &str) -> Option<Arc<Content>> {
    let found = process.rootfs.find(path, &process.viewer).ok()?;
    found
        .inode
        .content()
        .filter(|_| process.viewer.may(Permission::Read, &found.inode))
        .cloned()
}

fn kept_text(process: &Process, path: &str) -> Option<String> {
    match &*kept(process, path)? {
        Content::Kept(bytes) => Some(String::from_utf8_lossy(bytes).into_owned()),
        _ => None,
    }
}

fn musl_folders(process: &Process, loader: &str) -> Vec<String> {
    let file = format!(
        "{}/etc/{}.path",
        parent(parent(loader)),
        file_name(loader).trim_end_matches(".so.1")
    );
    let folders =
        kept_text(process, &file).unwrap_or_else(|| "/lib:/usr/local/lib:/usr/lib".into());
    folders
        .split([':', '\n'])
        .filter(|folder| !folder.is_empty())
        .take(256)
        .map(str::to_owned)
        .collect()
}

fn library_folder_names(machine: Machine) -> [String; 3] {
    [
        format!("lib/{}", machine.triplet()),
        "lib64".into(),
        "lib".into(),
    ]
}

fn usual_folders(machine: Machine) -> Vec<String> {
    library_folder_names(machine)
        .iter()
        .flat_map(|name| [format!("/{name}"), format!("/usr/{name}")])
        .collect()
}

impl Loader<'_, '_> {
    fn variable(&self, name: &str) -> Option<&str> {
        self.process
            .launch
            .env
            .get(name)
            .filter(|_| !self.is_secure)?
            .as_deref()
    }

    fn load_closure(&mut self) {
        let file = kept_text(self.process, "/etc/ld.so.preload")
            .filter(|_| !self.is_musl)
            .unwrap_or_default();
        let preloads = format!("{} {file}", self.variable("LD_PRELOAD").unwrap_or_default());
        for name in preloads
            .split([' ', ':', '\n'])
            .filter(|name| !name.is_empty())
            .take(64)
        {
            // The loader carries on without a preload that it cannot find.
            let _ = self.load_one(name, 0);
        }
        let mut next = 0;
        while next < self.objects.len().min(MOST_OBJECTS) && self.process.chain.problems.len() < 20
        {
            for name in self.objects[next].dynamic().needed.clone() {
                if let Err(problem) = self.load_one(&name, next) {
                    self.process.report(*problem);
                }
            }
            next += 1;
        }
    }

    fn loaded(&self, name: &str) -> Option<&Object> {
        self.objects
            .iter()
            .find(|object| object.names.iter().any(|known| known == name))
    }

    fn load_one(&mut self, name: &str, needed_by: usize) -> Result<(), Box<Problem>> {
        if self.loaded(name).is_some()
            || (self.is_musl && MUSL_PARTS.iter().any(|part| name.starts_with(part)))
        {
            return Ok(());
        }
        let user = self.objects[needed_by].path.clone();
        let candidates = self.candidates(name, needed_by);
        let (mut passed_over, mut is_open) = (
            None,
            self.process.launch.env.get("LD_LIBRARY_PATH") == Some(&None),
        );
        for path in &candidates {
            let found = match self.process.rootfs.find(path, &self.process.viewer) {
                Ok(found) => found,
                Err(miss) => {
                    is_open |= matches!(miss, Miss::Supplied) || path.contains('$');
                    if let Miss::Denied(folder) = miss {
                        passed_over.get_or_insert(format!(
                            "{} may not be entered by uid {}",
                            folder.path, self.process.viewer.uid
                        ));
                    }
                    continue;
                }
            };
            let is_other_machine = found
                .inode
                .content()
                .and_then(|content| content.elf())
                .is_some_and(|elf| elf.machine != self.machine);
            match unfit(&found, self.machine) {
                _ if !self.process.viewer.may(Permission::Read, &found.inode) => {
                    passed_over = Some(format!(
                        "{path} cannot be read by uid {}",
                        self.process.viewer.uid
                    ));
                }
                // glibc looks further after a library of another machine, and after nothing else.
                Some(what) if is_other_machine && !self.is_musl => {
                    passed_over = Some(format!("{path} is {what}"))
                }
                Some(what) => {
                    let message = format!("{user} needs {name}, but {path} is {what}");
                    let remedy = format!("Install the library for {}.", self.process.platform);
                    return Err(Box::new(
                        problem(path, message, &remedy).in_layer(found.inode.layer),
                    ));
                }
                None => {
                    self.objects.push(
                        Object::new(name, path, &found, Some(needed_by))
                            .ok_or_else(|| unreadable(path))?,
                    );
                    note_loaded(self.process, path, &found, false);
                    return Ok(());
                }
            }
        }
        if is_open {
            self.process.chain.lost = Some(format!("{name} may be supplied at run time"));
            return Ok(());
        }
        let mut folders: Vec<&str> = candidates
            .iter()
            .map(|path| parent(path))
            .filter(|folder| !folder.contains("glibc-hwcaps"))
            .collect();
        folders.dedup();
        let message = format!(
            "{user} needs {}, which the loader will not find",
            clip(name, 300)
        );
        let remedy = "Install the library, or put its folder in RUNPATH or LD_LIBRARY_PATH, or run ldconfig.";
        let found = passed_over.unwrap_or_else(|| "nothing".into());
        Err(Box::new(problem(&user, message, remedy).contrast(
            format!("{name} in {}", clip(&list(folders), 600)),
            found,
        )))
    }

    /// Every path that the loader would try, in order.
    fn candidates(&self, name: &str, needed_by: usize) -> Vec<String> {
        let user = &self.objects[needed_by];
        if name.contains('/') {
            return self.expand(Some(name), user);
        }
        let ancestors =
            || std::iter::successors(Some(user), |object| Some(&self.objects[object.needed_by?]));
        let from_environment = self.expand(
            self.variable("LD_LIBRARY_PATH")
                .filter(|path| !path.is_empty()),
            &self.objects[0],
        );
        let within = |folders: Vec<String>| {
            folders
                .into_iter()
                .map(|folder| format!("{folder}/{name}"))
                .collect::<Vec<_>>()
        };
        if self.is_musl {
            let own = ancestors().flat_map(|object| {
                self.expand(
                    object
                        .dynamic()
                        .runpath
                        .as_deref()
                        .or(object.dynamic().rpath.as_deref()),
                    object,
                )
            });
            return within(
                from_environment
                    .into_iter()
                    .chain(own)
                    .chain(self.default_folders.clone())
                    .collect(),
            );
        }
        // RUNPATH serves only the file that has it, and switches off every RPATH for that file's own needs.
        let inherited = ancestors().filter(|object| {
            user.dynamic().runpath.is_none() && object.dynamic().runpath.is_none()
        });
        let mut folders: Vec<String> = inherited
            .flat_map(|object| self.expand(object.dynamic().rpath.as_deref(), object))
            .collect();
        folders.extend(
            from_environment
                .into_iter()
                .chain(self.expand(user.dynamic().runpath.as_deref(), user)),
        );
        let mut paths = within(folders.clone());
        let is_default = |path: &String| {
            self.default_folders
                .iter()
                .any(|folder| path.starts_with(folder))
        };
        if let Some(Content::Kept(cache)) = kept(self.process, "/etc/ld.so.cache").as_deref() {
            let cached = loader_cache::paths(cache, name, self.machine).into_iter();
            paths.extend(
                cached.filter(|path| !(user.dynamic().skips_default_folders && is_default(path))),
            );
        }
        if !user.dynamic().skips_default_folders {
            paths.extend(within(self.default_folders.clone()));
            folders.extend(self.default_folders.clone());
        }
        for folder in folders
            .iter()
            .map(|folder| format!("{folder}/glibc-hwcaps"))
        {
            paths.extend(
                self.process
                    .rootfs
                    .names_in(&folder)
                    .iter()
                    .map(|level| format!("{folder}/{level}/{name}")),
            );
        }
        paths
    }

    /// A list of folders with `$ORIGIN` and `$LIB` filled in. `$PLATFORM` depends on the node, and stays.
    fn expand(&self, folders: Option<&str>, owner: &Object) -> Vec<String> {
        let fill = |folder: &str, name: &str, value: &str| {
            folder
                .replace(&format!("${{{name}}}"), value)
                .replace(&format!("${name}"), value)
        };
        let folders = folders
            .into_iter()
            .flat_map(|folders| folders.split([':', ';']))
            .take(256);
        let mut expanded: Vec<String> = folders
            .map(|folder| {
                if folder.is_empty() {
                    ".".into()
                } else {
                    fill(folder, "ORIGIN", &owner.origin)
                }
            })
            .flat_map(|folder| {
                library_folder_names(self.machine).map(|name| fill(&folder, "LIB", &name))
            })
            .collect();
        expanded.dedup();
        expanded
    }

    fn check_versions(&mut self) {
        let mut problems = Vec::new();
        for user in &self.objects {
            for needs in user.dynamic().needed_versions.chunk_by(|a, b| a.0 == b.0) {
                let Some(library) = self.loaded(&needs[0].0) else {
                    continue;
                };
                // A library with no versions at all draws only a warning from the loader.
                let defined = &library.dynamic().defined_versions;
                let missing: Vec<&String> = needs
                    .iter()
                    .map(|(_, version)| version)
                    .filter(|version| !defined.contains(version))
                    .collect();
                let Some(first) = missing.first().filter(|_| !defined.is_empty()) else {
                    continue;
                };
                let family = first.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
                let is_numbered = |version: &&String| {
                    version
                        .strip_prefix(family)
                        .is_some_and(|rest| rest.starts_with(char::is_numeric))
                };
                let newest = defined
                    .iter()
                    .rfind(is_numbered)
                    .map_or("no such version".into(), |version| {
                        format!("up to {version}")
                    });
                let message = format!(
                    "version {} not found in {}, which {} needs",
                    list(&missing),
                    library.path,
                    user.path
                );
                let remedy =
                    "Build on a system no newer than the base image, or use a newer base image.";
                problems
                    .push(problem(&user.path, message, remedy).contrast(list(&missing), newest));
            }
        }
        problems
            .into_iter()
            .take(20)
            .for_each(|problem| self.process.report(problem));
    }
}
