//! A document in which the last of several equal keys wins, and the others are remembered.

use std::fmt;

use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::field_path::{FieldPath, Step};

#[derive(Default)]
pub struct WithRepeats {
    pub value: Value,
    pub repeated_keys: Vec<FieldPath>,
}

impl WithRepeats {
    fn scalar<E>(value: impl Into<Value>) -> Result<Self, E> {
        Ok(Self {
            value: value.into(),
            repeated_keys: Vec::new(),
        })
    }

    /// Gives its value, and adds its repeats to those of what holds it.
    fn nest(self, step: impl Fn() -> Step, repeated_keys: &mut Vec<FieldPath>) -> Value {
        for mut path in self.repeated_keys {
            path.prepend(step());
            repeated_keys.push(path);
        }
        self.value
    }
}

impl<'de> Deserialize<'de> for WithRepeats {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = WithRepeats;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E: Error>(self) -> Result<WithRepeats, E> {
        Ok(WithRepeats::default())
    }

    fn visit_none<E: Error>(self) -> Result<WithRepeats, E> {
        Ok(WithRepeats::default())
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<WithRepeats, E> {
        WithRepeats::scalar(value)
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<WithRepeats, E> {
        WithRepeats::scalar(value)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<WithRepeats, E> {
        WithRepeats::scalar(value)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<WithRepeats, E> {
        WithRepeats::scalar(value)
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<WithRepeats, E> {
        WithRepeats::scalar(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<WithRepeats, A::Error> {
        let mut items = Vec::new();
        let mut repeated_keys = Vec::new();
        while let Some(item) = access.next_element::<WithRepeats>()? {
            let place = items.len();
            items.push(item.nest(|| Step::Item(place), &mut repeated_keys));
        }
        Ok(WithRepeats {
            value: items.into(),
            repeated_keys,
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<WithRepeats, A::Error> {
        let mut fields = Map::new();
        let mut repeated_keys = Vec::new();
        while let Some((key, field)) = access.next_entry::<String, WithRepeats>()? {
            if fields.contains_key(&key) {
                repeated_keys.push(FieldPath::default().key(&key));
            }
            let value = field.nest(|| Step::Key(key.clone()), &mut repeated_keys);
            fields.insert(key, value);
        }
        Ok(WithRepeats {
            value: fields.into(),
            repeated_keys,
        })
    }
}
