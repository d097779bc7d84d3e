//! An object against the schema of its kind.
//!
//! As in an API server, `shape` first decodes it, strictly. A custom object then gets its defaults,
//! and `values` holds it to the rest of its CRD.

pub mod built_in;
mod dialect;
mod shape;
mod values;

use super::crd::Crd;
use super::flaw::{Flaw, Weight};
use super::object::Object;
use crate::yaml::FieldPath;

/// `None` where there is no schema to go by. `of_unknown_field` holds for Kubernetes' own kinds.
pub fn flaws(object: &Object, crd: Option<Crd>, of_unknown_field: Weight) -> Option<Vec<Flaw>> {
    let mut flaws = match crd {
        Some(crd) => {
            let schema = crd.version_of(object)?.schema;
            schema.as_object()?;
            let mut flaws = shape::of_custom(&object.value, schema);
            flaws.extend(values::flaws(object, schema));
            flaws
        }
        None => {
            let schema = built_in::schema(object.api_version(), object.kind())?;
            shape::of_built_in(&object.value, schema, of_unknown_field)
        }
    };
    flaws.extend(nameless(object));
    Some(flaws)
}

fn nameless(object: &Object) -> Option<Flaw> {
    let metadata = &object.value["metadata"];
    let is_unset = |key: &str| metadata[key].is_null() || metadata[key] == "";
    (is_unset("name") && is_unset("generateName"))
        .then(|| Flaw::new(FieldPath::of("metadata.name"), "is missing", "Name it."))
}
