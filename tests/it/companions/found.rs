//! Images that are read because the release's packages deploy them.

use crate::support::*;

const VERIFY: &str = "verify HOST/app:1.4.0 --manifests install.yaml";
const ALONE: &str = "verify --manifests install.yaml";

/// `other` is pushed as `reference`, and deployed beside the main image.
fn deploying(reference: &str, other: &[Image]) -> Project {
    let project = new_project();
    project
        .push("app:1.4.0", &part("app"))
        .push(reference, other);
    project.manifests(&[
        pod_of("HOST/app:1.4.0"),
        pod_of(&format!("HOST/{reference}")),
    ]);
    project
}

#[test]
fn an_image_under_the_releases_own_tag_has_its_bytes_checked() {
    let words = ["/webhook", "linux/arm64", "x86-64"];
    for tag in [VERSION, "v1.4.0"] {
        deploying(&format!("webhook:{tag}"), &broken_part("webhook"))
            .run(VERIFY)
            .fails("binary.architecture", &words);
    }
    let project = deploying("webhook:1.4.0", &broken_part("webhook"));
    project
        .policy("")
        .run(VERIFY)
        .fails("binary.architecture", &words);
    let solver = pod(
        "app",
        json!({"image": "HOST/app:1.4.0", "args": ["--solver=HOST/webhook:1.4.0"]}),
    );
    project
        .manifests(std::slice::from_ref(&solver))
        .run(VERIFY)
        .fails("binary.architecture", &words);
    project
        .manifests(&[solver.replace("webhook", "absent")])
        .run(VERIFY)
        .fails("workload.other-images", &["absent:1.4.0"]);
}

#[test]
fn its_labels_only_warn_and_it_must_still_cover_the_platforms() {
    let other_commit = labelled(part_of("webhook", "1.3.0"), REVISION_LABEL, "1234567");
    deploying("webhook:1.4.0", &other_commit)
        .run(&format!(
            "{VERIFY} --revision {COMMIT} --expect-version {VERSION}"
        ))
        .warns("labels.revision", &["/webhook"])
        .warns("labels.version", &["/webhook"])
        .warns("labels.companions", &["/webhook"]);
    deploying("webhook:1.4.0", &part("webhook")[..1])
        .run(VERIFY)
        .fails("workload.other-images", &["linux/arm64"]);
}

#[test]
fn every_other_image_is_listed_as_not_inspected() {
    let ran = deploying("tool:7.0.0", &broken_part("tool")).run(VERIFY);
    assert!(
        ran.clean()
            .not_verified()
            .contains("not inspected: 127.0.0.1")
    );
    assert!(ran.not_verified().contains("/tool:7.0.0") && !ran.not_verified().contains("/app"));

    let listed = deploying("tool:1.4.0", &broken_part("tool"));
    let ran = listed.policy("companions: []").run(VERIFY);
    assert!(ran.clean().not_verified().contains("/tool:1.4.0"));

    let elsewhere = writable();
    elsewhere
        .storage
        .push("tool", VERSION, &release(&broken_part("tool")));
    let pods = [
        pod_of("HOST/app:1.4.0"),
        pod_of(&format!("{}/tool:{VERSION}", elsewhere.host)),
    ];
    assert!(
        listed
            .policy("")
            .manifests(&pods)
            .run(VERIFY)
            .clean()
            .not_verified()
            .contains(&elsewhere.host)
    );
}

#[test]
fn what_nobody_asked_for_leaves_no_run_incomplete() {
    let project = project_at(writable_with(|request, storage| {
        if request.path.starts_with("/v2/webhook/blobs") {
            refusal(403, "DENIED")
        } else {
            storage.answer(request)
        }
    }));
    project
        .push("app:1.4.0", &part("app"))
        .push("webhook:1.4.0", &part("webhook"));
    project.manifests(&[pod_of("HOST/app:1.4.0"), pod_of("HOST/webhook:1.4.0")]);
    assert!(
        project
            .run(VERIFY)
            .clean()
            .not_verified()
            .contains("/webhook")
    );
    project
        .run(&format!("{VERIFY} --with HOST/webhook:1.4.0"))
        .exits(2);
    project.run(ALONE).exits(2);
}

#[test]
fn it_is_never_promoted_unasked() {
    let project = deploying("webhook:1.4.0", &part("webhook"));
    project
        .run("promote HOST/app:1.4.0 --to HOST/app:latest --manifests install.yaml")
        .clean()
        .has("passed", "binary.architecture", &["/webhook"]);
    assert_eq!(project.written(), ["app:latest"]);
}

#[test]
fn packages_alone_have_the_bytes_of_every_image_checked_and_not_their_labels() {
    deploying("tool:7.0.0", &broken_part("tool"))
        .run(ALONE)
        .fails("binary.architecture", &["/tool", "linux/arm64"]);

    let mut two_commits = part_of("tool", "7.0.0");
    two_commits[0] = two_commits[0].clone().label(REVISION_LABEL, "1234567");
    let project = deploying("app:7.0.0", &two_commits);
    let ran = project.run(ALONE);
    assert_eq!(ran.clean().report["subject"]["reference"], "install.yaml");
    assert_eq!(
        ran.report["subject"]["companions"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    project
        .run(&format!("{ALONE} --require-platform linux/s390x"))
        .fails("workload.other-images", &["s390x"]);

    let with = |pod: String| project.manifests(&[pod]).run(ALONE);
    with(pod_of("HOST/app:8.0.0")).fails("workload.other-images", &["8.0.0"]);
    with(pod_of("HOST/app:")).fails("workload.other-images", &["not an image reference"]);
    with(pod(
        "a",
        json!({"image": "HOST/app:7.0.0", "command": ["/absent"]}),
    ))
    .fails("workload.start", &["/absent"]);
    with("{apiVersion: v1, kind: Namespace, metadata: {name: a}}".into()).exits(0);
}

#[test]
fn a_policy_for_packages_alone_needs_no_image() {
    let project = deploying("tool:7.0.0", &broken_part("tool"));
    project.run("verify").refuses(&["nothing to verify"]);
    project
        .run(&format!("{ALONE} --revision {COMMIT}"))
        .refuses(&["--revision needs an image"]);
    project
        .run(&format!("{ALONE} --expect-version 9.9.9"))
        .refuses(&["--expect-version needs"]);
    project
        .policy("manifests: [install.yaml]")
        .run("verify --policy relproof.yaml")
        .refuses(&["Name an image"]);

    let policy = "schema: relproof.policy/v1\nmanifests: [install.yaml]\n\
                  waivers: [{check: binary.architecture, image: HOST/tool, reason: r}]";
    project.sandbox.write("relproof.yaml", project.fill(policy));
    project
        .run("verify")
        .exits(0)
        .has("waived", "binary.architecture", &["/tool"]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_alone_is_the_newest_stable_one() {
    let project = new_project();
    project
        .push("app:1.3.0", &part_of("app", "1.3.0"))
        .push("app:1.4.0", &broken_part("app"));
    for (version, app_version) in [
        ("9.0.0", "1.3.0"),
        ("10.0.0", VERSION),
        ("11.0.0-rc.1", "1.3.0"),
    ] {
        let mut repository = Repository::default();
        let chart = chart_of(&project.fill("HOST/app"))
            .set("version", version)
            .set("appVersion", app_version);
        repository.push_chart(version, &chart);
        project
            .registry
            .storage
            .push("charts/app", version, &repository);
    }
    project
        .run("verify --chart oci://HOST/charts/app")
        .fails("binary.architecture", &["linux/arm64"]);
    project
        .run("verify --chart oci://HOST/charts/app:9.0.0")
        .clean();
    project
        .run("verify --chart oci://HOST/charts/app --expect-version 1.3.0")
        .clean();
}

#[test]
fn a_run_that_is_cut_short_before_it_has_read_one_is_incomplete() {
    let project = project_at(writable_with(|request, storage| {
        while request.path.starts_with("/v2/webhook/blobs") {
            std::thread::park();
        }
        storage.answer(request)
    }));
    project
        .push("app:1.4.0", &part("app"))
        .push("webhook:1.4.0", &broken_part("webhook"));
    project.manifests(&[pod_of("HOST/app:1.4.0"), pod_of("HOST/webhook:1.4.0")]);
    project.run(&format!("{VERIFY} --timeout 1s")).exits(2);
}

#[test]
fn its_own_command_counts_only_if_a_pod_uses_it() {
    let tool: Vec<Image> = part("tool")
        .into_iter()
        .map(|image| image.command(&["/absent"]))
        .collect();
    let project = deploying("tool:7.0.0", &tool);
    project.run(ALONE).fails("start.command", &["/absent"]);
    let running = |command: &str| {
        project
            .manifests(&[pod(
                "a",
                json!({"image": "HOST/tool:7.0.0", "command": [command]}),
            )])
            .run(ALONE)
    };
    running("/manager").clean();
    running("/absent").fails("workload.start", &["/absent"]);
}

#[test]
fn with_no_main_image_an_argument_counts_if_it_is_akin_to_a_containers_image() {
    let project = deploying("other/solver:1.4.0", &broken_part("solver"));
    let naming = |image: &str| {
        project
            .manifests(&[pod(
                "a",
                json!({"image": "HOST/app:1.4.0", "args": [image]}),
            )])
            .run(ALONE)
    };
    naming("HOST/other/solver:1.4.0").fails("binary.architecture", &["/solver"]);
    naming("HOST/app:9.9.9").fails("workload.other-images", &["9.9.9"]);
    naming("HOST/api:8080").clean();
}

#[test]
fn what_no_pod_runs_is_not_held_against_it() {
    let tool: Vec<Image> = part("tool")
        .into_iter()
        .map(|image| image.command(&[]).set("Cmd", json!(["/opt/absent"])))
        .map(|image| image.set("Healthcheck", json!({"Test": ["CMD", "curl"]})))
        .collect();
    let project = deploying("tool:7.0.0", &tool);
    let running = |containers: &[Value]| {
        let pods = containers.iter().enumerate().map(|(place, container)| {
            pod(
                &format!("p{place}"),
                container.clone().with("image", "HOST/tool:7.0.0"),
            )
        });
        project.manifests(&Vec::from_iter(pods)).run(ALONE)
    };
    let with_args = json!({"args": ["/manager"]});
    running(std::slice::from_ref(&with_args)).clean();
    let ran = running(&[with_args, json!({})]);
    assert!(
        !ran.fails("start.command", &["/opt/absent"])
            .stdout
            .contains("curl")
    );
}
