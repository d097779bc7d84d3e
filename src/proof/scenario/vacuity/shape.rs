//! What a kind's schema, as the API server publishes it, lets one field hold.

use serde_json::Value;

use crate::proof::cluster::object::{fields, group_and_version, items};

const REFERENCE_PREFIX: &str = "#/components/schemas/";

#[derive(Clone, Copy)]
pub struct Shape<'a> {
    /// All the named schemas of its API group.
    named: &'a Value,
    /// Null where anything may stand.
    schema: &'a Value,
    is_built_in: bool,
}

impl<'a> Shape<'a> {
    /// `document` is OpenAPI v3, of one version of one group. A kind that it lacks may hold anything.
    pub fn of_kind(document: &'a Value, api_version: &str, kind: &str) -> Self {
        let (group, version) = group_and_version(api_version);
        let is_of_kind = |schema: &&Value| {
            items(&schema["x-kubernetes-group-version-kind"])
                .any(|it| it["group"] == group && it["version"] == version && it["kind"] == kind)
        };
        let named = &document["components"]["schemas"];
        let schema = fields(named).map(|(_, schema)| schema).find(is_of_kind);
        Self {
            named,
            schema: schema.unwrap_or(&Value::Null),
            is_built_in: schema.is_some() && !group.contains('.'),
        }
    }

    fn with(self, schema: &'a Value) -> Self {
        let reference = schema["$ref"]
            .as_str()
            .or(schema["allOf"][0]["$ref"].as_str());
        let name = reference.and_then(|reference| reference.strip_prefix(REFERENCE_PREFIX));
        Self {
            schema: name.map_or(schema, |name| &self.named[name]),
            ..self
        }
    }

    pub fn anything(self) -> Self {
        self.with(&Value::Null)
    }

    /// `None` for one that the API server would never store.
    pub fn field(self, key: &str) -> Option<Self> {
        let properties = &self.schema["properties"];
        let is_open =
            properties.is_null() || self.schema["x-kubernetes-preserve-unknown-fields"] == true;
        match properties.get(key) {
            Some(schema) => Some(self.with(schema)),
            None => is_open.then(|| self.with(&self.schema["additionalProperties"])),
        }
    }

    /// At a dotted path, which leads through lists.
    pub fn at(self, path: &str) -> Option<Self> {
        path.split('.').try_fold(self, |shape, key| {
            let field = shape.field(key)?;
            Some(if field.type_name() == Some("array") {
                field.item()
            } else {
                field
            })
        })
    }

    pub fn field_names(self) -> impl Iterator<Item = &'a str> {
        fields(&self.schema["properties"]).map(|(key, _)| key.as_str())
    }

    pub fn item(self) -> Self {
        self.with(&self.schema["items"])
    }

    /// As JSON has it, with no integers apart.
    pub fn type_name(self) -> Option<&'a str> {
        let name = self.schema["type"]
            .as_str()
            .filter(|_| !self.is_number_or_text())?;
        Some(if name == "integer" { "number" } else { name })
    }

    pub fn is_number_or_text(self) -> bool {
        self.schema["format"] == "int-or-string"
            || self.schema["x-kubernetes-int-or-string"] == true
    }

    /// Whether a zero is stored, as far as the schema tells. Kubernetes' own give such a field a default.
    pub fn may_store_zero(self) -> bool {
        !self.is_built_in || self.schema.get("default").is_some()
    }

    /// Empty unless it is one of a few values.
    pub fn choices(self) -> &'a [Value] {
        self.schema["enum"].as_array().map_or(&[], Vec::as_slice)
    }
}
