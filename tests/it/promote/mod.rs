//! `promote`, from the evidence that it weighs to the copy that it makes.

mod charts;
mod copy;
mod evidence;

use crate::support::*;

fn versioned(version: &str) -> Repository {
    release(&[
        sound("amd64").label(VERSION_LABEL, version),
        sound("arm64").label(VERSION_LABEL, version),
    ])
}
