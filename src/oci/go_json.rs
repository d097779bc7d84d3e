//! JSON as Go's `encoding/json` reads and writes it, which is how every runtime and Helm do.
//!
//! A struct's keys match in any case, and may repeat. A later list or text replaces an earlier one,
//! while objects are merged. `null` empties a list or a map, and leaves anything else as it was.

use std::collections::VecDeque;
use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{
    DeserializeOwned, DeserializeSeed, Error as _, IntoDeserializer, MapAccess, Visitor,
};
use serde::{Deserialize, Deserializer, Serialize, forward_to_deserialize_any};
use serde_json::value::RawValue;
use serde_json::{Error, Result};

use crate::mismatch::explain_json;

/// What Go writes as `\uXXXX`, and serde_json as it is.
const ESCAPED_BY_GO: [char; 5] = ['<', '>', '&', '\u{2028}', '\u{2029}'];

pub fn from_slice<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = String::from_utf8_lossy(bytes);
    T::deserialize(Given::once(serde_json::from_str(&text)?))
}

pub fn to_vec(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut text = serde_json::to_string(value)?;
    for character in ESCAPED_BY_GO {
        text = text.replace(character, &format!("\\u{:04x}", u32::from(character)));
    }
    Ok(text.into_bytes())
}

/// All the values that were given for one field, in order. They are parsed only if it is read.
struct Given<'de>(Vec<&'de RawValue>);

impl<'de> Given<'de> {
    fn once(value: &'de RawValue) -> Self {
        Self(vec![value])
    }

    fn not_null(&self) -> impl DoubleEndedIterator<Item = &'de RawValue> {
        self.0.iter().copied().filter(|value| !is_null(value))
    }

    fn since_last_null(&self) -> &[&'de RawValue] {
        let mut runs = self.0.rsplit(|value| is_null(value));
        runs.next().unwrap_or_default()
    }
}

fn is_null(value: &RawValue) -> bool {
    value.get() == "null"
}

/// Go folds case as Unicode does, by which two letters outside ASCII equal two within it.
fn is_key_of(key: &str, field: &str) -> bool {
    let folded = key.replace('\u{17f}', "s").replace('\u{212a}', "k");
    folded.eq_ignore_ascii_case(field)
}

impl<'de> Deserializer<'de> for Given<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let last = self.not_null().next_back().unwrap_or(RawValue::NULL);
        last.deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.not_null().next().is_none() {
            return visitor.visit_none();
        }
        visitor.visit_some(self)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.not_null().next().is_none() {
            return visitor.visit_str("");
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let items: Vec<&RawValue> = match self.since_last_null().last() {
            Some(list) => Vec::deserialize(*list)?,
            None => Vec::new(),
        };
        visitor.visit_seq(SeqDeserializer::new(items.into_iter().map(Given::once)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let mut entries = Vec::new();
        for object in self.since_last_null() {
            object.deserialize_map(EachMember(|key, value| {
                entries.push((key, Given::once(value)));
            }))?;
        }
        visitor.visit_map(MapDeserializer::new(entries.into_iter()))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let unset = |name: &&'static str| (*name, Given(Vec::new()));
        let mut fields: Vec<(&str, Given)> = names.iter().map(unset).collect();
        for object in self.not_null() {
            object.deserialize_map(EachMember(|key: String, value| {
                if let Some((_, given)) = fields.iter_mut().find(|(name, _)| is_key_of(&key, name))
                {
                    given.0.push(value);
                }
            }))?;
        }
        fields.retain(|(_, given)| !given.0.is_empty());
        visitor.visit_map(Fields(fields.into()))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct enum identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Error> for Given<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// The fields of a struct that are yet to be read. An error in a value starts with its key.
struct Fields<'de>(VecDeque<(&'static str, Given<'de>)>);

impl<'de> MapAccess<'de> for Fields<'de> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let name = self.0.front().map(|(name, _)| name.into_deserializer());
        name.map(|name| seed.deserialize(name)).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let (name, given) = self.0.pop_front().expect("its key was read");
        seed.deserialize(given)
            .map_err(|error| Error::custom(format!("{name}: {}", explain_json(&error))))
    }
}

/// Calls its function with each key of an object and the value, repeats included.
struct EachMember<F>(F);

impl<'de, F: FnMut(String, &'de RawValue)> Visitor<'de> for EachMember<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> std::result::Result<(), A::Error> {
        while let Some((key, value)) = object.next_entry()? {
            self.0(key, value);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::oci::{ImageConfig, Process};

    fn process(config: &str) -> Process {
        ImageConfig::parse(config.as_bytes()).unwrap().process
    }

    #[test]
    fn the_last_spelling_of_a_key_wins() {
        let read = process(
            r#"{"CONFIG": {"Entrypoint": ["a"], "entrypoint": ["b"], "Entrypoint": ["c"],
                "uſer": "7", "healthcheck": {"test": ["CMD", "probe"]}}}"#,
        );
        assert_eq!(read.entrypoint, ["c"]);
        assert_eq!(read.user, "7");
        assert_eq!(read.health_command().unwrap(), ["probe"]);
    }

    #[test]
    fn objects_merge_and_the_keys_of_a_map_keep_their_case() {
        let read = process(
            r#"{"config": {"Cmd": ["a"], "Labels": {"k": "1", "j": "1"}},
                "Config": {"labels": {"K": "2", "j": "2"}}}"#,
        );
        assert_eq!(read.cmd, ["a"]);
        let labels = serde_json::json!(read.labels);
        assert_eq!(labels, serde_json::json!({"K": "2", "j": "2", "k": "1"}));
    }

    #[test]
    fn an_error_names_the_keys_that_lead_to_it() {
        let error = ImageConfig::parse(br#"{"config": {"Cmd": "a"}}"#).unwrap_err();
        assert!(
            error.ends_with(r#"config: Cmd: expected a list, not "a""#),
            "{error}"
        );
    }

    #[test]
    fn null_empties_a_list_and_leaves_text() {
        let read = process(
            r#"{"config": {"Cmd": ["a"], "cmd": null, "User": "7", "user": null,
                "Labels": {"k": null}}, "Config": null}"#,
        );
        assert!(read.cmd.is_empty());
        assert_eq!(read.user, "7");
        assert_eq!(read.labels["k"], "");
    }
}
