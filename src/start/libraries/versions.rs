//! Whether each library defines the symbol versions that are needed of it, as glibc insists.

use super::loader::Libc;
use super::object::{Object, Objects};
use super::problems::{MOST_PROBLEMS, library_problem, too_many_problems};
use crate::binary::NeededVersion;
use crate::start::problem::Problem;
use crate::text::list;

pub fn problems(objects: &Objects) -> Vec<Problem> {
    let mut problems = Vec::new();
    for object in &objects.list {
        let all_needs = &object.dynamic().needed_versions;
        for needs in all_needs.chunk_by(|a, b| a.library == b.library) {
            if let Some(library) = objects.named(&needs[0].library, Libc::Glibc) {
                problems.extend(missing_versions(object, needs, library));
            }
        }
    }
    if problems.len() > MOST_PROBLEMS {
        problems.truncate(MOST_PROBLEMS);
        problems.push(too_many_problems(objects.program_path()));
    }
    problems
}

/// `needs` are those that `object` has of `library`.
fn missing_versions(object: &Object, needs: &[NeededVersion], library: &Object) -> Option<Problem> {
    let defined = &library.dynamic().defined_versions;
    if defined.is_empty() {
        // That alone draws only a warning from the loader.
        let has_no_version_table = library.dynamic().needed_versions.is_empty();
        return has_no_version_table.then(|| unversioned(object, library));
    }
    let missing: Vec<&String> = needs
        .iter()
        .map(|need| &need.version)
        .filter(|version| !defined.contains(version))
        .collect();
    let found = match newest_of_same_family(missing.first()?, defined) {
        Some(newest) => format!("up to {newest}"),
        None => "no such version".into(),
    };
    let missing = list(missing);
    let message = format!(
        "version {missing} not found in {}, which {} needs",
        library.path, object.path
    );
    let remedy = "Build on a system no newer than the base image, or use a newer base image.";
    Some(library_problem(&object.path, message, remedy).contrast(missing, found))
}

/// glibc 2.36 aborts when it binds such a symbol. Later versions may not.
fn unversioned(object: &Object, library: &Object) -> Problem {
    let message = format!(
        "{} has no symbol versions, and {} was linked against one that has",
        library.path, object.path
    );
    library_problem(
        &object.path,
        message,
        "Ship the library that it was linked against.",
    )
    .suspected()
}

/// For `GLIBC_2.38`, the last of `defined` that is `GLIBC_` and a number.
fn newest_of_same_family<'a>(version: &str, defined: &'a [String]) -> Option<&'a String> {
    let family = version.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    defined.iter().rfind(|other| {
        let number = other.strip_prefix(family);
        number.is_some_and(|number| number.starts_with(char::is_numeric))
    })
}
