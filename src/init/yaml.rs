//! Text for a policy, from strings that anyone may have chosen.

use std::path::{Path, PathBuf};

use crate::report::render::json;
use crate::text::inert;

/// A JSON string is a YAML one, whatever it holds.
pub fn quoted(text: impl ToString) -> String {
    json(&text.to_string()).trim_end().to_owned()
}

/// One line, whatever the text holds.
pub fn comment(text: &str) -> String {
    format!("# {}\n", inert(text))
}

pub fn commented_out(rules: &str) -> String {
    rules.lines().map(comment).collect()
}

/// A path as a policy in `folder` writes it.
pub fn from_folder(path: &Path, folder: &Path) -> String {
    let real = |path: &Path| Path::new(".").join(path).canonicalize().ok();
    let relative = real(path)
        .zip(real(folder))
        .and_then(|(path, folder)| pathdiff::diff_paths(path, folder));
    match relative
        .unwrap_or_else(|| PathBuf::from(path))
        .display()
        .to_string()
    {
        same if same.is_empty() => ".".into(),
        other => other,
    }
}
