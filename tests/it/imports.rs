//! Who may import whom: data flows one way, what judges does no I/O, and no files form a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use syn::visit::{self, Visit};

use crate::support::project;

/// Every module may import these.
const BASICS: &str = "fault limits mismatch oci paths screen stop text threads version";

/// Each module, and what else it may import. Each comes after all that it may import.
const MODULES: &[(&str, &str)] = &[
    ("text", ""),
    ("paths", ""),
    ("screen", ""),
    ("limits", ""),
    ("mismatch", ""),
    ("fault", ""),
    ("threads", ""),
    ("stop", ""),
    ("oci", ""),
    ("version", ""),
    ("check_id", ""),
    ("files", ""),
    ("yaml", "files"),
    ("memo", ""),
    ("workspace", ""),
    ("progress", ""),
    ("archive", ""),
    ("binary", "archive"),
    ("rootfs", "archive binary"),
    ("start", "archive binary rootfs"),
    ("chart", "yaml"),
    ("kubernetes", "yaml"),
    ("policy", "check_id yaml"),
    ("spec", "chart check_id policy"),
    ("release", "chart kubernetes rootfs spec start"),
    ("report", "check_id"),
    (
        "checks",
        "binary chart check_id kubernetes policy release report rootfs spec start yaml",
    ),
    ("net", "files"),
    ("registry", "files net"),
    ("context", "progress registry"),
    (
        "tools",
        "archive context files kubernetes policy release spec yaml",
    ),
    ("store", "archive context net registry tools"),
    ("forge", "context net policy release tools"),
    // It judges nothing, so it knows neither checks nor results.
    (
        "gather",
        "archive binary chart context files forge kubernetes memo policy release rootfs spec \
         start store tools workspace yaml",
    ),
    (
        "verify",
        "check_id checks context gather kubernetes policy release report spec start store",
    ),
    (
        "proof",
        "archive check_id context files gather kubernetes net policy release report store tools \
         verify yaml",
    ),
    (
        "prove",
        "check_id context forge gather policy proof release report spec tools verify",
    ),
    (
        "promote",
        "archive chart check_id context files gather memo policy proof release report spec \
         store tools verify yaml",
    ),
    (
        "audit",
        "check_id context gather policy report spec store verify",
    ),
    (
        "init",
        "check_id context forge gather policy release report spec verify workspace",
    ),
    // It decides nothing, so it sees no facts.
    (
        "cli",
        "audit check_id checks context files init kubernetes net policy progress promote proof prove registry \
         report spec verify yaml",
    ),
    (
        "fuzzing",
        "archive binary chart checks kubernetes net policy proof registry release rootfs spec start \
         yaml",
    ),
];

const PURE: &[&str] = &[
    "chart",
    "checks",
    "kubernetes",
    "oci",
    "promote::gate",
    "release",
    "report",
    "spec",
    "start",
    "version",
];
const IMPURE: &[&str] = &[
    "std::fs",
    "std::env",
    "std::process",
    "fs_err",
    "tokio",
    "jiff::Timestamp::now",
];

/// Every path that each file names outside its tests, by the file's module. Those in this crate
/// start with `crate`.
fn paths_by_file() -> BTreeMap<String, Vec<String>> {
    let mut files = BTreeMap::new();
    let mut pending = vec!["crate".to_owned()];
    while let Some(module) = pending.pop() {
        let source = std::fs::read_to_string(file_of(&module)).unwrap();
        let mut found = Found::default();
        found.visit_file(&syn::parse_file(&source).unwrap());
        pending.extend(
            found
                .children
                .iter()
                .map(|child| format!("{module}::{child}")),
        );
        let paths = found
            .paths
            .iter()
            .map(|path| absolute(path, &module, &found.children));
        files.insert(module.clone(), paths.collect());
    }
    files
}

fn file_of(module: &str) -> PathBuf {
    let stem = PathBuf::from(project(
        &module.replacen("crate", "src", 1).replace("::", "/"),
    ));
    let choices = [
        stem.join("lib.rs"),
        stem.join("mod.rs"),
        stem.with_extension("rs"),
    ];
    choices.into_iter().find(|path| path.is_file()).unwrap()
}

fn absolute(path: &[String], module: &str, children: &[String]) -> String {
    let is_relative = ["self", "super"].contains(&path[0].as_str()) || children.contains(&path[0]);
    let mut parts: Vec<&str> = if is_relative {
        module.split("::").collect()
    } else {
        Vec::new()
    };
    for part in path {
        match part.as_str() {
            "self" => {}
            "super" => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    parts.join("::")
}

#[derive(Default)]
struct Found {
    children: Vec<String>,
    paths: Vec<Vec<String>>,
}

impl Found {
    fn add_use(&mut self, mut prefix: Vec<String>, tree: &syn::UseTree) {
        match tree {
            syn::UseTree::Path(path) => {
                prefix.push(path.ident.to_string());
                self.add_use(prefix, &path.tree);
            }
            syn::UseTree::Name(syn::UseName { ident })
            | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                prefix.push(ident.to_string());
                self.paths.push(prefix);
            }
            syn::UseTree::Glob(_) => self.paths.push(prefix),
            syn::UseTree::Group(group) => group
                .items
                .iter()
                .for_each(|item| self.add_use(prefix.clone(), item)),
        }
    }
}

fn is_for_tests(attributes: &[syn::Attribute]) -> bool {
    let is_cfg_test = |attribute: &syn::Attribute| match &attribute.meta {
        syn::Meta::List(list) => list.path.is_ident("cfg") && list.tokens.to_string() == "test",
        _ => false,
    };
    attributes.iter().any(is_cfg_test)
}

impl Visit<'_> for Found {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if is_for_tests(&module.attrs) {
            return;
        }
        if module.content.is_none() {
            self.children.push(module.ident.to_string());
        }
        visit::visit_item_mod(self, module);
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if !is_for_tests(&item.attrs) {
            visit::visit_item_impl(self, item);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if !is_for_tests(&item.attrs) {
            self.add_use(Vec::new(), &item.tree);
        }
    }

    /// `pub(in crate::store)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(
                path.segments
                    .iter()
                    .map(|segment| segment.ident.to_string())
                    .collect(),
            );
        }
        visit::visit_path(self, path);
    }
}

fn is_under(path: &str, prefix: &str) -> bool {
    path == prefix || path.starts_with(&format!("{prefix}::"))
}

fn top_module(path: &str) -> Option<&str> {
    path.strip_prefix("crate::")?.split("::").next()
}

#[test]
fn each_module_imports_only_what_it_may() {
    let files = paths_by_file();
    let modules: BTreeSet<&str> = files.keys().filter_map(|file| top_module(file)).collect();
    assert_eq!(modules, MODULES.iter().map(|(module, _)| *module).collect());

    let mut breaches = BTreeSet::new();
    for (place, (module, allowed)) in MODULES.iter().enumerate() {
        let is_allowed = |other: &str| {
            let is_listed = BASICS
                .split(' ')
                .chain(allowed.split(' '))
                .any(|name| name == other);
            let comes_earlier = MODULES[..place]
                .iter()
                .any(|(earlier, _)| *earlier == other);
            other == *module || (is_listed && comes_earlier)
        };
        for (file, paths) in files
            .iter()
            .filter(|(file, _)| top_module(file) == Some(module))
        {
            let imported = paths.iter().filter_map(|path| top_module(path));
            breaches.extend(
                imported
                    .filter(|other| !is_allowed(other))
                    .map(|other| format!("{file} imports {other}")),
            );
        }
    }
    assert_eq!(breaches, BTreeSet::new());
}

#[test]
fn what_resolves_and_judges_does_no_io() {
    let mut breaches = Vec::new();
    for (file, paths) in paths_by_file() {
        if PURE
            .iter()
            .any(|module| is_under(&file, &format!("crate::{module}")))
        {
            let impure = paths
                .iter()
                .filter(|path| IMPURE.iter().any(|io| is_under(path, io)));
            breaches.extend(impure.map(|path| format!("{file} uses {path}")));
        }
    }
    assert_eq!(breaches, [""; 0]);
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let files = paths_by_file();
    let holder = |path: &String| {
        files
            .keys()
            .filter(|file| is_under(path, file))
            .max_by_key(|file| file.len())
    };
    let mut imports: BTreeMap<&String, BTreeSet<&String>> = BTreeMap::new();
    for (file, paths) in &files {
        imports.insert(
            file,
            paths
                .iter()
                .filter_map(holder)
                .filter(|other| *other != file)
                .collect(),
        );
    }
    // A file that imports none of the rest, or that none of them imports, is in no circle.
    loop {
        let before = imports.clone();
        let is_imported = |file: &String| before.values().any(|others| others.contains(file));
        imports.retain(|file, others| {
            others.retain(|other| before.contains_key(other));
            !others.is_empty() && is_imported(file)
        });
        if imports == before {
            break;
        }
    }
    assert!(imports.is_empty(), "{imports:#?}");
}
