//! Images that start through the launcher of Cloud Native Buildpacks, on a stand-in for it.

use crate::support::*;

const METADATA: &str = "io.buildpacks.build.metadata";

fn stamped(module: &str, revision: &str) -> Vec<u8> {
    let revision = format!("vcs.revision={revision}");
    program("amd64").go(module, &[&revision]).bytes()
}

/// Its process `web` has these fields, and one buildpack made it.
fn built(mut web: Value, files: &[Entry]) -> Image {
    web["type"] = "web".into();
    let metadata = json!({"processes": [web], "buildpacks": [{"id": "example/go"}]});
    let launcher = stamped("github.com/buildpacks/lifecycle", "1234567890");
    let lifecycle = [
        file("cnb/lifecycle/launcher", launcher),
        symlink("cnb/process/web", "/cnb/lifecycle/launcher"),
        file("bin/bash", elf("amd64")),
    ];
    image("amd64", &[layer(&lifecycle), layer(files)])
        .command(&["/cnb/process/web"])
        .set("Env", ["PATH=/cnb/process:/cnb/lifecycle:/bin"])
        .label(METADATA, &metadata.to_string())
}

fn direct(command: &str) -> Value {
    json!({"command": [command], "args": null, "direct": true})
}

fn check(image: Image) -> Ran {
    verify(&[image], &format!("--revision {COMMIT}"))
}

#[test]
fn the_process_is_checked_and_the_launchers_commit_is_not() {
    let holding = |app| check(built(direct("./app"), &[file("workspace/app", app)]));
    holding(stamped("example.com/app", COMMIT))
        .clean()
        .has("passed", "go.revision", &["./app"]);
    holding(stamped("example.com/app", "7654321098")).fails("go.revision", &["7654321098"]);
    holding(elf("arm64")).fails("binary.architecture", &["./app"]);
    check(built(direct("./app"), &[])).fails("start.command", &["./app", "does not exist"]);
}

#[test]
fn a_command_is_found_in_the_layers() {
    let web = file("layers/example_go/targets/bin/web", elf("arm64"));
    let sets_path = file("layers/example_go/targets/env/PATH.append", "/elsewhere");
    check(built(direct("web"), &[web, sets_path.clone()])).fails(
        "binary.architecture",
        &["/layers/example_go/targets/bin/web"],
    );
    check(built(direct("other"), &[sets_path])).clean().has(
        "passed",
        "start.command",
        &["PATH is known only at run time"],
    );
}

#[test]
fn a_process_that_is_not_direct_goes_through_bash_and_the_profiles() {
    let files = [
        file("workspace/bin/app", elf("arm64")),
        file("workspace/.profile", "APP=bin/app\n"),
    ];
    for process in [
        json!({"command": "$APP --port $PORT"}),
        json!({"command": ["./app"], "args": ["serve"], "working-dir": "/workspace/bin"}),
    ] {
        check(built(process, &files)).fails("binary.architecture", &["app is AArch64"]);
    }
}

#[test]
fn what_a_layer_may_add_to_path_is_not_missing_behind_a_shell_either() {
    let by_shell = || json!({"command": ["bash", "-c", "next start"], "direct": true});
    check(built(by_shell(), &[])).fails("start.command", &["next"]);
    for adds_to_path in [
        file(
            "layers/example_go/modules/env.launch/web/PATH.append",
            "/elsewhere",
        ),
        file("layers/example_go/modules/exec.d/helper", elf("amd64")),
    ] {
        check(built(by_shell(), &[adds_to_path])).clean();
    }
}

#[test]
fn the_launcher_needs_its_helpers_and_the_working_folder() {
    let app = file("workspace/app", elf("amd64"));
    let helper = file("layers/example_go/modules/exec.d/helper", elf("arm64"));
    check(built(direct("./app"), &[app.clone(), helper])).fails("binary.architecture", &["helper"]);
    let mut elsewhere = direct("/workspace/app");
    elsewhere["working-dir"] = "/absent".into();
    check(built(elsewhere, &[app])).fails("start.command", &["working folder"]);
}

#[test]
fn a_command_given_to_the_launcher_is_followed() {
    let image = built(direct("/absent"), &[file("workspace/tool", elf("arm64"))]);
    check(image.command(&["launcher", "--", "/workspace/tool"]))
        .fails("binary.architecture", &["/workspace/tool"]);
}

#[test]
fn without_the_label_the_process_is_not_verified() {
    let ran = check(built(direct("/absent"), &[]).label(METADATA, "{"));
    assert!(ran.clean().not_verified().contains("executables"));
}
