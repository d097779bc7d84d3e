//! A document in which the last of several equal keys wins, and the others are remembered.

use std::fmt;

use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::field_path::{FieldPath, Step};
use crate::text::clip;

/// Each repeat holds the whole way to it, so without these bounds a small text could fill the
/// memory. Those of a document's own keys are all kept.
const MOST_NESTED_REPEATS: usize = 100;
const LONGEST_KEY: usize = 320;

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
        let room = MOST_NESTED_REPEATS.saturating_sub(repeated_keys.len());
        for mut path in self.repeated_keys.into_iter().take(room) {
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

    /// Go's parser takes a number that is too large for 64 bits for a fraction.
    fn visit_i128<E: Error>(self, value: i128) -> Result<WithRepeats, E> {
        self.visit_f64(value as f64)
    }

    fn visit_u128<E: Error>(self, value: u128) -> Result<WithRepeats, E> {
        self.visit_f64(value as f64)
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
            let value = field.nest(|| Step::Key(clip(&key, LONGEST_KEY)), &mut repeated_keys);
            fields.insert(key, value);
        }
        Ok(WithRepeats {
            value: fields.into(),
            repeated_keys,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::written_objects;

    #[test]
    fn many_repeats_under_a_long_key_take_little_room_and_hide_none_at_the_top() {
        let long_key = "k".repeat(10_000);
        let repeats = "a: 1, ".repeat(1000);
        let text = format!("kind: A\n? {long_key}\n: {{{repeats}}}\nkind: B");
        let paths = written_objects(&text).unwrap().remove(0).repeated_keys;
        assert_eq!(paths.len(), MOST_NESTED_REPEATS + 1);
        assert!(paths[0].to_string().len() < 2 * LONGEST_KEY);
        assert!(paths.contains(&FieldPath::of("kind")));
    }
}
