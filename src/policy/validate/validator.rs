//! What every part of a policy is validated with.

use crate::fault::Result;
use crate::policy::channel::Setting;
use crate::policy::format::{NONE, Values};
use crate::policy::location::LocationTemplate;
use crate::policy::template::{Placeholder, Template};
use crate::yaml::{self, File, Parsed};

/// Points each error at its place in the file, and starts each path from the file's folder.
pub struct Validator<'a> {
    pub file: &'a File,
}

pub fn each<T, U>(items: Vec<T>, validate: impl Fn(T) -> Result<U>) -> Result<Vec<U>> {
    items.into_iter().map(validate).collect()
}

pub fn unwrapped<T>(items: Vec<Parsed<T>>) -> Vec<T> {
    items.into_iter().map(|item| item.0).collect()
}

pub fn setting<T>(
    text: Option<String>,
    validate: impl Fn(String) -> Result<T>,
) -> Result<Setting<T>> {
    match text {
        None => Ok(Setting::Unset),
        Some(text) if text == NONE => Ok(Setting::Off),
        Some(text) => validate(text).map(Setting::Set),
    }
}

impl Validator<'_> {
    pub fn values(&self, raw: Values) -> Values {
        let files = raw.files.iter().map(|file| self.file.folder().join(file));
        Values {
            files: files.collect(),
            inline: raw.inline,
        }
    }

    pub fn template(&self, text: String) -> Result<Template> {
        let template = Template::new(text);
        let Some(word) = template.misspelt_placeholder() else {
            return Ok(template);
        };
        let spellings = Placeholder::spellings();
        let known: Vec<&str> = spellings.iter().map(String::as_str).collect();
        Err(self
            .file
            .error_on(word, &yaml::unknown("placeholder", word, &known)))
    }

    pub fn location(&self, text: String) -> Result<LocationTemplate> {
        let anchored = self.path_or_url(self.template(text)?.as_str());
        Ok(LocationTemplate::new(Template::new(anchored)))
    }

    /// A colon before any slash marks a URL, in git's short form too.
    pub fn path_or_url(&self, text: &str) -> String {
        let first_part = text.split('/').next().unwrap_or_default();
        if first_part.contains(':') {
            text.to_owned()
        } else {
            self.file.folder().join(text).display().to_string()
        }
    }
}
