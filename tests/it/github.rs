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
    json!({
        "id": id,
        "check_suite_id": id,
        "name": "Release",
        "path": ".github/workflows/release.yml",
        "event": "push",
        "head_branch": git_ref,
        "head_sha": COMMIT,
        "status": status,
        "conclusion": conclusion,
        "html_url": format!("https://ci.example/{id}"),
    })
}

/// A job of the workflow run whose id is `suite`.
fn check(name: &str, suite: u64, status: &str, conclusion: &str) -> Value {
    json!({
        "id": suite,
        "name": name,
        "check_suite": {"id": suite},
        "status": status,
        "conclusion": conclusion,
    })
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
    ask(TAG_RUN, "", limited(99_999_999_999)).doubts("ci.commit", &["403 Forbidden"]);
    ask(TAG_RUN, "", |_| reply(404, "{}")).doubts("ci.commit", &["GITHUB_TOKEN"]);
}

#[test]
fn a_check_is_matched_through_its_run_and_a_status_by_its_context() {
    let answer = |request: &Request| {
        let check = |suite, conclusion| check("test", suite, "completed", conclusion);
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
fn nulls_and_missing_fields_in_a_reply_are_passed_over() {
    let answer = |request: &Request| {
        let fields = [
            "id",
            "name",
            "path",
            "event",
            "head_branch",
            "status",
            "conclusion",
        ];
        let mut nulls = json!({"head_sha": COMMIT, "check_suite": null, "html_url": null});
        for field in fields {
            nulls[field] = Value::Null;
        }
        let status = json!({"context": "external", "state": "success", "target_url": null});
        let lists = json!({
            "workflow_runs": [null, {}, nulls, run(1, "main", "success")],
            "check_runs": [null, {}, nulls, {"check_suite": {"id": null}}],
            "statuses": [null, {}, nulls, status],
        });
        let pulls =
            json!([null, {}, {"merged_at": null, "merge_commit_sha": COMMIT, "head": null}]);
        let is_about_pulls = request.path.contains("/pulls");
        reply(200, if is_about_pulls { pulls } else { lists }.to_string())
    };
    let rules = "commit: [{workflow: Release}, {check: external}], pullRequest: []";
    ask(rules, "", answer)
        .has("passed", "ci.commit", &["the workflow Release succeeded"])
        .has("passed", "ci.commit", &["the check external succeeded"])
        .fails(
            "ci.pull-request",
            &["not the merge commit of a pull request"],
        );
}

/// Pull request 7 was merged as `merge`. Its head has this run and this tree.
fn merged(merge: &'static str, conclusion: &'static str, head_tree: &'static str) -> Ran {
    ask("pullRequest: [{workflow: Release}]", "", move |request| {
        if request.path.contains("/pulls") {
            let pull = json!({
                "number": 7,
                "merged_at": "2026-01-01T00:00:00Z",
                "merge_commit_sha": merge,
                "head": {"sha": HEAD},
            });
            return reply(200, json!([pull]).to_string());
        }
        if request.path.contains("/git/commits/") {
            let is_head = request.path.ends_with(HEAD);
            let tree = if is_head { head_tree } else { "same" };
            return reply(200, json!({"tree": {"sha": tree}}).to_string());
        }
        let mut on_head = run(1, "fix", conclusion);
        on_head["head_sha"] = HEAD.into();
        runs_page(request, &[on_head])
    })
}

#[test]
fn the_pull_request_is_found_from_the_commit_and_its_head_is_the_candidate() {
    merged(COMMIT, "success", "same")
        .clean()
        .has("passed", "git.candidate", &["1cdb703"])
        .has("passed", "ci.pull-request", &["succeeded on 1cdb703"]);
    merged(COMMIT, "failure", "same").fails("ci.pull-request", &["did not succeed on 1cdb703"]);
    merged(COMMIT, "success", "other").warns("git.candidate", &["another tree"]);
    merged(HEAD, "success", "same").fails(
        "ci.pull-request",
        &["not the merge commit of a pull request"],
    );
}

fn in_queue(mut run: Value) -> Value {
    run["event"] = "merge_group".into();
    run
}

#[test]
fn a_workflow_is_found_by_its_own_name_whatever_its_runs_are_called() {
    let with = |workflow_id: u64, run_name: &str, workflows: Response| {
        let mut named = run(1, "main", "success");
        (named["workflow_id"], named["name"]) = (workflow_id.into(), run_name.into());
        ask(
            "commit: [workflow: Release]",
            "",
            move |request| match request.path.contains("/workflows") {
                true => workflows.clone(),
                false => runs_page(request, std::slice::from_ref(&named)),
            },
        )
    };
    let listed = json!({"workflows": [{"id": 7, "name": "Release"}, {"id": 8, "name": "Docs"}]});
    let listed = || reply(200, listed.to_string());
    with(7, "Ship 1.4.0", listed()).clean();
    with(8, "Release", listed()).fails("ci.commit", &["has not run"]);
    with(7, "Ship 1.4.0", reply(403, "{}")).doubts("ci.commit", &["workflows are unread"]);
}

#[test]
fn denied_statuses_do_not_end_the_wait_for_a_check() {
    let answer = |request: &Request| match &request.path {
        path if path.contains("/status") => reply(403, "{}"),
        path if path.contains("/check-runs") && request.visit > 1 => {
            let checks = json!({"check_runs": [check("test", 1, "completed", "success")]});
            reply(200, checks.to_string())
        }
        _ => reply(200, "[]"),
    };
    ask("commit: [check: test]", "--ci-wait 1m", answer).clean();
    ask("commit: [check: test]", "", answer).doubts("ci.commit", &["403", "statuses"]);
}

#[test]
fn the_run_after_a_merge_queue_neither_excuses_nor_undoes_it() {
    let queued_then_pushed = |in_the_queue: &str, on_landing: &str| {
        let runs = [
            in_queue(run(1, "gh-readonly-queue/main/pr-7", in_the_queue)),
            run(2, "main", on_landing),
        ];
        ask("commit: [workflow: release.yml]", "", move |request| {
            runs_page(request, &runs)
        })
    };
    queued_then_pushed("success", "skipped").clean();
    queued_then_pushed("skipped", "success").clean();
    queued_then_pushed("failure", "success").fails("ci.commit", &["failure"]);
    queued_then_pushed("failure", "skipped").fails("ci.commit", &["failure"]);
    queued_then_pushed("success", "failure").fails("ci.commit", &["failure"]);
}

#[test]
fn a_queue_tests_the_merge_commit_and_its_pull_request_may_be_listed_late() {
    let answer = |request: &Request| match &request.path {
        path if path.contains("/pulls") && request.visit > 1 => {
            let pull = json!({"number": 7, "merged_at": "now", "merge_commit_sha": COMMIT, "head": {"sha": HEAD}});
            reply(200, json!([pull]).to_string())
        }
        path if path.contains("/pulls") => reply(200, "[]"),
        path if path.contains("/git/commits/") => {
            reply(200, json!({"tree": {"sha": path}}).to_string())
        }
        _ => runs_page(
            request,
            &[in_queue(run(1, "gh-readonly-queue/main/pr-7", "success"))],
        ),
    };
    let rules = "commit: [{workflow: release.yml, event: merge_group}], pullRequest: []";
    ask(rules, "--ci-wait 1m", answer).clean();
    ask(
        rules,
        &format!("--ci-wait 1m --git-repo . --candidate {COMMIT}"),
        answer,
    )
    .has("passed", "ci.pull-request", &["pull request 7"]);
    ask(rules, "", answer).fails("ci.pull-request", &["--ci-wait"]);
}

#[test]
fn a_newer_run_with_a_name_of_its_own_still_decides() {
    let mut newer = run(2, "main", "failure");
    newer["name"] = "Nightly".into();
    let runs = [run(1, "main", "success"), newer];
    ask("commit: [workflow: Release]", "", move |request| {
        runs_page(request, &runs)
    })
    .fails("ci.commit", &["failure"]);
}

#[test]
fn in_markdown_a_run_is_a_link_and_an_odd_address_stays_text() {
    let markdown = |conclusion: &str, address: &str| {
        let mut run = run(1, "v1.4.0", conclusion);
        run["html_url"] = address.into();
        let answer = move |request: &Request| runs_page(request, std::slice::from_ref(&run));
        ask(TAG_RUN, "--output markdown=/dev/stderr", answer).stderr
    };
    let address = "https://ci.example/my_org/app/actions/runs/1?attempt=2&pr=3";
    for conclusion in ["success", "failure", ""] {
        let page = markdown(conclusion, address);
        assert!(page.contains(&format!("b229115: <{address}>\n")), "{page}");
    }
    for odd in [
        "javascript:alert(1)",
        "https://ci.example@elsewhere.example/",
        "https://ci.example/> [x](https://elsewhere.example)",
        "https://ci.example/##[error]",
    ] {
        let page = markdown("success", odd);
        assert!(page.contains("succeeded"), "{page}");
        assert!(!page.contains('<') && !page.contains("://"), "{page}");
    }
}
