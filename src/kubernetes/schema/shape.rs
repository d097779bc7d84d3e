//! Unknown fields and wrong types. A null is as good as no field.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use serde_json::{Map, Value};

use super::built_in;
use crate::kubernetes::fields::{entries, word};
use crate::kubernetes::flaw::{Flaw, Weight};
use crate::kubernetes::quantity;
use crate::text::nearest;
use crate::yaml::FieldPath;

const QUANTITY: &str = "api.resource.Quantity";
const METADATA: &str = "meta.v1.ObjectMeta";
/// A CRD's schema, and what it has under `items` and `additionalProperties`.
const SCHEMA: &str = "apiextensions.v1.JSONSchemaProps";
const SCHEMA_OR_LIST: &str = "apiextensions.v1.JSONSchemaPropsOrArray";
const SCHEMA_OR_BOOLEAN: &str = "apiextensions.v1.JSONSchemaPropsOrBool";
/// As lenient as Go's.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// Here a map that lists no fields takes any.
    BuiltIn,
    /// Here it takes none, unless it says so.
    Crd,
}

struct Walk {
    flaws: Vec<Flaw>,
    /// `None` where the API server drops such a field and says nothing.
    of_unknown_built_in_field: Option<Weight>,
}

pub fn of_built_in(object: &Value, schema: &Value, of_unknown_field: Weight) -> Vec<Flaw> {
    let mut walk = Walk::new(of_unknown_field);
    walk.value(object, schema, &FieldPath::default(), Source::BuiltIn);
    walk.flaws
}

pub fn of_custom(object: &Value, schema: &Value) -> Vec<Flaw> {
    let mut walk = Walk::new(Weight::Certain);
    walk.value(object, schema, &FieldPath::default(), Source::Crd);
    walk.flaws
}

impl Walk {
    fn new(of_unknown_built_in_field: Weight) -> Self {
        Self {
            flaws: Vec::new(),
            of_unknown_built_in_field: Some(of_unknown_built_in_field),
        }
    }

    fn value(&mut self, value: &Value, schema: &Value, path: &FieldPath, source: Source) {
        if value.is_null() {
            return;
        }
        if let Some(name) = schema["$ref"].as_str() {
            return self.named(value, name, path);
        }
        if let Some(expected) = unmet_type(value, schema, source) {
            return self.wrong_type(value, expected, path);
        }
        // With no type, it takes anything.
        match (value, word(&schema["type"])) {
            (Value::Object(fields), "object") => self.fields(fields, schema, path, source),
            (Value::Array(items), "array") => {
                for (place, item) in items.iter().enumerate() {
                    self.value(item, &schema["items"], &path.item(place), source);
                }
            }
            _ => {}
        }
    }

    fn named(&mut self, value: &Value, name: &str, path: &FieldPath) {
        if name == QUANTITY {
            if quantity::amount(value).is_none() {
                let remedy = "Write it as 500m, 128Mi or 1G.";
                self.flaws
                    .push(Flaw::new(path.clone(), "is not a quantity", remedy));
            }
        } else if matches!(name, SCHEMA_OR_LIST | SCHEMA_OR_BOOLEAN) && value.is_object() {
            let outside = self.of_unknown_built_in_field.take();
            self.named(value, SCHEMA, path);
            self.of_unknown_built_in_field = outside;
        } else if name == SCHEMA_OR_BOOLEAN && !value.is_boolean() {
            self.wrong_type(value, "a schema or a boolean", path);
        } else if let Some(schema) = built_in::named(name) {
            self.value(value, schema, path, Source::BuiltIn);
        }
    }

    fn fields(
        &mut self,
        fields: &Map<String, Value>,
        schema: &Value,
        path: &FieldPath,
        source: Source,
    ) {
        let is_resource = source == Source::Crd
            && (path.is_top() || schema["x-kubernetes-embedded-resource"] == true);
        let others = &schema["additionalProperties"];
        let takes_any = match source {
            Source::BuiltIn => schema["properties"].is_null(),
            Source::Crd => {
                schema["x-kubernetes-preserve-unknown-fields"] == true || *others == true
            }
        };
        for (key, value) in fields {
            match (key.as_str(), schema["properties"].get(key)) {
                ("apiVersion" | "kind", _) if is_resource => {}
                ("metadata", _) if is_resource => self.named(value, METADATA, &path.key(key)),
                (_, Some(known)) => self.value(value, known, &path.key(key), source),
                _ if others.is_object() => self.value(value, others, &path.key(key), source),
                _ if takes_any => {}
                _ => self.unknown_field(key, schema, path, source),
            }
        }
    }

    fn unknown_field(&mut self, key: &str, schema: &Value, holder: &FieldPath, source: Source) {
        let known = entries(&schema["properties"]).map(|(name, _)| name.as_str());
        let is_alike = |name: &&str| strsim::normalized_damerau_levenshtein(key, name) > 0.6;
        let remedy = match nearest(key, known).filter(is_alike) {
            Some(meant) => format!("Did you mean {meant}?"),
            None => "Take it out, or check its indentation.".into(),
        };
        let (owner, weight) = match (source, self.of_unknown_built_in_field) {
            (Source::BuiltIn, None) => return,
            (Source::BuiltIn, Some(weight)) => {
                (format!("Kubernetes {}", built_in::version()), weight)
            }
            (Source::Crd, _) => ("its CRD".into(), Weight::Certain),
        };
        let complaint = format!("is not a field that {owner} knows");
        self.flaws.push(Flaw {
            is_in_name: true,
            weight,
            ..Flaw::new(holder.key(key), complaint, remedy)
        });
    }

    fn wrong_type(&mut self, value: &Value, expected: &str, path: &FieldPath) {
        let found = match value {
            Value::String(_) => "a string",
            Value::Number(_) => "a number",
            Value::Bool(_) => "a boolean",
            Value::Array(_) => "a list",
            Value::Object(_) | Value::Null => "a map",
        };
        let remedy = match (value, expected) {
            (Value::Number(_) | Value::Bool(_), "a string") => "Quote it.".into(),
            _ => format!("Make it {expected}."),
        };
        let complaint = format!("is {found}, and must be {expected}");
        self.flaws.push(Flaw::new(path.clone(), complaint, remedy));
    }
}

/// What the value should have been, if it is not.
fn unmet_type(value: &Value, schema: &Value, source: Source) -> Option<&'static str> {
    // A CRD's formats are hints, while Kubernetes' own are types in Go.
    let format = match source {
        Source::BuiltIn => word(&schema["format"]),
        Source::Crd if schema["x-kubernetes-int-or-string"] == true => "int-or-string",
        Source::Crd => "",
    };
    let whole_number = value.as_f64().filter(|number| number.fract() == 0.0);
    let (fits, expected) = match (word(&schema["type"]), format) {
        (_, "int-or-string") => (
            value.is_string() || whole_number.is_some(),
            "a whole number or a string",
        ),
        ("string", "byte") => (value.as_str().is_some_and(is_base64), "base64"),
        ("string", _) => (value.is_string(), "a string"),
        ("integer", "int32") if whole_number.is_some() => (
            whole_number.is_some_and(|number| f64::from(number as i32) == number),
            "a number that fits in 32 bits",
        ),
        ("integer", _) => (whole_number.is_some(), "a whole number"),
        ("number", _) => (value.is_number(), "a number"),
        ("boolean", _) => (value.is_boolean(), "a boolean"),
        ("array", _) => (value.is_array(), "a list"),
        ("object", _) => (value.is_object(), "a map"),
        _ => return None,
    };
    (!fits).then_some(expected)
}

fn is_base64(text: &str) -> bool {
    BASE64.decode(text.replace(['\r', '\n'], "")).is_ok()
}
