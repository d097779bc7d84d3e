//! Bundles as `flux push` and others publish them, and as Flux applies them.

use crate::support::*;

const FLUX: &str = "application/vnd.cncf.flux.config.v1+json";
const IMAGE: &str = "application/vnd.oci.image.config.v1+json";

/// `APP` in a file stands for the image's repository.
fn verify_bundle(config_type: &str, files: &[(&str, &str)], options: &str) -> Ran {
    let server = hosting(|host| {
        let entry =
            |(path, text): &(&str, &str)| file(path, text.replace("APP", &format!("{host}/app")));
        let files: Vec<Entry> = files.iter().map(entry).collect();
        let mut bundle = Repository::default();
        let config = bundle.add(config_type, b"{}");
        let content = bundle.add(
            "application/vnd.cncf.flux.content.v1.tar+gzip",
            &layer(&files).blob,
        );
        let manifest = bundle.document(MANIFEST, json!({"config": config, "layers": [content]}));
        bundle.tags.insert(VERSION.into(), manifest);
        vec![("app", release(&[sound("amd64")])), ("bundle", bundle)]
    });
    let host = &server.host;
    sandbox().run(&format!(
        "verify {host}/app:{VERSION} --kustomize oci://{host}/bundle {options}"
    ))
}

#[test]
#[ignore = "needs kubectl"]
fn plain_files_are_applied_as_flux_lists_them() {
    let (own, absent) = (
        pod_of("APP:1.4.0"),
        pod("other", json!({"image": "APP:0.1.0"})),
    );
    verify_bundle(
        FLUX,
        &[
            ("app.yaml", &own),
            ("README.md", "text"),
            (".sops.yaml", "rules: []"),
        ],
        "",
    )
    .clean();
    let in_folders = [
        ("prod/app.yml", own.as_str()),
        ("prod/more/kustomization.yaml", "resources: [listed.yaml]"),
        (
            "prod/more/listed.yaml",
            &pod("listed", json!({"image": "APP:1.4.0"})),
        ),
        ("prod/more/unlisted.yaml", &absent),
    ];
    verify_bundle(FLUX, &in_folders, "--overlay prod").clean();
    verify_bundle(FLUX, &[("app.yaml", &own), ("a/b.yaml", &absent)], "")
        .fails("workload.image", &["0.1.0"]);
}

#[test]
#[ignore = "needs kubectl"]
fn what_only_flux_can_render_or_fill_in_is_not_blamed() {
    let own = pod_of("APP:1.4.0");
    let outside = [
        ("base/app.yaml", own.as_str()),
        ("prod/kustomization.yaml", "resources: [../base/app.yaml]"),
    ];
    verify_bundle(FLUX, &outside, "--overlay prod").doubts("workload.render", &["Flux allows"]);

    let later = [
        ("kustomization.yaml", "resources: [app.yaml, secret.yaml]"),
        (
            "app.yaml",
            &pod(
                "app",
                json!({"image": "APP:1.4.0", "ports": [{"containerPort": "${PORT:=80}"}]}),
            ),
        ),
        (
            "secret.yaml",
            "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: 'ENC[x]'}, sops: {mac: m}}",
        ),
    ];
    verify_bundle(FLUX, &later, "").clean();
    let misspelt = pod(
        "app",
        json!({"image": "APP:1.4.0", "env": [{"name": "A", "vaule": "${A}"}]}),
    );
    verify_bundle(FLUX, &[("app.yaml", &misspelt)], "").fails("objects.schema", &["vaule"]);
    verify_bundle(IMAGE, &later, "").fails("objects.schema", &["containerPort"]);
}

#[test]
#[ignore = "needs kubectl"]
fn an_images_config_does_not_spoil_a_bundle() {
    let files = [
        ("kustomization.yaml", "resources: [app.yaml]"),
        ("app.yaml", &pod_of("APP:1.4.0")),
    ];
    verify_bundle(IMAGE, &files, "").clean();
    verify_bundle(IMAGE, &[("manager", "")], "").fails("chart.published", &["a container image"]);
}
