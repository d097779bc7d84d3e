//! CI runs and pull requests, from a local server that follows GitHub's REST documentation.

use crate::support::*;

const HEAD: &str = "1cdb703000000000000000000000000000000000";
const TAG_RUN: &str = "commit: [{workflow: release.yml, event: push, ref: 'v{version}'}]";

fn run(id: u64, git_ref: &str, conclusion: &str) -> Value {
    let (status, conclusion) = if conclusion.is_empty() {
        ("in_progress", Value::Null)
    } else {
        ("completed", conclusion.into())
    };
    json!({"id": id, "check_suite_id": id, "name": "Release", "path": ".github/workflows/release.yml", "event": "push", "head_branch": git_ref,
           "head_sha": COMMIT, "status": status, "conclusion": conclusion, "html_url": format!("https://ci.example/{id}")})
}

/// Sends one run a page.
fn runs_page(request: &Request, runs: &[Value]) -> Response {
    let (path, page) = request
        .path
        .split_once("&page=")
        .map_or((request.path.as_str(), 0), |(path, page)| {
            (path, page.parse().unwrap())
        });
    let answer = reply(
        200,
        json!({"workflow_runs": runs.iter().skip(page).take(1).collect::<Vec<_>>()}).to_string(),
    );
    let link = format!(
        r#"<http://{0}{path}&page=0>; rel="first", <http://{0}{path}&page={1}>; rel="next""#,
        request.header("host"),
        page + 1
    );
    if page + 1 < runs.len() {
        answer.header("Link", link)
    } else {
        answer
    }
}

fn ask(
    rules: &str,
    options: &str,
    answer: impl Fn(&Request) -> Response + Send + Sync + 'static,
) -> Ran {
    let server = serve(
        move |request| match request.path.strip_prefix("/api/v3/repos/o/app/") {
            Some("commits/b229115") => reply(200, json!({"sha": COMMIT}).to_string()),
            Some(_) if request.header("authorization") == "Bearer hidden-token" => answer(request),
            _ => reply(404, r#"{"message": "Not Found"}"#),
        },
    );
    let sandbox = sandbox()
        .setting("GITHUB_API_URL", format!("http://{}/api/v3", server.host))
        .setting("GITHUB_TOKEN", "hidden-token")
        .setting("GITHUB_RUN_ID", "99");
    sandbox.policy(
        "example.com/app",
        &format!("ci: {{repository: o/app, {rules}}}"),
    );
    let ran = sandbox.verify(
        &release(&[sound("amd64")]),
        &format!("--policy relproof.yaml --revision b229115 {options}"),
    );
    assert!(!ran.stdout.contains("hidden-token"));
    ran
}

fn with_runs(runs: &[Value]) -> Ran {
    let runs = runs.to_vec();
    ask(TAG_RUN, "", move |request| runs_page(request, &runs))
}

#[test]
fn the_newest_run_for_the_right_ref_decides_on_whatever_page_it_is() {
    with_runs(&[
        run(3, "main", "failure"),
        run(2, "v1.4.0", "success"),
        run(1, "v1.4.0", "failure"),
    ])
    .clean()
    .has("passed", "ci.commit", &["ci.example/2"]);
    with_runs(&[run(1, "v1.4.0", "success"), run(2, "v1.4.0", "cancelled")])
        .fails("ci.commit", &["cancelled"]);
    with_runs(&[run(1, "main", "success")])
        .fails("ci.commit", &["has not run", "Release (push, main)"]);
    with_runs(&[run(1, "v1.4.0", "skipped")]).fails("ci.commit", &["skipped"]);
    with_runs(&[run(1, "v1.4.0", "")]).doubts("ci.commit", &["still running"]);
    with_runs(&[run(99, "v1.4.0", "")])
        .clean()
        .has("skipped", "ci.commit", &["asking"]);
}

#[test]
fn a_pending_run_is_waited_for_if_told() {
    let finishing = |request: &Request| {
        runs_page(
            request,
            &[run(
                1,
                "v1.4.0",
                if request.visit < 2 { "" } else { "success" },
            )],
        )
    };
    ask(TAG_RUN, "--ci-wait 1m", finishing).clean();
}

#[test]
fn a_rate_limit_is_waited_out_and_a_refusal_is_unknown() {
    let limited = |reset: u64| {
        move |request: &Request| match request.visit {
            1 => reply(403, "{}")
                .header("x-ratelimit-remaining", 0)
                .header("x-ratelimit-reset", reset),
            _ => runs_page(request, &[run(1, "v1.4.0", "success")]),
        }
    };
    ask(TAG_RUN, "", limited(0)).clean();
    ask(TAG_RUN, "", limited(99_999_999_999)).doubts("ci.commit", &["403"]);
    ask(TAG_RUN, "", |_| reply(404, "{}")).doubts("ci.commit", &["GITHUB_TOKEN"]);
}

#[test]
fn a_check_is_matched_through_its_run_and_a_status_by_its_context() {
    let answer = |request: &Request| {
        let check = |suite: u64, conclusion: &str| json!({"id": suite, "name": "test", "check_suite": {"id": suite}, "status": "completed", "conclusion": conclusion});
        match &request.path {
            path if path.contains("/check-runs") => reply(
                200,
                json!({"check_runs": [check(1, "failure"), check(2, "success")]}).to_string(),
            ),
            path if path.contains("/status") => reply(
                200,
                json!({"statuses": [{"id": 1, "context": "external", "state": "success"}]})
                    .to_string(),
            ),
            _ => runs_page(
                request,
                &[run(1, "v1.4.0", "failure"), run(2, "main", "success")],
            ),
        }
    };
    ask(
        "commit: [{check: test, ref: main}, {check: external}]",
        "",
        answer,
    )
    .clean();
    ask("commit: [{check: test, ref: 'v{version}'}]", "", answer).fails("ci.commit", &["failure"]);
}

#[test]
fn neither_a_namesake_in_another_workflow_nor_being_in_the_asking_run_excuses_a_check() {
    let with_checks = |checks: Value| {
        let mut other = run(2, "main", "success");
        other["path"] = "other.yml".into();
        ask("commit: [check: e2e]", "", move |request| {
            match request.path.contains("/check-runs") {
                true => reply(200, json!({"check_runs": checks}).to_string()),
                false => runs_page(
                    request,
                    &[
                        run(1, "main", "failure"),
                        other.clone(),
                        run(99, "main", ""),
                    ],
                ),
            }
        })
    };
    let check = |name: &str, suite: u64, status: &str, conclusion: &str| json!({"id": suite, "name": name, "check_suite": {"id": suite}, "status": status, "conclusion": conclusion});
    with_checks(json!([
        check("e2e", 1, "completed", "failure"),
        check("e2e", 2, "completed", "success")
    ]))
    .fails("ci.commit", &["failure"]);
    with_checks(json!([
        check("e2e", 99, "in_progress", ""),
        check("gate", 99, "in_progress", "")
    ]))
    .doubts("ci.commit", &["still running"]);
    with_checks(json!([check("e2e", 99, "in_progress", "")])).clean();
}

#[test]
fn the_pull_request_is_found_from_the_commit_and_its_head_is_the_candidate() {
    let merged = |merge: &'static str,
                  conclusion: &'static str,
                  tree: &'static str,
                  options: &str| {
        ask(
            "pullRequest: [{workflow: Release}]",
            options,
            move |request| {
                match &request.path {
            path if path.contains("/pulls") => reply(200, json!([{"number": 7, "merged_at": "2026-01-01T00:00:00Z", "merge_commit_sha": merge, "head": {"sha": HEAD}}]).to_string()),
            path if path.contains("/git/commits/") => reply(200, json!({"tree": {"sha": if path.ends_with(HEAD) { tree } else { "same" }}}).to_string()),
            _ => runs_page(request, &[serde_json::from_str(&run(1, "fix", conclusion).to_string().replace(COMMIT, HEAD)).unwrap()]),
        }
            },
        )
    };
    merged(COMMIT, "success", "same", "")
        .clean()
        .has("passed", "git.candidate", &["1cdb703"])
        .has("passed", "ci.pull-request", &["succeeded on 1cdb703"]);
    merged(COMMIT, "failure", "same", "").fails("ci.pull-request", &["1cdb703"]);
    merged(COMMIT, "success", "other", "").warns("git.candidate", &["another tree"]);
    merged(HEAD, "success", "same", "").fails(
        "ci.pull-request",
        &["not the merge commit of a pull request"],
    );
}
