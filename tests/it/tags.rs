//! A tag is taken for absent only on the registry's own word, and looked at before every write.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::support::*;

const TAG: &str = "app:1.4.0";

fn candidate() -> Repository {
    release(&[sound("amd64")])
}

/// What someone else pushes.
fn rival() -> Repository {
    release(&[sound("amd64").label("built-by", "someone else")])
}

fn root(repository: &Repository) -> String {
    digest(&repository.tags[VERSION])
}

fn web_page() -> Response {
    reply(404, "<html>no route</html>").header("Content-Type", "text/html")
}

fn is_for_tag(request: &Request) -> bool {
    request.path == "/v2/app/manifests/1.4.0"
}

fn is_tag_write(request: &Request) -> bool {
    request.method == "PUT" && is_for_tag(request)
}

fn tag_writes(registry: &WritableRegistry) -> usize {
    let requests = registry.server.requests();
    requests.into_iter().filter(is_tag_write).count()
}

fn promote_from(source: &str, registry: &WritableRegistry) -> Ran {
    let sandbox = sandbox();
    candidate().write(&sandbox.path("image"));
    let host = &registry.host;
    sandbox.run(&format!("promote {source} --to {host}/{TAG} --patience 5s"))
}

fn promote(registry: &WritableRegistry) -> Ran {
    promote_from("oci:image", registry)
}

/// A registry that words every 404 for a manifest like this.
fn saying_absent_with(not_found: Response) -> WritableRegistry {
    writable_with(move |request, storage| {
        let answer = storage.answer(request);
        if answer.status == 404 && request.path.contains("/manifests/") {
            return not_found.clone();
        }
        answer
    })
}

#[test]
fn a_standard_code_shows_that_a_tag_is_free_and_any_other_needs_the_tag_list() {
    for (code, is_standard) in [
        ("NAME_UNKNOWN", true),
        ("NOT_FOUND", true),
        ("TAG_UNKNOWN", false),
        ("REPO_NOT_FOUND", false),
    ] {
        let registry = saying_absent_with(refusal(404, code));
        promote(&registry).clean();
        assert_eq!(registry.storage.tags()[TAG], root(&candidate()));
        // The list is read once in any case, for floating tags.
        assert_eq!(registry.server.count("/tags/list") == 1, is_standard);
    }
}

#[test]
fn a_404_that_is_not_the_registrys_word_never_frees_a_tag() {
    for (not_found, why) in [
        (web_page(), "web page"),
        (reply(404, "404 page not found"), "registry's code"),
        (reply(404, r#"{"message": "no route"}"#), "registry's code"),
        (reply(404, r#"{"errors": []}"#), "registry's code"),
        (refusal(404, "DENIED"), "registry's code"),
        (refusal(404, "UNKNOWN"), "registry's code"),
        (reply(404, ""), "the tag list has it"),
        (refusal(404, "ROUTE_NOT_FOUND"), "the tag list has it"),
    ] {
        let registry = writable_with(move |request, storage| {
            if is_for_tag(request) && !is_tag_write(request) {
                return not_found.clone();
            }
            storage.answer(request)
        });
        let taken = registry.storage.push("app", VERSION, &rival());
        promote(&registry).doubts("promote.target", &[TAG, why, "any proxy"]);
        assert_eq!(registry.storage.tags()[TAG], taken);
    }
}

#[test]
fn an_empty_404_frees_a_tag_that_the_registry_does_not_list() {
    let new_repository = saying_absent_with(reply(404, ""));
    let with_other_tags = saying_absent_with(reply(404, ""));
    with_other_tags.storage.push("app", "1.3.0", &rival());
    for registry in [new_repository, with_other_tags] {
        promote(&registry).clean();
        assert_eq!(registry.storage.tags()[TAG], root(&candidate()));
    }
}

#[test]
fn an_empty_404_shows_nothing_without_a_sound_tag_list() {
    for (list, why) in [
        (reply(404, ""), "not found either"),
        (web_page(), "not found either"),
        (reply(200, "{}"), "malformed"),
        (refusal(403, "DENIED"), "403"),
    ] {
        let registry = writable_with(move |request, _| {
            if request.path.contains("/tags/list") {
                return list.clone();
            }
            reply(404, "")
        });
        promote(&registry).doubts("promote.target", &[TAG, why]);
        assert_eq!(tag_writes(&registry), 0);
    }
}

#[test]
fn a_retried_write_does_not_overwrite_what_was_pushed_in_between() {
    let challenge = |request: &Request| guard(request, "t", reply(500, ""));
    let unavailable = |_: &Request| reply(503, "");
    for first_answer in [unavailable, challenge] {
        let has_failed = AtomicBool::new(false);
        let registry = writable_with(move |request, storage| {
            if request.path.starts_with("/token") {
                return challenge(request);
            }
            if is_tag_write(request) && !has_failed.swap(true, SeqCst) {
                storage.push("app", VERSION, &rival());
                return first_answer(request);
            }
            storage.answer(request)
        });
        promote(&registry).doubts("promote.copy", &[TAG, "changed", &root(&rival())]);
        assert_eq!(registry.storage.tags()[TAG], root(&rival()));
    }
}

#[test]
fn a_write_whose_answer_was_lost_is_not_repeated() {
    let registry = writable_with(|request, storage| {
        let answer = storage.answer(request);
        if is_tag_write(request) {
            return reply(0, "");
        }
        answer
    });
    promote(&registry).clean();
    assert_eq!(tag_writes(&registry), 1);
}

#[test]
fn a_write_that_was_refused_for_a_moment_is_repeated() {
    let has_failed = AtomicBool::new(false);
    let registry = writable_with(move |request, storage| {
        if is_tag_write(request) && !has_failed.swap(true, SeqCst) {
            return reply(503, "");
        }
        storage.answer(request)
    });
    promote(&registry).clean();
    assert_eq!(registry.storage.tags()[TAG], root(&candidate()));
}

#[test]
fn a_write_that_the_registry_drops_is_noticed() {
    let registry = writable_with(|request, storage| {
        if is_tag_write(request) {
            return reply(201, "");
        }
        storage.answer(request)
    });
    promote(&registry).doubts("promote.copy", &[TAG, "reads back as absent"]);
}

#[test]
fn a_version_tags_digest_is_read_by_head_where_the_registry_announces_it() {
    let methods_of_the_search = |registry: WritableRegistry| {
        let unlabelled = release(&[sound("amd64").label(VERSION_LABEL, "")]);
        registry.storage.push("app", "1.5.0", &unlabelled);
        registry.storage.push("app", "latest", &unlabelled);
        let sandbox = sandbox();
        candidate().write(&sandbox.path("image"));
        sandbox
            .run(&format!(
                "promote oci:image --to {}/app:latest",
                registry.host
            ))
            .fails("promote.target", &["back from 1.5.0"]);
        let requests = registry.server.requests().into_iter();
        let of_tag = requests.filter(|request| request.path.ends_with("/1.5.0"));
        of_tag.map(|request| request.method).collect::<Vec<_>>()
    };
    let silent = writable_with(|request, storage| {
        let mut answer = storage.answer(request);
        answer.headers.clear();
        answer
    });
    assert_eq!(methods_of_the_search(writable()), ["HEAD"]);
    assert_eq!(methods_of_the_search(silent), ["HEAD", "GET"]);
}

/// The tag under which the referrers of the candidate are listed.
fn referrers_tag() -> String {
    root(&candidate()).replace(':', "-")
}

fn signature_tag() -> String {
    format!("{}.sig", referrers_tag())
}

/// A repository whose only tag holds a manifest with this signature.
fn signature(signer: &str) -> Repository {
    let mut repository = Repository::default();
    let config = repository.add("application/vnd.oci.empty.v1+json", b"{}");
    let layer = repository.add("application/x.signature", signer.as_bytes());
    let manifest = repository.document(MANIFEST, json!({"config": config, "layers": [layer]}));
    repository.tags.insert(VERSION.into(), manifest);
    repository
}

/// A repository whose only tag holds a list of one referrer.
fn referrers(signer: &str) -> Repository {
    let mut repository = signature(signer);
    let mut entry = repository.tags[VERSION].clone();
    entry["artifactType"] = "application/x.signature".into();
    entry["annotations"] = json!({"signer": signer});
    repository.index(VERSION, &[entry]);
    repository
}

/// Promotes a candidate that has a signature tag and a referrer, from `staging` to `app`.
fn promote_signed(registry: &WritableRegistry) -> Ran {
    let storage = &registry.storage;
    storage.push("staging", VERSION, &candidate());
    storage.push("staging", &signature_tag(), &signature("us"));
    storage.push("staging", &referrers_tag(), &referrers("us"));
    promote_from(&format!("{}/staging:{VERSION}", registry.host), registry)
}

fn stored(registry: &WritableRegistry, tag: &str) -> Value {
    let answer = registry.storage.answer(&Request {
        method: "GET".into(),
        path: format!("/v2/app/manifests/{tag}"),
        ..Request::default()
    });
    serde_json::from_slice(&answer.body).unwrap()
}

#[test]
fn signatures_and_referrers_are_added_to_those_at_the_destination() {
    let registry = writable();
    let storage = &registry.storage;
    storage.push("app", &signature_tag(), &signature("them"));
    storage.push("app", &referrers_tag(), &referrers("them"));
    promote_signed(&registry).clean();

    let listed = |repository: Repository, field: &str| {
        repository.read(&repository.tags[VERSION])[field][0].clone()
    };
    assert_eq!(
        stored(&registry, &signature_tag())["layers"],
        json!(["them", "us"].map(|signer| listed(signature(signer), "layers")))
    );
    assert_eq!(
        stored(&registry, &referrers_tag())["manifests"],
        json!(["them", "us"].map(|signer| listed(referrers(signer), "manifests")))
    );
}

#[test]
fn a_proxys_404_neither_leaves_signatures_behind_nor_overwrites_them() {
    for repository in ["staging", "app"] {
        for tag in [signature_tag(), referrers_tag()] {
            let hidden = format!("/v2/{repository}/manifests/{tag}");
            let registry = writable_with(move |request, storage| {
                if request.path == hidden && request.method != "PUT" {
                    return web_page();
                }
                storage.answer(request)
            });
            let name = format!("{repository}:{tag}");
            promote_signed(&registry).doubts("promote.copy", &[&name, "web page"]);
            let tags = registry.storage.tags();
            assert!(!tags.contains_key(TAG) && !tags.contains_key(&format!("app:{tag}")));
        }
    }
}

#[test]
fn a_retried_write_does_not_overwrite_signatures_that_were_pushed_in_between() {
    for (tag, theirs) in [
        (signature_tag(), signature("them")),
        (referrers_tag(), referrers("them")),
    ] {
        let name = format!("app:{tag}");
        let their_digest = root(&theirs);
        let has_failed = AtomicBool::new(false);
        let registry = writable_with(move |request, storage| {
            let is_write = request.method == "PUT" && request.path.ends_with(&tag);
            if is_write && !has_failed.swap(true, SeqCst) {
                storage.push("app", &tag, &theirs);
                return reply(503, "");
            }
            storage.answer(request)
        });
        promote_signed(&registry).doubts("promote.copy", &[&name, "changed"]);
        assert_eq!(registry.storage.tags()[&name], their_digest);
    }
}

#[test]
fn a_proxys_404_for_a_manifest_is_not_the_releases_fault() {
    let verify = |path_part: &'static str, not_found: Response| {
        let server = registry(candidate(), move |request, answer| {
            if request.path.contains(path_part) {
                return not_found.clone();
            }
            answer
        });
        sandbox().run(&format!("verify {}/{TAG}", server.host))
    };
    verify("/manifests/1.4.0", web_page()).doubts("index.read", &["web page"]);
    verify("/manifests/sha256:", web_page()).doubts("index.blobs", &["web page"]);
    for not_found in [reply(404, ""), reply(404, "404 page not found")] {
        verify("/manifests/sha256:", not_found).fails("index.blobs", &["not found"]);
    }
}
