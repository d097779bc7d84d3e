//! The chart's metadata, and what the chart or a kustomize bundle renders to.

use crate::support::*;

const NEEDS_NO_HELM: &str = "checks: {workload.*: off}";

fn published(tag: &str, chart: &Chart, rules: &str, options: &str) -> Ran {
    let mut charts = Repository::default();
    charts.push_chart(tag, chart);
    let host = hosting(|_| vec![("app", release(&[sound("amd64")])), ("charts/app", charts)]).host;
    sandbox()
        .policy(&format!("{host}/app"), &format!("{NEEDS_NO_HELM}\n{rules}"))
        .run(&format!(
            "verify {host}/app:{VERSION} {}",
            options.replace("HOST", &host)
        ))
}

#[test]
fn the_chart_must_be_published_and_be_this_releases() {
    let (plain, named) = (chart_of("example.com/app"), "--chart oci://HOST/charts/app");
    published(VERSION, &plain, "", named).clean();
    let earlier = plain
        .clone()
        .set("version", "1.3.0")
        .set("appVersion", "1.3.0");
    published("1.3.0", &earlier, "", named).fails("chart.published", &["not found"]);
    published(VERSION, &plain, "", "--chart oci://HOST/app:1.4.0")
        .fails("chart.published", &["not a Helm chart"]);
    published(VERSION, &plain, "", "--chart absent.tgz")
        .doubts("chart.published", &["absent.tgz", "No such file"]);
    published(VERSION, &plain.clone().set("name", "other"), "", named)
        .fails("chart.identity", &["name is other"]);
    published(VERSION, &plain.clone().set("version", "1.3.0"), "", named)
        .fails("chart.identity", &["version is 1.3.0"]);
    published(
        VERSION,
        &plain.clone().set("appVersion", "1.3.0"),
        "",
        named,
    )
    .fails("chart.app-version", &["1.3.0"]);
    let (own, by_own) = (
        plain
            .clone()
            .set("version", "0.3.1+b7")
            .set("appVersion", "v1.4.0"),
        format!("{named}:0.3.1+b7"),
    );
    published("0.3.1_b7", &own, "", &by_own).clean();
    published("0.3.1_b7", &own, "chart: {version: '{version}'}", &by_own)
        .fails("chart.identity", &["the policy says 1.4.0"]);
    let two_faced = Chart {
        files: vec![(
            "Chart.yaml",
            "name: app\nversion: 1.4.0\nappVersion: 1.3.0\n".into(),
        )],
        ..plain
    };
    published(VERSION, &two_faced, "", named).fails("chart.config", &["1.3.0"]);
}

#[test]
fn without_helm_the_rendered_checks_are_unknown_and_say_what_to_do() {
    let sandbox = sandbox().setting("PATH", "/nowhere");
    let ran = sandbox
        .write("app.tgz", chart_of("example.com/app").archive())
        .verify(&release(&[sound("amd64")]), "--chart app.tgz");
    ran.doubts(
        "workload.image",
        &["helm is not on PATH", "workload.*: off"],
    )
    .has("passed", "chart.app-version", &[]);
}

/// `OWN` in the pod stands for the image's repository, and `HOST` for its registry, which has more.
fn deploy(images: &[Image], pod: Value, options: &str) -> Ran {
    let mut app = release(images);
    app.publish("1.3.0", &[sound("amd64").label(VERSION_LABEL, "1.3.0")]);
    app.publish("candidate", images);
    let digest = digest(&app.tags[VERSION]);
    let host = hosting(|_| vec![("app", app), ("amd64-only", release(&[sound("amd64")]))]).host;
    let fill = |text: &str| {
        text.replace("OWN", "HOST/app")
            .replace("HOST", &host)
            .replace("DIGEST", &digest)
    };
    let mut chart = chart(serde_json::from_str(&fill(&pod.to_string())).unwrap());
    let hook = "{{ if .Values.hook }}
apiVersion: batch/v1
kind: Job
metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}
spec: {template: {spec: {containers: [{name: h, image: 'OWN:1.3.0'}]}}}
{{ end }}";
    chart.files.push(("templates/hook.yaml", fill(hook)));
    let sandbox = sandbox();
    sandbox
        .write("app.tgz", chart.archive())
        .write("hook, on.yaml", "hook: true")
        .run(&fill(&format!("verify {options} --chart app.tgz")))
}

#[test]
#[ignore = "needs helm"]
fn the_chart_must_deploy_the_very_digest() {
    let runs = |image: &str, options: &str| {
        deploy(
            &[sound("amd64")],
            json!({"containers": [{"name": "main", "image": image}]}),
            options,
        )
    };
    for image in ["OWN:1.4.0", "OWN@DIGEST", "OWN:any@DIGEST", "OWN:candidate"] {
        runs(image, "OWN:1.4.0")
            .clean()
            .has("passed", "workload.image", &[]);
    }
    runs("OWN:v1.4.0", "OWN:1.4.0").fails(
        "workload.image",
        &["does not exist", "The tag that exists is 1.4.0"],
    );
    runs("OWN:1.3.0", "OWN:1.4.0").fails("workload.image", &["not this release"]);
    runs("OWN:", "OWN:1.4.0").fails("workload.image", &["not an image reference"]);
    runs("HOST/absent:1.4.0", "OWN:1.4.0").fails("workload.image", &["does not deploy"]);
    runs("HOST/final:1.4.0", "OWN:candidate --as HOST/final:1.4.0").clean();
    runs("OWN:candidate", "OWN:candidate --as HOST/final:1.4.0")
        .warns("workload.image", &["candidate's own name"]);
    let confined = json!({
        "nodeSelector": {"kubernetes.io/arch": "arm64"},
        "containers": [{"name": "main", "image": "OWN:1.4.0"}],
    });
    deploy(&[sound("amd64")], confined, "OWN:1.4.0").fails("workload.start", &["confined"]);
    runs("OWN:1.4.0", "OWN:1.4.0 --values 'hook, on.yaml'")
        .fails("workload.image", &["Job/hook", "hook, on.yaml"]);
    runs("{{ .Values.a.b }}", "OWN:1.4.0").fails("workload.render", &["nil pointer"]);
    runs("{{ required `give a tag` .Values.tag }}", "OWN:1.4.0")
        .doubts("workload.render", &["give a tag", "--values"]);
}

#[test]
#[ignore = "needs helm"]
fn a_moving_tag_is_resolved_once() {
    let mut app = Repository::default();
    app.publish("edge", &[sound("amd64").label(VERSION_LABEL, "edge")]);
    let server = registry(app, |request, answer| {
        if request.path.ends_with("/edge") && request.visit > 1 {
            reply(404, "")
        } else {
            answer
        }
    });
    let (name, sandbox) = (format!("{}/app", server.host), sandbox());
    sandbox
        .write(
            "app.tgz",
            chart_of(&name).set("appVersion", "edge").archive(),
        )
        .run(&format!("verify {name}:edge --chart app.tgz"))
        .clean();
}

#[test]
#[ignore = "needs helm"]
fn other_images_must_exist_for_the_platforms_that_their_pod_runs_on() {
    let with = |other: &str, selector: Value| {
        let pod = json!({
            "nodeSelector": selector,
            "initContainers": [{"name": "init", "image": other}],
            "containers": [{"name": "main", "image": "OWN:1.4.0"}],
        });
        deploy(&[sound("amd64"), sound("arm64")], pod, "OWN:1.4.0")
    };
    with("HOST/amd64-only:1.4.0", json!({}))
        .fails("workload.other-images", &["no image for linux/arm64"]);
    with(
        "HOST/amd64-only:1.4.0",
        json!({"kubernetes.io/arch": "amd64"}),
    )
    .clean();
    with("HOST/amd64-only:9", json!({})).fails("workload.other-images", &["not found"]);
    with(
        &format!("{}/down:1", serve(|_| reply(403, "")).host),
        json!({}),
    )
    .doubts("workload.other-images", &["answered 403"]);
}

#[test]
#[ignore = "needs helm"]
fn containers_must_start_under_their_pods_settings() {
    let net_admin = [1u32 | 2 << 24, 1 << 12, 0, 0, 0]
        .map(u32::to_le_bytes)
        .concat();
    let files = [
        file("etc/passwd", "app:x:1000:1000::/:\n"),
        file("opt/probe", elf("arm64")),
        file("opt/private", elf("amd64")).mode(0o700).owner(1000, 0),
        file("opt/router", elf("amd64")).pax("SCHILY.xattr.security.capability", net_admin),
    ];
    let run = |mut container: Value| {
        (container["name"], container["image"]) = ("main".into(), "OWN:1.4.0".into());
        deploy(
            &[sound("amd64").with(&files).set("User", "app")],
            json!({"containers": [container], "volumes": [{"name": "tools", "emptyDir": {}}]}),
            "OWN:1.4.0",
        )
    };
    let starts = |container: Value| {
        assert_eq!(
            run(container).has("passed", "workload.start", &[]).status,
            0
        )
    };
    run(json!({"command": ["/absent"]})).fails("workload.start", &["/absent does not exist"]);
    starts(json!({
        "command": ["/tools/bin/run"],
        "volumeMounts": [{"name": "tools", "mountPath": "/tools/bin"}],
    }));
    starts(json!({"command": ["$(BIN)"], "env": [{"name": "BIN", "value": "/manager"}]}));
    run(json!({"livenessProbe": {"exec": {"command": ["/opt/probe"]}}}))
        .fails("workload.start", &["liveness probe", "AArch64"]);
    run(json!({"lifecycle": {"preStop": {"exec": {"command": ["sleep", "5"]}}}}))
        .fails("workload.start", &["preStop", "sleep"]);
    run(json!({"securityContext": {"runAsNonRoot": true}}))
        .fails("workload.start", &["runAsNonRoot", "the name app"]);
    starts(json!({
        "command": ["/opt/private"],
        "securityContext": {"runAsNonRoot": true, "runAsUser": 1000},
    }));
    starts(json!({"command": ["/opt/private"], "securityContext": {"runAsUser": 7}}));
    run(json!({
        "command": ["/opt/private"],
        "securityContext": {"runAsUser": 7, "capabilities": {"drop": ["ALL"]}},
    }))
    .fails("workload.start", &["uid 7"]);
    starts(json!({"command": ["/opt/private"], "securityContext": {"runAsUser": 0}}));
    run(json!({
        "command": ["/opt/private"],
        "securityContext": {"runAsUser": 0, "capabilities": {"drop": ["ALL"]}},
    }))
    .fails("workload.start", &["uid 0"]);
    run(json!({"command": ["/opt/router"]})).fails("workload.start", &["CAP_NET_ADMIN"]);
    starts(json!({
        "command": ["/opt/router"],
        "securityContext": {"capabilities": {"drop": ["ALL"], "add": ["NET_ADMIN"]}},
    }));
}

#[test]
#[ignore = "needs kubectl"]
fn each_overlay_of_a_published_kustomize_bundle_is_checked() {
    let server = hosting(|host| {
        let overlay = |tag: &str| {
            format!(
                "resources: [../base]\n\
                 images: [{{name: app, newName: '{host}/app', newTag: '{tag}'}}]"
            )
        };
        let files = [
            file("base/kustomization.yaml", "resources: [app.yaml]"),
            file(
                "base/app.yaml",
                &chart(json!({"containers": [{"name": "main", "image": "app"}]})).files[0].1,
            ),
            file("manager/kustomization.yaml", overlay(VERSION)),
            file("cell/kustomization.yaml", overlay("342d69f")),
        ];
        let mut bundle = Repository::default();
        let (config, content) = (
            bundle.add("application/vnd.cncf.flux.config.v1+json", b"{}"),
            bundle.add(
                "application/vnd.cncf.flux.content.v1.tar+gzip",
                &layer(&files).blob,
            ),
        );
        let manifest = bundle.document(MANIFEST, json!({"config": config, "layers": [content]}));
        bundle.tags.insert(VERSION.into(), manifest);
        vec![("app", release(&[sound("amd64")])), ("bundle", bundle)]
    });
    let (host, sandbox) = (&server.host, sandbox());
    sandbox.policy(
        &format!("{host}/app"),
        &format!("kustomize: {{reference: 'oci://{host}/bundle', overlays: [manager]}}"),
    );
    sandbox
        .run(&format!("verify {host}/app:{VERSION}"))
        .clean()
        .has("passed", "workload.start", &[]);
    sandbox
        .run(&format!("verify {host}/app:{VERSION} --overlay cell"))
        .fails("workload.image", &["the overlay cell", "342d69f"]);
    sandbox
        .run(&format!("verify {host}/app:{VERSION} --overlay absent"))
        .fails("workload.render", &["absent", "no such folder"]);
}
