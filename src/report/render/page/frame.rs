//! What is around every page.

use askama::Template;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use crate::text::inert_lines;

/// The second line of every page.
pub const MARK: &str = r#"<html lang="en" data-generator="relproof">"#;
pub const STYLE: &str = include_str!("../../../../templates/page.css");

/// The page's content security policy allows this style, and nothing else at all.
pub fn style_hash() -> String {
    STANDARD.encode(Sha256::digest(STYLE))
}

/// Escaping leaves control characters and workflow commands, and a page may be printed to a log.
pub fn finish(page: &impl Template) -> String {
    let html = page.render().expect("a string takes any text");
    inert_lines(&html) + "\n"
}
