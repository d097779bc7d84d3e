//! What only a chart has: templates, values, hooks and `crds/`.

use super::*;

fn judge_chart(files: &[(&'static str, &str)], options: &str) -> Ran {
    let sandbox = sandbox();
    sandbox
        .write("app.tgz", chart_with(files).archive())
        .write("ha.yaml", "ha: true");
    verify_in(&sandbox, &format!("--chart app.tgz {options}"))
}

#[test]
#[ignore = "needs helm"]
fn each_set_of_values_is_judged_with_the_crds_folder_and_a_result_names_its_template() {
    let object = stream(&[widget(json!({"size": 1}))]);
    let template = format!("{{{{ if .Values.ha }}}}\n{object}{{{{ end }}}}");
    let definition = stream(&[crd(json!({}))]);
    let files = [
        ("crds/widgets.yaml", definition.as_str()),
        ("templates/widget.yaml", &template),
    ];
    judge_chart(&files, "").clean();
    judge_chart(&files, "--values ha.yaml").fails(
        "objects.schema",
        &["app/templates/widget.yaml", "ha.yaml", "spec.size"],
    );
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_asks_which_api_the_cluster_has_gets_the_true_answer() {
    let template = r#"
{{- $has := .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}
apiVersion: policy/{{ ternary "v1" "v1beta1" $has }}
kind: PodDisruptionBudget
metadata: {name: app}"#;
    judge_chart(&[("templates/budget.yaml", template)], "").clean();

    // This group is not among those that helm knows by itself.
    let template = r#"
{{- $has := .Capabilities.APIVersions.Has "apiregistration.k8s.io/v1" }}
apiVersion: apiregistration.k8s.io/{{ ternary "v1" "v1beta1" $has }}
kind: APIService
metadata: {name: v1.example.com}"#;
    judge_chart(&[("templates/service.yaml", template)], "").clean();

    let guarded = r#"
{{- if .Capabilities.APIVersions.Has "policy/v1beta1" }}
{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: app}}
{{- end }}"#;
    let ran = judge_chart(&[("templates/policy.yaml", guarded)], "");
    assert!(ran.clean().not_verified().contains("PodSecurityPolicy"));
}

#[test]
#[ignore = "needs helm"]
fn a_pre_install_hook_cannot_wait_for_what_helm_makes_after_it() {
    let hook = |object: Value, events: &str, weight: &str| {
        let annotations = json!({"helm.sh/hook": events, "helm.sh/hook-weight": weight});
        object.with("metadata.annotations", annotations)
    };
    let together = |objects: &[Value]| judge_chart(&[("templates/a.yaml", &stream(objects))], "");
    let account = object("v1", "ServiceAccount", "runner");
    let as_runner = job().with("spec.template.spec.serviceAccountName", "runner");
    let early = hook(as_runner.clone(), "pre-upgrade, pre-install", "0");

    together(&[early.clone(), account.clone()])
        .fails("objects.hooks", &["Job/migrate", "ServiceAccount/runner"]);
    together(&[early.clone(), hook(account.clone(), "pre-install", "1")])
        .fails("objects.hooks", &["hook-weight"]);
    together(&[early.clone(), hook(account.clone(), "pre-install", "-1")]).clean();
    together(&[hook(as_runner, "post-install", "0"), account]).clean();
    together(&[early]).clean();

    let reading = |reference: Value| {
        let reader = job().with(&in_container("envFrom"), json!([{"secretRef": reference}]));
        together(&[
            hook(reader, "pre-install", "0"),
            object("v1", "Secret", "db"),
        ])
    };
    reading(json!({"name": "db"})).fails("objects.hooks", &["Secret/db"]);
    reading(json!({"name": "db", "optional": true})).clean();
}

#[test]
#[ignore = "needs helm"]
fn a_fault_in_a_test_only_warns() {
    let test = job()
        .with("metadata.annotations", json!({"helm.sh/hook": "test"}))
        .with("spec.retries", 1);
    judge_chart(&[("templates/test.yaml", &stream(&[test]))], "")
        .warns("objects.schema", &["spec.retries"]);
}

#[test]
#[ignore = "needs helm"]
fn a_required_field_that_is_left_for_the_user_only_warns() {
    let definition = crd(json!({"provider": {"type": "string"}}))
        .with(&in_widget_spec("required"), json!(["provider"]));
    let objects = |spec: Value| stream(&[definition.clone(), widget(spec)]);
    let blank = objects(json!({"provider": null}));
    judge_chart(&[("templates/a.yaml", &blank)], "").warns("objects.schema", &["left blank"]);
    judge_chart(&[("templates/a.yaml", &objects(json!({})))], "")
        .fails("objects.schema", &["spec.provider is missing"]);
    judge_text(&blank, "").fails("objects.schema", &["spec.provider is missing"]);

    let choosy = crd(json!({"provider": {"type": "string", "enum": ["a"]}}));
    let giving = |text: &str| stream(&[choosy.clone(), widget(json!({"provider": text}))]);
    judge_chart(&[("templates/a.yaml", &giving(""))], "").warns("objects.schema", &["left blank"]);
    judge_chart(&[("templates/a.yaml", &giving("b"))], "").fails("objects.schema", &["provider"]);
    judge_text(&giving(""), "").fails("objects.schema", &["provider"]);
}

#[test]
#[ignore = "needs helm"]
fn a_file_that_is_not_yaml_is_named() {
    let files = [
        ("crds/a.yaml", &*stream(&[crd(json!({}))])),
        (
            "crds/b.yaml",
            "{{- if .Values.crds }}\nkind: Widget\n{{- end }}\n",
        ),
        ("templates/c.yaml", &stream(&[service()])),
    ];
    let ran = judge_chart(&files, "");
    assert!(
        ran.exits(2).stdout.contains("app/crds/b.yaml"),
        "{}",
        ran.stdout
    );
}
