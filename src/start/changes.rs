//! What the scripts so far may have done to the image's files.

use std::sync::Arc;

use crate::rootfs::is_within;

/// Further changes to single paths count as a change to anything.
const MOST_CHANGES: usize = 512;

/// Each path is a real one, and stands for all that is below it too.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    /// It may have been made or replaced, as by `cp`.
    Written(String),
    /// A program was told of it, and so may have made it.
    Named(String),
    /// Its mode or its owner may be another.
    Modes(String),
    /// It may have been removed, or made as an empty folder. That mends nothing.
    Tidied(String),
    /// Something was run or written that could not be told. It seldom bears on a program.
    Unseen,
    /// Software was installed, or the shell read code that could not be followed.
    Anything,
}

#[derive(Debug, Clone, Default)]
pub struct Changes(Arc<Vec<Change>>);

impl Changes {
    pub fn add(&mut self, change: Change) {
        let change = if self.0.len() < MOST_CHANGES {
            change
        } else {
            Change::Anything
        };
        if !self.includes(&change) {
            Arc::make_mut(&mut self.0).push(change);
        }
    }

    pub fn extend(&mut self, other: &Self) {
        for change in other.0.iter() {
            self.add(change.clone());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn includes(&self, wanted: &Change) -> bool {
        self.0.contains(wanted)
    }

    pub fn may_replace(&self, real_path: &str) -> bool {
        self.0.iter().any(|change| match change {
            Change::Written(path) => is_within(real_path, path),
            _ => false,
        })
    }

    pub fn may_make(&self, real_path: &str) -> bool {
        self.0.iter().any(|change| match change {
            Change::Written(path) | Change::Named(path) => is_within(real_path, path),
            _ => false,
        })
    }

    /// Whether the modes of the file, or of a folder on the way to it, may be others.
    pub fn may_open_up(&self, real_path: &str) -> bool {
        self.0.iter().any(|change| match change {
            Change::Modes(path) => is_within(real_path, path),
            _ => false,
        })
    }

    /// Whether what a test finds there, or a listing below it, may differ from the image.
    pub fn may_touch(&self, real_path: &str) -> bool {
        self.0.iter().any(|change| match change {
            Change::Written(path) | Change::Named(path) | Change::Tidied(path) => {
                is_within(real_path, path) || is_within(path, real_path)
            }
            Change::Anything => true,
            Change::Modes(_) | Change::Unseen => false,
        })
    }
}
