//! An assertion on the state of a selection, as a whole.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value};

use super::conditions::Conditions;
use super::doubt::{doubt, wildcard, wrong_case};
use super::fields::Field;
use super::shape::Shape;
use crate::proof::cluster::object::{self, fields, text};
use crate::proof::scenario::expectation::USUAL_CONDITIONS_PATH;
use crate::proof::scenario::format::{Expectation, Selector};
use crate::report::Judgement;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    /// `eventually` and `always`.
    IsSo,
    NeverSo,
}

/// What is known of a selection's kind, in its namespace.
pub struct Seen<'a> {
    pub selector: &'a Selector,
    pub shape: Shape<'a>,
    /// Every state of every object, selected or not.
    pub states: Vec<&'a Value>,
    /// Its namespace, if there is no such thing.
    pub absent_namespace: Option<&'a str>,
}

/// For an assertion that has held.
pub fn doubt_of_states(expectation: &Expectation, claim: Claim, seen: &Seen) -> Option<Judgement> {
    let mut states = seen.states.clone();
    states.retain(|state| seen.selector.picks(state));
    if states.is_empty() {
        return doubt_of_absence(seen);
    }
    let of_fields = expectation.field_sets().find_map(|(wanted, lists)| {
        let whole = Field {
            path: String::new(),
            shape: seen.shape,
            seen: states.clone(),
            lists,
            is_forbidden: claim == Claim::NeverSo,
            is_secret: seen.selector.kind == "Secret",
        };
        never_shown(wanted, &seen.selector.kind, &states)
            .or_else(|| outside_selection(wanted, seen.selector, states[0]))
            .or_else(|| whole.doubt_of_map(wanted))
    });
    of_fields
        .or_else(|| doubt_of_conditions(expectation, seen.shape, &states))
        .or_else(|| contradiction(expectation, seen.selector))
}

fn doubt_of_absence(seen: &Seen) -> Option<Judgement> {
    if let Some(namespace) = seen.absent_namespace {
        let cure = "Correct it, or make it with a `namespace` step in the set-up.";
        return doubt(
            "namespace",
            format!("names {namespace}, which does not exist"),
            cure,
        );
    }
    let labels = || seen.states.iter().map(|state| &state["metadata"]["labels"]);
    let of_label = |(key, wanted): (&String, &String)| {
        let field = format!("labels.{key}");
        let keys = labels().flat_map(fields).map(|(key, _)| key.as_str());
        wildcard(&field, wanted)
            .or_else(|| wrong_case(&field, key, keys))
            .or_else(|| wrong_case(&field, wanted, labels().map(|labels| text(&labels[key]))))
    };
    seen.selector.labels.iter().find_map(of_label).or_else(|| {
        let name = seen.selector.name.as_ref()?;
        let names = seen.states.iter().map(|state| object::name(state));
        wildcard("name", name).or_else(|| wrong_case("name", name, names))
    })
}

/// A field that is the same in all that can be selected, with another value.
fn outside_selection(
    wanted: &Map<String, Value>,
    selector: &Selector,
    state: &Value,
) -> Option<Judgement> {
    let (wanted, found) = (wanted.get("metadata")?, &state["metadata"]);
    let differs = |wanted: &Value, found: &Value| wanted.is_string() && wanted != found;
    let mut fixed = ["namespace"]
        .into_iter()
        .chain(selector.name.as_ref().map(|_| "name"));
    let mut labels = selector.labels.keys();
    let key = fixed.find(|key| differs(&wanted[key], &found[key]));
    let key = key.or_else(|| {
        labels
            .any(|key| differs(&wanted["labels"][key], &found["labels"][key]))
            .then_some("labels")
    })?;
    doubt(
        &format!("metadata.{key}"),
        "is fixed by the selection",
        "Select those objects instead.",
    )
}

/// Fields that the schema has, and that a watch does not give as they are written.
fn never_shown(wanted: &Map<String, Value>, kind: &str, states: &[&Value]) -> Option<Judgement> {
    let field = |key: &str| wanted.get(key).unwrap_or(&Value::Null);
    if field("metadata").get("managedFields").is_some() {
        return doubt(
            "metadata.managedFields",
            "is not watched",
            "Use a `run` step.",
        );
    }
    if kind != "Secret" {
        return None;
    }
    let cure = "Compare `data`, in base 64.";
    if wanted.contains_key("stringData") {
        return doubt("stringData", "is never stored", cure);
    }
    let is_plain = |(key, value): &(&String, &Value)| {
        let encoded = STANDARD.encode(text(value));
        let was_stored = states
            .iter()
            .any(|state| state["data"][key] == encoded.as_str());
        STANDARD.decode(text(value)).is_err() || (was_stored && !encoded.is_empty())
    };
    let (key, _) = fields(field("data")).find(is_plain)?;
    doubt(&format!("data.{key}"), "is stored in base 64", cure)
}

fn doubt_of_conditions(
    expectation: &Expectation,
    shape: Shape,
    states: &[&Value],
) -> Option<Judgement> {
    let conditions = |path, kind| Conditions {
        path,
        kind,
        shape,
        states,
    };
    let of_wanted = expectation.condition.as_ref().and_then(|wanted| {
        let conditions = conditions(wanted.path(), &wanted.kind);
        conditions
            .doubt_of_place()
            .or_else(|| conditions.doubt_of(wanted))
    });
    of_wanted.or_else(|| {
        conditions(USUAL_CONDITIONS_PATH, expectation.no_condition.as_ref()?).doubt_of_place()
    })
}

/// No state is so. Only a `never` of it can have held.
fn contradiction(expectation: &Expectation, selector: &Selector) -> Option<Judgement> {
    if selector.name.is_some() && expectation.count > Some(1) {
        return doubt(
            "count",
            "is over 1, and the selection is of one name",
            "Select by labels.",
        );
    }
    let condition = expectation
        .condition
        .as_ref()
        .filter(|it| it.path() == USUAL_CONDITIONS_PATH)?;
    if expectation.no_condition.as_ref() == Some(&condition.kind) {
        return doubt(
            "noCondition",
            "rules out the `condition`",
            "Give each a step of its own.",
        );
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::proof::fixtures::{expectation, parse};

    const SCHEMAS: &str = "components: {schemas: {
        Thing: {
          x-kubernetes-group-version-kind: [{group: example.com, version: v1, kind: Thing}],
          properties: {
            metadata: {type: object},
            data: {type: object, additionalProperties: {type: string}},
            free: {x-kubernetes-preserve-unknown-fields: true, properties: {known: {type: integer}}},
            port: {format: int-or-string},
            status: {allOf: [$ref: '#/components/schemas/Status']}}},
        Status: {type: object, properties: {
          phase: {type: string, enum: [Ready, Failed]},
          failures: {type: integer},
          parents: {type: array},
          conditions: {type: array, items: {type: object}}}}}}";
    const STATE: &str = "{
        metadata: {name: app, generation: 1, labels: {tier: web}},
        data: {degraded: 'false', mode: Safe},
        free: {count: 1, flag: true},
        port: 80,
        status: {
          conditions: [{type: Ready, status: 'True', reason: Done}, {type: Degraded, status: 'False'}],
          parents: [conditions: [{type: Accepted, status: 'True', observedGeneration: 1}]]}}";

    fn judge(
        selector: &str,
        expectation: &Expectation,
        claim: Claim,
        states: &[Value],
    ) -> Option<String> {
        let (selector, document): (Selector, Value) = (parse(selector), parse(SCHEMAS));
        let seen = Seen {
            shape: Shape::of_kind(&document, &selector.api_version, &selector.kind),
            selector: &selector,
            states: states.iter().collect(),
            absent_namespace: selector.namespace.as_deref(),
        };
        let doubt = doubt_of_states(expectation, claim, &seen)?;
        Some(format!("{} {}", doubt.message, doubt.remedy.unwrap()))
    }

    fn of_thing(keys: &str, claim: Claim) -> Option<String> {
        let selector = "{apiVersion: example.com/v1, kind: Thing, name: app}";
        judge(selector, &expectation(keys), claim, &[parse(STATE)])
    }

    #[track_caller]
    fn assert_says(doubt: Option<String>, words: &[&str]) {
        let doubt = doubt.unwrap_or_default();
        assert!(
            words.iter().all(|word| doubt.contains(word)),
            "{words:?} not in `{doubt}`"
        );
    }

    #[test]
    fn a_never_that_nothing_could_match_names_the_field_and_the_cure() {
        for (keys, field, cure) in [
            (
                "match: {data: {degraded: true}}",
                "`data.degraded`",
                "in quotes",
            ),
            ("match: {data: {absent: 1}}", "`data.absent`", "in quotes"),
            (
                "match: {data: {degraded: 'True'}}",
                "`data.degraded`",
                "Write `true`",
            ),
            ("match: {data: {mode: safe}}", "`data.mode`", "Write `Safe`"),
            (
                "match: {data: {Mode: Unsafe}}",
                "`data.Mode`",
                "Write `mode`",
            ),
            ("match: {data: [degraded]}", "`data`", "as a map"),
            (
                "match: {free: {count: '2'}}",
                "`free.count`",
                "without quotes",
            ),
            (
                "match: {free: {flag: {a: b}}}",
                "`free.flag`",
                "as a boolean",
            ),
            ("match: {port: '80'}", "`port`", "without quotes"),
            (
                "match: {status: {failures: '1'}}",
                "`status.failures`",
                "without quotes",
            ),
            (
                "match: {status: {phse: Failed}}",
                "`status.phse`",
                "`phase`?",
            ),
            (
                "match: {status: {phase: Broken}}",
                "`status.phase`",
                "\"Ready\", \"Failed\"",
            ),
            (
                "match: {status: {conditions: [{type: Degraded, status: true}]}}",
                "`status.conditions`",
                "`contains`",
            ),
            (
                "contains: {status: {conditions: [{type: degraded}]}}",
                "`status.conditions.type`",
                "`Degraded`",
            ),
            (
                "match: {metadata: {managedFields: [{}]}}",
                "managedFields",
                "`run`",
            ),
            (
                "condition: {type: Degraded, current: true}",
                "`current`",
                "Leave it out",
            ),
            (
                "condition: {type: Unseen, current: true}",
                "`current`",
                "Leave it out",
            ),
            (
                "condition: {type: Accepted}",
                "`status.conditions`",
                "path: status.parents.conditions",
            ),
            (
                "condition: {type: Unseen, path: status.condition}",
                "`status.condition`",
                "`path`",
            ),
            ("condition: {type: degraded}", "`type`", "`Degraded`"),
            (
                "condition: {type: Ready, reason: done}",
                "`reason`",
                "`Done`",
            ),
            (
                "condition: {type: Ready}, noCondition: Ready",
                "`noCondition`",
                "of its own",
            ),
            ("count: 2", "`count`", "labels"),
            (
                "match: {status: {failures: 0}}",
                "`status.failures`",
                "`null`",
            ),
            (
                "match: {metadata: {namespace: other}}",
                "`metadata.namespace`",
                "Select",
            ),
            (
                "condition: {type: Ready, reason: Fail*}",
                "`reason`",
                "in full",
            ),
        ] {
            assert_says(of_thing(keys, Claim::NeverSo), &[field, cure]);
        }
    }

    #[test]
    fn a_never_that_could_have_failed_stands() {
        for keys in [
            "match: {data: {degraded: 'true', absent: text}}",
            "match: {free: {unseen: [{a: 1}]}, port: http}",
            "match: {status: {phase: Failed, failures: 1, conditions: []}}",
            "contains: {status: {conditions: [{type: Degraded, status: true}]}}",
            "condition: {type: Unseen, status: 'True', reason: Other}",
            "condition: {type: Accepted, status: 'False', current: true, path: status.parents.conditions}",
            "noCondition: Ready",
            "count: 0",
        ] {
            assert_eq!(of_thing(keys, Claim::NeverSo), None, "{keys}");
        }
    }

    #[test]
    fn an_absence_shows_nothing_where_nothing_could_be() {
        assert_says(
            of_thing("match: {status: {eror: null}}", Claim::IsSo),
            &["`status.eror`"],
        );
        assert_says(
            of_thing("contains: {status: {parents: []}}", Claim::IsSo),
            &["no item"],
        );
        assert_says(
            of_thing("noCondition: Accepted", Claim::IsSo),
            &["status.parents.conditions"],
        );
        assert_eq!(
            of_thing(
                "match: {status: {phase: null}}, noCondition: Other",
                Claim::IsSo
            ),
            None
        );

        let none_of = |keys: &str| {
            let selector = format!("{{apiVersion: v1, kind: Pod, {keys}}}");
            judge(
                &selector,
                &expectation("count: 0"),
                Claim::IsSo,
                &[parse(STATE)],
            )
        };
        assert_says(
            none_of("name: other, namespace: nowhere"),
            &["nowhere", "does not exist"],
        );
        assert_says(none_of("name: App"), &["Write `app`"]);
        assert_says(
            none_of("labels: {tier: Web}"),
            &["`labels.tier`", "Write `web`"],
        );
        assert_says(none_of("labels: {Tier: web}"), &["Write `tier`"]);
        assert_says(none_of("name: app-*"), &["takes no `*`"]);
        assert_eq!(none_of("name: other"), None);
    }

    #[test]
    fn a_secret_is_compared_as_it_is_stored() {
        let never = |keys: &str| {
            let secret = json!({"data": {"key": "c2VjcmV0", "word": "dGVzdA=="}});
            judge(
                "{apiVersion: v1, kind: Secret}",
                &expectation(keys),
                Claim::NeverSo,
                &[secret],
            )
        };
        assert_says(
            never("match: {stringData: {key: secret}}"),
            &["never stored"],
        );
        assert_says(
            never("match: {data: {key: secret}}"),
            &["`data.key`", "base 64"],
        );
        assert_says(
            never("match: {data: {word: test}}"),
            &["`data.word`", "base 64"],
        );
        assert_eq!(never("match: {data: {key: b3RoZXI=}}"), None);
        assert_eq!(never("match: {data: {key: C2VjcmV0}}"), None);
    }

    fn any_value() -> impl Strategy<Value = Value> {
        let word = || prop::sample::select(vec!["a", "A", "true", "True", "1"]);
        let scalar = prop_oneof![
            any::<bool>().prop_map(Value::from),
            (0..3).prop_map(Value::from),
            word().prop_map(Value::from),
        ];
        scalar.prop_recursive(3, 12, 3, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::vec((word(), inner), 0..3).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #[test]
        fn a_state_that_was_seen_is_never_doubted(values in prop::collection::vec(any_value(), 1..4)) {
            let states: Vec<Value> = values.iter().map(|value| json!({"free": value})).collect();
            let wanted = serde_json::from_value(json!({"object": "a", "match": states[0]})).unwrap();
            let selector = "{apiVersion: example.com/v1, kind: Thing}";
            prop_assert_eq!(judge(selector, &wanted, Claim::IsSo, &states), None);
        }
    }
}
