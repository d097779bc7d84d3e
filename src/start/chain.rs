//! The files that would be executed, in order, and what would go wrong.

use std::sync::Arc;

use super::changes::Changes;
use super::problem::Problem;
use crate::binary::Content;

#[derive(Debug, Clone, Default)]
pub struct Chain {
    pub purpose: Purpose,
    pub links: Vec<Link>,
    pub problems: Vec<Problem>,
    /// The real paths of the loaders and shared libraries that were resolved.
    pub libraries: Vec<String>,
    /// Why the chain goes on in a way that cannot be told from the image.
    pub lost: Option<String>,
    /// Where it is lost, a program of the image that a word of the command names.
    pub likely_program: Option<String>,
    /// What its scripts may have done to the files.
    pub(super) changes: Changes,
}

/// Why a chain is followed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Command,
    HealthCheck,
    /// The policy names it under `executables`.
    Executable,
}

impl Chain {
    pub fn has_link(&self, path: &str) -> bool {
        self.links.iter().any(|link| link.path == path)
    }

    /// Whether it is followed to its end, and has only scripts and wrappers.
    pub fn starts_no_program(&self) -> bool {
        let is_program = |link: &Link| link.content.elf().is_some() && !link.is_wrapper;
        self.lost.is_none() && self.problems.is_empty() && !self.links.iter().any(is_program)
    }

    pub(super) fn mark_last_as_wrapper(&mut self) {
        if let Some(link) = self.links.last_mut() {
            link.is_wrapper = true;
        }
    }

    /// Takes in what was found on one way through a script.
    pub(super) fn absorb(&mut self, way: Self) {
        for link in way.links {
            if !self.has_link(&link.path) {
                self.links.push(link);
            }
        }
        add_new(&mut self.problems, way.problems);
        add_new(&mut self.libraries, way.libraries);
        self.lost = self.lost.take().or(way.lost);
        self.changes.extend(&way.changes);
    }
}

fn add_new<T: PartialEq>(known: &mut Vec<T>, more: Vec<T>) {
    for item in more {
        if !known.contains(&item) {
            known.push(item);
        }
    }
}

#[derive(Debug, Clone)]
pub struct Link {
    /// As it was named, once looked up on PATH.
    pub path: String,
    pub real_path: String,
    pub content: Arc<Content>,
    /// It only starts the next link, as an init, a shell or `env` does.
    pub is_wrapper: bool,
}
