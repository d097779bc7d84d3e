//! Builds of one thing for different machines. Where one of them fits, the others do no harm.

use std::collections::HashSet;

use super::stray::Stray;
use super::words::{MACHINE_WORDS, SYSTEM_WORDS};

const NODE_MODULES: &str = "/node_modules/";

/// What an image holds for its own machine.
pub struct NativeBuilds<'a> {
    stems: HashSet<String>,
    node_packages: HashSet<&'a str>,
}

impl<'a> NativeBuilds<'a> {
    pub fn of(paths: &'a [String]) -> Self {
        let paths = || paths.iter().map(String::as_str);
        Self {
            stems: paths().map(stem).collect(),
            node_packages: paths().filter_map(package_of_addon).collect(),
        }
    }

    pub fn has_sibling_of(&self, stray: &Stray) -> bool {
        if self.stems.contains(&stem(&stray.path)) {
            return true;
        }
        // A Node package loads whichever of its addons fits, whatever they are called.
        let package = package_of_addon(&stray.path);
        !stray.is_on_path && package.is_some_and(|package| self.node_packages.contains(package))
    }
}

/// The words of a path, less those that vary with the machine.
fn stem(path: &str) -> String {
    let path = path
        .to_lowercase()
        .replace("x86_64", "x8664")
        .replace("x86-64", "x8664");
    let words: Vec<&str> = path
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .filter(|word| !MACHINE_WORDS.contains(word) && !SYSTEM_WORDS.contains(word))
        .collect();
    words.join("/")
}

/// The folder of the Node package that holds an addon. `None` for any other file.
fn package_of_addon(path: &str) -> Option<&str> {
    if !path.ends_with(".node") {
        return None;
    }
    let name_start = path.rfind(NODE_MODULES)? + NODE_MODULES.len();
    let rest = &path[name_start..];
    // The name of a scoped package, `@scope/name`, has a slash of its own.
    let slashes_in_name = usize::from(rest.starts_with('@'));
    match rest.match_indices('/').nth(slashes_in_name) {
        Some((name_length, _)) => Some(&path[..name_start + name_length]),
        None => Some(path),
    }
}
