//! Where a chart or a kustomize bundle is.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use super::template::{Placeholders, Template};
use crate::fault::{Fault, Result};
use crate::oci::{Name, Reference};

const SCHEME: &str = "oci://";

/// One package, ready to be read.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Address {
    Registry(Reference),
    Path(PathBuf),
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse()? {
            Location::Complete(address) => Ok(address),
            Location::Repository(name) => {
                Err(format!("give a version too, as {SCHEME}{name}:VERSION"))
            }
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry(reference) => write!(f, "{SCHEME}{reference}"),
            Self::Path(path) => path.display().fmt(f),
        }
    }
}

/// A package as users name it, perhaps without its version.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Location {
    Complete(Address),
    Repository(Name),
}

impl Location {
    pub fn repository(&self) -> Option<&Name> {
        match self {
            Self::Complete(Address::Registry(Reference { name, .. })) | Self::Repository(name) => {
                Some(name)
            }
            Self::Complete(Address::Path(_)) => None,
        }
    }
}

impl FromStr for Location {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_prefix(SCHEME) {
            Some(rest) if Reference::is_bare(rest) => rest.parse().map(Self::Repository),
            Some(rest) => in_registry(rest).map(Self::Complete),
            None if text.contains("://") => {
                Err("write oci://HOST/PATH:VERSION, or download it and give its path".into())
            }
            None => Ok(Self::Complete(Address::Path(text.into()))),
        }
    }
}

/// Helm writes a version's `+` as `_` in a tag.
fn in_registry(reference: &str) -> Result<Address, String> {
    reference.replace('+', "_").parse().map(Address::Registry)
}

/// A location that may hold placeholders.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LocationTemplate(Template);

impl LocationTemplate {
    pub fn new(template: Template) -> Self {
        Self(template)
    }

    /// The whole repository, so that each release has its own package there.
    pub fn of_repository(name: &Name) -> Self {
        Self(Template::new(format!("{SCHEME}{name}")))
    }

    pub fn template(&self) -> &Template {
        &self.0
    }

    pub fn is_in_registry(&self) -> bool {
        self.0.as_str().starts_with(SCHEME)
    }

    /// `None` for a path, and where the repository itself depends on a placeholder.
    pub fn repository(&self) -> Option<Name> {
        let (path, last) = self.0.as_str().strip_prefix(SCHEME)?.rsplit_once('/')?;
        let name = last.split([':', '@']).next()?;
        format!("{path}/{name}").parse().ok()
    }

    /// A repository with no tag gets `usual_tag`.
    pub fn address(&self, usual_tag: &Template, values: Placeholders) -> Result<Address> {
        match self.0.fill(values)?.parse().map_err(Fault::unknown)? {
            Location::Complete(address) => Ok(address),
            Location::Repository(name) => {
                in_registry(&format!("{name}:{}", usual_tag.fill(values)?)).map_err(Fault::unknown)
            }
        }
    }
}

impl FromStr for LocationTemplate {
    type Err = String;

    /// Text without placeholders is checked at once, and other text when it is filled in.
    fn from_str(text: &str) -> Result<Self, String> {
        if !text.contains('{') {
            text.parse::<Location>()?;
        }
        Ok(Self(Template::new(text)))
    }
}
