//! The files and folders that a scenario names.

use std::io;
use std::path::{Path, PathBuf};

use super::format::{Definition, SetupStep, Step};
use crate::fault::{Fault, Result};
use crate::oci::{Digest, Hasher, Source};

/// A link can make a folder hold itself.
const DEEPEST_FOLDER: usize = 32;

pub struct NamedPath {
    pub path: PathBuf,
    pub content: Content,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Manifests,
    Other,
}

/// Puts `folder` in front of every path in the definition, and lists them. The scenario's digest
/// depends on the order of that list.
pub fn resolve(definition: &mut Definition, folder: &Path) -> Vec<NamedPath> {
    let mut resolver = Resolver {
        folder,
        named: Vec::new(),
    };
    for step in &mut definition.setup {
        resolver.setup_step(step);
    }
    resolver.paths(&mut definition.install.manifests, Content::Manifests);
    resolver.paths(&mut definition.install.values.files, Content::Other);
    resolver.steps(&mut definition.steps);
    resolver.steps(&mut definition.before_upgrade);
    resolver.named
}

struct Resolver<'a> {
    folder: &'a Path,
    named: Vec<NamedPath>,
}

impl Resolver<'_> {
    fn paths<'p>(&mut self, paths: impl IntoIterator<Item = &'p mut PathBuf>, content: Content) {
        for path in paths {
            *path = self.folder.join(&*path);
            self.named.push(NamedPath {
                path: path.clone(),
                content,
            });
        }
    }

    fn setup_step(&mut self, step: &mut SetupStep) {
        self.paths(&mut step.file, Content::Manifests);
        if let Some(chart) = &mut step.chart {
            self.paths(&mut chart.values.files, Content::Other);
            let is_on_disk = !chart.reference.contains("://");
            if is_on_disk {
                let mut path = PathBuf::from(&chart.reference);
                self.paths([&mut path], Content::Other);
                chart.reference = path.display().to_string();
            }
        }
        if let Some(image) = &mut step.image {
            self.paths(path_of(&mut image.reference.0), Content::Other);
        }
    }

    /// The last step comes first.
    fn steps(&mut self, steps: &mut [Step]) {
        for step in steps.iter_mut().rev() {
            if let Some(apply) = &mut step.apply {
                self.paths(&mut apply.file, Content::Manifests);
            }
            if let Some(run) = &mut step.run {
                self.paths(&mut run.files, Content::Other);
            }
            let expectations = [&mut step.always, &mut step.never, &mut step.exactly];
            for expectation in expectations.into_iter().flatten() {
                self.steps(&mut expectation.during);
            }
            if let Some(unchanged) = &mut step.unchanged {
                self.steps(&mut unchanged.during);
            }
        }
    }
}

fn path_of(source: &mut Source) -> Option<&mut PathBuf> {
    match source {
        Source::Layout { path, .. }
        | Source::OciArchive { path, .. }
        | Source::DockerArchive { path, .. } => Some(path),
        Source::Registry(_) | Source::Daemon(_) => None,
    }
}

/// By content and by the names inside a folder, so that where the scenario is checked out makes no
/// difference.
pub fn hash(hasher: &mut Hasher, path: &Path) -> Result<()> {
    hash_at_depth(hasher, path, 0)
        .map_err(|error| Fault::unknown(format!("cannot read {}: {error}", path.display())))
}

fn hash_at_depth(hasher: &mut Hasher, path: &Path, depth: usize) -> io::Result<()> {
    if depth > DEEPEST_FOLDER {
        return Err(io::Error::other("its folders nest without end"));
    }
    if !path.is_dir() {
        hasher.update(digest_of_file(path)?.hex().as_bytes());
        return Ok(());
    }
    let mut names = Vec::new();
    for entry in std::fs::read_dir(path)? {
        names.push(entry?.file_name());
    }
    names.sort();
    for name in names {
        hasher.update(format!("/{depth} {}\0", name.display()).as_bytes());
        hash_at_depth(hasher, &path.join(name), depth + 1)?;
    }
    Ok(())
}

/// An image archive may be larger than memory. A pipe would be empty when the proof came to use
/// it, and a device may never end.
fn digest_of_file(path: &Path) -> io::Result<Digest> {
    let stands_for_an_empty_file = path == Path::new("/dev/null");
    if !std::fs::metadata(path)?.is_file() && !stands_for_an_empty_file {
        return Err(io::Error::other(
            "a pipe or a device cannot be read twice; save its content to a file",
        ));
    }
    let mut hasher = Hasher::default();
    io::copy(&mut std::fs::File::open(path)?, &mut hasher)?;
    Ok(hasher.finish())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_read_twice_is_refused() {
        let fault = hash(&mut Hasher::default(), Path::new("/dev/zero")).unwrap_err();
        assert_eq!(
            fault.message,
            "cannot read /dev/zero: a pipe or a device cannot be read twice; save its content to \
             a file"
        );
    }

    #[test]
    fn the_null_device_is_an_empty_file() {
        let digest = digest_of_file(Path::new("/dev/null")).unwrap();
        assert_eq!(digest, Digest::of(b""));
    }
}
