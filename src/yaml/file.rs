//! A policy or a scenario: read within limits, with errors that point at the line.

use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, Location};

use super::explain::explain;
use super::helm_scalars::respell;
use crate::fault::{Fault, Result};
use crate::files;
use crate::limits::{Limit, Limits};
use crate::oci::Digest;
use crate::text::{clip, without_url_secrets};

const LONGEST_SCHEMA_NAME: usize = 80;
const LONGEST_MESSAGE: usize = 600;

#[derive(Debug, Clone)]
pub struct File {
    pub path: PathBuf,
    pub text: String,
    /// Of the bytes as they are on disk.
    pub digest: Digest,
    limits: Limits,
}

impl File {
    pub fn read(path: &Path, limits: &Limits) -> Result<Self> {
        let bytes = files::read(path, Limit::PolicySize, limits)?;
        Self::new(path, &bytes, limits)
    }

    /// For bytes that have been read already.
    pub fn new(path: &Path, bytes: &[u8], limits: &Limits) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            text: files::decode(path, bytes)?,
            digest: Digest::of(bytes),
            limits: *limits,
        })
    }

    /// Where the paths inside it start from.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Parses a file whose `schema` key must be `schema`. That is checked first, since another
    /// version has other keys.
    pub fn parse<T: DeserializeOwned>(&self, schema: &str) -> Result<T> {
        let Some(stated) = self.stated_schema()? else {
            let message = format!("{} does not say what it is", self.path.display());
            let remedy = format!("Start it with `schema: {schema}`.");
            return Err(Fault::unknown(message).remedy(remedy));
        };
        if stated != schema {
            let shown = clip(&stated, LONGEST_SCHEMA_NAME);
            let message = format!("this relproof reads {schema}, not {shown}");
            let remedy = "If the file was written for a later version, upgrade relproof.";
            return Err(self.error_on(&stated, &message).remedy(remedy));
        }
        self.deserialize()
    }

    /// An error that points at the first place where `word` stands, outside comments.
    pub fn error_on(&self, word: &str, message: &str) -> Fault {
        self.error_at(find_word(&self.text, word), message)
    }

    fn stated_schema(&self) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Versioned {
            schema: Option<String>,
        }
        if self.text.trim().is_empty() {
            return Ok(None);
        }
        Ok(self.deserialize::<Versioned>()?.schema)
    }

    fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        let respelt = Self {
            text: respell(&self.text, is_among_inline_values),
            ..self.clone()
        };
        let read = respelt.deserialize_as_written();
        // An error should quote the user's own line.
        read.map_err(|fault| self.deserialize_as_written::<T>().err().unwrap_or(fault))
    }

    fn deserialize_as_written<T: DeserializeOwned>(&self) -> Result<T> {
        let depth = usize::try_from(self.limits.get(Limit::PolicyDepth)).unwrap_or(usize::MAX);
        let options = serde_saphyr::options! {
            budget: serde_saphyr::budget! { max_depth: depth },
            strict_booleans: true,
            with_snippet: false,
        };
        serde_saphyr::from_str_with_options(&self.text, options)
            .map_err(|error| self.parse_error(error.without_snippet()))
    }

    fn parse_error(&self, error: &Error) -> Fault {
        let place = error
            .location()
            .and_then(|location| word_at(&self.text, location));
        let message = match error.budget_breach() {
            Some(BudgetBreach::Depth { .. }) => {
                format!(
                    "its nesting is {}",
                    self.limits.exceeded(Limit::PolicyDepth)
                )
            }
            _ => explain(error),
        };
        self.error_at(place, &message)
    }

    /// Quotes the line and underlines `place`, unless that would show a secret.
    fn error_at(&self, place: Option<Range<usize>>, message: &str) -> Fault {
        let path = self.path.display().to_string();
        let message = clip(&without_url_secrets(message), LONGEST_MESSAGE);
        let Some(place) = place else {
            return Fault::unknown(message).about(path);
        };
        let lines_before = self.text[..place.start].matches('\n').count();
        let line = self.text.lines().nth(lines_before).unwrap_or_default();
        if without_url_secrets(line) != line {
            return Fault::unknown(message).about(format!("{path}:{}", lines_before + 1));
        }
        let snippet = Snippet::source(&self.text)
            .path(&path)
            .annotation(AnnotationKind::Primary.span(place));
        let title = Level::ERROR.no_name().primary_title(message);
        Fault::unknown(Renderer::plain().render(&[title.element(snippet)]))
    }
}

/// Helm's values stand under `values.inline`, or `values.NAME.inline`. A step's manifests may have
/// such keys too.
fn is_among_inline_values(keys: &[String]) -> bool {
    let sections = ["chart", "channels", "proofs", "install", "setup"];
    let is_in_section = keys
        .first()
        .is_some_and(|key| sections.contains(&key.as_str()));
    let mut from_values = keys.iter().skip_while(|key| *key != "values");
    is_in_section && from_values.any(|key| key == "inline")
}

/// The bytes of the word that starts at a line and column, both counted from one.
fn word_at(text: &str, location: Location) -> Option<Range<usize>> {
    let lines_before = usize::try_from(location.line()).ok()?.checked_sub(1)?;
    let chars_before = usize::try_from(location.column()).ok()?.checked_sub(1)?;
    let lines = text.split_inclusive('\n');
    let line_start: usize = lines.take(lines_before).map(str::len).sum();
    let (offset_in_line, _) = text[line_start..].char_indices().nth(chars_before)?;
    let start = line_start + offset_in_line;
    let length = text[start..].find([':', ' ', ',', '\n']).unwrap_or(0);
    Some(start..start + length)
}

/// The first place where `word` is neither in a comment nor part of a longer word.
fn find_word(text: &str, word: &str) -> Option<Range<usize>> {
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        if let Some(start) = find_word_in_line(line, word) {
            return Some(line_start + start..line_start + start + word.len());
        }
        line_start += line.len();
    }
    None
}

fn find_word_in_line(line: &str, word: &str) -> Option<usize> {
    let is_word_char = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let comment_start = line.find('#').unwrap_or(line.len());
    line.match_indices(word)
        .map(|(start, _)| start)
        .take_while(|start| *start <= comment_start)
        .find(|start| {
            let after = &line[start + word.len()..];
            !line[..*start].ends_with(is_word_char) && !after.starts_with(is_word_char)
        })
}

/// By its name alone.
pub fn is_yaml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "yaml" || extension == "yml")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_after_a_million_near_misses_on_one_line() {
        let before = format!("{} # a\nb: ", "xa".repeat(1_000_000));
        let place = find_word(&format!("{before}a # a"), "a");
        assert_eq!(place, Some(before.len()..before.len() + 1));
    }
}
