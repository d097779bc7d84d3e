//! The loader that a program names: whether it can run, whose it is, and where it looks by default.

use super::files::{readable_text, unloadable};
use super::problems::library_problem;
use crate::binary::{Dynamic, Machine};
use crate::paths::{clip_path, file_name, parent};
use crate::rootfs::{Found, Inode, Permission, Viewer};
use crate::start::access::{explain_miss, refusal};
use crate::start::problem::{Problem, Trouble};
use crate::start::process::Process;

/// Of any one list of folders.
pub const MOST_FOLDERS: usize = 256;
const SET_USER_ID: u32 = 0o4000;
/// Without the group's execute bit, the set-group-id bit means something else.
const SET_GROUP_ID: u32 = 0o2010;
/// Where musl looks if it has no path file.
const MUSL_FOLDERS: &str = "/lib:/usr/local/lib:/usr/lib";
/// musl's loader is itself each library whose name starts with one of these.
const MUSL_PARTS: [&str; 7] = [
    "libc.",
    "libpthread.",
    "librt.",
    "libm.",
    "libdl.",
    "libutil.",
    "libxnet.",
];
const REMEDY: &str = "Link it statically (CGO_ENABLED=0 for Go), or use a base image with the C \
                      library that it was built for.";

/// The file of the loader at `path`, if it can run. `None` if it may come from a volume.
pub fn find(
    process: &Process,
    program: &str,
    path: &str,
    machine: Machine,
) -> Result<Option<Found>, Box<Problem>> {
    let subject = format!("the loader {} of {program}", clip_path(path));
    let file = match process.find(path) {
        Ok(file) => file,
        Err(miss) => {
            return match explain_miss(&process.viewer, path, &subject, miss) {
                Some(problem) => Err(as_loader_problem(problem).into()),
                None => Ok(None),
            };
        }
    };
    if let Some(what) = unloadable(&file.inode, machine) {
        let problem = library_problem(path, format!("{subject} is {what}"), REMEDY);
        return Err(problem.in_layer(file.inode.layer).into());
    }
    if let Some(problem) = refusal(&process.viewer, Permission::Execute, path, &file.inode) {
        return Err(problem.into());
    }
    Ok(Some(file))
}

/// A loader that does not exist is a matter of libraries. One behind a closed folder stays a matter
/// of permission.
fn as_loader_problem(problem: Problem) -> Problem {
    match problem.trouble {
        Trouble::Command => library_problem(&problem.path, problem.message, REMEDY),
        _ => problem,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Libc {
    Glibc,
    Musl,
}

/// A loader, as it behaves for one program.
pub struct Loader {
    pub libc: Libc,
    pub machine: Machine,
    pub default_folders: Vec<String>,
    /// The paths of glibc's cache, and of its list of preloads.
    pub cache: String,
    pub preloads: String,
    /// The program gains privileges, so the loader distrusts its environment and its folder.
    pub is_secure: bool,
}

impl Loader {
    /// `None` if the file at `path` is neither glibc's loader nor musl's.
    pub fn identify(process: &Process, path: &str, file: &Found, program: &Inode) -> Option<Self> {
        let elf = file.inode.elf()?;
        let dynamic = elf.dynamic.as_ref()?;
        let musl_path = [path, &file.path]
            .into_iter()
            .find(|path| file_name(path).starts_with("ld-musl-"));
        let (libc, default_folders) = match musl_path {
            Some(path) => (Libc::Musl, musl_folders(process, path)),
            None if dynamic.is_glibc_loader() => (Libc::Glibc, glibc_folders(dynamic, elf.machine)),
            None => return None,
        };
        Some(Self {
            libc,
            machine: elf.machine,
            default_folders,
            cache: dynamic.cache.clone().unwrap_or("/etc/ld.so.cache".into()),
            preloads: dynamic
                .preloads
                .clone()
                .unwrap_or("/etc/ld.so.preload".into()),
            is_secure: gains_privileges(&process.viewer, program),
        })
    }

    /// The value of an environment variable, as far as the loader heeds it.
    pub fn variable<'a>(&self, process: &'a Process, name: &str) -> Option<&'a str> {
        if self.is_secure {
            return None;
        }
        process.launch.variable(name)
    }

    /// Whether the loader is itself the library of that name.
    pub fn provides(&self, name: &str) -> bool {
        self.libc == Libc::Musl && MUSL_PARTS.iter().any(|part| name.starts_with(part))
    }
}

/// As the kernel decides it: an id changes, or a user other than root gets capabilities.
fn gains_privileges(viewer: &Viewer, program: &Inode) -> bool {
    let changes_user = program.mode & SET_USER_ID != 0 && program.uid != viewer.uid;
    let own_group = viewer.groups.first().copied().unwrap_or(0);
    let changes_group = program.mode & SET_GROUP_ID == SET_GROUP_ID && program.gid != own_group;
    let has_capabilities = program.capabilities.permitted != 0 || program.capabilities.are_required;
    changes_user || changes_group || (viewer.uid != 0 && has_capabilities)
}

/// `PREFIX/lib/ld-musl-ARCH.so.1` reads `PREFIX/etc/ld-musl-ARCH.path`.
fn musl_folders(process: &Process, loader_path: &str) -> Vec<String> {
    let prefix = parent(parent(loader_path));
    let stem = file_name(loader_path).trim_end_matches(".so.1");
    let listed = readable_text(process, &format!("{prefix}/etc/{stem}.path"));
    let folders = listed.as_deref().unwrap_or(MUSL_FOLDERS);
    folders
        .split([':', '\n'])
        .filter(|folder| !folder.is_empty())
        // One more than is searched shows that the list goes on.
        .take(MOST_FOLDERS + 1)
        .map(str::to_owned)
        .collect()
}

/// Those compiled into the loader, or else the usual ones.
fn glibc_folders(loader: &Dynamic, machine: Machine) -> Vec<String> {
    if !loader.default_folders.is_empty() {
        return loader.default_folders.clone();
    }
    library_folder_names(machine)
        .iter()
        .flat_map(|name| [format!("/{name}"), format!("/usr/{name}")])
        .collect()
}

/// What distributions call the folder of libraries, under `/` and under `/usr`.
pub fn library_folder_names(machine: Machine) -> [String; 3] {
    [
        format!("lib/{}", machine.triplet()),
        "lib64".into(),
        "lib".into(),
    ]
}
