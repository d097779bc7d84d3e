//! A `match` or a `contains` that says nothing of some field.

use itertools::Itertools;
use serde_json::{Map, Value};

use super::doubt::{doubt, wrong_case};
use super::shape::Shape;
use crate::proof::cluster::object::{fields, items};
use crate::proof::scenario::matching::{Lists, matches};
use crate::report::Judgement;
use crate::text::{count, list, nearest};

const CONDITION_STATUSES: [&str; 3] = ["True", "False", "Unknown"];

/// One field of a kind.
pub struct Field<'a> {
    pub path: String,
    pub shape: Shape<'a>,
    /// Every value that it has had.
    pub seen: Vec<&'a Value>,
    pub lists: Lists,
    /// The assertion is that it never matches.
    pub is_forbidden: bool,
    /// No value of it may be quoted.
    pub is_secret: bool,
}

impl<'a> Field<'a> {
    pub fn doubt_of_map(&self, wanted: &Map<String, Value>) -> Option<Judgement> {
        wanted
            .iter()
            .find_map(|(key, wanted)| self.doubt_of_key(key, wanted))
    }

    fn doubt_of_key(&self, key: &str, wanted: &Value) -> Option<Judgement> {
        let path = format!("{}.{key}", self.path)
            .trim_start_matches('.')
            .to_owned();
        let values = self.seen.iter().map(|value| &value[key]);
        let seen: Vec<&Value> = values.filter(|value| !value.is_null()).collect();
        let shape = self.shape.field(key);
        if seen.is_empty() && shape.is_none() {
            let cure = match nearest(key, self.shape.field_names()) {
                Some(known) => format!("Did you mean `{known}`?"),
                None => "Name a field that `kubectl explain` shows.".into(),
            };
            return doubt(&path, "is no field of this kind", cure);
        }
        let keys = self.seen.iter().flat_map(|value| fields(value));
        wrong_case(&path, key, keys.map(|(key, _)| key.as_str())).or_else(|| {
            let shape = shape.unwrap_or(self.shape.anything());
            let was_absent = seen.len() < self.seen.len();
            let field = self.inner(path, shape, seen);
            field
                .doubt_of(wanted)
                .or_else(|| field.omitted_zero(wanted, was_absent))
        })
    }

    /// Go programs leave most fields out while they are zero.
    fn omitted_zero(&self, wanted: &Value, was_absent: bool) -> Option<Judgement> {
        let is_zero = *wanted == 0 || *wanted == false;
        let was_stored = self
            .seen
            .iter()
            .any(|seen| matches(wanted, seen, self.lists));
        let is_tally =
            wanted.is_number() && self.path.starts_with("status.") && !self.shape.may_store_zero();
        let is_left_out =
            is_tally || (was_absent && self.shape.type_name() == Some(type_name(wanted)));
        if self.is_forbidden && is_zero && !was_stored && is_left_out {
            return doubt(
                &self.path,
                format!("is left out while it is {wanted}"),
                "Write `null`, or assert with `always` what it must be.",
            );
        }
        None
    }

    fn inner(&self, path: String, shape: Shape<'a>, seen: Vec<&'a Value>) -> Self {
        Self {
            path,
            shape,
            seen,
            ..*self
        }
    }

    fn doubt_of(&self, wanted: &Value) -> Option<Judgement> {
        match wanted {
            Value::Null => None,
            _ if let Some(held) = self.other_type(wanted) => self.wrong_type(wanted, held),
            Value::Object(wanted) => self.doubt_of_map(wanted),
            Value::Array(wanted) => self.doubt_of_list(wanted),
            scalar => self.doubt_of_scalar(scalar),
        }
    }

    /// The type that it holds, if no value of that type can match.
    fn other_type(&self, wanted: &Value) -> Option<&'a str> {
        let can_match = |seen: &&Value| {
            let is_status = seen
                .as_str()
                .is_some_and(|text| CONDITION_STATUSES.contains(&text));
            type_name(seen) == type_name(wanted) || (wanted.is_boolean() && is_status)
        };
        if self.seen.iter().any(can_match) {
            return None;
        }
        if self.shape.is_number_or_text() {
            let mut seen = self.seen.iter();
            return seen
                .find(|seen| bare(seen) == bare(wanted))
                .map(|seen| type_name(seen));
        }
        let may_be_status = wanted.is_boolean() && self.path.ends_with("status");
        let stated = self.shape.type_name().filter(|_| !may_be_status);
        let held = self.seen.first().map(|seen| type_name(seen)).or(stated)?;
        (held != type_name(wanted)).then_some(held)
    }

    fn wrong_type(&self, wanted: &Value, held: &str) -> Option<Judgement> {
        let cure = match (wanted, held) {
            (_, "string") if self.is_secret => "Write it in base 64, in quotes.".into(),
            (Value::Bool(_) | Value::Number(_), "string") => "Write it in quotes.".into(),
            (Value::String(_), "number" | "boolean") => "Write it without quotes.".into(),
            _ => format!("Give it as {}.", noun(held)),
        };
        let why = format!(
            "holds {}, and is compared with {}",
            noun(held),
            noun(type_name(wanted))
        );
        doubt(&self.path, why, cure)
    }

    fn doubt_of_list(&self, wanted: &[Value]) -> Option<Judgement> {
        if self.lists == Lists::Partial && wanted.is_empty() {
            return doubt(
                &self.path,
                "is given no item to contain",
                "For an empty list, use `match`.",
            );
        }
        let seen_items = self.seen.iter().flat_map(|list| items(list)).collect();
        let item = self.inner(self.path.clone(), self.shape.item(), seen_items);
        let of_items = wanted.iter().find_map(|wanted| item.doubt_of(wanted));
        of_items.or_else(|| self.too_short(wanted))
    }

    /// A forbidden list that leaves out items which were there.
    fn too_short(&self, wanted: &[Value]) -> Option<Judgement> {
        if !self.is_forbidden || self.lists == Lists::Partial || wanted.is_empty() {
            return None;
        }
        let length = |list: &Value| items(list).count();
        let longer = self
            .seen
            .iter()
            .filter(|seen| length(seen) > wanted.len())
            .collect_vec();
        let holds_them = |seen: &&&Value| matches(&wanted.into(), seen, Lists::Partial);
        let was_always_longer = longer.len() == self.seen.len();
        let example = longer
            .iter()
            .find(|seen| was_always_longer || holds_them(seen))?;
        let why = format!(
            "has {}, and is compared with a list of {}",
            count(length(example), "item"),
            wanted.len()
        );
        doubt(
            &self.path,
            why,
            "Write `contains` in place of `match`, or use `condition`.",
        )
    }

    fn doubt_of_scalar(&self, wanted: &Value) -> Option<Judgement> {
        let is_wanted = |value: &Value| matches(wanted, value, self.lists);
        if self.is_secret || self.seen.iter().any(|seen| is_wanted(seen)) {
            return None;
        }
        let choices = self.shape.choices();
        if !choices.is_empty() && !choices.iter().any(is_wanted) {
            return doubt(
                &self.path,
                format!("is never {wanted}"),
                format!("It is one of {}.", list(choices)),
            );
        }
        let mut texts = self
            .seen
            .iter()
            .filter_map(|seen| seen.as_str())
            .collect_vec();
        // Whoever writes one of these spells the other alike.
        for pair in [["True", "False"], ["true", "false"]] {
            if pair.iter().any(|word| texts.contains(word)) {
                texts.extend(pair);
            }
        }
        wrong_case(&self.path, wanted.as_str()?, texts)
    }
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn noun(type_name: &str) -> String {
    match type_name {
        "array" => "a list".into(),
        "object" => "a map".into(),
        other => format!("a {other}"),
    }
}

/// Without quotes.
fn bare(scalar: &Value) -> String {
    scalar
        .as_str()
        .map_or_else(|| scalar.to_string(), str::to_owned)
}
