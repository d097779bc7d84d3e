//! Each image gets every check, in one report.

use super::WEBHOOK;
use crate::support::*;

const VERIFY: &str = "verify HOST/app:1.4.0";

fn with_webhook(images: &[Image]) -> Project {
    let project = new_project();
    project
        .push("app:1.4.0", &part("app"))
        .push("webhook:1.4.0", images);
    project
}

#[test]
fn a_broken_companion_rejects_the_release_and_every_format_names_it() {
    let project = with_webhook(&broken_part("webhook"));
    let words = ["/webhook", "linux/arm64", "x86-64"];
    project
        .run(&format!("{VERIFY} --with HOST/webhook:1.4.0"))
        .fails("binary.architecture", &words);
    let ran = project.policy(WEBHOOK).run(VERIFY);
    ran.fails("binary.architecture", &words).has(
        "passed",
        "binary.architecture",
        &["/app", "linux/arm64"],
    );
    let subject = &ran.report["subject"];
    assert_eq!(subject["digest"], project.tags()["app:1.4.0"]);
    assert_eq!(
        subject["companions"][0]["digest"],
        project.tags()["webhook:1.4.0"]
    );
    for format in ["text", "markdown", "junit", "sarif", "github", "intoto"] {
        let shown = project
            .sandbox
            .attempt(&project.fill(&format!("relproof {VERIFY} --format {format}")));
        let names_both =
            |line: &str| line.contains("binary.architecture") && line.contains("/webhook");
        assert!(shown.stdout.lines().any(names_both), "{}", shown.stdout);
    }
}

#[test]
fn the_images_must_agree_on_revision_and_version() {
    let under = |images: Vec<Image>| with_webhook(&images).policy(WEBHOOK).run(VERIFY);
    under(part("webhook")).clean();
    under(labelled(part("webhook"), REVISION_LABEL, &COMMIT[..7])).clean();
    under(labelled(part("webhook"), REVISION_LABEL, "1234567"))
        .fails("labels.companions", &["/webhook", "1234567"]);

    let project = new_project();
    project
        .push("app:rc", &part("app"))
        .push("webhook:rc", &part_of("webhook", "1.3.0"));
    project
        .policy(WEBHOOK)
        .run("verify HOST/app:rc")
        .fails("labels.companions", &["1.3.0"]);

    let unlabelled = new_project();
    unlabelled
        .push("app:1.4.0", &part("app"))
        .push("webhook:1.3.0", &part_of("webhook", ""));
    unlabelled
        .run(&format!("{VERIFY} --with HOST/webhook:1.3.0"))
        .fails("labels.tag", &["/webhook", "1.3.0"]);
}

#[test]
fn a_companion_has_the_main_images_rules_unless_it_has_its_own() {
    let project = with_webhook(&part("webhook")[..1]);
    let under = |own: &str| {
        let rules =
            "platforms: [linux/amd64, linux/arm64]\nlabels: {part: app}\nexecutables: [/manager]";
        project
            .policy(&format!(
                "{rules}\ncompanions: [{{image: HOST/webhook, {own}}}]"
            ))
            .run(VERIFY)
    };
    under("")
        .fails("index.platforms", &["/webhook", "linux/arm64"])
        .fails("labels.required", &["/webhook"]);
    let own = "platforms: [linux/amd64], labels: {part: webhook}";
    under(own).clean();
    under(&format!("{own}, executables: [/tool]")).fails("start.command", &["/webhook", "/tool"]);
}

#[test]
fn a_companions_pod_must_run_wherever_the_main_images_does() {
    let project = with_webhook(&part("webhook")[..1]);
    project.manifests(&[pod_of("HOST/app:1.4.0"), pod_of("HOST/webhook:1.4.0")]);
    let verify = format!("{VERIFY} --manifests install.yaml");
    project
        .policy(WEBHOOK)
        .run(&verify)
        .fails("workload.other-images", &["/webhook", "linux/arm64"]);
    project
        .policy("companions: [{image: HOST/webhook, platforms: [linux/amd64]}]")
        .run(&verify)
        .clean();
}

#[test]
fn the_manifests_need_not_deploy_a_companion_and_must_not_deploy_a_stale_one() {
    let project = with_webhook(&part("webhook"));
    project
        .push("webhook:1.3.0", &part_of("webhook", "1.3.0"))
        .policy(WEBHOOK);
    let with = |other: String| {
        project
            .manifests(&[pod_of("HOST/app:1.4.0"), other])
            .run(&format!("{VERIFY} --manifests install.yaml"))
    };
    with(String::new()).clean();
    with(pod_of("HOST/webhook:1.3.0")).fails("workload.image", &["webhook:1.3.0"]);
    with(pod(
        "w",
        json!({"image": "HOST/webhook:1.4.0", "command": ["/absent"]}),
    ))
    .fails("workload.start", &["/webhook", "/absent"]);
}

#[test]
fn only_a_published_release_is_blamed_for_a_missing_companion() {
    let project = new_project();
    project
        .push("app:1.4.0 staging:rc", &part("app"))
        .policy(WEBHOOK);
    project.run(VERIFY).fails("index.read", &["webhook:1.4.0"]);
    project
        .run("verify HOST/staging:rc --as HOST/app:1.4.0")
        .doubts("index.read", &["webhook:rc", "--with"]);
    project
        .run(&format!("{VERIFY} --with HOST/webhook:typo"))
        .doubts("index.read", &["typo"]);
    project
        .run("verify HOST/app:typo")
        .doubts("index.read", &["app:typo"]);
    project
        .policy(&format!("{WEBHOOK}\nchecks: {{'*': off}}"))
        .run(VERIFY)
        .exits(2);
}

#[test]
fn names_that_cannot_be_meant_are_refused() {
    let project = with_webhook(&part("webhook"));
    project
        .run(&format!("{VERIFY} --with HOST/app:other"))
        .refuses(&["two images"]);
    project
        .run(&format!("{VERIFY} --with HOST/webhook"))
        .refuses(&["its tag"]);
    project
        .run(&format!("{VERIFY} --with oci:folder"))
        .refuses(&["HOST/PATH=REF"]);
    project.policy(WEBHOOK);
    project
        .run(&format!("{VERIFY} --limit images=1"))
        .doubts("index.read", &["images limit"]);
    project
        .run(&format!("verify HOST/app@{}", project.tags()["app:1.4.0"]))
        .refuses(&["no tag", "--with"]);
    project
        .policy("companions: [image: HOST/app]")
        .run(VERIFY)
        .refuses(&["two images"]);
}

#[test]
fn a_shared_layer_is_read_once_and_must_be_in_each_repository() {
    let layer = sha256(&sound("arm64").layers[0].blob);
    let project = with_webhook(&part("webhook"));
    project.policy(WEBHOOK).run(VERIFY).clean();
    let requests = project.registry.server.requests();
    let downloads = requests
        .iter()
        .filter(|request| request.method == "GET" && request.path.ends_with(&layer));
    assert_eq!(downloads.count(), 1);

    let (absent, cut_short) = (refusal(404, "BLOB_UNKNOWN"), reply(200, "short"));
    for (lacking, answer) in [
        ("app", absent.clone()),
        ("webhook", absent),
        ("webhook", cut_short),
    ] {
        let path = format!("/v2/{lacking}/blobs/{layer}");
        let project = project_at(writable_with(move |request, storage| {
            if request.path == path {
                answer.clone()
            } else {
                storage.answer(request)
            }
        }));
        project
            .push("app:1.4.0", &part("app"))
            .push("webhook:1.4.0", &part("webhook"));
        let ran = project.policy(WEBHOOK).run(VERIFY);
        ran.fails("index.blobs", &[&format!("/{lacking}")]);
        let blames = |result: &&Value| result["image"] == project.fill(&format!("HOST/{lacking}"));
        assert!(ran.notable().iter().all(blames), "{}", ran.summary());
    }
}
