//! The files that would be executed, in order, and what would go wrong.

use std::sync::Arc;

use super::problem::Problem;
use crate::binary::Content;

#[derive(Debug, Clone, Default)]
pub struct Chain {
    pub links: Vec<Link>,
    pub problems: Vec<Problem>,
    /// The real paths of the loaders and shared libraries that were resolved.
    pub libraries: Vec<String>,
    /// Why the chain goes on in a way that cannot be told from the image.
    pub lost: Option<String>,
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
