//! What a CRD may stop taking.

use super::*;

fn widgets() -> Value {
    crd(json!({
        "colour": {"type": "string", "enum": ["red", "blue"]},
        "size": {"type": "integer", "minimum": 1, "maximum": 9},
        "parts": {"type": "array", "items": {"type": "object", "properties": {"name": {"type": "string"}}}},
    }))
}

fn setting(path: &str, value: Value) -> Ran {
    upgrade(
        &[widgets()],
        &[widgets().with(&in_widget_spec(path), value)],
    )
}

#[test]
fn what_takes_less_warns() {
    for (path, value, words) in [
        (
            "properties.parts.items.properties",
            json!({}),
            "loses spec.parts[].name",
        ),
        ("required", json!(["size"]), "now requires spec.size"),
        (
            "properties.size",
            json!({"type": "string"}),
            "from integer to string",
        ),
        (
            "properties.colour.enum",
            json!(["red"]),
            r#"no longer takes "blue""#,
        ),
        ("properties.size.maximum", json!(5), "maximum of spec.size"),
        (
            "properties.size.exclusiveMinimum",
            json!(true),
            "no longer takes 1",
        ),
        ("properties.parts.minItems", json!(1), "minItems"),
    ] {
        setting(path, value).warns("upgrade.crds", &["widgets.example.com", words]);
    }
}

#[test]
fn a_lost_field_is_named_however_many_bounds_have_narrowed() {
    let fields = |bound: u8| {
        let schema = json!({"type": "integer", "maximum": bound});
        Value::from_iter((0..20).map(|place| (format!("field{place}"), schema.clone())))
    };
    let before = crd(fields(9).with("zone", json!({"type": "string"})));
    upgrade(&[before], &[crd(fields(5))]).warns("upgrade.crds", &["loses spec.zone", "11 more"]);
}

#[test]
fn what_takes_as_much_or_more_is_silent() {
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    for (path, value) in [
        (
            "properties.weight",
            json!({"type": "object", "required": ["a"]}),
        ),
        ("properties.colour.enum", json!(["blue", "green", "red"])),
        ("properties.colour.description", json!("Its colour.")),
        ("properties.size", json!({"type": "number", "maximum": 10})),
        (
            "properties.size",
            json!({"x-kubernetes-int-or-string": true}),
        ),
        ("properties.parts.minItems", json!(0)),
        ("properties.parts.items", open),
    ] {
        setting(path, value)
            .clean()
            .has("passed", "upgrade.crds", &[]);
    }
    let defaulted = widgets()
        .with(&in_widget_spec("required"), json!(["size"]))
        .with(&in_widget_spec("properties.size.default"), 1);
    upgrade(&[widgets()], &[defaulted]).clean();
}

#[test]
fn a_lost_kind_or_version_warns_and_a_lost_stored_version_is_refused() {
    upgrade(&[widgets(), service()], &[service()]).warns("upgrade.crds", &["the kind Widget"]);

    let v1 = widgets()["spec"]["versions"][0].clone();
    let v2 = v1.clone().with("name", "v2");
    let unstored = |version: &Value| version.clone().with("storage", false);
    let serving = |versions: Value| [widgets().with("spec.versions", versions)];
    upgrade(&[widgets()], &serving(json!([v2])))
        .fails("upgrade.immutable", &["spec.versions", "stored"]);
    let both = serving(json!([unstored(&v1), v2]));
    upgrade(&[widgets()], &both).clean();
    upgrade(&both, &serving(json!([v2]))).warns("upgrade.crds", &["v1 is no longer served"]);
}
