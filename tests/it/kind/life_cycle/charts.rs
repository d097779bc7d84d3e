//! Charts around `servant.c`.

use crate::support::*;

const IMAGE: &str = "HOST/app:{{ .Chart.AppVersion }}";

pub fn pod_spec(args: &[&str], restart_policy: &str) -> Value {
    let port = json!({"name": "web", "containerPort": 8080});
    let container = json!({"name": "app", "image": IMAGE, "args": args, "ports": [port]});
    json!({"containers": [container], "restartPolicy": restart_policy, "terminationGracePeriodSeconds": 1})
}

pub fn running(kind: &str, args: &[&str]) -> Value {
    let labels = json!({"app": "app"});
    let template = json!({"metadata": {"labels": labels}, "spec": pod_spec(args, "Always")});
    with_spec(
        "apps/v1",
        kind,
        "app",
        json!({"selector": {"matchLabels": labels}, "template": template}),
    )
}

pub fn server() -> Value {
    running("Deployment", &[])
}

pub fn front() -> Value {
    let spec = json!({"selector": {"app": "app"}, "ports": [{"port": 80, "targetPort": "web"}]});
    with_spec("v1", "Service", "app", spec)
}

pub fn task(name: &str, status: &str) -> Value {
    let template = json!({"spec": pod_spec(&["exit", status], "Never")});
    with_spec(
        "batch/v1",
        "Job",
        name,
        json!({"backoffLimit": 0, "template": template}),
    )
}

pub fn nightly(status: &str) -> Value {
    let spec = json!({"schedule": "0 0 29 2 *", "jobTemplate": {"spec": task("", status)["spec"]}});
    with_spec("batch/v1", "CronJob", "nightly", spec)
}

pub fn hook(event: &str, mut object: Value) -> Value {
    object["metadata"]["annotations"] = json!({"helm.sh/hook": event});
    object
}

pub fn test_pod(status: &str) -> Value {
    hook(
        "test",
        with_spec("v1", "Pod", "test", pod_spec(&["exit", status], "Never")),
    )
}

fn with_spec(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// The CRDs among the objects go under `crds/`.
pub fn packed(version: &str, objects: &[Value], project: &Project) -> Vec<u8> {
    let is_crd = |object: &Value| object["kind"] == "CustomResourceDefinition";
    let (crds, templates): (Vec<Value>, Vec<Value>) = objects.iter().cloned().partition(is_crd);
    let mut chart = chart_of("")
        .set("version", version)
        .set("appVersion", version);
    chart.files = vec![("templates/all.yaml", project.fill(&stream(&templates)))];
    chart.files.extend(
        crds.iter()
            .map(|crd| ("crds/widgets.yaml", crd.to_string())),
    );
    chart.archive()
}
