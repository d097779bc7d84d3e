//! Promotion to registries that refuse mounts, lack the referrers API, or forbid what is absent.

use std::time::Duration;

use crate::support::*;

const PROMOTE: &str = "promote HOST/staging:run --to HOST/app:1.4.0 --patience 2s";

fn staged(quirk: impl Fn(&Request, &Storage) -> Response + Send + Sync + 'static) -> Project {
    let project = project_at(writable_with(quirk));
    project.push("staging:run", &part("new"));
    project
}

#[test]
fn a_mount_that_fails_is_followed_by_an_upload() {
    for status in [400, 405, 500, 503] {
        let project = staged(
            move |request, storage| match request.path.contains("mount=") {
                true => reply(status, ""),
                false => storage.answer(request),
            },
        );
        project.run(PROMOTE).clean();
        assert_eq!(project.written(), ["app:1.4.0"]);
    }
}

#[test]
fn an_upload_that_is_never_answered_is_given_up_on() {
    let project = staged(|request, storage| {
        if request.path.contains("mount=") {
            return reply(405, "");
        }
        if request.method == "PUT" {
            std::thread::sleep(Duration::from_secs(600));
        }
        storage.answer(request)
    });
    project
        .run(&format!("{PROMOTE} --timeout 100s"))
        .doubts("promote.copy", &["stopped answering"]);
}

#[test]
fn an_unusable_referrers_api_gives_way_to_the_tags() {
    for unusable in [
        reply(200, "{}"),
        reply(200, ""),
        reply(200, "<html>").header("Content-Type", "text/html"),
        reply(401, "").header("WWW-Authenticate", "Basic realm=harbor"),
        reply(403, ""),
        reply(501, ""),
    ] {
        let project = staged(
            move |request, storage| match request.path.contains("/referrers/") {
                true => unusable.clone(),
                false => guard(request, "t", storage.answer(request)),
            },
        );
        let subject = &project.tags()["staging:run"];
        let tag = subject.replace(':', "-");
        let attached = project
            .registry
            .storage
            .push("staging", &tag, &release(&[sound("386")]));
        project.run(PROMOTE).clean();
        let copied = project.registry.server.requests().into_iter();
        let index = copied.filter(|it| it.method == "PUT" && it.path.ends_with(&tag));
        assert_eq!(
            index.count(),
            1,
            "{attached} was not listed at the destination"
        );
    }
}

#[test]
fn a_referrers_api_that_is_busy_or_garbled_stops_the_promotion() {
    for reply in [reply(503, ""), reply(200, r#"{"manifests": [{"#)] {
        let project = staged(
            move |request, storage| match request.path.contains("/referrers/") {
                true => reply.clone(),
                false => storage.answer(request),
            },
        );
        project.run(PROMOTE).doubts("promote.copy", &[]);
    }
}

/// Answers 403 for what is absent, and for any other read that `is_denied`.
fn forbidding(is_denied: fn(&str) -> bool) -> Project {
    staged(move |request, storage| {
        let answer = storage.answer(request);
        let is_read = matches!(request.method.as_str(), "GET" | "HEAD");
        match answer.status == 404 || (is_read && is_denied(&request.path)) {
            true => refusal(403, "DENIED"),
            false => answer,
        }
    })
}

#[test]
fn a_403_is_absence_only_for_the_host_that_the_user_names() {
    let project = forbidding(|_| false);
    project
        .run(PROMOTE)
        .doubts("promote.target", &["403", "--absent-on-403"]);
    project
        .run(&format!("{PROMOTE} --absent-on-403 example.com"))
        .exits(2);

    let asked = format!("{PROMOTE} --absent-on-403 HOST");
    project.run(&asked).clean();
    assert_eq!(project.written(), ["app:1.4.0"]);
    project.push("staging:run", &part("newer"));
    project
        .run(&asked)
        .fails("promote.target", &["already holds"]);
}

#[test]
fn a_tag_that_may_not_be_read_is_not_overwritten_for_its_403() {
    let denials: [fn(&str) -> bool; 2] = [
        |path| path.starts_with("/v2/app/manifests/1.4.0"),
        |path| path.starts_with("/v2/app/"),
    ];
    for is_denied in denials {
        let project = forbidding(is_denied);
        project.push("app:1.4.0", &part("released"));
        project
            .run(&format!("{PROMOTE} --absent-on-403 HOST"))
            .exits(2);
        assert!(project.written().is_empty());
    }
}

#[test]
fn a_tag_is_not_absent_because_a_second_registry_tells_a_stranger_so() {
    let storage = Storage::default();
    let held = storage.clone();
    let second = serve(move |request| match request.header("authorization") {
        "" if request.path == "/v2/" => reply(401, "").header("WWW-Authenticate", "Basic realm=b"),
        "" => refusal(404, "NAME_UNKNOWN"),
        _ => held.answer(request),
    });
    let (held, elsewhere) = (storage.clone(), second.host.clone());
    let project = staged(move |request, own| match request.method.as_str() {
        _ if !request.path.starts_with("/v2/app/") => own.answer(request),
        "GET" | "HEAD" => {
            reply(307, "").header("Location", format!("http://{elsewhere}{}", request.path))
        }
        _ => held.answer(request),
    });
    let released = storage.push("app", VERSION, &release(&part("released")));
    let login = json!({"auths": {&second.host: {"auth": "Yjpi"}}});
    project
        .sandbox
        .write(".docker/config.json", login.to_string());
    project
        .run(PROMOTE)
        .fails("promote.target", &["already holds"]);
    assert_eq!(storage.tags()["app:1.4.0"], released);
}

#[test]
fn a_misplaced_resume_during_the_copy_starts_again() {
    let image = sound("amd64").with(&[file("data", noise(300_000))]);
    let whole = image.layers[1].blob.clone();
    let source = registry(release(&[image]), move |request, answer| {
        match request.header("range").strip_prefix("bytes=") {
            Some(from) => {
                reply(206, &whole).header("Content-Range", format!("bytes {from}999999/*"))
            }
            // The first visit is the verification's.
            None if answer.body == whole && request.visit == 2 => answer.cut(50_000),
            None => answer,
        }
    });
    let from = format!("{}/app:{VERSION}", source.host);
    new_project()
        .run(&format!("promote {from} --to HOST/app:1.4.0"))
        .clean();
    assert!(
        source
            .requests()
            .iter()
            .any(|it| !it.header("range").is_empty())
    );
}

#[test]
fn a_referrer_that_has_been_deleted_is_left_behind() {
    let project = staged(|request, storage| storage.answer(request));
    let tag = project.tags()["staging:run"].replace(':', "-");
    let mut listing = Repository::default();
    listing.index(&tag, &[Repository::default().manifest(&sound("386"))]);
    project.registry.storage.push("staging", &tag, &listing);
    project.run(PROMOTE).clean();
    assert_eq!(project.written(), ["app:1.4.0"]);
}
