//! From a list of folders, in a file or in the environment, to the folders that a loader means.

use super::loader::{Libc, Loader, library_folder_names};
use super::object::Object;
use crate::archive::clean;
use crate::rootfs::is_within;

/// Where a list was found, which decides how it is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    /// `LD_LIBRARY_PATH`
    Variable,
    /// RPATH or RUNPATH, or a needed name that has a slash.
    InFile,
}

/// `owner` is the file that has the list, or else the program. `$PLATFORM` depends on the node, and
/// stays.
pub fn folders<'a>(
    loader: &'a Loader,
    text: &'a str,
    list: List,
    owner: &'a Object,
) -> impl Iterator<Item = String> + 'a {
    let separators: &[char] = match (loader.libc, list) {
        (Libc::Musl, _) => &[':', '\n'],
        (Libc::Glibc, List::Variable) => &[':', ';'],
        (Libc::Glibc, List::InFile) => &[':'],
    };
    let is_dropped =
        loader.libc == Libc::Musl && list == List::InFile && musl_drops(loader, text, owner);
    let entries = text.split(separators).filter(move |_| !is_dropped);
    entries.flat_map(move |entry| match loader.libc {
        Libc::Glibc => for_glibc(loader, entry, owner),
        Libc::Musl if entry.is_empty() => Vec::new(),
        Libc::Musl if list == List::Variable => vec![entry.to_owned()],
        Libc::Musl => vec![substitute(entry, "ORIGIN", &owner.origin)],
    })
}

pub fn depends_on_node(loader: &Loader, path: &str) -> bool {
    loader.libc == Libc::Glibc && substitute(path, "PLATFORM", "") != path
}

/// musl knows only `$ORIGIN`, and takes a list whole or not at all.
fn musl_drops(loader: &Loader, text: &str, owner: &Object) -> bool {
    if loader.is_secure && owner.is_program() {
        return text.contains('$');
    }
    substitute(text, "ORIGIN", "").contains('$')
}

fn for_glibc(loader: &Loader, entry: &str, owner: &Object) -> Vec<String> {
    if entry.is_empty() {
        return vec![".".into()];
    }
    let folder = substitute(entry, "ORIGIN", &owner.origin);
    // A link to a privileged program could be put beside any library.
    if loader.is_secure && owner.is_program() && folder != entry {
        let folder = format!("/{}", clean(&folder));
        if !loader
            .default_folders
            .iter()
            .any(|trusted| is_within(&folder, trusted))
        {
            return Vec::new();
        }
    }
    let mut folders: Vec<String> = meanings_of_lib(loader)
        .map(|lib| substitute(&folder, "LIB", &lib))
        .collect();
    folders.dedup();
    folders
}

/// `$LIB` is how the loader's first default folder ends, where it states its folders.
fn meanings_of_lib(loader: &Loader) -> impl Iterator<Item = String> {
    let names = library_folder_names(loader.machine);
    let first_folder = loader.default_folders.first().map_or("", String::as_str);
    let own = names
        .iter()
        .find(|name| first_folder.ends_with(&format!("/{name}")))
        .cloned();
    names
        .into_iter()
        .filter(move |name| own.as_ref().is_none_or(|own| own == name))
}

/// Replaces `${NAME}`, and `$NAME` unless that is the start of a longer name.
fn substitute(text: &str, name: &str, value: &str) -> String {
    let text = text.replace(&format!("${{{name}}}"), value);
    let token = format!("${name}");
    let mut parts = text.split(&token);
    let mut result = parts.next().unwrap_or_default().to_owned();
    for after in parts {
        let goes_on = after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
        result.push_str(if goes_on { &token } else { value });
        result.push_str(after);
    }
    result
}
