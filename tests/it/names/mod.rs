//! Every name that users pull: floating tags and mirrors.

mod floats;
mod mirrors;
mod promote;

use crate::support::*;

const FLOATS: &str = "floats: [latest, '{major}.{minor}']";

impl Project {
    /// Publishes `app` at that version, and under these other tags.
    fn release(&self, version: &str, more_tags: &str) -> &Self {
        for tag in more_tags.split_whitespace().chain([version]) {
            self.push(&format!("app:{tag}"), &part_of("app", version));
        }
        self
    }
}

/// A registry that answers 403 to each request whose path has one of these in it.
fn refusing(parts: &'static [&str]) -> Project {
    project_at(writable_with(|request, storage| {
        if parts.iter().any(|part| request.path.contains(part)) {
            refusal(403, "DENIED")
        } else {
            storage.answer(request)
        }
    }))
}
