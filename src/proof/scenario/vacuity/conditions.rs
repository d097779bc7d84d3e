//! A `condition` or a `noCondition` that looks where there is nothing to find.

use serde_json::Value;

use super::doubt::{doubt, wildcard, wrong_case};
use super::shape::Shape;
use crate::proof::cluster::object::{fields, items, text};
use crate::proof::scenario::expectation::values_at;
use crate::proof::scenario::format::Condition;
use crate::report::Judgement;

/// The conditions of one type, at one path of a kind.
pub struct Conditions<'a> {
    pub path: &'a str,
    pub kind: &'a str,
    /// Of the whole object, as are the states.
    pub shape: Shape<'a>,
    pub states: &'a [&'a Value],
}

impl<'a> Conditions<'a> {
    fn of_any_type(&self) -> impl Iterator<Item = &'a Value> {
        self.states
            .iter()
            .flat_map(|state| values_at(state, self.path))
    }

    fn seen(&self) -> Vec<&'a Value> {
        self.of_any_type()
            .filter(|condition| condition["type"] == self.kind)
            .collect()
    }

    pub fn doubt_of_place(&self) -> Option<Judgement> {
        if !self.seen().is_empty() {
            return None;
        }
        let mut states = self.states.iter();
        if let Some(path) = states.find_map(|state| path_to_condition(state, self.kind)) {
            let why = format!("never has {}, which is at `{path}`", self.kind);
            return doubt(
                self.path,
                why,
                format!("Use `condition`, with `path: {path}`."),
            );
        }
        if self.shape.at(self.path).is_none() && self.of_any_type().next().is_none() {
            let cure = "Use `condition`, with the `path` to its conditions.";
            return doubt(self.path, "is no field of this kind", cure);
        }
        let types = self.of_any_type().map(|condition| text(&condition["type"]));
        wildcard("type", self.kind).or_else(|| wrong_case("type", self.kind, types))
    }

    pub fn doubt_of(&self, wanted: &Condition) -> Option<Judgement> {
        let seen = self.seen();
        if wanted.current && !self.carry_generation() {
            let why = format!(
                "needs an observedGeneration, which nothing at `{}` has",
                self.path
            );
            return doubt("current", why, "Leave it out.");
        }
        let has_text = |condition: &&Value| condition["status"].is_string();
        if wanted.status.is_some() && !seen.is_empty() && !seen.iter().any(has_text) {
            return doubt(
                "status",
                "is no string in these conditions",
                "Use `contains` for them.",
            );
        }
        let reasons = seen.iter().map(|condition| text(&condition["reason"]));
        let reason = wanted.reason.as_ref()?;
        wildcard("reason", reason).or_else(|| wrong_case("reason", reason, reasons))
    }

    /// One that has not been seen is taken to be like the others.
    fn carry_generation(&self) -> bool {
        let mut seen = self.seen();
        if seen.is_empty() {
            seen.extend(self.of_any_type());
        }
        if seen.is_empty() {
            return self
                .shape
                .at(&format!("{}.observedGeneration", self.path))
                .is_some();
        }
        seen.iter()
            .any(|condition| condition["observedGeneration"].is_number())
    }
}

fn path_to_condition(value: &Value, kind: &str) -> Option<String> {
    if value.is_array() {
        return items(value).find_map(|item| path_to_condition(item, kind));
    }
    fields(value).find_map(|(key, field)| {
        if items(field).any(|item| item["type"] == kind && item["status"].is_string()) {
            return Some(key.clone());
        }
        Some(format!("{key}.{}", path_to_condition(field, kind)?))
    })
}
