//! helm and `kubectl kustomize`, given only what relproof has checked and none of the user's settings.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{HELM, KUBECTL, Run, scratch_folder};
use crate::archive;
use crate::fault::{Fault, Result};
use crate::files;
use crate::limits::{Limit, Limits};
use crate::policy::format::Values;
use crate::release::Package;
use crate::stop::Stop;

pub struct Helm {
    home: TempDir,
}

impl Helm {
    pub fn new() -> Result<Self> {
        Ok(Self {
            home: scratch_folder()?,
        })
    }

    pub fn run<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Run {
        HELM.run(args).isolated(self.home.path(), &[])
    }

    fn write(&self, suffix: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self
            .home
            .path()
            .join(format!("{}{suffix}", crate::oci::Digest::of(bytes).hex()));
        std::fs::write(&path, bytes)
            .map(|()| path)
            .map_err(Fault::scratch)
    }

    pub fn chart(&self, package: &Package) -> Result<PathBuf> {
        match package {
            Package::Archive(bytes) => self.write(".tgz", bytes),
            Package::Folder(folder) => absolute(folder),
        }
    }

    /// The options for sets of values, of which the last wins.
    pub fn values<'a>(
        &self,
        sets: impl IntoIterator<Item = &'a Values>,
        limits: &Limits,
    ) -> Result<Vec<OsString>> {
        let mut options = Vec::new();
        for set in sets {
            for file in &set.files {
                let content = files::read(file, Limit::FileSize, limits)?;
                options.extend(self.values_option(&content)?);
            }
            let inline = serde_json::Value::from(set.inline.clone()).to_string();
            options.extend(self.values_option(inline.as_bytes())?);
        }
        Ok(options)
    }

    /// Names a copy, because helm would read a comma in a path as a list, and a URL as a download.
    fn values_option(&self, content: &[u8]) -> Result<[OsString; 2]> {
        Ok(["--values".into(), self.write(".yaml", content)?.into()])
    }
}

/// Also keeps a path from being read as an option.
fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path)
        .map_err(|error| Fault::unknown(format!("{}: {error}", path.display())))
}

pub async fn kustomize(
    package: &Package,
    overlay: &str,
    limits: &Limits,
    stop: &Stop,
) -> Result<String> {
    let home = scratch_folder()?;
    let top = match package {
        Package::Folder(folder) => absolute(folder)?,
        Package::Archive(bytes) => {
            let top = home.path().join("bundle");
            // Only regular files, under cleaned names, so nothing can land outside the folder.
            for (name, content) in archive::files(bytes, limits, |_| true)? {
                let path = top.join(name);
                let folder = path.parent().unwrap_or(&top);
                std::fs::create_dir_all(folder)
                    .and_then(|()| std::fs::write(&path, content))
                    .map_err(Fault::scratch)?;
            }
            top
        }
    };
    let folder = top.join(archive::clean(overlay));
    if !folder.is_dir() {
        return Err(Fault::missing("there is no such folder in the bundle"));
    }
    let finished = KUBECTL
        .run(["kustomize"])
        .arg(folder)
        .isolated(home.path(), &[])
        .finish(stop)
        .await?;
    let complaint = finished
        .complaint()
        .replace(&format!("{}/", top.display()), "");
    match finished.code {
        Some(0) => Ok(finished.stdout),
        // A remote base that cannot be fetched is the network's fault.
        Some(1) if !["://", "git "].iter().any(|sign| complaint.contains(sign)) => {
            Err(Fault::broken(complaint))
        }
        _ => Err(Fault::unknown(complaint)),
    }
}
