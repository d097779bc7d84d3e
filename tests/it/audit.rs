//! A whole repository's history.

use crate::support::*;

fn versioned(version: &str, arm64_holds: &'static str) -> [Image; 2] {
    let base = layer(&[file("etc/base", "shared")]);
    [("amd64", "amd64"), ("arm64", arm64_holds)].map(|(platform, held)| {
        image(platform, std::slice::from_ref(&base))
            .with(&[file("manager", elf(held)), file("version", version)])
            .label(VERSION_LABEL, version)
    })
}

/// Lists four tags a page, and denies the tag 0.12.0.
fn history() -> Server {
    let mut app = Repository::default();
    for (version, held) in [
        ("0.8.0", "arm64"),
        ("0.9.0", "arm64"),
        ("0.10.0", "amd64"),
        ("v0.11.0", "amd64"),
        ("0.12.0", "amd64"),
        ("0.13.0", "arm64"),
    ] {
        app.publish(version, &versioned(version, held));
    }
    app.publish("latest", &versioned("0.13.0", "arm64"));
    app.publish(&format!("sha256-{}.sig", "a".repeat(64)), &[]);
    let tags: Vec<String> = app.tags.keys().cloned().collect();
    registry(app, move |request, answer| {
        match request.path.split_once("tags/list") {
            Some((_, query)) => {
                let start = query
                    .split_once("last=")
                    .map_or(0, |(_, last)| last.parse().unwrap());
                let page = reply(
                    200,
                    json!({"tags": tags.iter().skip(start).take(4).collect::<Vec<_>>()})
                        .to_string(),
                );
                if start + 4 < tags.len() {
                    page.header(
                        "Link",
                        format!(r#"</v2/app/tags/list?last={}>; rel="next""#, start + 4),
                    )
                } else {
                    page
                }
            }
            None if request.path.ends_with("/0.12.0") => reply(403, ""),
            None => answer,
        }
    })
}

fn tags(ran: &Ran) -> String {
    let all = ran.report["tags"].as_array().unwrap().iter();
    all.map(|tag| {
        format!(
            "{} {}",
            tag["tag"].as_str().unwrap(),
            tag["verdict"].as_str().unwrap()
        )
    })
    .collect::<Vec<_>>()
    .join(", ")
}

#[test]
fn it_finds_the_first_bad_and_last_good_version_and_reads_everything_once() {
    let (server, sandbox) = (history(), sandbox());
    let ran = sandbox.run(&format!(
        "audit {}/app --output markdown=audit.md --output text=audit.txt",
        server.host
    ));
    assert_eq!(
        tags(ran.exits(1)),
        "0.8.0 accepted, 0.9.0 accepted, 0.10.0 rejected, v0.11.0 rejected, \
         0.12.0 incomplete, 0.13.0 accepted, latest accepted"
    );
    let since = json!({
        "check": "binary.architecture",
        "platform": "linux/arm64",
        "lastGood": "0.9.0",
        "firstBad": "0.10.0",
        "lastBad": "v0.11.0",
        "fixedIn": "0.13.0",
    });
    assert_eq!(ran.report["failures"], json!([since]));
    assert_eq!(
        server.requests().iter().map(|request| request.visit).max(),
        Some(1)
    );
    assert!(
        sandbox
            .read("audit.md")
            .contains("| `0.10.0` | rejected | ok | **failed** | binary.architecture |")
    );
    assert!(
        sandbox
            .read("audit.txt")
            .contains("0.10.0   rejected    ok     FAIL   binary.architecture"),
        "{}",
        sandbox.read("audit.txt")
    );
    crate::project::assert_valid("schemas/audit.json", &ran.report);
}

#[test]
fn tags_are_chosen_by_range_or_pattern_and_none_is_no_pass() {
    let command = format!("audit {}/app", history().host);
    let ran = sandbox().run(&format!("{command} --versions '>=0.10, <0.12'"));
    assert_eq!(
        (tags(&ran).as_str(), &ran.report["failures"][0]["lastGood"]),
        ("0.10.0 rejected, v0.11.0 rejected", &Value::Null)
    );
    assert_eq!(
        tags(
            sandbox()
                .run(&format!("{command} --tags '0.?.0' --tags latest"))
                .exits(0)
        ),
        "0.8.0 accepted, 0.9.0 accepted, latest accepted"
    );
    sandbox()
        .run(&format!("{command} --tags 9.*"))
        .refuses(&["no tag that matches"]);
}

#[test]
fn a_tag_list_that_breaks_off_or_runs_in_a_circle_is_incomplete() {
    let paging = |second: Response| {
        let first =
            reply(200, r#"{"tags": ["1.4.0"]}"#).header("Link", r#"<list?last=1>; rel="next""#);
        let server = registry(release(&[sound("amd64")]), move |request, _| {
            if request.path.contains("last=") && second.status != 0 {
                second.clone()
            } else {
                first.clone()
            }
        });
        sandbox().run(&format!("audit {}/app", server.host))
    };
    paging(reply(404, "")).refuses(&["answered 404"]);
    paging(reply(0, "")).refuses(&["circle"]);
}

#[test]
fn versions_are_chosen_and_ordered_however_they_are_spelt() {
    let registry = writable();
    let tags_and_labels = [
        ("2026.01", "2026.01"),
        ("2025.12", "2025.12"),
        ("1.4.0.10", "1.4.0.10"),
        ("1.4.0.9", "1.4.0.9"),
        ("1.4", "1.4.0.10"),
        ("1.5", "1.5"),
        ("1.5.1-ubuntu22.04", "1.5.1"),
        ("1.6.0-canary.3", "1.6.0-canary.3"),
    ];
    for (tag, version) in tags_and_labels {
        let arm64_holds = if tag == "2026.01" { "amd64" } else { "arm64" };
        registry
            .storage
            .push("app", tag, &release(&versioned(version, arm64_holds)));
    }
    let audit =
        |range: &str| sandbox().run(&format!("audit {}/app --versions '{range}'", registry.host));
    assert_eq!(
        tags(audit(">=1.4, <2").exits(0)),
        "1.4.0.9 accepted, 1.4.0.10 accepted, 1.5 accepted, 1.5.1-ubuntu22.04 accepted"
    );
    let calendar = audit(">=2025.01");
    assert_eq!(tags(&calendar), "2025.12 accepted, 2026.01 rejected");
    assert_eq!(calendar.report["failures"][0]["lastGood"], "2025.12");
}
