//! Which release is the previous one, and what comes of not being able to read it.

use super::*;

fn with_releases(tags: &str) -> Project {
    let project = new_project();
    for tag in tags.split(' ') {
        project.push(&format!("app:{tag}"), &part_of("app", tag));
    }
    project
}

#[test]
fn it_is_the_highest_lower_version_unless_the_option_names_another() {
    let project = with_releases("1.2.0 1.3.0 1.3.1-alpine 1.4.0-rc.1 1.4.0 1.5.0");
    let with = |options: &str| project.run(&format!("verify HOST/app:1.4.0 {options}"));
    assert_eq!(compared_with(with("").clean()), EARLIER);
    assert_eq!(compared_with(with("--previous 1.2.0").clean()), "1.2.0");
    assert!(compared_with(with("--previous HOST/app:1.2.0").clean()).ends_with("/app:1.2.0"));
    assert_eq!(compared_with(with("--previous none").clean()), "");

    let first = project.run("verify HOST/app:1.2.0");
    assert_eq!(compared_with(first.clean()), "");
    assert!(!first.not_verified().contains("comparison"));

    project.policy("checks: {upgrade.*: off}");
    assert_eq!(compared_with(with("").clean()), "");
    with("--previous 1.2.0").refuses(&["upgrade.*"]);
}

#[test]
fn a_candidate_is_compared_with_what_users_have_under_its_final_name() {
    let project = with_releases(EARLIER);
    project
        .push("staging:1.3.5", &part_of("app", "1.3.5"))
        .push("staging:candidate", &[sound("amd64")]);
    project
        .run("verify HOST/staging:candidate --as HOST/app:1.4.0")
        .warns("upgrade.platforms", &["1.3.0 had linux/arm64"]);
    project.policy("checks: {upgrade.platforms: fail}");
    project
        .run("promote HOST/staging:candidate --to HOST/app:1.4.0 HOST/app:latest")
        .fails("upgrade.platforms", &["linux/arm64"]);
    project
        .run("promote HOST/staging:candidate --to HOST/new:1.4.0")
        .exits(2);
}

#[test]
fn what_cannot_be_read_is_unknown_only_if_it_was_asked_for() {
    let mut repository = Repository::default();
    let old = sound("amd64").with(&[file("old", "")]);
    repository.publish(EARLIER, &at(EARLIER, old.clone()));
    repository.publish(VERSION, &[sound("amd64")]);
    let lost = sha256(&old.layers.last().unwrap().blob);
    repository.blobs.remove(&lost);
    let server = registry(repository, |_, answer| answer);
    let with =
        |options: &str| sandbox().run(&format!("verify {}/app:{VERSION} {options}", server.host));
    assert!(with("").clean().not_verified().contains("the files of"));
    with("--previous 1.3.0").doubts("upgrade.previous", &["the files of"]);
    with("--previous 1.2.0").doubts("upgrade.previous", &["app:1.2.0"]);
}

#[test]
fn a_registry_that_lists_no_tags_leaves_the_comparison_not_verified() {
    let server = registry(release(&[sound("amd64")]), |request, answer| {
        if request.path.contains("/tags/") {
            refusal(403, "DENIED")
        } else {
            answer
        }
    });
    let ran = sandbox().run(&format!("verify {}/app:{VERSION}", server.host));
    assert!(ran.clean().not_verified().contains("the previous release"));
}

#[test]
fn an_option_that_nothing_would_be_compared_with_is_refused() {
    let with = |options: &str| verify(&[sound("amd64")], options);
    with("--previous ''").refuses(&["it is empty"]);
    with("--previous 1.3.0").refuses(&["needs a repository"]);
    with("--previous example.com/app").refuses(&["tag too"]);
    with("--previous old.tgz").refuses(&["needs --chart"]);
    with("--previous old.yaml").refuses(&["needs --manifests"]);
    with("--previous none --previous oci:old").refuses(&["more than one release"]);
    let ran = with("--previous https://user:hunter2@[/old.tgz");
    assert!(!ran.exits(2).stderr.contains("hunter2"));
}

#[test]
fn a_report_is_not_written_over_the_previous_release() {
    let sandbox = sandbox();
    let manifests = stream(&[service()]);
    sandbox
        .write("old.yaml", &manifests)
        .write("new.yaml", &manifests);
    let options = "--manifests new.yaml --previous old.yaml --output json=old.yaml";
    verify_in(&sandbox, options).exits(2);
    assert_eq!(sandbox.read("old.yaml"), manifests);
}

#[test]
fn manifests_at_a_url_that_spells_the_version_are_found_at_the_earlier_one() {
    let project = with_releases("1.3.0 1.4.0");
    let downloads = serve(|request| match request.path.as_str() {
        "/v1.3.0/install.yaml" => reply(200, stream(&[stateful_set()])),
        _ => reply(200, stream(&[stateful_set().with("spec.serviceName", "b")])),
    });
    let url = format!("http://{}/v1.4.0/install.yaml", downloads.host);
    project
        .policy(ONLY_OBJECTS)
        .run(&format!("verify HOST/app:1.4.0 --manifests {url}"))
        .fails("upgrade.immutable", &["spec.serviceName"]);

    // Today's file says nothing of what the previous release had.
    project.manifests(&[stream(&[service()])]);
    let ran = project.run("verify HOST/app:1.4.0 --manifests install.yaml");
    assert!(
        ran.clean()
            .not_verified()
            .contains("the manifests of the previous")
    );
}

#[test]
fn an_audit_compares_neighbours_and_reads_nothing_twice() {
    let project = new_project();
    for minor in 0..12 {
        let version = format!("1.{minor}.0");
        let user = if minor == 7 { "0" } else { "1000" };
        for name in ["app", "webhook"] {
            let own = file("own", format!("{name} {version}"));
            let image = sound("amd64").with(&[own]).set("User", user);
            project.push(&format!("{name}:{version}"), &at(&version, image));
        }
    }
    project.policy("companions: [{image: HOST/webhook}]");
    let warned = |ran: Ran| -> Vec<Value> {
        let mut tags = ran.exits(0).report["tags"].as_array().unwrap().clone();
        tags.retain(|tag| tag["results"] != json!([]));
        let named = |tag: &Value| json!([tag["tag"], tag["results"][1]["check"]]);
        tags.iter().map(named).collect()
    };
    assert_eq!(
        warned(project.run("audit HOST/app")),
        [json!(["1.7.0", "upgrade.user"])]
    );
    assert_eq!(read_twice(&project.registry.server), [""; 0]);
    assert_eq!(
        warned(project.run("audit HOST/app --previous none")),
        [Value::Null; 0]
    );
}
