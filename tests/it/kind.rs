//! Proofs in real Kind clusters, against the stand-in controller. Run at most two at a time.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use crate::support::*;

const NAME: &str = "example.com/stand-in";

/// The stand-in as `cargo test` built it, with the libraries that it needs.
fn stand_in_files() -> Vec<Entry> {
    let path = std::path::Path::new(RELPROOF)
        .with_file_name("examples")
        .join("stand-in");
    let program = std::fs::read(&path).expect("this test needs `cargo build --example stand-in`");
    [
        libraries_of(path.to_str().unwrap()),
        vec![file("manager", program)],
    ]
    .concat()
}

fn stand_in() -> Image {
    static LAYER: std::sync::LazyLock<Layer> =
        std::sync::LazyLock::new(|| layer(&stand_in_files()));
    image(NATIVE, std::slice::from_ref(&LAYER))
}

/// A cluster that a sound run left up, for planted defects to share.
struct Shared {
    sandbox: Sandbox,
    cluster: String,
    kubeconfig: String,
    command: String,
}

impl Shared {
    fn start(scenario: &str, images: &[Image]) -> (Self, Ran) {
        let sandbox = sandbox();
        release(images).write(&sandbox.path("image"));
        let command = format!(
            "prove oci:image:{VERSION} --as {NAME}:{VERSION} --chart {}",
            project("tests/stand-in/chart")
        );
        let ran = sandbox.run(&format!(
            "{command} --keep --scenario {}",
            project(scenario)
        ));
        let field = |name: &str| {
            ran.report["proofs"][0]["cluster"][name]
                .as_str()
                .unwrap_or_else(|| panic!("{}", ran.summary()))
                .to_owned()
        };
        (
            Self {
                cluster: field("name"),
                kubeconfig: field("kubeconfig"),
                sandbox,
                command,
            },
            ran,
        )
    }

    fn tool(&self, line: &str) -> String {
        self.sandbox
            .tool(&format!("{line} --kubeconfig {}", self.kubeconfig))
    }

    /// helm 4's own wait fails now and then.
    fn uninstall(&self, release: &str) {
        self.tool(&format!("helm uninstall {release}"));
        let pods = "kubectl get pods --selector app=stand-in --all-namespaces --output name";
        for _ in 0..300 {
            if self.tool(pods).is_empty() {
                return;
            }
            std::thread::sleep(Duration::from_millis(200));
        }
        panic!("the pods of {release} are still there");
    }

    fn prove(&self, options: &str) -> Ran {
        self.sandbox.run(&format!(
            "{} --kubeconfig {} {options}",
            self.command, self.kubeconfig
        ))
    }

    fn install(&self, scenario: &str, values: &str) -> Ran {
        self.sandbox.write("values.yaml", values);
        self.prove(&format!(
            "--install --scenario {scenario} --values values.yaml"
        ))
    }

    /// Each defect, and the check and the words of the one failure that it must cause.
    fn catches(&self, scenario: &str, defects: &[(&str, &str, &[&str])]) {
        for (defect, check, words) in defects {
            self.catches_one(scenario, defect, check, words);
        }
    }

    fn catches_one(&self, scenario: &str, defect: &str, check: &str, words: &[&str]) -> Ran {
        // What the last controller made is not relproof's to remove, and garbage collection may
        // lag.
        self.tool(
            "kubectl delete gateways,dnsrecordsets,endpointrecordsets --all --all-namespaces",
        );
        let ran = self.install(&project(scenario), &format!("defect: {defect}"));
        eprintln!(
            "{defect}: {:#}",
            ran.report["proofs"][0]["diagnostics"]["timeline"]
        );
        ran.fails(check, words).has("passed", "proof.cleanup", &[]);
        assert_eq!(
            ran.notable()
                .iter()
                .filter(|result| result["check"].as_str().unwrap().starts_with("proof."))
                .count(),
            1,
            "{}",
            ran.summary()
        );
        ran
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let cleaned = self.sandbox.attempt("relproof clean");
        if !std::thread::panicking() {
            assert!(
                cleaned
                    .stdout
                    .contains(&format!("removed {}", self.cluster)),
                "{}{}",
                cleaned.stdout,
                cleaned.stderr
            );
            assert_gone(&self.sandbox, &self.cluster);
        }
    }
}

fn assert_gone(sandbox: &Sandbox, cluster: &str) {
    assert_eq!(
        sandbox.tool(&format!("docker ps --all --quiet --filter name={cluster}")),
        ""
    );
    assert_eq!(sandbox.leftovers(), Vec::<std::path::PathBuf>::new());
    assert!(!sandbox.path(".kube/config").exists());
}

#[test]
#[ignore = "needs Docker, kind, helm and kubectl"]
fn the_dns_api_scenario_passes_the_sound_controller_and_catches_each_defect() {
    const SCENARIO: &str = "policies/scenarios/dns-api.yaml";
    let (shared, sound) = Shared::start(SCENARIO, &[stand_in(), holding(FOREIGN, elf(NATIVE))]);
    // As in the incident: rejected for the other platform, with this one's proof reported all the
    // same.
    sound
        .fails("binary.architecture", &[FOREIGN])
        .has("passed", "proof.scenario", &[NATIVE])
        .has("passed", "proof.image", &["manager"]);
    let proof = &sound.report["proofs"][0];
    assert_eq!(
        (&proof["verdict"], &proof["onlyInspected"]),
        (&json!("accepted"), &json!([format!("linux/{FOREIGN}")]))
    );

    shared.prove("--namespace dns-api-system --settle 1s").has(
        "passed",
        "proof.image",
        &["manager"],
    );
    shared
        .prove("--settle 1s")
        .has("failed", "proof.image", &["no container runs"]);
    shared
        .install(&project(SCENARIO), "")
        .has("unknown", "proof.install", &["already has"]);
    shared.tool("kubectl get deployment dns-api --namespace dns-api-system");
    shared.tool("kubectl delete gateways,httproutes --all");
    shared.uninstall("dns-api --namespace dns-api-system");

    shared.catches(
        SCENARIO,
        &[
            (
                "watches-only-parents",
                "proof.scenario",
                &[
                    "the deletion alone brings the intent back",
                    "no such object",
                ],
            ),
            (
                "touches-parents",
                "proof.scenario",
                &["the parents stay untouched", "example.com/nudged"],
            ),
            (
                "needless-rewrites",
                "proof.scenario",
                &["its resourceVersion stays put", "example.com/synced"],
            ),
            (
                "ignores-new-address",
                "proof.scenario",
                &["a new address reaches it", "192.0.2.20", "192.0.2.10"],
            ),
            (
                "ignores-withdrawal",
                "proof.scenario",
                &["the withdrawal removes it"],
            ),
            ("late-crash", "proof.restarts", &["exit status 101"]),
            ("crash-at-start", "proof.restarts", &["exit status 1"]),
        ],
    );

    shared.sandbox.write(
        "other.tar",
        docker_archive(
            &stand_in().label("other", "build"),
            &format!("{NAME}:1.3.0"),
        ),
    );
    shared.sandbox.tool(&format!(
        "kind load image-archive other.tar --name {}",
        shared.cluster
    ));
    // The look-up of that tag would leave loopback.
    shared.sandbox.policy(NAME, "checks: {workload.*: off}");
    shared
        .install(&project(SCENARIO), "image: {tag: 1.3.0}")
        .has(
            "failed",
            "proof.image",
            &["1.3.0", "not the verified image"],
        );
    assert_eq!(
        shared.tool(
            "kubectl get deployments,endpointrecordsets --namespace dns-api-system --output name"
        ),
        ""
    );
}

#[test]
#[ignore = "needs Docker, kind, helm and kubectl"]
fn the_network_services_scenario_passes_the_sound_controller_and_catches_each_defect() {
    const SCENARIO: &str = "policies/scenarios/network-services-operator.yaml";
    let (shared, sound) = Shared::start(SCENARIO, &[stand_in()]);
    sound.clean().has("passed", "proof.scenario", &[]);
    shared.uninstall("stand-in");
    shared.tool("kubectl delete httpproxies,gateways,domains,dnszones,dnsrecordsets --all");
    shared.catches(
        SCENARIO,
        &[
            (
                "wait-is-failure",
                "proof.scenario",
                &["no DNSRecordFailed while the zone settles"],
            ),
            (
                "pending-warns",
                "proof.scenario",
                &["no DNSRecordFailed while the zone settles"],
            ),
            (
                "brief-false-failure",
                "proof.scenario",
                &["Pending at every moment", "PartialFailure"],
            ),
            (
                "customer-wait-is-pending",
                "proof.scenario",
                &["the Gateway says PartialFailure", "False, Pending"],
            ),
            (
                "no-event",
                "proof.scenario",
                &["waiting on a registrar warns once", "0 times"],
            ),
            (
                "pending-hides-failure",
                "proof.scenario",
                &["one pending and one failed"],
            ),
            (
                "stale-condition",
                "proof.scenario",
                &["the condition is absent", "PartialFailure"],
            ),
        ],
    );
    let words = ["waiting on a registrar warns once", " times"];
    let repeated = shared.catches_one(SCENARIO, "repeats-event", "proof.scenario", &words);
    let notable = repeated.notable();
    let failure = notable
        .iter()
        .find(|result| result["check"] == "proof.scenario");
    assert_eq!(failure.unwrap()["expected"], "1 time");
    plain_and_kustomize_manifests_install_too(&shared);
    a_charts_objects_are_waited_for_whatever_helm_says(&shared);
    nothing_passes_by_accident(&shared);
    no_secret_reaches_the_diagnostics(&shared);
    a_broken_watch_resumes_with_no_gap(&shared);
}

fn scenario(shared: &Shared, body: &str) -> &'static str {
    let objects = "objects:
  map: {apiVersion: v1, kind: ConfigMap, name: probe}
  typo: {apiVersion: v1, kind: ConfigMapp}
  key: {apiVersion: v1, kind: Secret, name: key}";
    shared.sandbox.write(
        "scenario.yaml",
        format!("schema: relproof.scenario/v1\nname: test\nwithin: 1s\n{objects}\n{body}"),
    );
    "scenario.yaml"
}

fn plain_and_kustomize_manifests_install_too(shared: &Shared) {
    let manifests = shared.sandbox.tool(&format!(
        "helm template plain {}",
        project("tests/stand-in/chart")
    ));
    shared
        .sandbox
        .write("bundle/base/all.yaml", manifests)
        .write("bundle/base/kustomization.yaml", "resources: [all.yaml]");
    let command = format!(
        "prove oci:image --as {NAME}:{VERSION} --kubeconfig {} --install",
        shared.kubeconfig
    );
    for source in [
        "--manifests bundle/base/all.yaml",
        "--kustomize bundle --overlay base",
    ] {
        shared
            .sandbox
            .run(&format!("{command} {source} --settle 0s"))
            .clean()
            .has("passed", "proof.ready", &["Deployment/plain"]);
    }
    let late = shared.sandbox.run(&format!(
        "{command} --manifests bundle/base/all.yaml --settle 5m --timeout 8s"
    ));
    assert!(
        late.exits(2)
            .has("passed", "proof.cleanup", &[])
            .stdout
            .contains("timed out after 8s")
    );
    assert_eq!(shared.tool("kubectl get deployments --output name"), "");
}

fn a_charts_objects_are_waited_for_whatever_helm_says(shared: &Shared) {
    let real_helm = shared.sandbox.tool("sh -c 'command -v helm'");
    let helm_whose_wait_ends_early = format!(
        r#"case "$*" in
  *uninstall*--wait*) {real_helm} $(echo "$@" | sed 's/--wait//'); echo 'Error: still exists' >&2; exit 1 ;;
  *) exec {real_helm} "$@" ;;
esac"#
    );
    let map = |metadata: &str| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {metadata}");
    shared
        .sandbox
        .script("bin/helm", &helm_whose_wait_ends_early)
        .write(
            "slow/Chart.yaml",
            "{apiVersion: v2, name: slow, version: 1.0.0}",
        )
        .write(
            "slow/templates/held.yaml",
            map("{name: held, finalizers: [example.com/hold]}"),
        )
        .write(
            "slow/templates/kept.yaml",
            map("{name: kept, annotations: {helm.sh/resource-policy: keep}}"),
        );
    let scenario = scenario(
        shared,
        "setup: [chart: {reference: slow}]\ninstall: {settle: 0s}",
    );
    let deleted_at = "kubectl get configmap held --ignore-not-found \
                      --output jsonpath={.metadata.deletionTimestamp}";

    std::thread::scope(|scope| {
        let proving = scope.spawn(|| shared.install(scenario, ""));
        while shared.tool(deleted_at).is_empty() && !proving.is_finished() {
            std::thread::sleep(Duration::from_millis(200));
        }
        std::thread::sleep(Duration::from_secs(3));
        assert!(
            !proving.is_finished(),
            "{}",
            proving.join().unwrap().summary()
        );
        shared.tool(r#"kubectl patch configmap held --patch '{"metadata":{"finalizers":null}}'"#);
        let ran = proving.join().unwrap();
        ran.clean().has("passed", "proof.cleanup", &[]);
    });
    shared.tool("kubectl delete configmap kept");
    std::fs::remove_file(shared.sandbox.path("bin/helm")).unwrap();
}

fn nothing_passes_by_accident(shared: &Shared) {
    shared
        .install(
            scenario(shared, "install: {readyWithin: 4s}"),
            "defect: never-ready",
        )
        .fails("proof.ready", &["Deployment/stand-in"]);
    shared.tool(&format!(
        "helm install stand-in {} --wait",
        project("tests/stand-in/chart")
    ));
    let check = |steps: &str| {
        shared.prove(&format!(
            "--settle 0s --scenario {}",
            scenario(shared, &format!("steps:\n{steps}"))
        ))
    };
    check("- never: {object: typo, match: {data: {a: b}}, for: 10ms}")
        .doubts("proof.scenario", &["did you mean `ConfigMap`"]);
    check("- never: {object: map, match: {data: {a: b}}, for: 10ms}")
        .doubts("proof.scenario", &["selects nothing"]);
    check("- never: {object: map, event: {reason: Any}, for: 10ms}")
        .doubts("proof.scenario", &["selects nothing"]);
    check("- gone: {object: map}").doubts("proof.scenario", &["selects nothing"]);
    check("- always: {object: map, noCondition: Any, for: 10ms}")
        .fails("proof.scenario", &["no such object"]);
    let stale = "- apply: {object: map, with: {data: {a: old}}}\n\
        - patch: {object: map, with: {data: {a: new}}}\n\
        - eventually: {object: map, match: {data: {a: old}}}";
    check(stale).fails("proof.scenario", &["step 3"]);
    check("- run: {command: [kubectl, get, configmap, probe]}")
        .fails("proof.scenario", &["NotFound"]);
    check(
        "- apply: {object: map}\n- run: {command: [kubectl, get, configmap, probe]}\n\
         - delete: {object: map}\n- gone: {object: map}",
    )
    .clean();
}

fn a_broken_watch_resumes_with_no_gap(shared: &Shared) {
    // Writes a brief state straight to the API server while relproof's own connections, through a
    // relay, are cut.
    let relay = crate::relay::Relay::to(&shared.kubeconfig, &shared.sandbox);
    let direct = format!("kubectl --kubeconfig {}", shared.kubeconfig);
    let blip = format!(
        "touch cut; sleep 1; {direct} label configmap probe bad=yes; \
         {direct} label configmap probe bad-; rm cut"
    );
    let steps = format!(
        "steps:
- apply: {{object: map}}
- never:
    object: map
    match: {{metadata: {{labels: {{bad: 'yes'}}}}}}
    during: [run: {{command: [sh, -c, '{blip}']}}]"
    );
    let ran = shared.sandbox.run(&format!(
        "{} --kubeconfig relayed --settle 0s --scenario {}",
        shared.command,
        scenario(shared, &steps)
    ));
    assert!(relay.has_cut());
    ran.fails("proof.scenario", &["must never be in"]);
}

fn no_secret_reaches_the_diagnostics(shared: &Shared) {
    shared.uninstall("stand-in");
    shared.sandbox.write(
        "secret.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: key}, \
         stringData: {password: hunter2-first}}",
    );
    let body = "setup: [file: secret.yaml]\nsteps:\n\
        - patch: {object: key, with: {stringData: {password: hunter2-second}}}\n\
        - eventually: {object: key, match: {data: {password: b3RoZXI=}}}";
    let ran = shared.install(scenario(shared, body), "defect: logs-secrets");
    let diagnostics =
        &ran.fails("proof.scenario", &["(hidden)"]).report["proofs"][0]["diagnostics"];
    let files = shared.sandbox.tool(&format!(
        "sh -c 'cat {}/*'",
        diagnostics["folder"].as_str().unwrap()
    ));
    for text in [&ran.stdout, &files] {
        assert!(
            text.contains("the stand-in has started") && text.contains("Secret/key"),
            "{text}"
        );
        assert!(
            !text.contains("hunter2") && !text.contains("aHVudGVyMi"),
            "{text}"
        );
    }
    shared.tool(&format!(
        "helm install stand-in {} --wait",
        project("tests/stand-in/chart")
    ));
}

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
