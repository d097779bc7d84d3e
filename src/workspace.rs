//! The clone that relproof is run in, and the project's files there.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::oci::Name;

const DEEPEST: usize = 5;
const MOST_ENTRIES: usize = 200_000;
/// These hold other projects' files, or ones that are not released.
const PASSED_OVER: [&str; 9] = [
    "vendor",
    "node_modules",
    "third_party",
    "target",
    "testdata",
    "test",
    "tests",
    "example",
    "examples",
];
const DOCKERFILES: [&str; 2] = ["Dockerfile", "Containerfile"];

pub struct Workspace {
    pub top: PathBuf,
    /// From the top, the shallowest first.
    files: Vec<PathBuf>,
}

impl Workspace {
    /// `None` outside a clone.
    pub fn find() -> Option<Self> {
        let here = std::env::current_dir().ok()?;
        let top = here
            .ancestors()
            .find(|folder| folder.join(".git").exists())?;
        let walk = WalkDir::new(top)
            .max_depth(DEEPEST)
            .sort_by_file_name()
            .into_iter();
        let entries = walk
            .filter_entry(is_the_projects_own)
            .flatten()
            .take(MOST_ENTRIES);
        let mut files: Vec<PathBuf> = entries
            .filter(|entry| entry.file_type().is_file())
            .filter_map(|entry| Some(entry.path().strip_prefix(top).ok()?.to_owned()))
            .collect();
        files.sort_by_key(|path| path.components().count());
        Some(Self {
            top: top.to_owned(),
            files,
        })
    }

    /// From the top: the one that is named for the image, or else the top one, or else the only one.
    pub fn dockerfile(&self, image: Option<&Name>) -> Option<&Path> {
        let all: Vec<&Path> = self
            .files
            .iter()
            .map(PathBuf::as_path)
            .filter(|path| is_dockerfile(path))
            .collect();
        let is_named_for = |path: &Path, image: &Name| {
            path.to_string_lossy()
                .split(['/', '.'])
                .any(|word| word == image.last_part())
        };
        let named = all
            .iter()
            .find(|path| image.is_some_and(|image| is_named_for(path, image)));
        let at_top = all
            .iter()
            .find(|path| DOCKERFILES.iter().any(|name| **path == Path::new(name)));
        let only = all.first().filter(|_| all.len() == 1);
        named.or(at_top).or(only).copied()
    }

    /// The folders of its charts, without their subcharts.
    pub fn charts(&self) -> Vec<PathBuf> {
        let mut folders: Vec<PathBuf> = Vec::new();
        let metadata = self
            .files
            .iter()
            .filter(|path| path.ends_with("Chart.yaml"));
        for folder in metadata
            .filter_map(|path| path.parent())
            .map(|folder| self.top.join(folder))
        {
            if !folders.iter().any(|above| folder.starts_with(above)) {
                folders.push(folder);
            }
        }
        folders
    }
}

fn is_the_projects_own(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !(name.starts_with('.') || PASSED_OVER.contains(&&*name))
}

/// Also as `Dockerfile.webhook` or `webhook.Dockerfile`.
fn is_dockerfile(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !name.ends_with(".dockerignore") && name.split('.').any(|word| DOCKERFILES.contains(&word))
}
