//! A CRD's schema as a validator. It is nearly JSON Schema's draft 4, but its patterns are Go's,
//! and its lists may be empty or repeat themselves.

use itertools::Itertools;
use jsonschema::paths::Location;
use jsonschema::{Draft, Keyword, ValidationError, Validator};
use regex_lite::Regex;
use serde_json::{Map, Value};

const GO_PATTERN: &str = "x-go-pattern";

/// `None` if the schema is not one.
pub fn validator(schema: &Value) -> Option<Validator> {
    let mut schema = schema.clone();
    make_standard(&mut schema);
    let options = jsonschema::options()
        .with_draft(Draft::Draft4)
        .should_validate_formats(false)
        .with_keyword(GO_PATTERN, pattern)
        .offline();
    options.build(&schema).ok()
}

fn make_standard(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    if let Some(pattern) = keywords.remove("pattern") {
        keywords.insert(GO_PATTERN.into(), pattern);
    }
    keywords.retain(|_, value| {
        !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty())
    });
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("enum" | "required", Value::Array(list)) => *list = list.drain(..).unique().collect(),
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(make_standard),
            ("allOf" | "anyOf" | "oneOf", Value::Array(all)) => {
                all.iter_mut().for_each(make_standard)
            }
            ("additionalProperties" | "items" | "not", inner) => make_standard(inner),
            _ => {}
        }
    }
}

/// `None` where only Go can read it. Any text fits that.
struct Pattern(Option<Regex>);

fn pattern<'a>(
    _schema: &'a Map<String, Value>,
    pattern: &'a Value,
    _place: Location,
) -> Result<Box<dyn for<'i> Keyword<'i>>, ValidationError<'a>> {
    let regex = pattern.as_str().and_then(|text| Regex::new(text).ok());
    Ok(Box::new(Pattern(regex)))
}

impl<'i> Keyword<'i> for Pattern {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        match (&self.0, instance.as_str()) {
            (Some(regex), Some(text)) if !regex.is_match(text) => Err(ValidationError::custom(
                format!("it does not match the pattern {regex}"),
            )),
            _ => Ok(()),
        }
    }

    fn is_valid(&self, instance: &'i Value) -> bool {
        self.validate(instance).is_ok()
    }
}
