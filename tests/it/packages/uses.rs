//! The ways in which manifests name an image.

use super::manifests::published;
use crate::support::*;

/// `OWN` is the release's repository, and `TOOL` one that has only amd64, as 7.0.0 and `latest`.
fn deploying(pods: &[String], rules: &str) -> Ran {
    let (registry, name) = published();
    let both = release(&[sound("amd64"), sound("arm64")]);
    let tool = release(&[sound("amd64").label("tool", "yes")]);
    for tag in [VERSION, "1.4", "latest"] {
        registry.storage.push("app", tag, &both);
    }
    registry
        .storage
        .push("app", "edge", &release(&part("a later build")));
    for tag in ["7.0.0", "latest"] {
        registry.storage.push("tool", tag, &tool);
    }
    let fill = |text: &str| {
        text.replace("OWN", &name)
            .replace("TOOL", &format!("{}/tool", registry.host))
    };
    sandbox()
        .setting(
            "HTTPS_PROXY",
            format!("http://{}", serve(|_| reply(403, "")).host),
        )
        .policy(&name, &fill(rules))
        .write("install.yaml", fill(&pods.concat()))
        .run(&format!("verify {name}:{VERSION} --manifests install.yaml"))
}

fn on_amd64(pod: String) -> String {
    pod.replace(
        r#""spec":{"#,
        r#""spec":{"nodeSelector":{"kubernetes.io/arch":"amd64"},"#,
    )
}

fn as_hook(hook: &str, pod: String) -> String {
    pod.replace(
        r#""metadata":{"#,
        &format!(r#""metadata":{{"annotations":{{"helm.sh/hook":"{hook}"}},"#),
    )
}

#[test]
fn an_image_in_an_argument_or_a_variable_is_deployed_and_a_stale_one_is_reported() {
    let runner = |tag: &str| {
        on_amd64(pod(
            "runner",
            json!({"image": "TOOL:7.0.0", "args": [format!("--solver=OWN:{tag}")]}),
        ))
    };
    deploying(&[runner(VERSION)], "")
        .clean()
        .has("passed", "workload.image", &["an argument"]);
    deploying(&[runner("1.3.0")], "").fails("workload.image", &["an argument", "1.3.0"]);

    let operator = |tag: &str| {
        pod(
            "app",
            json!({"image": "OWN:1.4.0", "env": [{"name": "IMAGE", "value": format!("OWN:{tag}")}]}),
        )
    };
    deploying(&[operator(VERSION)], "").clean();
    deploying(&[operator("1.3.0")], "").warns("workload.image", &["variable", "1.3.0"]);
    deploying(&[operator("1.3.9")], "").fails("workload.image", &["does not exist"]);
}

#[test]
fn a_helm_test_pod_only_warns_and_a_placeholder_is_no_image() {
    let own = pod_of("OWN:1.4.0");
    let beside = |other: String| deploying(&[own.clone(), other], "");
    beside(as_hook("test", pod_of("TOOL:7.0.0"))).warns("workload.other-images", &["linux/arm64"]);
    beside(as_hook("test-success", pod_of("TOOL:8.0.0")))
        .warns("workload.other-images", &["8.0.0"]);
    beside(as_hook("test", pod_of("OWN:1.3.0"))).warns("workload.image", &["1.3.0"]);
    beside(as_hook("test", pod_of("OWN:edge"))).clean();
    beside(as_hook("pre-install,test", pod_of("TOOL:7.0.0")))
        .fails("workload.other-images", &["linux/arm64"]);
    deploying(&[as_hook("test", pod_of("OWN:1.3.0"))], "")
        .fails("workload.image", &["does not deploy"]);
    deploying(&[as_hook("test", own.clone())], "")
        .warns("workload.image", &["only in a `helm test` pod"]);
    // The proxy refuses Docker Hub, so a look-up would warn or be unknown.
    beside(pod_of("auto")).clean();
}

#[test]
fn a_release_that_deploys_a_floating_tag_warns() {
    for image in ["OWN:latest", "OWN", "OWN:1.4"] {
        deploying(&[pod_of(image)], "").warns("workload.floating-tag", &["/app:"]);
    }
    let tool = on_amd64(pod_of("TOOL"));
    deploying(&[pod_of("OWN:1.4.0"), tool.clone()], "")
        .warns("workload.floating-tag", &["tool:latest"]);
    deploying(&[pod_of("OWN:1.4.0"), as_hook("test", tool)], "").clean();
}

#[test]
fn a_waiver_can_name_one_image() {
    let waiving = |image: &str| {
        let rules =
            format!("waivers: [{{check: workload.other-images, image: '{image}', reason: r}}]");
        deploying(&[pod_of("OWN:1.4.0"), pod_of("TOOL:7.0.0")], &rules)
    };
    for image in ["TOOL", "*/tool"] {
        waiving(image)
            .clean()
            .has("waived", "workload.other-images", &["/tool"]);
    }
    waiving("OWN").fails("workload.other-images", &["/tool"]);
    waiving("TOOL:7.0.0").refuses(&["name the repository alone"]);
}
