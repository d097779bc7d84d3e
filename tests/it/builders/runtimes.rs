//! Configs, indexes, names and pods are read as the runtimes read them.

use crate::support::*;

#[test]
fn a_config_is_read_in_any_case() {
    let lower = holding("arm64", elf("amd64"))
        .set("Entrypoint", Value::Null)
        .set("entrypoint", ["/manager"]);
    verify(&[lower], "").fails("binary.architecture", &["/manager"]);
}

#[test]
fn an_index_is_read_in_any_case() {
    let mut repository = Repository::default();
    let mut entry = repository.manifest(&sound("amd64"));
    entry["Platform"] = json!({"Architecture": "arm64"});
    repository.index(VERSION, &[entry]);
    sandbox()
        .verify(&repository, "")
        .fails("index.config", &["lists it as linux/arm64"]);
}

#[test]
fn an_image_that_is_marked_as_an_attestation_is_still_an_image() {
    for is_listed_with_platform in [true, false] {
        let mut repository = Repository::default();
        let mut marked = repository.manifest(&holding("arm64", elf("amd64")));
        marked["annotations"] = json!({"vnd.docker.reference.type": "attestation-manifest"});
        if !is_listed_with_platform {
            marked["platform"] = Value::Null;
        }
        let other = repository.manifest(&sound("amd64"));
        repository.index(VERSION, &[marked, other]);
        sandbox()
            .verify(&repository, "")
            .fails("binary.architecture", &["linux/arm64"]);
    }
}

#[test]
fn an_attestation_under_a_real_platform_does_harm_only_before_the_image() {
    let mut repository = Repository::default();
    let image = repository.manifest(&sound("amd64"));
    let mut attestation = repository.attestation(&image, &image, "v1", json!({}));
    attestation["platform"] = image["platform"].clone();
    repository.index(VERSION, &[image.clone(), attestation.clone()]);
    sandbox().verify(&repository, "").clean();
    repository.index(VERSION, &[attestation, image]);
    sandbox()
        .verify(&repository, "")
        .fails("index.config", &["linux/amd64", "not a container image"]);
}

#[test]
fn a_name_may_have_255_bytes() {
    let with = |path: String| verify(&[sound("amd64").with(&[file(&path, "")])], "");
    with("é".repeat(127) + "a").clean();
    with("é".repeat(128)).fails("index.unpack", &["too long"]);
    with("é".repeat(128) + "/inside").fails("index.unpack", &["too long"]);
}

#[test]
fn a_library_is_no_chart_for_an_image() {
    let sandbox = sandbox();
    let library = chart_of("example.com/app").set("type", "library");
    sandbox.write("app.tgz", library.archive());
    sandbox
        .verify(&release(&[sound("amd64")]), "--chart app.tgz")
        .fails("chart.identity", &["library"]);
    sandbox
        .run("verify --chart app.tgz --previous none")
        .has("passed", "chart.identity", &[])
        .exits(0);
}

/// Verifies the image beside a pod that runs it with these security contexts.
fn in_pod(image: &Image, of_pod: Value, of_container: Value) -> Ran {
    let server = registry(release(std::slice::from_ref(image)), |_, answer| answer);
    let reference = format!("{}/app:{VERSION}", server.host);
    let container = json!({"name": "main", "image": reference, "securityContext": of_container});
    let spec = json!({"securityContext": of_pod, "containers": [container]});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "app"}, "spec": spec});
    sandbox()
        .write("pod.yaml", pod.to_string())
        .run(&format!("verify {reference} --manifests pod.yaml"))
}

fn no_capabilities() -> Value {
    json!({"capabilities": {"drop": ["ALL"]}})
}

#[test]
fn a_pod_does_not_get_the_group_of_the_images_user() {
    let manager = file("manager", elf("amd64")).mode(0o750).owner(0, 2000);
    let image = sound("amd64").with(&[manager]).set("User", "1000:2000");
    in_pod(&image, json!({}), no_capabilities()).fails("workload.start", &["groups 0"]);
    in_pod(&image, json!({"runAsGroup": 2000}), no_capabilities()).clean();

    let listed = image.with(&[
        file("etc/passwd", "app:x:1000:1000::/:\n"),
        file("etc/group", "staff:x:2000:app\n"),
    ]);
    in_pod(&listed, json!({}), no_capabilities()).clean();
    let strict = json!({"supplementalGroupsPolicy": "Strict"});
    in_pod(&listed, strict, no_capabilities()).fails("workload.start", &["groups 1000"]);
}

#[test]
fn a_pods_capabilities_serve_any_user_for_the_first_execve_only() {
    let private = file("manager", elf("amd64")).mode(0o744);
    let image = sound("amd64").with(&[private]).set("User", "0");
    let nobody = || json!({"runAsUser": 65532});
    in_pod(&image, nobody(), json!({})).clean();
    in_pod(&image, nobody(), no_capabilities()).fails("workload.start", &["uid 65532"]);

    let behind_init = image
        .with(&[file("tini", elf("amd64"))])
        .command(&["/tini", "/manager"]);
    in_pod(&behind_init, nobody(), json!({})).fails("workload.start", &["/manager", "uid 65532"]);
}

#[test]
fn a_config_that_no_runtime_can_decode_is_broken() {
    let created = |time: &str| {
        let mut image = sound("amd64");
        image.config["created"] = time.into();
        image
    };
    for image in [
        sound("amd64").set("ExposedPorts", ["8080/tcp"]),
        sound("amd64").set("Volumes", json!({"/data": ""})),
        sound("amd64").set("StopSignal", 15),
        created("2026-01-01T00:00:00Z\n"),
        created(""),
    ] {
        verify(&[image], "").fails("index.blobs", &["its config"]);
    }
    let odd = created("0001-01-01T00:00:00.0000000001+02:00")
        .set("Volumes", json!({"/data": null}))
        .set("ExposedPorts", Value::Null);
    verify(&[odd], "").clean();
}

#[test]
fn a_history_needs_true_times_and_no_more_layers_than_there_are() {
    let with = |history: Value| {
        let mut image = sound("amd64");
        image.config["history"] = history;
        verify(&[image], "")
    };
    with(json!([{}, {"empty_layer": true, "created": null}])).clean();
    with(json!([{}, {}])).warns("index.unpack", &["history"]);
    with(json!([{"created": "2026-01-01 00:00:00"}])).fails("index.blobs", &["RFC 3339"]);
}

#[test]
fn a_relative_working_folder_does_not_start() {
    let image = sound("amd64")
        .with(&[folder("srv")])
        .set("WorkingDir", "srv");
    verify(&[image], "").fails("start.command", &["srv is relative"]);
}

#[test]
fn a_path_that_one_layer_lists_twice_warns() {
    let twice = sound("amd64").with(&[folder("etc"), file("a", ""), folder("./etc/")]);
    verify(&[twice], "").warns("index.unpack", &["/etc twice"]);
    let as_nix_writes = sound("amd64").with(&[folder("nix"), folder("x").pax("path", "/nix")]);
    verify(&[as_nix_writes], "").clean();
}
