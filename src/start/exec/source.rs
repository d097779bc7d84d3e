//! The file that an interpreter is told to run, looked for as that interpreter does.

use serde::Deserialize;

use super::call::{End, Executable};
use super::locate::{absent, missing_as};
use crate::paths::{clip_path, file_name};
use crate::rootfs::{Found, Miss, Permission};
use crate::start::access::refusal;
use crate::start::interpreters::{Interpreter, Source};
use crate::start::launch::Words;
use crate::start::problem::{Problem, Trouble};
use crate::start::process::Process;
use crate::start::python;

/// Node tries the first three by itself, and the others once a hook such as ts-node is loaded.
const NODE_EXTENSIONS: [&str; 7] = [".js", ".json", ".node", ".ts", ".tsx", ".jsx", ".coffee"];
const NODE_OWN_EXTENSIONS: usize = 3;

/// It passes any program that is no interpreter.
pub fn find(process: &mut Process, program: &Executable, args: &Words) -> Result<(), End> {
    let Some(interpreter) = Interpreter::named(file_name(&program.path)) else {
        return Ok(());
    };
    let path = match interpreter.source(args) {
        Some(Source::Path(path)) => path,
        Some(Source::Module(module)) => return find_module(process, program, module),
        None => return Ok(()),
    };
    // Other programs are called `node` too, and take a bare word for a subcommand.
    let may_be_namesake = interpreter == Interpreter::Node && !path.contains(['.', '/']);
    let is_written_in_go = program.file.inode.elf().is_some_and(|elf| elf.go.is_some());
    if may_be_namesake && is_written_in_go {
        return Ok(());
    }
    process.is_command_inferred |= may_be_namesake;
    let found = match interpreter {
        Interpreter::Node => Node::new(process, args).entry(path),
        Interpreter::Python => python_entry(process, path),
        _ => file_at(process, path),
    };
    match found {
        Ok(file) => match refusal(&process.viewer, Permission::Read, &file.path, &file.inode) {
            Some(problem) => Err(problem.into()),
            None => Ok(()),
        },
        Err(Lack { path, miss }) => {
            let miss = if process.is_in_volume(&path) {
                Miss::Supplied
            } else {
                miss
            };
            let subject = format!(
                "{}, which {} is told to run,",
                clip_path(&path),
                program.path
            );
            Err(missing_as(process, &path, &subject, miss))
        }
    }
}

/// The file that the interpreter would complain of.
struct Lack {
    path: String,
    miss: Miss,
}

fn file_at(process: &Process, path: &str) -> Result<Found, Lack> {
    process.find(path).map_err(|miss| Lack {
        path: path.to_owned(),
        miss,
    })
}

/// The first that is a file, or else what is wrong with the first of all. One that may be supplied
/// at run time ends the search.
fn first_file(process: &Process, first: &str, others: &[String]) -> Result<Found, Lack> {
    for path in std::iter::once(first).chain(others.iter().map(String::as_str)) {
        match file_at(process, path) {
            Ok(file) if !file.inode.is_folder() => return Ok(file),
            Err(lack) if matches!(lack.miss, Miss::Supplied) => return Err(lack),
            _ => {}
        }
    }
    file_at(process, first)
}

fn python_entry(process: &Process, path: &str) -> Result<Found, Lack> {
    let found = file_at(process, path)?;
    if !found.inode.is_folder() {
        return Ok(found);
    }
    let main = format!("{}/__main__.py", path.trim_end_matches('/'));
    first_file(process, &main, &[format!("{main}c")])
}

/// Python has more ways to find a module than are modelled, so a missing one is a suspicion.
fn find_module(process: &Process, program: &Executable, module: &str) -> Result<(), End> {
    if !python::lacks_module(process, [&program.path, &program.file.path], module) {
        return Ok(());
    }
    let module = clip_path(module);
    let message = format!(
        "the module {module}, which {} is told to run, is not on its path",
        program.path
    );
    let remedy = "Install it, or correct WORKDIR or PYTHONPATH.";
    let problem = Problem::new(Trouble::Command, &module, message, remedy);
    Err(absent(process, problem.suspected()))
}

struct Node<'a> {
    process: &'a Process<'a>,
    extensions: &'static [&'static str],
}

#[derive(Deserialize)]
struct Package {
    main: Option<String>,
}

impl<'a> Node<'a> {
    fn new(process: &'a Process, args: &Words) -> Self {
        let is_hook = |word: &str| {
            ["-r", "--require", "--import", "--loader"]
                .iter()
                .any(|option| word.starts_with(option))
        };
        let has_hooks = process.launch.env.contains_key("NODE_OPTIONS")
            || args.iter().flatten().any(|word| is_hook(word));
        let extensions = if has_hooks {
            &NODE_EXTENSIONS
        } else {
            &NODE_EXTENSIONS[..NODE_OWN_EXTENSIONS]
        };
        Self {
            process,
            extensions,
        }
    }

    /// In a folder, that is the `main` of its package.json, or else its index.
    fn entry(&self, path: &str) -> Result<Found, Lack> {
        let found = self.file(path)?;
        if !found.inode.is_folder() {
            return Ok(found);
        }
        let folder = path.trim_end_matches('/');
        let main = match file_at(self.process, &format!("{folder}/package.json")) {
            Ok(package) => match read_package(&package) {
                Some(package) => package.main,
                None => return Ok(package),
            },
            Err(lack) if matches!(lack.miss, Miss::Supplied) => return Err(lack),
            Err(_) => None,
        };
        let main = match main {
            Some(main) if main.starts_with('/') => main,
            Some(main) => format!("{folder}/{}", main.trim_start_matches("./")),
            None => return self.index(folder),
        };
        match self.file(&main) {
            Ok(found) if found.inode.is_folder() => self.index(&main),
            found => found,
        }
        .or_else(|lack| self.index(folder).map_err(|_| lack))
    }

    /// As it is named, or with an extension. Failing that, a folder.
    fn file(&self, path: &str) -> Result<Found, Lack> {
        first_file(self.process, path, &self.with_extensions(path))
    }

    fn index(&self, folder: &str) -> Result<Found, Lack> {
        let paths = self.with_extensions(&format!("{folder}/index"));
        first_file(self.process, &paths[0], &paths[1..])
    }

    fn with_extensions(&self, stem: &str) -> Vec<String> {
        self.extensions
            .iter()
            .map(|extension| format!("{stem}{extension}"))
            .collect()
    }
}

/// `None` if its text was not kept, or is not a package's.
fn read_package(file: &Found) -> Option<Package> {
    serde_json::from_str(file.inode.content()?.text()?).ok()
}
