//! A repository as the user names it: a clone, which may have an origin, or a URL.

use std::path::Path;

use super::clone::{LocalClone, origin_of};
use super::origin::Origin;
use super::repository::Repository;
use crate::fault::{Fault, Result};
use crate::stop::Stop;
use crate::text::without_url_secrets;

/// It has a clone, an origin or both.
pub struct Git {
    pub(super) clone: Option<LocalClone>,
    pub(super) origin: Option<Origin>,
    pub(super) stop: Stop,
}

impl Git {
    /// `place` is a folder or a URL.
    pub async fn open(place: &str, stop: &Stop) -> Result<Self> {
        let folder = Path::new(place);
        if folder.is_dir() {
            return Ok(Self {
                clone: Some(LocalClone::open(folder, stop).await?),
                origin: origin_of(folder, stop).await?,
                stop: stop.clone(),
            });
        }
        if !place.contains(':') || place.starts_with('-') {
            let place = without_url_secrets(place);
            let message = format!("{place} is neither a folder nor a URL");
            return Err(Fault::unknown(message));
        }
        Ok(Self {
            clone: None,
            origin: Some(Origin::at(place, stop)),
            stop: stop.clone(),
        })
    }

    /// The tree that a folder is checked out at, marked if the files differ from it.
    pub async fn working_tree(folder: &Path, stop: &Stop) -> Result<String> {
        let repository = Repository::new(folder, &[], stop);
        let tree = repository.output(&["rev-parse", "HEAD^{tree}"]).await?;
        let status = ["--no-optional-locks", "status", "--porcelain"];
        if repository.output(&status).await?.is_empty() {
            Ok(tree.trim().to_owned())
        } else {
            Ok(format!("{} with uncommitted changes", tree.trim()))
        }
    }
}

/// For a question that the clone cannot settle alone.
pub fn no_origin() -> Fault {
    Fault::unknown("the clone does not have it, and has no remote named origin to ask")
        .remedy("Fetch the whole history, or give the repository's URL.")
}
