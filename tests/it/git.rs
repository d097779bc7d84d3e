//! Tags, branches and candidates, in real repositories.

use crate::support::*;

/// `origin` has v1.4.0 (annotated) and 1.4.1 (lightweight) on main, v1.5.0 unmerged, and `tested`
/// with v1.4.0's tree.
fn history() -> Sandbox {
    let sandbox = sandbox();
    let steps = "
        git init -qb main origin; cd origin
        echo FROM --platform=linux/amd64 scratch >Dockerfile; git add .; git commit -qm one
        git tag -am release v1.4.0
        git branch tested $(git commit-tree -m tested HEAD^{tree})
        git checkout -qb stray; git commit -qm stray --allow-empty; git tag -am release v1.5.0
        git checkout -q main
        echo two >file; git add .; git commit -qm two; git tag 1.4.1
        git commit -qm three --allow-empty";
    sandbox.write("steps", steps).tool("sh -e steps");
    sandbox
}

fn commit(sandbox: &Sandbox, name: &str) -> String {
    sandbox.tool(&format!("git -C origin rev-parse {name}^{{commit}}"))
}

fn check(sandbox: &Sandbox, tag: &str, built_from: &str, version: &str, options: &str) -> Ran {
    let mut repository = Repository::default();
    repository.publish(
        tag,
        &[sound("amd64")
            .label(REVISION_LABEL, &commit(sandbox, built_from))
            .label(VERSION_LABEL, version)],
    );
    repository.write(&sandbox.path("image"));
    sandbox.run(&format!("verify oci:image:{tag} {options}"))
}

/// What `actions/checkout` leaves for a tag: one commit, and the tag made lightweight.
fn check_out(sandbox: &Sandbox, tag: &str) {
    let origin = sandbox.path("origin").display().to_string();
    let refspec = format!("+{}:refs/tags/{tag}", commit(sandbox, tag));
    sandbox.tool("git init -q clone");
    sandbox.tool(&format!("git -C clone remote add origin file://{origin}"));
    sandbox.tool(&format!(
        "git -C clone fetch -q --no-tags --depth=1 origin {refspec}"
    ));
}

#[test]
fn a_path_a_url_and_a_shallow_clone_all_give_the_same_answers() {
    let sandbox = history();
    check_out(&sandbox, "v1.4.0");
    sandbox.policy("example.com/app", "git: {annotated: true, branch: main}");
    let before = sandbox.tool("git -C clone count-objects -v");
    for place in [
        "origin",
        &format!("file://{}", sandbox.path("origin").display()),
        "clone",
    ] {
        let options = |more: &str| format!("--policy relproof.yaml --git-repo {place} {more}");
        let release = |more: &str| check(&sandbox, VERSION, "v1.4.0", VERSION, &options(more));
        release(&format!("--candidate {}", commit(&sandbox, "tested")))
            .clean()
            .has("passed", "git.candidate", &[])
            .has("passed", "labels.revision", &[]);
        release(&format!("--candidate {}", &commit(&sandbox, "main")[..8]))
            .fails("git.candidate", &["another tree"]);
        let not_found = match place {
            "origin" => "has no remote named origin",
            _ => "1234567 is not in the repository",
        };
        release("--candidate 1234567").doubts("git.candidate", &["the candidate", not_found]);
        release(&format!("--revision {}", commit(&sandbox, "main"))).fails("git.tag", &["v1.4.0"]);
        release("--git-branch absent")
            .doubts("git.branch", &["the branch absent"])
            .has("passed", "git.branch", &["main"]);
        check(&sandbox, VERSION, "main", VERSION, &options(""))
            .fails("labels.revision", &["the git tag v1.4.0"]);
        check(&sandbox, "1.4.1", "1.4.1", "1.4.1", &options(""))
            .fails("git.annotated", &["lightweight"])
            .has("passed", "git.tag", &[]);
        check(&sandbox, "1.5.0", "v1.5.0", "1.5.0", &options(""))
            .fails("git.branch", &["never merged into main"]);
        check(&sandbox, "1.6.0", "main", "1.6.0", &options("")).fails("git.tag", &["v1.6.0"]);
    }
    assert_eq!(sandbox.tool("git -C clone count-objects -v"), before);
    assert!(sandbox.leftovers().is_empty());
}

#[test]
fn what_a_shallow_clone_cannot_get_from_its_remote_is_unknown() {
    let sandbox = history();
    check_out(&sandbox, "v1.4.0");
    let unreachable = serve(|_| reply(503, ""));
    sandbox.tool(&format!(
        "git -C clone remote set-url origin http://user:hidden-token@{}/app.git",
        unreachable.host
    ));
    sandbox.policy(
        "example.com/app",
        "git: {repository: clone, annotated: true, branch: main}",
    );
    let ran = check(
        &sandbox,
        VERSION,
        "v1.4.0",
        VERSION,
        "--policy relproof.yaml",
    );
    ran.doubts("git.annotated", &["error: 503"])
        .doubts("git.branch", &["error: 503"])
        .has("passed", "git.tag", &[]);
    assert!(!ran.stdout.contains("hidden-token"));
}

/// Runs a shell script in `clone`.
fn in_clone(sandbox: &Sandbox, script: &str) {
    let steps = format!("cd clone\n{script}");
    sandbox.write("steps", steps).tool("sh -e steps");
}

fn history_and_clone(options: &str) -> Sandbox {
    let sandbox = history();
    let url = format!("file://{}", sandbox.path("origin").display());
    sandbox.tool(&format!("git clone -q {options} {url} clone"));
    sandbox
}

fn cut_off_origin(sandbox: &Sandbox) {
    let host = serve(|_| reply(503, "")).host;
    in_clone(
        sandbox,
        &format!("git remote set-url origin http://{host}/app.git"),
    );
}

/// Verifies a version that was built from a commit of origin's, against the clone.
fn against_clone(sandbox: &Sandbox, version: &str, built_from: &str) -> Ran {
    let rules = "git: {repository: clone, annotated: true, branch: main}";
    sandbox.policy("example.com/app", rules);
    check(
        sandbox,
        version,
        built_from,
        version,
        "--policy relproof.yaml",
    )
}

#[test]
fn a_tag_that_was_never_pushed_is_missing_until_it_is() {
    let sandbox = history_and_clone("");
    for (version, how) in [("1.6.0", "-am release"), ("1.7.0", "")] {
        in_clone(&sandbox, &format!("git tag {how} v{version}"));
        let remedy = format!("git push origin refs/tags/v{version}");
        against_clone(&sandbox, version, "main")
            .fails("git.tag", &["exists only in the clone", &remedy]);
    }
    in_clone(&sandbox, "git push -q origin refs/tags/v1.6.0");
    against_clone(&sandbox, "1.6.0", "main").clean().has(
        "passed",
        "git.tag",
        &["annotated git tag v1.6.0"],
    );
}

#[test]
fn a_tag_that_the_clone_has_remade_is_as_origin_has_it() {
    let sandbox = history_and_clone("");
    let remake = "git tag -fam moved v1.4.0 main; git tag -fam annotated 1.4.1 1.4.1^{commit}";
    in_clone(&sandbox, remake);
    let published = commit(&sandbox, "v1.4.0");
    against_clone(&sandbox, VERSION, "v1.4.0")
        .clean()
        .has("passed", "git.tag", &[&published]);
    against_clone(&sandbox, VERSION, "main").fails("labels.revision", &[&published]);
    against_clone(&sandbox, "1.4.1", "1.4.1").fails("git.annotated", &["lightweight"]);
}

#[test]
fn a_tag_that_origin_cannot_confirm_is_unknown() {
    for (depth, how) in [
        ("", "-am release"),
        ("", ""),
        ("--depth=1", "-am release"),
        ("--depth=1", ""),
    ] {
        let sandbox = history_and_clone(depth);
        in_clone(&sandbox, &format!("git tag {how} v1.6.0"));
        cut_off_origin(&sandbox);
        let words = ["origin cannot confirm it", "error: 503", "Give git access"];
        against_clone(&sandbox, "1.6.0", "main")
            .doubts("git.tag", &words)
            .doubts("git.annotated", &["error: 503"]);
    }
}

#[test]
fn a_branch_holds_only_what_origin_has_on_it_now() {
    let sandbox = history_and_clone("");
    let edge = |built_from: &str, branch: &str| {
        let options = format!("--git-repo clone --git-branch {branch}");
        check(&sandbox, "edge", built_from, "edge", &options)
    };
    edge("main", "main").clean();
    edge("main", "origin/HEAD").clean();

    in_clone(&sandbox, "git merge -q origin/stray -m unpushed");
    edge("stray", "main").fails("git.branch", &["never merged into main"]);

    let stray = commit(&sandbox, "stray");
    let graft = format!("{} {stray}\n", commit(&sandbox, "main"));
    sandbox.write("clone/.git/info/grafts", graft);
    edge("stray", "main").fails("git.branch", &["never merged into main"]);
    in_clone(&sandbox, "rm .git/info/grafts");

    let dropped = commit(&sandbox, "main");
    sandbox.tool("git -C origin reset -q --hard HEAD~");
    edge(&dropped, "main").fails("git.branch", &["never merged into main"]);

    sandbox.tool("git -C origin branch -qD stray");
    edge(&stray, "stray").doubts("git.branch", &["refs/heads/stray"]);
}

#[test]
fn with_origin_out_of_reach_only_a_shallow_checkout_vouches_for_its_branch() {
    let edge = |depth: &str| {
        let sandbox = history_and_clone(depth);
        cut_off_origin(&sandbox);
        let options = "--git-repo clone --git-branch main";
        check(&sandbox, "edge", "main", "edge", options)
    };
    edge("").doubts("git.branch", &["error: 503"]);
    edge("--depth=1")
        .clean()
        .has("passed", "git.branch", &["main"]);
}

#[test]
fn a_floating_tag_takes_its_version_from_the_label_and_edge_has_none() {
    let sandbox = history();
    let options = "--git-repo origin --git-branch main";
    check(&sandbox, "1.4", "v1.4.0", VERSION, options)
        .clean()
        .has("passed", "git.tag", &["v1.4.0"]);
    check(&sandbox, "latest", "main", VERSION, options)
        .fails("labels.revision", &["the git tag v1.4.0"]);
    check(&sandbox, "1.3", "v1.4.0", VERSION, options).warns("labels.tag", &["1.3"]);
    check(&sandbox, "edge", "main", "edge", options)
        .clean()
        .has("skipped", "git.tag", &["no version"])
        .has("passed", "git.branch", &[]);
    check(&sandbox, "edge", "stray", "edge", options)
        .fails("git.branch", &["never merged into main"]);
    check(&sandbox, "1.4.0-alpine", "v1.4.0", VERSION, options)
        .clean()
        .has("passed", "git.tag", &["v1.4.0 "]);
    sandbox.policy("example.com/app", "git: {repository: origin}");
    check(
        &sandbox,
        "latest",
        "stray",
        "edge",
        "--policy relproof.yaml",
    )
    .doubts("git.tag", &["no version"]);
}

#[test]
fn the_git_tag_may_have_the_build_metadata_that_the_images_tag_leaves_out() {
    let sandbox = history();
    sandbox.tool("git -C origin tag v1.6.0+b7 main");
    let options = "--git-repo origin";
    check(&sandbox, "1.6.0", "main", "1.6.0+b7", options)
        .clean()
        .has("passed", "git.tag", &["v1.6.0+b7"]);
    // The tag 1.4.0 is the git tag v1.4.0's, as long as there is one.
    sandbox.tool("git -C origin tag v1.4.0+b7 main");
    check(&sandbox, "1.4.0", "main", "1.4.0+b7", options)
        .fails("labels.revision", &["the git tag v1.4.0"]);
}

#[test]
fn a_flavour_or_a_rebuild_may_share_its_releases_git_tag() {
    let sandbox = history();
    let options = "--git-repo origin";
    for version in ["1.4.0-ubuntu22.04", "1.4.0-debian-12-r0"] {
        check(&sandbox, version, "v1.4.0", version, options)
            .clean()
            .has("passed", "git.tag", &["v1.4.0 "]);
        check(&sandbox, version, "main", version, options)
            .fails("labels.revision", &["the git tag v1.4.0"]);
    }
    for version in ["1.4.0-rc.1", "1.4.0-hotfix.1", "1.4.0-alpine-p2"] {
        check(&sandbox, version, "v1.4.0", version, options).fails("git.tag", &[version]);
    }
}

#[test]
fn a_name_from_git_describe_is_no_git_tag_and_needs_none() {
    let sandbox = history_and_clone("");
    let described = sandbox.tool("git -C origin describe main");
    let version = described.trim_start_matches('v');
    for place in ["origin", "clone"] {
        let options = format!("--git-repo {place} --git-branch main");
        check(&sandbox, version, "main", version, &options)
            .clean()
            .has("skipped", "git.tag", &[])
            .has("passed", "git.branch", &[]);
        check(&sandbox, version, "main~1", version, &options).fails("labels.revision", &[version]);
    }
    sandbox.policy(
        "example.com/app",
        "channels: {release: {git: {tag: 'v{version}'}}}",
    );
    let options = "--policy relproof.yaml --git-repo origin";
    check(&sandbox, version, "main", version, options).fails("git.tag", &["no such tag"]);
}

#[test]
fn the_dockerfile_at_the_merge_commit_names_the_cause() {
    let sandbox = history();
    let broken = release(&[
        holding("arm64", elf("amd64")).label(REVISION_LABEL, &commit(&sandbox, "v1.4.0"))
    ]);
    sandbox
        .verify(
            &broken,
            &format!("--git-repo file://{}", sandbox.path("origin").display()),
        )
        .fails("binary.architecture", &["Dockerfile (at ", "line 1"]);
}

#[test]
fn an_option_that_nothing_would_act_on_is_refused() {
    verify(&[sound("amd64")], "--git-branch main").refuses(&["--git-branch needs --git-repo"]);
    verify(&[sound("amd64")], "--revision abc").refuses(&["seven or more"]);
    verify(&[sound("amd64")], "--git-repo ''").refuses(&["empty"]);
    verify(&[sound("amd64")], "--git-repo nowhere")
        .doubts("git.tag", &["neither a folder nor a URL"]);
}

#[test]
fn a_branch_may_be_named_by_the_versions_numbers_or_by_a_pattern() {
    let sandbox = history();
    sandbox.tool("git -C origin branch release-1.4 v1.4.0");
    sandbox.tool("git -C origin branch release-1.5 tested");
    check_out(&sandbox, "v1.4.0");
    for place in ["origin", "clone"] {
        let on = |branch: &str, version: &str| {
            let options = format!("--git-repo {place} --git-branch {branch}");
            check(&sandbox, version, &format!("v{version}"), version, &options)
        };
        for branch in ["release-{major}.{minor}", "release-*"] {
            on(branch, VERSION)
                .clean()
                .has("passed", "git.branch", &["release-1.4"]);
            on(branch, "1.5.0").fails("git.branch", &["never merged into release-"]);
        }
        on("hotfix-*", VERSION).doubts("git.branch", &["no branch that matches"]);
        on("release-* --limit branches=1", VERSION).doubts("git.branch", &["branches limit"]);
    }
}

#[test]
fn a_branch_that_origin_lacks_counts_only_in_a_bare_repository() {
    let sandbox = history();
    for (kind, place) in [("--bare", "bare"), ("", "working")] {
        sandbox.tool(&format!("git clone -q {kind} origin {place}"));
        sandbox.tool(&format!("git -C {place} branch release-1.4 v1.4.0"));
    }
    for branch in ["release-1.4", "release-*"] {
        let asking = |place: &str, version: &str| {
            let options = format!("--git-repo {place} --git-branch {branch}");
            check(&sandbox, version, &format!("v{version}"), version, &options)
        };
        asking("bare", VERSION).clean();
        asking("bare", "1.5.0").fails("git.branch", &["never merged"]);
        asking("working", VERSION).doubts("git.branch", &["release-"]);
    }
}

#[test]
fn a_go_program_is_held_to_the_commit_only_if_the_repository_has_its_module() {
    let sandbox = history();
    let steps = r#"
        cd origin; mkdir operator
        printf '// Deprecated: no\r\nmodule "example.com/app/v2" // why\r\n' >operator/go.mod
        echo 'go.mod -diff' >.gitattributes
        git add .; git commit -qm module; git tag v2.0.0"#;
    sandbox.write("steps", steps).tool("sh -e steps");
    let url = format!("file://{}", sandbox.path("origin").display());
    for place in ["origin", &url] {
        let built = |module: &str, from: &str, version: &str| {
            let stamp = [&format!("vcs.revision={from}"), "vcs.modified=true"];
            let image = holding("amd64", program("amd64").go(module, &stamp).bytes())
                .label(REVISION_LABEL, &commit(&sandbox, &format!("v{version}")))
                .label(VERSION_LABEL, version);
            let mut repository = Repository::default();
            repository.publish(version, &[image]);
            repository.write(&sandbox.path("image"));
            sandbox.run(&format!("verify oci:image:{version} --git-repo {place}"))
        };
        let (unknown, earlier) = ("1234567890".repeat(4), commit(&sandbox, "v1.4.0"));
        built("example.com/app/v2", &unknown, "2.0.0").fails("go.revision", &[&unknown]);
        built("example.com/app", &unknown, "2.0.0").fails("go.revision", &[&unknown]);
        built("example.com/renamed", &earlier, "2.0.0").fails("go.revision", &[&earlier]);
        for version in ["2.0.0", "1.4.0"] {
            let ran = built("example.com/upstream", &unknown, version);
            assert!(ran.clean().not_verified().contains("another project's"));
        }
    }
}
