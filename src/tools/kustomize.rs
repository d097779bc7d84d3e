//! `kubectl kustomize`, given only what relproof has checked and none of the user's settings.

use std::path::Path;

use super::process::path_argument;
use super::programs::KUBECTL;
use super::scratch::{scratch_folder, write_within};
use crate::archive;
use crate::fault::{Fault, Result};
use crate::limits::Limits;
use crate::release::Package;
use crate::stop::Stop;

/// Signs that it could not fetch a remote base, which is the network's fault.
const REMOTE_BASE: [&str; 2] = ["://", "git "];

pub fn has_kustomization(folder: &Path) -> bool {
    let names = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
    names.iter().any(|name| folder.join(name).is_file())
}

/// The manifests that one folder of a bundle turns into.
pub async fn kustomize(
    package: &Package,
    overlay: &str,
    limits: &Limits,
    stop: &Stop,
) -> Result<String> {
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
    let is_about_remote_base = REMOTE_BASE.iter().any(|sign| complaint.contains(sign));
    if finished.code == Some(1) && !is_about_remote_base {
        Err(Fault::broken(complaint))
    } else {
        Err(Fault::unknown(complaint))
    }
}

/// Only regular files, under cleaned names, so nothing can land outside `top`.
fn unpack(bytes: &[u8], top: &Path, limits: &Limits) -> Result<()> {
    for (name, content) in archive::files(bytes, limits, |_| true)? {
        write_within(top, &name, &content)?;
    }
    Ok(())
}
