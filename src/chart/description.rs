//! All of `Chart.yaml` as Helm holds it, and what `helm push` makes of it.
//!
//! The fields are in Helm's order, so that the config has the very bytes that Helm would write.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::metadata::first_document;
use crate::oci::{self, Annotations};
use crate::text;

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Description {
    name: Line,
    #[serde(skip_serializing_if = "is_default")]
    home: Line,
    #[serde(skip_serializing_if = "is_empty")]
    sources: Option<Vec<Line>>,
    version: Line,
    #[serde(skip_serializing_if = "is_default")]
    description: Line,
    #[serde(skip_serializing_if = "is_empty")]
    keywords: Option<Vec<Line>>,
    #[serde(skip_serializing_if = "is_empty")]
    maintainers: Option<Vec<Maintainer>>,
    #[serde(skip_serializing_if = "is_default")]
    icon: Line,
    api_version: Line,
    #[serde(skip_serializing_if = "is_default")]
    condition: Line,
    #[serde(skip_serializing_if = "is_default")]
    tags: Line,
    #[serde(skip_serializing_if = "is_default")]
    app_version: Line,
    #[serde(skip_serializing_if = "is_false")]
    deprecated: Option<bool>,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "annotations")]
    annotations: Annotations,
    #[serde(skip_serializing_if = "is_default")]
    kube_version: Line,
    #[serde(skip_serializing_if = "is_empty")]
    dependencies: Option<Vec<Dependency>>,
    #[serde(skip_serializing_if = "is_default")]
    r#type: Line,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Maintainer {
    #[serde(skip_serializing_if = "is_default")]
    name: Line,
    #[serde(skip_serializing_if = "is_default")]
    email: Line,
    #[serde(skip_serializing_if = "is_default")]
    url: Line,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "kebab-case")]
struct Dependency {
    name: Line,
    #[serde(skip_serializing_if = "is_default")]
    version: Line,
    repository: Line,
    #[serde(skip_serializing_if = "is_default")]
    condition: Line,
    #[serde(skip_serializing_if = "is_empty")]
    tags: Option<Vec<Line>>,
    #[serde(skip_serializing_if = "is_false")]
    enabled: Option<bool>,
    #[serde(skip_serializing_if = "is_empty")]
    import_values: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "is_default")]
    alias: Line,
}

/// Text in which Helm has made each kind of white space a space, and dropped other controls.
#[derive(Default, PartialEq, Deserialize, Serialize)]
#[serde(from = "Option<String>")]
struct Line(String);

impl From<Option<String>> for Line {
    fn from(text: Option<String>) -> Self {
        let spaced = text.unwrap_or_default().replace(char::is_whitespace, " ");
        Self(spaced.replace(char::is_control, ""))
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn is_empty<T>(list: &Option<Vec<T>>) -> bool {
    list.as_ref().is_none_or(Vec::is_empty)
}

fn is_false(flag: &Option<bool>) -> bool {
    *flag != Some(true)
}

/// The map may be null, and so may any value in it.
fn annotations<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Annotations, D::Error> {
    let given: Option<BTreeMap<String, Option<String>>> = Option::deserialize(input)?;
    let entries = given.into_iter().flatten();
    Ok(entries
        .map(|(name, value)| (name, value.unwrap_or_default()))
        .collect())
}

impl Description {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let mut description: Self = first_document(bytes)?;
        if description.api_version.0.is_empty() {
            description.api_version = Line("v1".into());
        }
        Ok(description)
    }

    /// Those of its manifest. The chart's own may replace any but the title and the version.
    pub fn manifest_annotations(&self, created: Option<&str>) -> Annotations {
        let first_source = self.sources.iter().flatten().next();
        let derived = [
            (oci::DESCRIPTION, self.description.0.as_str()),
            (oci::URL, &self.home.0),
            (oci::CREATED, created.unwrap_or_default()),
            (oci::SOURCE, first_source.map_or("", |source| &source.0)),
            (oci::AUTHORS, &self.authors()),
        ];
        let stated = derived
            .into_iter()
            .filter(|(_, value)| !value.trim().is_empty());
        let mut all: Annotations = stated
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        all.extend(self.annotations.clone());
        all.insert(oci::TITLE.into(), self.name.0.clone());
        all.insert(oci::VERSION.into(), self.version.0.clone());
        all
    }

    fn authors(&self) -> String {
        let author = |Maintainer { name, email, .. }: &Maintainer| match email.0.as_str() {
            "" => name.0.clone(),
            email => format!("{} ({email})", name.0),
        };
        text::list(self.maintainers.iter().flatten().map(author))
    }
}
