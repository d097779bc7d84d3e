//! `promote`, from the evidence that it weighs to the copy that it makes.

mod copy;
mod evidence;

use crate::support::*;

const OFFLINE: &str = "--yes --use-signing-config=false --tlog-upload=false";

fn versioned(version: &str) -> Repository {
    release(&[
        sound("amd64").label(VERSION_LABEL, version),
        sound("arm64").label(VERSION_LABEL, version),
    ])
}
