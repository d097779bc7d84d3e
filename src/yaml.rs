//! YAML files that people write: read within limits, with errors that point at the line.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, Error};

use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::oci::Digest;
use crate::text::{clip, list, nearest, without_url_secrets};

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
        let mut bytes = Vec::new();
        let most = limits.get(Limit::PolicySize).saturating_add(1);
        let read =
            std::fs::File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
        read.map_err(|error| Fault::unknown(format!("cannot read {}: {error}", path.display())))?;
        Self::new(path, &bytes, limits)
    }

    pub fn new(path: &Path, bytes: &[u8], limits: &Limits) -> Result<Self> {
        let name = path.display().to_string();
        limits
            .check(Limit::PolicySize, bytes.len() as u64)
            .map_err(|exceeded| Fault::limit(&name, exceeded))?;
        let text = decode(bytes).ok_or_else(|| {
            Fault::unknown(format!("{name} is not UTF-8")).remedy("Save it as UTF-8.")
        })?;
        Ok(Self {
            path: path.to_owned(),
            text,
            digest: Digest::of(bytes),
            limits: *limits,
        })
    }

    /// Where the paths inside it start from.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Parses a file whose `schema` key must be `schema`. That is checked first, since another version has other keys.
    pub fn parse<T: DeserializeOwned>(&self, schema: &str) -> Result<T> {
        #[derive(Deserialize)]
        struct Versioned {
            schema: Option<String>,
        }
        let stated = if self.text.trim().is_empty() {
            None
        } else {
            self.parse_any::<Versioned>()?.schema
        };
        match stated {
            Some(stated) if stated == schema => self.parse_any(),
            Some(stated) => Err(self
                .error_on(
                    &stated,
                    &format!("this relproof reads {schema}, not {}", clip(&stated, 80)),
                )
                .remedy("If the file was written for a later version, upgrade relproof.")),
            None => Err(
                Fault::unknown(format!("{} does not say what it is", self.path.display()))
                    .remedy(format!("Start it with `schema: {schema}`.")),
            ),
        }
    }

    fn parse_any<T: DeserializeOwned>(&self) -> Result<T> {
        let depth = usize::try_from(self.limits.get(Limit::PolicyDepth)).unwrap_or(usize::MAX);
        let budget = serde_saphyr::budget! { max_depth: depth };
        let options =
            serde_saphyr::options! { budget: budget, strict_booleans: true, with_snippet: false };
        serde_saphyr::from_str_with_options(&self.text, options)
            .map_err(|error| self.explain(error.without_snippet()))
    }

    fn explain(&self, error: &Error) -> Fault {
        let message = match error {
            Error::SerdeUnknownField {
                field, expected, ..
            } => unknown("key", field, expected),
            Error::SerdeUnknownVariant {
                variant, expected, ..
            } => unknown("value", variant, expected),
            _ if matches!(
                error.budget_breach(),
                Some(serde_saphyr::budget::BudgetBreach::Depth { .. })
            ) =>
            {
                format!(
                    "its nesting is {}",
                    self.limits.exceeded(Limit::PolicyDepth)
                )
            }
            _ => match error
                .to_string()
                .split(" at line ")
                .next()
                .unwrap_or_default()
            {
                said if said.contains("expected string scalar") => {
                    "expected text; quote a value that starts with `{`, `[` or `*`".into()
                }
                said if said.contains("expected mapping start") => {
                    "expected keys and values here; fill it in, or take it out".into()
                }
                said if said.contains("year") => "write the date as YYYY-MM-DD".into(),
                said => said.to_owned(),
            },
        };
        let start = error.location().and_then(|location| {
            let (line, column) = (
                usize::try_from(location.line()).ok()?,
                usize::try_from(location.column()).ok()?,
            );
            let before: usize = self
                .text
                .split_inclusive('\n')
                .take(line.checked_sub(1)?)
                .map(str::len)
                .sum();
            Some(
                before
                    + self.text[before..]
                        .char_indices()
                        .nth(column.checked_sub(1)?)?
                        .0,
            )
        });
        let word = |start: usize| {
            start..start + self.text[start..].find([':', ' ', ',', '\n']).unwrap_or(0)
        };
        self.error_at(start.map(word), &message)
    }

    /// An error that points at the first place where `word` stands, outside comments.
    pub fn error_on(&self, word: &str, message: &str) -> Fault {
        let is_part = |c: char| c.is_alphanumeric() || "._-".contains(c);
        let mut places = self
            .text
            .match_indices(word)
            .map(|(start, _)| start..start + word.len());
        let place = places.find(|place| {
            let before = self.text[..place.start]
                .rsplit('\n')
                .next()
                .unwrap_or_default();
            !before.contains('#')
                && !before.ends_with(is_part)
                && !self.text[place.end..].starts_with(is_part)
        });
        self.error_at(place, message)
    }

    fn error_at(&self, place: Option<Range<usize>>, message: &str) -> Fault {
        let (path, message) = (
            self.path.display().to_string(),
            clip(&without_url_secrets(message), 600),
        );
        let Some(place) = place else {
            return Fault::unknown(message).about(path);
        };
        let line = self.text[..place.start].matches('\n').count() + 1;
        let shown = self.text.lines().nth(line - 1).unwrap_or_default();
        if without_url_secrets(shown) != shown {
            return Fault::unknown(message).about(format!("{path}:{line}"));
        }
        let snippet = Snippet::source(&self.text)
            .path(&path)
            .annotation(AnnotationKind::Primary.span(place));
        Fault::unknown(
            Renderer::plain().render(&[Level::ERROR
                .no_name()
                .primary_title(message)
                .element(snippet)]),
        )
    }
}

pub fn unknown(noun: &str, word: &str, known: &[&str]) -> String {
    match nearest(word, known.iter().copied()) {
        Some(meant) => format!("unknown {noun} `{word}`; did you mean `{meant}`?"),
        None => format!("unknown {noun} `{word}`; the choices are {}", list(known)),
    }
}

/// UTF-8 with or without a byte order mark, or UTF-16 with one, as Windows PowerShell writes.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16(
            &rest
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(unit)
                .collect::<Vec<_>>(),
        )
        .ok()
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes.to_vec()).ok()?,
    };
    Some(
        text.trim_start_matches('\u{feff}')
            .replace("\r\n", "\n")
            .replace('\r', "\n"),
    )
}

/// Manifests and chart files, read as leniently as Helm and kubectl read them.
pub fn documents<T: DeserializeOwned>(text: &str) -> Result<Vec<T>, String> {
    let many = 20_000_000;
    let budget = serde_saphyr::budget! { max_nodes: many, max_events: 2 * many, max_documents: 100_000, max_depth: 128 };
    let options = serde_saphyr::options! {
        budget: budget, with_snippet: false, duplicate_keys: DuplicateKeyPolicy::LastWins, legacy_octal_numbers: true,
    };
    serde_saphyr::from_multiple_with_options(text, options)
        .map_err(|error| clip(&error.to_string(), 300))
}

/// The Kubernetes objects in a stream of documents, with lists opened.
pub fn objects(text: &str) -> Result<Vec<Value>, String> {
    let open = |mut document: Value| match document["kind"]
        .as_str()
        .filter(|kind| kind.ends_with("List"))
    {
        Some(_) if document["items"].is_array() => document["items"]
            .as_array_mut()
            .map(std::mem::take)
            .unwrap_or_default(),
        _ => vec![document],
    };
    Ok(documents::<Value>(text)?
        .into_iter()
        .filter(Value::is_object)
        .flat_map(open)
        .collect())
}

/// A value that is written as a string.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parsed<T>(pub T);

impl<'de, T: FromStr<Err: std::fmt::Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text<T>(std::marker::PhantomData<T>);
        impl<T: FromStr<Err: std::fmt::Display>> serde::de::Visitor<'_> for Text<T> {
            type Value = T;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a string")
            }

            // Parsing inside the visitor lets the error keep this value's place.
            fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
                text.parse().map_err(E::custom)
            }
        }
        deserializer
            .deserialize_string(Text(std::marker::PhantomData))
            .map(Self)
    }
}

impl<T> JsonSchema for Parsed<T> {
    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}
