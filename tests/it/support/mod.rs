//! Fixtures, servers and assertions that the tests share.

mod browser;
mod image;
mod layer;
mod objects;
mod program;
mod project;
mod real;
mod sandbox;
mod seeds;
mod server;
mod writable;

pub use browser::*;
pub use image::*;
pub use layer::*;
pub use objects::*;
pub use program::*;
pub use project::*;
pub use real::*;
pub use sandbox::*;
pub use seeds::*;
pub use serde_json::{Value, json};
pub use server::*;
pub use writable::*;
