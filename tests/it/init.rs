//! A policy that `init` writes accepts the release that it came from, and the next.

use crate::support::*;

#[test]
fn init_writes_a_policy_that_accepts_its_release_and_holds_the_next_to_it() {
    let source = "https://example.com/a\"b\n#c";
    let labelled =
        |architecture| sound(architecture).label("org.opencontainers.image.source", source);
    let (mut app, sandbox) = (release(&[labelled("amd64"), labelled("arm64")]), sandbox());
    app.publish("1.5.0", &[sound("amd64").label(VERSION_LABEL, "1.5.0")]);
    let host = registry(app, |_, answer| answer).host;
    sandbox.tool(&format!("relproof init {host}/app:{VERSION}"));
    sandbox
        .run(&format!("verify {host}/app:{VERSION}"))
        .clean()
        .has("passed", "labels.required", &[]);
    sandbox
        .run(&format!("verify {host}/app:1.5.0"))
        .fails("index.platforms", &["linux/arm64"])
        .fails("labels.required", &["image.source is missing"]);
    let written = sandbox.read("relproof.yaml");
    sandbox
        .attempt(&format!("relproof init {host}/app:1.5.0"))
        .refuses(&["relproof.yaml", "exists"]);
    assert_eq!(sandbox.read("relproof.yaml"), written);
}

const BOTH: [&str; 2] = [VERSION, "1.5.0"];

impl Project {
    fn init(&self, options: &str) -> String {
        self.init_from(VERSION, options)
    }

    fn init_from(&self, tag: &str, options: &str) -> String {
        self.sandbox
            .tool(&self.fill(&format!("relproof init HOST/app:{tag} {options}")));
        self.sandbox.read("relproof.yaml")
    }

    fn accepts_both(&self) -> [Ran; 2] {
        BOTH.map(|version| {
            let ran = self.run(&format!("verify HOST/app:{version}"));
            ran.clean();
            ran
        })
    }
}

#[test]
fn labels_that_are_inherited_absent_or_of_one_release_are_not_insisted_on() {
    for (label, base) in [("24.04", "ubuntu"), ("9.4", ""), ("", "")] {
        let project = new_project();
        for version in BOTH {
            let images = labelled(
                part_of(version, label),
                "org.opencontainers.image.ref.name",
                base,
            );
            let source = format!("https://example.com/app/tree/v{version}");
            project.push(
                &format!("app:{version}"),
                &labelled(images, "org.opencontainers.image.source", &source),
            );
        }
        project.init("");
        project.accepts_both()[1].has("passed", "labels.required", &[]);
    }
}

#[test]
#[ignore = "needs helm"]
fn a_chart_with_a_version_of_its_own_is_not_pinned_and_its_siblings_are_companions() {
    for (kept, first_chart) in [
        ("registry", "40.0.0"),
        ("registry", VERSION),
        ("classic", "40.0.0"),
    ] {
        let project = new_project();
        let images = ["app:APP", "webhook:APP", "tool:7.0.0"].map(|image| {
            json!({"name": "main", "image": project.fill(&format!("HOST/{image}")).replace("APP", "{{ .Chart.AppVersion }}")})
        });
        let mut charts = Vec::new();
        for (version, own) in BOTH.into_iter().zip([first_chart, "41.2.0"]) {
            for name in ["app", "webhook"] {
                project.push(&format!("{name}:{version}"), &part_of(name, version));
            }
            let chart = chart(json!({"containers": images}))
                .set("version", own)
                .set("appVersion", version);
            let mut repository = Repository::default();
            repository.push_chart(own, &chart);
            project
                .registry
                .storage
                .push("charts/app", own, &repository);
            charts.push(chart);
        }
        project.push("tool:7.0.0", &part("tool"));
        let classic = serve(classic_repository(&charts, &|_| {}));
        let policy = project.init(&match kept {
            "registry" => format!("--chart oci://HOST/charts/app:{first_chart}"),
            _ => format!(
                "--chart app:40.0.0 --chart-repo http://{}/charts",
                classic.host
            ),
        });
        assert!(
            policy.contains("/webhook") && !policy.contains("/tool"),
            "{policy}"
        );
        assert_eq!(
            project.accepts_both()[1].report["subject"]["chart"]["version"],
            "41.2.0"
        );
        project.run("audit HOST/app").exits(0);
    }
}

#[test]
fn manifests_and_given_companions_are_named_for_any_version() {
    let project = new_project();
    for version in BOTH {
        project.push(&format!("app:{version}"), &part_of("app", version));
        project.push(&format!("cli:{version}"), &part_of("cli", version)[..1]);
        project.sandbox.write(
            &format!("release-{}/v{version}/install.yaml", &version[..3]),
            project.fill(&pod_of(&format!("HOST/app:{version}"))),
        );
    }
    project.push("tool:7.0.0", &part_of("tool", "7.0.0"));
    let policy = project.init(
        "--manifests release-1.4/v1.4.0/install.yaml --with HOST/cli:1.4.0 --with HOST/tool:7.0.0",
    );
    assert!(policy.contains("tool:7.0.0 is left out"), "{policy}");
    project.accepts_both()[1]
        .has("passed", "workload.image", &["v1.5.0/install.yaml"])
        .has("passed", "index.read", &["cli:1.5.0"]);
}

#[test]
fn no_secret_gets_into_the_draft() {
    let project = new_project();
    let source = "https://me:hunter2@example.com/app.git";
    project.push(
        "app:1.4.0",
        &labelled(part("app"), "org.opencontainers.image.source", source),
    );
    let manifests = project.fill(&pod_of("HOST/app:1.4.0"));
    let assets = serve(move |request| {
        if request.path.ends_with("hunter2") {
            reply(200, &manifests)
        } else {
            reply(404, "")
        }
    });
    let policy = project.init(&format!(
        "--manifests http://{}/1.4.0.yaml?token=hunter2",
        assets.host
    ));
    assert!(
        !policy.contains("hunter2") && policy.contains("a login or a query"),
        "{policy}"
    );
    project.run("verify HOST/app:1.4.0").clean();
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_needs_values_and_has_no_real_app_version_is_accepted() {
    let project = new_project();
    let image =
        project.fill("HOST/app:{{ .Chart.Version }}{{ required `give it` .Values.suffix | trim }}");
    for version in BOTH {
        project.push(&format!("app:{version}"), &part_of("app", version));
        let chart = chart(json!({"containers": [{"name": "main", "image": image}]}));
        let mut repository = Repository::default();
        repository.push_chart(
            version,
            &chart.set("version", version).set("appVersion", "1.16.0"),
        );
        project
            .registry
            .storage
            .push("charts/app", version, &repository);
    }
    project.sandbox.write("ci.yaml", "suffix: ' '");
    project.init("--chart oci://HOST/charts/app:1.4.0 --values ci.yaml");
    project.accepts_both()[1].has("passed", "workload.image", &["app:1.5.0"]);
}

#[test]
fn a_companion_may_have_the_tag_that_the_image_is_published_under() {
    let project = new_project();
    project
        .push("app:rc", &part("app"))
        .push("webhook:1.4.0", &part("webhook"));
    let policy = project.init_from("rc", "--as HOST/app:1.4.0 --with HOST/webhook:1.4.0");
    assert!(
        !policy.contains("left out") && policy.contains("/webhook"),
        "{policy}"
    );
}

#[test]
fn a_licence_is_no_series() {
    let project = new_project();
    project.push(
        "app:2.0.0",
        &labelled(
            part_of("app", "2.0.0"),
            "org.opencontainers.image.licenses",
            "Apache-2.0",
        ),
    );
    let policy = project.init_from("2.0.0", "");
    assert!(policy.contains("Apache-2.0"), "{policy}");
}

/// The working folder becomes a clone with the tag v1.4.0, a chart and a faulty Dockerfile. Gives
/// the tag's commit.
fn clone_into(project: &Project) -> String {
    let sandbox = &project.sandbox;
    let dockerfile =
        "FROM golang AS build\nARG TARGETARCH=amd64\nRUN GOARCH=$TARGETARCH go build\n";
    sandbox
        .write("origin/build/Dockerfile", dockerfile)
        .write("origin/vendor/other/Dockerfile", "FROM scratch");
    for (folder, chart) in [
        ("a-database", chart_of("example.com/database")),
        ("operator", chart_of(&project.fill("HOST/app"))),
    ] {
        sandbox.write(
            &format!("origin/deploy/{folder}/Chart.yaml"),
            chart.metadata.to_string(),
        );
        sandbox.write(
            &format!("origin/deploy/{folder}/templates/app.yaml"),
            &chart.files[0].1,
        );
    }
    let steps = "cd origin; git init -qb trunk; git add .; git commit -qm one; git tag v1.4.0; cd ..
        mv origin .origin; git clone -q .origin .clone; mv .clone/* .clone/.git .; git rev-parse HEAD";
    sandbox.write("steps", steps).tool("sh -e steps")
}

#[test]
#[ignore = "needs helm"]
fn in_a_clone_it_finds_the_chart_the_dockerfile_and_the_remote() {
    let project = new_project();
    let commit = clone_into(&project);
    project.push("app:1.4.0", &labelled(part("app"), REVISION_LABEL, &commit));
    project.sandbox.write("policies/README", "");
    project
        .sandbox
        .tool(&project.fill("relproof init HOST/app:1.4.0 --policy policies/app.yaml"));
    let policy = project.sandbox.read("policies/app.yaml");
    assert!(
        policy.contains("\n  dockerfile: \"build/Dockerfile\"") && policy.contains(".origin"),
        "{policy}"
    );
    project
        .run("verify HOST/app:1.4.0")
        .clean()
        .has("passed", "git.branch", &["trunk"])
        .has("passed", "chart.published", &["deploy/operator"]);

    // The clone has moved on, and its chart and tags are not this release's.
    project.push("app:1.3.0", &part_of("app", "1.3.0"));
    let audit = project.run("audit HOST/app");
    assert!(
        audit.stdout.contains("git.tag") && !audit.stdout.contains("chart.app-version"),
        "{}",
        audit.stdout
    );
    project
        .sandbox
        .tool(&project.fill("relproof init HOST/app:1.3.0"));
    assert!(
        project
            .sandbox
            .read("relproof.yaml")
            .contains("#   reference: \"deploy/operator\"")
    );
    project
        .run("verify HOST/app:1.3.0 --policy relproof.yaml")
        .clean();
}

#[test]
fn in_a_clone_verify_finds_the_dockerfile_as_it_was_at_the_release() {
    let project = new_project();
    let commit = clone_into(&project);
    project.push("app:1.4.0", &broken_part("app"));
    let verify = || project.run("verify HOST/app:1.4.0");
    verify().fails(
        "binary.architecture",
        &["build/Dockerfile (as it is in this clone), line 2"],
    );

    project.sandbox.write("build/Dockerfile", "FROM scratch");
    project.push(
        "app:1.4.0",
        &labelled(broken_part("app"), REVISION_LABEL, &commit),
    );
    verify().fails(
        "binary.architecture",
        &[&format!("build/Dockerfile (at {}", &commit[..7]), "line 2"],
    );
}
