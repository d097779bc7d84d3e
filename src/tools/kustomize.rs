//! `kubectl kustomize`, given only what relproof has checked and none of the user's settings.

use std::path::{Path, PathBuf};

use serde_json::json;
use walkdir::WalkDir;

use super::process::path_argument;
use super::programs::KUBECTL;
use super::scratch::{scratch_folder, write_within};
use crate::fault::{Fault, Result};
use crate::limits::Limits;
use crate::release::{Bundle, Package};
use crate::stop::Stop;
use crate::{archive, yaml};

/// Signs that it could not fetch a remote base, which is the network's fault.
const REMOTE_BASE: [&str; 2] = ["://", "git "];
const OUTSIDE_FOLDER: &str = "is not in or below";

pub fn has_kustomization(folder: &Path) -> bool {
    let names = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
    names.iter().any(|name| folder.join(name).is_file())
}

/// The manifests that one folder of a bundle turns into.
pub async fn kustomize(
    bundle: &Bundle,
    overlay: &str,
    limits: &Limits,
    stop: &Stop,
) -> Result<String> {
    let package = &bundle.package;
    let home = scratch_folder()?;
    let top = match package {
        Package::Folder(folder) => path_argument(folder)?,
        Package::Archive(bytes) => {
            let top = home.path().join("bundle");
            unpack(bytes, &top, limits)?;
            top
        }
    };
    let folder = top.join(archive::clean(overlay));
    if !folder.is_dir() {
        let fault = Fault::missing("there is no such folder in the bundle");
        return Err(match package {
            Package::Archive(_) => fault,
            Package::Folder(_) => fault.blameless().remedy("Correct the overlay's name."),
        });
    }
    if bundle.is_for_flux() && !has_kustomization(&folder) {
        write_kustomization(&folder, &top)?;
    }
    if folder == top && !has_kustomization(&folder) {
        return Err(
            Fault::unknown("the top of the bundle has no kustomization").remedy(
                "Name a folder in it with --overlay, or give plain manifests with --manifests.",
            ),
        );
    }
    let run = KUBECTL.run(["kustomize"]).arg(folder);
    let finished = run.isolated(home.path(), &[]).finish(stop).await?;
    if finished.succeeded() {
        return Ok(finished.stdout);
    }
    let top_prefix = format!("{}/", top.display());
    let complaint = finished.complaint().replace(&top_prefix, "");
    if bundle.is_for_flux() && complaint.contains(OUTSIDE_FOLDER) {
        return Err(Fault::unknown(complaint).remedy(
            "Flux allows a file outside the overlay's folder, but relproof does not let kustomize \
             read one. Give that file's folder a kustomization, and name the folder.",
        ));
    }
    let is_about_remote_base = REMOTE_BASE.iter().any(|sign| complaint.contains(sign));
    if finished.code == Some(1) && !is_about_remote_base {
        Err(Fault::broken(complaint))
    } else {
        Err(Fault::unknown(complaint))
    }
}

/// Writes the one that Flux would. A top that holds only bases and overlays gets none, since those
/// are not meant to be applied all at once.
fn write_kustomization(folder: &Path, top: &Path) -> Result<()> {
    let resources = resources_in(folder);
    let (folders, files): (Vec<_>, Vec<_>) = resources
        .iter()
        .partition(|path| folder.join(path).is_dir());
    let has_own_file = files
        .iter()
        .any(|path| path.parent() == Some(Path::new(".")));
    if folder == top && !folders.is_empty() && !has_own_file {
        return Ok(());
    }
    let listing = json!({"resources": resources}).to_string();
    write_within(folder, "kustomization.yaml", listing.as_bytes())
}

/// What Flux lists for a folder with no kustomization: each folder that has one, and each other
/// YAML file. It ignores such files as `.sops.yaml`, and `.github`.
fn resources_in(folder: &Path) -> Vec<PathBuf> {
    let mut resources = Vec::new();
    let mut walk = WalkDir::new(folder)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    while let Some(Ok(entry)) = walk.next() {
        let path = entry.path();
        let is_resource = if entry.file_type().is_dir() {
            has_kustomization(path)
        } else {
            yaml::is_yaml(path)
        };
        if !is_resource {
            continue;
        }
        resources.extend(
            path.strip_prefix(folder)
                .map(|inside| Path::new(".").join(inside)),
        );
        if entry.file_type().is_dir() {
            walk.skip_current_dir();
        }
    }
    resources
}

/// Only regular files, under cleaned names, so nothing can land outside `top`.
fn unpack(bytes: &[u8], top: &Path, limits: &Limits) -> Result<()> {
    for (name, content) in archive::files(bytes, limits, |_| true)? {
        write_within(top, &name, &content)?;
    }
    Ok(())
}
