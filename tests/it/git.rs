//! Tags, branches and candidates, in real repositories.

use crate::support::*;

/// `origin` has v1.4.0 (annotated) and 1.4.1 (lightweight) on main, v1.5.0 unmerged, and `tested` with v1.4.0's tree.
fn history() -> Sandbox {
    let sandbox = sandbox();
    let steps = "git init -qb main origin; cd origin; echo FROM --platform=linux/amd64 scratch >Dockerfile; git add .; git commit -qm one
        git tag -am release v1.4.0; git branch tested $(git commit-tree -m tested HEAD^{tree})
        git checkout -qb stray; git commit -qm stray --allow-empty; git tag -am release v1.5.0; git checkout -q main
        echo two >file; git add .; git commit -qm two; git tag 1.4.1; git commit -qm three --allow-empty";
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
    let (url, commit) = (
        sandbox.path("origin").display().to_string(),
        commit(sandbox, tag),
    );
    sandbox.tool(&format!("sh -ec 'git init -q clone; cd clone; git remote add origin file://{url}; git fetch -q --no-tags --depth=1 origin +{commit}:refs/tags/{tag}'"));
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
    ran.doubts("git.annotated", &["503"])
        .doubts("git.branch", &["503"])
        .has("passed", "git.tag", &[]);
    assert!(!ran.stdout.contains("hidden-token"));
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
