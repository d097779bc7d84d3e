//! Whether an object has the fields that a scenario's `match` or `contains` asks for.

use serde_json::{Number, Value};

/// How many items a list may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lists {
    /// As many as are wanted, as under `match`.
    Whole,
    /// At least those that are wanted, as under `contains`.
    Partial,
}

/// A map may have more keys than are wanted. A list's items may be in any order. `null` stands for
/// what is absent.
pub fn matches(wanted: &Value, found: &Value, lists: Lists) -> bool {
    match (wanted, found) {
        (Value::Object(wanted), Value::Null) if wanted.is_empty() => false,
        (Value::Object(wanted), Value::Object(_) | Value::Null) => wanted
            .iter()
            .all(|(key, field)| matches(field, &found[key], lists)),
        (Value::Array(wanted), Value::Array(found)) => lists_match(wanted, found, lists),
        (Value::Array(wanted), Value::Null) => wanted.is_empty(),
        (Value::Number(wanted), Value::Number(found)) => numbers_match(wanted, found),
        // YAML reads a condition's bare True as a boolean.
        (Value::Bool(wanted), Value::String(found)) => found == condition_status(*wanted),
        _ => wanted == found,
    }
}

/// A boolean as Kubernetes spells it in a condition.
pub fn condition_status(status: bool) -> &'static str {
    if status { "True" } else { "False" }
}

/// 1 is 1.0, but two large integers are not taken for one because they round alike.
fn numbers_match(wanted: &Number, found: &Number) -> bool {
    if wanted.is_f64() == found.is_f64() {
        wanted == found
    } else {
        wanted.as_f64() == found.as_f64()
    }
}

/// Whether each wanted item can have a found item of its own.
fn lists_match(wanted: &[Value], found: &[Value], lists: Lists) -> bool {
    if lists == Lists::Whole && wanted.len() != found.len() {
        return false;
    }
    let places_for = |item: &Value| {
        let places = 0..found.len();
        places
            .filter(|place| matches(item, &found[*place], lists))
            .collect()
    };
    let fits: Vec<Vec<usize>> = wanted.iter().map(places_for).collect();
    let mut owners = vec![None; found.len()];
    for item in 0..wanted.len() {
        let mut tried = vec![false; found.len()];
        if !assign(item, &fits, &mut owners, &mut tried) {
            return false;
        }
    }
    true
}

/// Finds a wanted item a place in the found list, moving earlier items to others if need be: an
/// augmenting path in a bipartite matching. `fits` has the places that suit each item, and `owners`
/// the item that holds each place.
fn assign(
    item: usize,
    fits: &[Vec<usize>],
    owners: &mut [Option<usize>],
    tried: &mut [bool],
) -> bool {
    // Otherwise each of many equal items would move all those before it, in cubic time.
    if let Some(&place) = fits[item].iter().find(|place| owners[**place].is_none()) {
        owners[place] = Some(item);
        return true;
    }
    for &place in &fits[item] {
        if tried[place] {
            continue;
        }
        tried[place] = true;
        if owners[place].is_some_and(|owner| assign(owner, fits, owners, tried)) {
            owners[place] = Some(item);
            return true;
        }
    }
    false
}

/// The part of `found` that `wanted` speaks of.
pub fn relevant_part(wanted: &Value, found: &Value) -> Value {
    match (wanted, found) {
        (Value::Object(wanted), Value::Object(_)) => wanted
            .iter()
            .map(|(key, field)| (key.clone(), relevant_part(field, &found[key])))
            .collect(),
        _ => found.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::fixtures::parse;

    fn is_match(wanted: &str, found: &str) -> bool {
        matches(&parse(wanted), &parse(found), Lists::Whole)
    }

    #[test]
    fn a_map_needs_the_wanted_fields_and_may_have_more() {
        assert!(is_match("{a: {b: 1}}", "{a: {b: 1, c: 2}, d: 3}"));
        assert!(!is_match("{a: {b: 1}}", "{a: {b: 2}}"));
        assert!(!is_match("{a: {b: 1}}", "{}"));
    }

    #[test]
    fn null_means_absent_and_an_empty_map_means_present() {
        assert!(is_match("{gone: null, a: {gone: null}}", "{b: 1}"));
        assert!(!is_match("{b: null}", "{b: 1}"));
        assert!(is_match("{status: {}}", "{status: {a: 1}}"));
        assert!(!is_match("{status: {}}", "{b: 1}"));
    }

    #[test]
    fn a_list_matches_whole_and_in_any_order() {
        assert!(is_match("[2, 1]", "[1, 2]"));
        assert!(!is_match("[1]", "[1, 2]"));
        assert!(is_match("{a: []}", "{}"));
    }

    #[test]
    fn a_partial_list_needs_its_items_at_any_depth() {
        let found = parse("[{ports: [1, 2]}, {ports: [3]}]");
        assert!(matches(&parse("[ports: [2]]"), &found, Lists::Partial));
        assert!(!matches(&parse("[ports: [2, 3]]"), &found, Lists::Partial));
    }

    #[test]
    fn each_wanted_item_needs_a_found_item_of_its_own() {
        let found = "[{type: IP, value: a}, {type: IP, value: b}]";
        assert!(is_match("[{type: IP}, {value: a}]", found));
        assert!(!is_match("[{value: a}, {value: a}]", found));
    }

    #[test]
    fn no_item_is_moved_while_a_place_is_free() {
        let mut owners = [Some(0), None];
        assert!(assign(
            1,
            &[vec![0, 1], vec![0, 1]],
            &mut owners,
            &mut [false; 2]
        ));
        assert_eq!(owners, [Some(0), Some(1)]);
    }

    #[test]
    fn numbers_match_by_value() {
        assert!(is_match("1.0", "1"));
        assert!(!is_match("9007199254740993", "9007199254740992"));
    }

    #[test]
    fn a_boolean_matches_a_conditions_status() {
        assert!(is_match("true", "'True'"));
        assert!(!is_match("true", "'False'"));
    }
}
