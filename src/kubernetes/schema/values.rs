//! A custom object's values against its CRD: required fields, enums, bounds and patterns.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use jsonschema::paths::LocationSegment;
use serde_json::Value;

use super::dialect;
use crate::kubernetes::fields::entries;
use crate::kubernetes::flaw::{Flaw, Weight};
use crate::kubernetes::object::Object;
use crate::text::clip;
use crate::yaml::FieldPath;

const LONGEST_REASON: usize = 300;
const REMEDY: &str = "Bring the object and its CRD into line.";

pub fn flaws(object: &Object, schema: &Value) -> Vec<Flaw> {
    let Some(validator) = dialect::validator(schema) else {
        let complaint = "has a CRD whose rules for values relproof cannot read";
        let flaw = Flaw::new(FieldPath::of("kind"), complaint, REMEDY);
        return vec![flaw.weighing(Weight::Unchecked)];
    };
    let mut stored = object.value.clone();
    fill_in_defaults(&mut stored, schema);
    let errors = validator.iter_errors(&stored);
    errors.filter_map(|error| flaw(error, object)).collect()
}

/// A null that the schema does not allow is dropped, and so gets the default too.
fn fill_in_defaults(value: &mut Value, schema: &Value) {
    match value {
        Value::Array(items) => {
            for item in items {
                fill_in_defaults(item, &schema["items"]);
            }
        }
        Value::Object(fields) => {
            let schema_of = |key: &str| {
                let listed = schema["properties"].get(key);
                listed.unwrap_or(&schema["additionalProperties"])
            };
            fields.retain(|key, field| !field.is_null() || schema_of(key)["nullable"] == true);
            for (key, listed) in entries(&schema["properties"]) {
                if let Some(default) = listed.get("default") {
                    fields.entry(key).or_insert_with(|| default.clone());
                }
            }
            for (key, field) in fields {
                fill_in_defaults(field, schema_of(key));
            }
        }
        _ => {}
    }
}

fn flaw(error: ValidationError, object: &Object) -> Option<Flaw> {
    // `shape` reports these in its own words.
    let is_about_shape = matches!(
        error.kind(),
        ValidationErrorKind::Type { .. } | ValidationErrorKind::AdditionalProperties { .. }
    );
    let location = error.instance_path();
    // A cluster drops the status that an object is created with.
    let is_in_status = location.as_str().split('/').nth(1) == Some("status");
    if is_about_shape || is_in_status || error.instance().is_null() {
        return None;
    }
    let field = location
        .iter()
        .fold(FieldPath::default(), |path, step| match step {
            LocationSegment::Property(key) => path.key(&key),
            LocationSegment::Index(place) => path.item(place),
        });
    if let ValidationErrorKind::Required { property } = error.kind() {
        return Some(missing(object, &field, property.as_str()?));
    }
    if error.instance().as_str() == Some("") && object.template.is_some() {
        return Some(left_blank(field));
    }
    let reason = clip(&error.masked_with("it").to_string(), LONGEST_REASON);
    Some(Flaw::new(
        field,
        format!("breaks its CRD: {reason}"),
        REMEDY,
    ))
}

/// A chart writes a key with no value where its users have to give one.
fn left_blank(field: FieldPath) -> Flaw {
    let complaint = "is left blank, and its CRD requires it";
    let remedy = "Give it a default, or ask for it with Helm's `required`.";
    Flaw::new(field, complaint, remedy).weighing(Weight::Suspected)
}

fn missing(object: &Object, holder: &FieldPath, key: &str) -> Flaw {
    let is_blank = holder.read(&object.value).get(key).is_some();
    if is_blank && object.template.is_some() {
        return left_blank(holder.key(key));
    }
    Flaw::new(
        holder.key(key),
        "is missing, and its CRD requires it",
        REMEDY,
    )
}
