//! Manifests that are to be applied as they are.

use std::path::Path;

use serde_json::Value;

use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::{files, yaml};

pub fn read(path: &Path, limits: &Limits) -> Result<Vec<Value>> {
    let text = files::read_text(path, Limit::FileSize, limits)?;
    parse(&text).map_err(|fault| fault.about(path.display()))
}

pub fn parse(text: &str) -> Result<Vec<Value>> {
    identified(yaml::objects(text).map_err(Fault::unknown)?)
}

/// The same objects, provided that each can be applied.
pub fn identified(manifests: Vec<Value>) -> Result<Vec<Value>> {
    if manifests.is_empty() || !manifests.iter().all(is_identified) {
        return Err(Fault::unknown(
            "it must hold objects, each with apiVersion, kind and metadata.name",
        ));
    }
    Ok(manifests)
}

/// Whether it says which object it is.
pub(super) fn is_identified(manifest: &Value) -> bool {
    manifest["apiVersion"].is_string()
        && manifest["kind"].is_string()
        && manifest["metadata"]["name"].is_string()
}
