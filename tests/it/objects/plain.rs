//! What holds for objects wherever they come from.

use super::*;

#[test]
fn a_built_in_kind_takes_only_its_own_fields_with_their_types() {
    judge(&[service(), deployment().with("spec.serviceName", "app")]).fails(
        "objects.schema",
        &["Deployment/app in install.yaml:4", "spec.serviceName"],
    );
    let with = |path: &str, value: Value| judge(&[deployment().with(&in_container(path), value)]);
    with("imagePullPolicies", json!("Always"))
        .fails("objects.schema", &["Did you mean imagePullPolicy?"]);
    with("env", json!([{"name": "PORT", "value": 80}]))
        .fails("objects.schema", &["env[0].value is a number", "Quote it"]);
    with("ports", json!([{"containerPort": "80"}])).fails("objects.schema", &["a whole number"]);
    with("resources.limits.memory", json!("1GB")).fails("objects.schema", &["not a quantity"]);
    judge(&[deployment().without("metadata.name")]).fails("objects.schema", &["metadata.name"]);
}

#[test]
fn nulls_and_quantities_are_taken_as_charts_write_them() {
    let limits = json!({"cpu": 0.5, "memory": "1e9", "example.com/gpu": 1, "storage": "1.5Gi"});
    let loose = deployment()
        .with(&in_container("resources.limits"), limits)
        .with(&in_container("env"), Value::Null)
        .with("metadata.creationTimestamp", Value::Null)
        .with("spec.strategy.rollingUpdate.maxSurge", "25%");
    judge(&[loose]).clean().has("passed", "objects.schema", &[]);
}

#[test]
fn a_secrets_value_is_never_shown() {
    let ran = judge(&[object("v1", "Secret", "app").with("data.token", "hunter2!")]);
    ran.fails("objects.schema", &["data.token", "base64"]);
    assert!(!ran.stdout.contains("hunter2"));
}

#[test]
fn the_stated_version_of_kubernetes_decides() {
    let under = |version: &str, object: &Value| {
        let manifests = stream(std::slice::from_ref(object));
        judge_text(&manifests, &format!("--kube-version {version}"))
    };
    let budget = object("policy/v1beta1", "PodDisruptionBudget", "app");
    under("1.25", &budget).fails("objects.api", &["policy/v1beta1", "Use policy/v1"]);
    under("v1.24.17", &budget).clean();

    let novel = deployment().with("spec.novelty", true);
    under("1.34", &novel).fails("objects.schema", &["spec.novelty"]);
    under("1.35", &novel).warns("objects.schema", &["spec.novelty"]);
    under("1.35", &deployment().with("spec.replicas", "1")).fails("objects.schema", &["replicas"]);
    under("latest", &novel).refuses(&["such as 1.34"]);
}

#[test]
fn a_kind_must_be_in_its_api_version() {
    judge(&[deployment().with("apiVersion", "v1")]).fails("objects.api", &["apps/v1"]);
    judge(&[object("v1", "Configmap", "app")]).fails("objects.api", &["ConfigMap?"]);
    judge(&[service(), deployment().without("apiVersion")]).fails("objects.api", &["is missing"]);
}

#[test]
fn a_custom_object_goes_by_the_releases_own_crd() {
    let fields = json!({
        "size": {"type": "integer", "maximum": 9},
        "shape": {"type": "string", "enum": ["round"], "default": "round"},
        "more": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
    });
    let definition = crd(fields).with(&in_widget_spec("required"), json!(["size", "shape"]));
    let with = |spec: Value| judge(&[definition.clone(), widget(spec)]);
    with(json!({"size": 1, "shape": null, "more": {"any": [1]}})).clean();
    with(json!({"size": 1, "colour": "red"})).fails("objects.schema", &["spec.colour", "its CRD"]);
    with(json!({"size": "1"})).fails("objects.schema", &["spec.size is a string"]);
    with(json!({"size": 10})).fails("objects.schema", &["spec.size", "maximum"]);
    with(json!({})).fails("objects.schema", &["spec.size is missing"]);

    let of_v2 = widget(json!({"colour": "red"})).with("apiVersion", "example.com/v2");
    judge(&[definition, of_v2.clone()]).fails("objects.api", &["does not serve"]);
    judge(&[of_v2]).clean();
}

#[test]
fn a_crd_in_one_file_holds_for_the_objects_in_another() {
    let sandbox = sandbox();
    sandbox
        .write("crds.yaml", stream(&[crd(json!({}))]))
        .write("app.yaml", stream(&[widget(json!({"size": 1}))]));
    verify_in(&sandbox, "--manifests crds.yaml --manifests app.yaml")
        .fails("objects.schema", &["app.yaml", "spec.size"]);
}

#[test]
fn a_missing_separator_fails_and_another_repeated_key_warns() {
    let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: app\n";
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: app\n";
    judge_text(&format!("{account}---\n{map}"), "").clean();
    judge_text(&format!("{account}{map}"), "").fails("objects.keys", &["kind", "---"]);
    judge_text(&format!("{map}  labels: {{a: b, a: c}}\n"), "")
        .warns("objects.keys", &["metadata.labels.a"]);
    let merged = "  labels: &shared {a: b}\n  annotations: {<<: *shared, a: c}\n";
    judge_text(&format!("{map}{merged}"), "").clean();
}

#[test]
fn a_selector_must_match_its_own_template() {
    let selecting = |selector: Value| judge(&[deployment().with("spec.selector", selector)]);
    let by = |operator: &str| json!([{"key": "app", "operator": operator, "values": ["app"]}]);
    selecting(json!({"matchLabels": {"app": "app", "tier": "web"}}))
        .fails("objects.references", &["spec.selector", "tier"]);
    selecting(json!({"matchExpressions": by("NotIn")})).fails("objects.references", &["app"]);
    selecting(json!({"matchExpressions": by("In")})).clean();
    selecting(json!({})).fails("objects.references", &["selects nothing"]);
}

#[test]
fn a_mount_needs_a_volume_or_a_claim_template() {
    let mounts = json!([{"name": "data", "mountPath": "/data"}]);
    let mounting = |workload: Value| workload.with(&in_container("volumeMounts"), mounts.clone());
    judge(&[mounting(deployment())]).fails("objects.references", &["volumeMounts[0].name"]);
    judge(&[mounting(stateful_set())]).clean();
    judge(&[mounting(stateful_set()).without(&in_container("volumeMounts.0.name"))])
        .fails("objects.references", &["is missing"]);
    let volumes = json!([{"name": "data", "emptyDir": {}}]);
    judge(&[mounting(job()).with("spec.template.spec.volumes", volumes)]).clean();
}

#[test]
fn a_probes_port_needs_declaring_only_if_it_is_a_name() {
    let ports = json!([{"name": "web", "containerPort": 80}]);
    let serving = deployment().with(&in_container("ports"), ports);
    let probing = |port: Value| {
        let path = in_container("livenessProbe.tcpSocket.port");
        judge(&[serving.clone().with(&path, port)])
    };
    probing(json!("health")).fails("objects.references", &["livenessProbe", "health"]);
    probing(json!("web")).clean();
    probing(json!(8081)).clean();
}

#[test]
fn a_binding_to_a_role_that_nobody_has_warns() {
    let manager = |kind: &str| role(kind, "manager", json!([]));
    judge(&[binding("Role", "manager"), manager("Role")]).clean();
    judge(&[binding("Role", "managr"), manager("Role")])
        .warns("objects.roles", &["Did you mean manager?"]);
    judge(&[binding("ClusterRole", "manager"), manager("Role")]).warns("objects.roles", &[]);
    let elsewhere = manager("Role").with("metadata.namespace", "other");
    judge(&[binding("Role", "manager"), elsewhere]).warns("objects.roles", &[]);
    for built_in in ["view", "system:auth-delegator"] {
        judge(&[binding("ClusterRole", built_in)]).clean();
    }
    judge(&[deployment().with("spec.template.spec.serviceAccountName", "given")]).clean();
}

#[test]
fn results_past_the_bound_are_counted() {
    let spoilt = |place: usize| object("v1", "ConfigMap", &format!("a{place}")).with("spec", 1);
    judge(&Vec::from_iter((0..103).map(spoilt))).fails("objects.schema", &["3 more results"]);
}

#[test]
fn a_crd_is_read_as_go_reads_it() {
    let definition = crd(json!({
        "level": {"type": "string", "pattern": "^(?i)(abort|warn)?$"},
        "name": {"type": "string", "pattern": r"^\p{L}+$", "enum": ["é", "é"]},
        "more": {"type": "object", "required": [], "description": null},
    }));
    let with = |level: &str| {
        judge(&[
            definition.clone(),
            widget(json!({"level": level, "name": "é"})),
        ])
    };
    assert!(!with("Warn").clean().not_verified().contains("Widget"));
    with("loud").fails("objects.schema", &["spec.level", "abort|warn"]);
}

#[test]
fn the_schema_of_a_lists_items_has_types_and_takes_any_keyword() {
    for holder in ["items", "additionalProperties"] {
        let with = |keyword: &str| judge(&[crd(json!({"parts": {holder: {keyword: "name"}}}))]);
        with("required").fails("objects.schema", &[&format!("{holder}.required"), "a list"]);
        with("x-novelty").clean();
    }
    let taking = |others: Value| judge(&[crd(json!({"parts": {"additionalProperties": others}}))]);
    taking(json!(true)).clean();
    taking(json!("true")).fails("objects.schema", &["a schema or a boolean"]);
}
