//! The files that a command reads, so that `--output` never writes over one.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::fault::Result;
use crate::files;
use crate::limits::{Limit, Limits};
use crate::oci::Source;
use crate::policy::LocationTemplate;
use crate::report::render::is_report;
use crate::text::glob;
use crate::yaml::is_yaml;

#[derive(Default)]
pub struct Inputs {
    /// Files and folders.
    paths: Vec<PathBuf>,
    /// Absolute paths in which `*` stands for a placeholder that is not known yet.
    patterns: Vec<String>,
    /// A policy or a scenario could not be used, so the files that it names are not among these.
    is_incomplete: bool,
}

impl Inputs {
    pub fn add(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        self.paths
            .extend(paths.into_iter().map(|path| path.as_ref().to_owned()));
    }

    pub fn add_image(&mut self, source: &Source) {
        if let Source::Layout { path, .. }
        | Source::OciArchive { path, .. }
        | Source::DockerArchive { path, .. } = source
        {
            self.add([path]);
        }
    }

    pub fn add_packages<'a>(&mut self, locations: impl IntoIterator<Item = &'a LocationTemplate>) {
        for location in locations
            .into_iter()
            .filter(|location| location.is_on_this_machine())
        {
            let template = location.template();
            if template.is_literal() {
                self.add([template.as_str()]);
            } else if let Some(pattern) = anchored(&template.fill_all_with("*")) {
                self.add(folders_that_match(&pattern));
                self.patterns.push(pattern);
            }
        }
    }

    /// Passes on what came of reading the policies and scenarios, and notes if that failed.
    pub fn collect<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outcome = read(self);
        self.is_incomplete = outcome.is_err();
        outcome
    }

    /// Whether writing to `output` would destroy one of them, by whatever name or link.
    pub fn would_lose_one_to(&self, output: &Path) -> bool {
        let (Ok(file), Ok(real_path)) = (output.metadata(), output.canonicalize()) else {
            return false;
        };
        // A device or a pipe holds nothing to lose.
        if !file.is_file() {
            return false;
        }
        if self.paths.iter().any(|input| is_same_file(input, &file))
            || self.matches_a_pattern(&real_path)
        {
            return true;
        }
        // Any file in a chart or a bundle may be part of it. But such a folder is often the working
        // one, with the last run's report in it.
        let may_be_part = || {
            self.is_in_a_folder(&real_path)
                || self.may_be_a_base(&real_path)
                || self.is_linked_from_a_folder(&real_path, &file)
        };
        self.may_name(output) || (!is_disposable(output) && may_be_part())
    }

    fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.paths.iter().filter(|path| path.is_dir())
    }

    /// A kustomization may name YAML outside its own folder, and no report is YAML.
    fn may_be_a_base(&self, real_path: &Path) -> bool {
        is_yaml(real_path) && self.folders().next().is_some()
    }

    /// helm follows the links in a chart's folder.
    fn is_linked_from_a_folder(&self, real_path: &Path, file: &Metadata) -> bool {
        let leads_there = |link: &Path| {
            link.canonicalize()
                .is_ok_and(|target| real_path.starts_with(target))
        };
        let mut entries = self.folders().flat_map(WalkDir::new).flatten();
        entries.any(|entry| {
            is_same_file(entry.path(), file)
                || (entry.path_is_symlink() && leads_there(entry.path()))
        })
    }

    fn matches_a_pattern(&self, path: &Path) -> bool {
        self.patterns
            .iter()
            .any(|pattern| glob(pattern, &path.to_string_lossy()))
    }

    fn is_in_a_folder(&self, real_path: &Path) -> bool {
        let folders: Vec<PathBuf> = self
            .paths
            .iter()
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        let mut above = real_path.ancestors().skip(1);
        above.any(|folder| {
            folders.iter().any(|input| input == folder) || self.matches_a_pattern(folder)
        })
    }

    /// What a broken file would have named is only a guess, so this errs on the side of keeping.
    fn may_name(&self, output: &Path) -> bool {
        if !self.is_incomplete {
            return false;
        }
        let name = output.file_name().unwrap_or_default().to_string_lossy();
        let mentions_it = |path: &PathBuf| {
            let text = files::read_text(path, Limit::PolicySize, &Limits::default());
            text.is_ok_and(|text| text.contains(&*name))
        };
        let mut written_by_hand = self
            .paths
            .iter()
            .filter(|path| is_yaml(path) && path.is_file());
        is_yaml(output) || name.ends_with(".tgz") || written_by_hand.any(mentions_it)
    }
}

/// With the folders before the first `*` resolved, as they are in a real path.
fn anchored(pattern: &str) -> Option<String> {
    let known = pattern.split('*').next().unwrap_or_default();
    let (folder, rest) = pattern.split_at(known.rfind('/').map_or(0, |slash| slash + 1));
    let folder = Path::new(".").join(folder).canonicalize().ok()?;
    Some(folder.join(rest).to_string_lossy().into_owned())
}

/// By the names that they are reached by, so that one which is a link is among them.
fn folders_that_match(pattern: &str) -> Vec<PathBuf> {
    let is_known = |path: &Path| !path.to_string_lossy().contains('*');
    let mut above = Path::new(pattern).ancestors().enumerate();
    let Some((depth, known)) = above.find(|(_, path)| is_known(path)) else {
        return Vec::new();
    };
    let entries = WalkDir::new(known).follow_links(true).max_depth(depth);
    let paths = entries.into_iter().flatten().map(DirEntry::into_path);
    paths
        .filter(|path| path.is_dir() && glob(pattern, &path.to_string_lossy()))
        .collect()
}

fn is_same_file(input: &Path, output: &Metadata) -> bool {
    input
        .metadata()
        .is_ok_and(|input| input.dev() == output.dev() && input.ino() == output.ino())
}

/// Empty, or an earlier report.
fn is_disposable(path: &Path) -> bool {
    let text = files::read_text(path, Limit::FileSize, &Limits::default());
    text.is_ok_and(|text| text.is_empty() || is_report(&text))
}
