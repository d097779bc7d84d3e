//! Runs that make and remove a cluster of their own.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use super::{assert_gone, stand_in, stand_in_files};
use crate::support::*;

#[test]
#[ignore = "needs Docker, kind, helm, crane and docker-registry"]
fn a_candidate_is_verified_proved_against_its_baseline_and_promoted_on_that_evidence() {
    let (registry, sandbox) = (Registry::start(), sandbox());
    let name = format!("{}/stand-in", registry.host);
    let push_chart = |version: &str, defect: &str, path: &str| {
        sandbox.tool(&format!(
            "sh -c 'rm -rf chart; cp -r {} chart'",
            project("tests/stand-in/chart")
        ));
        sandbox.write(
            "chart/values.yaml",
            format!("image: {{repository: '{name}'}}\ndefect: '{defect}'"),
        );
        sandbox.tool(&format!(
            "helm package chart --version {version} --app-version {version}"
        ));
        sandbox.tool(&format!(
            "helm push stand-in-{version}.tgz oci://{}/{path} --plain-http",
            registry.host
        ));
        format!("oci://{}/{path}/stand-in:{version}", registry.host)
    };
    let earlier_chart = push_chart("1.3.0", "watches-only-parents", "charts");
    let earlier = registry.push(
        &release(&[
            stand_in().label(VERSION_LABEL, "1.3.0"),
            holding(FOREIGN, elf(NATIVE)),
        ]),
        "stand-in:1.3.0",
    );
    let candidate = registry.push(
        &release(&[stand_in(), sound(FOREIGN)]),
        "candidates/stand-in:run-7",
    );
    let candidate = format!(
        "{candidate} --chart {}",
        push_chart(VERSION, "", "candidates/charts")
    );
    let scenario = project("policies/scenarios/dns-api.yaml");
    sandbox.policy(
        &name,
        &format!("proofs:\n  require: [{{scenario: {scenario}, platforms: [linux/{NATIVE}]}}]"),
    );

    sandbox
        .run(&format!("verify {candidate} --as {name}:{VERSION}"))
        .clean();
    let promote = format!(
        "promote {candidate} --to {name}:{VERSION} --chart-to oci://{}/charts/stand-in",
        registry.host
    );
    sandbox
        .run(&promote)
        .doubts("promote.evidence", &["no evidence"]);
    let proved = sandbox.run(&format!(
        "prove {candidate} --as {name}:{VERSION} --baseline {earlier} \
         --baseline-chart {earlier_chart} --output json=proof.json"
    ));
    proved
        .clean()
        .has("passed", "proof.baseline", &["the deletion alone"])
        .has("passed", "proof.cleanup", &["removed"]);
    eprintln!("{}", proved.report["proofs"][0]["timing"]);
    let baseline = &proved.report["proofs"][0]["baseline"];
    let place = baseline["failedAt"]["number"].as_u64().unwrap() as usize - 1;
    assert_eq!(baseline["timeline"]["steps"][place]["outcome"], "failed");
    assert!(sandbox.path(baseline["folder"].as_str().unwrap()).is_dir());
    assert_gone(
        &sandbox,
        proved.report["proofs"][0]["cluster"]["name"]
            .as_str()
            .unwrap(),
    );
    assert_eq!(registry.digest("stand-in:1.4.0"), None);
    sandbox
        .run(&format!("{promote} --evidence proof.json"))
        .clean();
    assert_eq!(
        registry.digest("stand-in:1.4.0").as_deref(),
        proved.report["subject"]["digest"].as_str()
    );
    sandbox
        .run(&format!(
            "verify {name}:{VERSION} --chart oci://{}/charts/stand-in:{VERSION}",
            registry.host
        ))
        .clean();
}

/// The other chart becomes ready only if the other image was loaded.
fn every_set_up_step(sandbox: &Sandbox) -> &'static str {
    let manifest =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: downloaded, namespace: extra}}";
    let server = serve(move |_| reply(200, manifest));
    release(&[stand_in().label("other", "image")]).write(&sandbox.path("other"));
    sandbox.write("other.tgz", chart_of("example.com/other").archive());
    let scenario = format!(
        "schema: relproof.scenario/v1
name: set-up
setup:
  - namespace: extra
  - download: {{url: 'http://{}/a.yaml', sha256: '{}'}}
  - image: {{reference: 'oci:other', as: 'example.com/other:{VERSION}'}}
  - chart: {{reference: other.tgz, namespace: extra}}
objects:
  map: {{apiVersion: v1, kind: ConfigMap, namespace: extra, name: downloaded}}
  other: {{apiVersion: apps/v1, kind: Deployment, namespace: extra, name: app}}
steps:
  - eventually: {{object: map}}
  - always: {{object: other, match: {{status: {{readyReplicas: 1}}}}, for: 10ms}}",
        server.host,
        &sha256(manifest.as_bytes())[7..]
    );
    sandbox.write("set-up.yaml", scenario);
    "set-up.yaml"
}

#[test]
#[ignore = "needs Docker, kind, helm and git"]
fn a_local_build_is_proved_but_not_authoritative_and_a_stopped_run_leaves_nothing() {
    let sandbox = sandbox();
    sandbox
        .write("context/files.tar", tar(&stand_in_files()))
        .write(
            "context/Dockerfile",
            "FROM scratch\nADD files.tar /\nENTRYPOINT [\"/manager\"]\n",
        );
    sandbox.tool(
        "sh -c 'cd context && git init -q && git add Dockerfile && git commit -qm first \
         && echo files.tar >.git/info/exclude'",
    );
    let command = format!(
        "prove --build context --chart {}",
        project("tests/stand-in/chart")
    );
    let built = sandbox.run(&format!(
        "{command} --settle 1s --scenario {}",
        every_set_up_step(&sandbox)
    ));
    let proof = &built.clean().report["proofs"][0];
    assert_eq!(
        (&proof["authoritative"], &proof["gitTree"]),
        (
            &json!(false),
            &json!(sandbox.tool("git -C context rev-parse HEAD^{tree}"))
        )
    );

    for (signal, moment) in [
        ("INT", "creating the cluster"),
        ("TERM", "roll-out"),
        ("KILL", "loading the image"),
    ] {
        let mut child = sandbox
            .command(&format!("relproof {command} --settle 5m --format json"))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut lines, mut cluster) = (
            BufReader::new(child.stderr.take().unwrap())
                .lines()
                .map(Result::unwrap),
            String::new(),
        );
        let reached = lines.any(|line| {
            cluster.extend(line.strip_prefix("relproof: creating the cluster "));
            line.contains(moment)
        });
        assert!(reached && sandbox.tool("relproof clean").contains("still going"));
        std::thread::sleep(Duration::from_millis(if signal == "INT" { 700 } else { 0 }));
        sandbox.tool(&format!("kill -{signal} {}", child.id()));
        let ran = Ran::of(child.wait_with_output().unwrap());
        if signal == "KILL" {
            assert!(
                sandbox
                    .tool("relproof clean")
                    .contains(&format!("removed {cluster}"))
            );
            assert_eq!(
                sandbox.tool(&format!("docker ps --all --quiet --filter name={cluster}")),
                ""
            );
        } else {
            assert!(
                ran.exits(2)
                    .has("passed", "proof.cleanup", &["removed"])
                    .stdout
                    .contains(&format!("interrupted by SIG{signal}"))
            );
            assert_gone(&sandbox, &cluster);
        }
    }
    sandbox.attempt(&format!(
        "docker rmi {}",
        proof["imageId"].as_str().unwrap()
    ));
}

#[test]
#[ignore = "needs Docker, kind and helm"]
fn two_images_are_proved_together_and_promoted_on_that_evidence() {
    let project = new_project();
    // An init container has to end, so the companion holds another program than the main image.
    let program = std::fs::read("/bin/true").unwrap();
    let files = [libraries_of("/bin/true"), vec![file("manager", program)]].concat();
    let setup = |build: &str| [image(NATIVE, &[layer(&files)]).label("build", build)];
    let containers = json!({
        "initContainers": [{"name": "setup", "image": "HOST/setup:1.4.0"}],
        "containers": [{"name": "manager", "image": "HOST/app:1.4.0"}],
    });
    project.sandbox.write(
        "app.tgz",
        chart(serde_json::from_str(&project.fill(&containers.to_string())).unwrap()).archive(),
    );
    project
        .push("app:rc", &[servant(VERSION)])
        .push("setup:rc", &setup("first"))
        .policy("companions: [image: HOST/setup]\nchart: {reference: app.tgz}\nproofs: {require: [scenario: quick.yaml]}");
    project.sandbox.write(
        "quick.yaml",
        "schema: relproof.scenario/v1\nname: quick\ninstall: {settle: 1s}",
    );

    // The node cannot reach the registry, so only what was loaded can run.
    let proved = project.run("prove HOST/app:rc --as HOST/app:1.4.0 --output json=proof.json");
    proved
        .clean()
        .has("passed", "proof.image", &["/app", "manager of"])
        .has("passed", "proof.image", &["/setup", "setup of"]);
    assert_gone(
        &project.sandbox,
        proved.report["proofs"][0]["cluster"]["name"]
            .as_str()
            .unwrap(),
    );

    let promote = "promote HOST/app:rc --to HOST/app:1.4.0 --evidence proof.json";
    project
        .push("setup:rc", &setup("second"))
        .run(promote)
        .doubts("promote.evidence", &["/setup"]);
    project
        .push("setup:rc", &setup("first"))
        .run(promote)
        .clean();
    assert_eq!(project.written(), ["setup:1.4.0", "app:1.4.0"]);
}

#[test]
#[ignore = "needs Docker, kind and helm"]
fn an_image_that_is_named_by_digest_alone_runs_and_is_failed_for_what_it_is_denied() {
    let project = new_project();
    let digest = project
        .registry
        .storage
        .push("app", "rc", &release(&[stand_in()]));
    let chart = crate::support::project("tests/stand-in/chart");
    let manifests = project
        .sandbox
        .tool(&format!("helm template app {chart} --set role=view"));
    let pinned = project.fill(&format!("HOST/app@{digest}"));
    project.sandbox.write(
        "install.yaml",
        manifests.replace("example.com/stand-in:1.4.0", &pinned),
    );
    project
        .run(&format!("prove {pinned} --manifests install.yaml --settle 3s"))
        .has("passed", "proof.image", &["manager"])
        .fails(
            "proof.permissions",
            &["default/app", "{apiGroups: [\"gateway.networking.k8s.io\"], resources: [gateways], verbs: [watch]}"],
        );
}
