//! The GitHub action and the release that it downloads, against a server on loopback.

mod runner;

use self::runner::{ARCHIVE, CARGO, MACHINES, RELEASE, Runner, TOOLS, runner, runner_on};
use crate::support::*;

/// A runner that has a release to download, and is asked for these tools.
fn runner_wanting(tools: &'static str) -> Runner {
    let mut runner = runner();
    runner.inputs.insert("tools", tools);
    runner.publish();
    runner.publish_tools("linux-amd64");
    runner
}

const RELEASED: &str = "first source, released for x86_64-unknown-linux-musl";

#[test]
#[ignore = "needs curl and shasum"]
fn each_platform_downloads_its_own_binary_and_tools_and_compiles_nothing() {
    for machine @ (_, _, platform, target) in MACHINES {
        let mut runner = runner_on(machine);
        runner.inputs.remove("tools");
        runner.publish();
        runner.publish_tools(platform);
        assert_eq!(
            runner.relproof_used(),
            format!("first source, released for {target}")
        );
        assert_eq!(
            runner
                .server
                .count(&format!("{RELEASE}/relproof-{target}.tar.gz")),
            1
        );
        assert!(
            TOOLS.iter().all(|tool| runner.is_downloaded(tool)),
            "{platform}"
        );
        assert_eq!(runner.builds(), 0);
    }
}

#[test]
#[ignore = "needs curl"]
fn a_pinned_commit_gets_the_release_of_its_source_whatever_the_context_says() {
    let mut runner = runner();
    runner.publish();
    let folder = format!("_actions/acme/relproof/{COMMIT}");
    runner.use_action(&folder, "first source");
    runner
        .sandbox
        .write(&format!("{folder}/README.md"), "written since");
    runner.repository = "acme/outer-action";
    assert_eq!(runner.relproof_used(), RELEASED);
}

#[test]
#[ignore = "needs curl"]
fn a_release_of_other_source_is_never_used() {
    for changed in [
        "src/main.rs",
        "src/new.rs",
        "templates/page.css",
        "Cargo.lock",
        "build.rs",
        "action/build.sh",
    ] {
        let runner = runner();
        runner.publish();
        let change = format!("sh -c 'echo >>{}/{changed}'", runner.action);
        runner.sandbox.tool(&change);
        assert_eq!(
            runner.relproof_used(),
            "first source, compiled here",
            "{changed}"
        );
        assert_eq!(runner.server.count(ARCHIVE), 0);
    }
}

#[test]
#[ignore = "needs curl"]
fn a_wrong_hash_or_a_damaged_release_is_an_error_and_no_reason_to_compile() {
    let swapped = gzip(&tar(&[file(
        "relproof",
        "#!/bin/sh\necho relproof 1.4.0\n",
    )
    .mode(0o755)]));
    let busy = reply(503, "").header("Retry-After", 1);
    for (name, response, words) in [
        (ARCHIVE, reply(200, swapped), "has the SHA-256"),
        (ARCHIVE, reply(404, ""), "answered 404"),
        ("SHA256SUMS", reply(200, ""), "does not list"),
        ("SOURCE_FINGERPRINT", reply(403, ""), "answered 403"),
        ("SOURCE_FINGERPRINT", busy, "answered 503"),
        (
            "SOURCE_FINGERPRINT",
            reply(200, "0123").cut(2),
            "could not be downloaded",
        ),
    ] {
        let runner = runner();
        runner.publish();
        runner.answer(&format!("{RELEASE}/{name}"), response);
        runner.refuses_relproof(words);
    }
}

#[test]
#[ignore = "needs curl"]
fn with_no_release_it_compiles_once_for_each_source_and_then_uses_the_cache() {
    let mut runner = runner();
    assert_eq!(runner.relproof_used(), "first source, compiled here");
    runner.start_job();
    assert_eq!(runner.relproof_used(), "first source, compiled here");
    assert_eq!(runner.builds(), 1);

    runner.start_job();
    runner.use_action("_actions/acme/relproof/main", "second source");
    assert_eq!(runner.relproof_used(), "second source, compiled here");
}

#[test]
#[ignore = "needs curl"]
fn a_cached_binary_that_does_not_run_is_compiled_again() {
    let runner = runner();
    runner.relproof_used();
    runner
        .sandbox
        .tool("sh -c 'echo exit 127 | tee cache/*/relproof'");
    runner.start_job();
    assert_eq!(runner.relproof_used(), "first source, compiled here");
    assert_eq!(runner.builds(), 2);
}

#[test]
#[ignore = "needs curl"]
fn an_action_inside_the_checkout_is_compiled_outside_it_without_the_jobs_flags() {
    let mut runner = runner();
    runner.use_action("checkout/vendor/relproof", "local source");
    runner.repository = "";
    runner.set("RUSTFLAGS", "-Dwarnings");
    assert_eq!(runner.relproof_used(), "local source, compiled here");
    let log = runner.sandbox.read("cargo.log");
    assert!(
        log.starts_with(runner.sandbox.path("temp").to_str().unwrap()),
        "{log}"
    );
    assert!(
        log.contains("build --locked --release") && !log.contains("-Dwarnings"),
        "{log}"
    );
    assert!(runner.server.requests().is_empty());
}

#[test]
#[ignore = "needs curl"]
fn a_mirror_serves_an_action_that_has_no_repository() {
    let mut runner = runner();
    runner.publish();
    runner.use_action("checkout/vendor/relproof", "first source");
    runner.repository = "";
    runner.set(
        "RELPROOF_URL",
        &format!("http://{}{RELEASE}", runner.server.host),
    );
    assert_eq!(runner.relproof_used(), RELEASED);
}

#[test]
fn cargo_can_read_the_package_from_the_files_that_the_fingerprint_covers() {
    let sandbox = sandbox();
    // Unlike `metadata`, `fetch` reads a manifest as strictly as a build does. It needs the crates
    // that this user has downloaded.
    let fetch = "fetch --offline --locked --target host-tuple";
    let read = format!("HOME=$REAL_HOME {} {fetch} || exit", env!("CARGO"));
    sandbox.script("bin/cargo", &format!("{read}\n{CARGO}"));
    let is_rusts = |name: &str| name.starts_with("CARGO_") || name.starts_with("RUSTUP_");
    let built = sandbox
        .command(&format!("bash {} built", project("action/build.sh")))
        .envs(std::env::vars().filter(|(name, _)| is_rusts(name)))
        .env("REAL_HOME", std::env::home_dir().unwrap())
        .output();
    Ran::of(built.unwrap()).exits(0);
    assert!(sandbox.path("built/relproof").exists() && sandbox.leftovers().is_empty());
}

#[test]
#[ignore = "needs curl"]
fn a_relproof_on_path_is_used_only_at_the_actions_version() {
    for (version, used) in [
        ("1.4.0", "relproof 1.4.0"),
        ("1.3.0", RELEASED),
        ("1.5.0", RELEASED),
    ] {
        let runner = runner();
        runner.publish();
        runner
            .sandbox
            .script("runner/relproof", &format!("echo relproof {version}"));
        assert_eq!(runner.relproof_used(), used);
    }
}

#[test]
#[ignore = "needs curl"]
fn a_later_step_reuses_the_binary_only_for_the_same_source() {
    let mut runner = runner();
    runner.publish();
    assert_eq!(
        [runner.relproof_used(), runner.relproof_used()],
        [RELEASED; 2]
    );
    assert_eq!(runner.server.count(ARCHIVE), 1);
    runner.use_action("_actions/acme/relproof/main", "second source");
    assert_eq!(runner.relproof_used(), "second source, compiled here");
}

#[test]
#[ignore = "needs curl"]
fn a_tool_on_path_is_kept_only_if_its_version_will_do() {
    let cosign =
        |version: &str| format!("cosign: A tool\nGitVersion:    {version}\nGoVersion: go1.25");
    let kubectl = |version: &str| format!("Client Version: {version}\nKustomize Version: v5.7.1");
    let runner = runner_wanting("helm kind cosign kubectl");
    for (tool, says, will_do) in [
        ("helm", "v3.9.4+gdbc6d8e".into(), false),
        ("helm", "v3.19.0+g3d8990f".into(), true),
        ("helm", "v4.0.0+g99cd196".into(), true),
        ("helm", "v5.0.0+g99cd196".into(), false),
        ("helm", "no version here".into(), false),
        ("kind", "kind v0.30.0 go1.24.6 linux/amd64".into(), false),
        ("kind", "kind v0.32.0 go1.26.1 linux/amd64".into(), true),
        ("cosign", cosign("v2.6.0"), false),
        ("cosign", cosign("v3.0.4"), true),
        ("kubectl", kubectl("v1.26.0"), false),
        ("kubectl", kubectl("v1.36.3"), true),
    ] {
        runner.start_job();
        runner
            .sandbox
            .script(&format!("runner/{tool}"), &format!("echo '{says}'"));
        runner.run_action().exits(0);
        assert_eq!(runner.is_downloaded(tool), !will_do, "{says}");
    }
}

#[test]
#[ignore = "needs curl"]
fn only_the_tools_that_are_asked_for_are_downloaded() {
    let runner = runner_wanting("kind\ncosign kind");
    runner.run_action().exits(0);
    let counts = TOOLS.map(|tool| runner.server.count(&format!("/{tool}/")));
    assert_eq!(counts, [0, 1, 1, 0]);
    runner_wanting("kind oras").refuses_relproof("unknown tool oras");
}

#[test]
#[ignore = "needs curl"]
fn a_tool_must_have_the_committed_hash_unless_the_job_gives_another() {
    let other = "#!/bin/sh\necho downloaded kind # another\n";
    let mut runner = runner_wanting("helm kind kubectl");
    runner.answer("/kind/kind-linux-amd64", reply(200, other));
    let ran = runner.run_action();
    assert!(
        ran.exits(1)
            .stderr
            .contains("kind-linux-amd64 has the SHA-256")
    );
    assert!(!runner.is_downloaded("kind"));

    runner.set("KIND_SHA256", &sha256(other.as_bytes())[7..]);
    runner.run_action().exits(0);
    assert!(runner.is_downloaded("kind"));

    runner.set("HELM_VERSION", "v4.9.0");
    let ran = runner.run_action();
    assert!(ran.exits(1).stderr.contains("give one in HELM_SHA256"));
    assert_eq!(runner.server.count("v4.9.0"), 0);
}

#[test]
fn every_tool_has_a_committed_hash_for_every_platform() {
    let pins = std::fs::read_to_string(project("action/tools.txt")).unwrap();
    for tool in TOOLS {
        let rows = pins.lines().map(|line| line.split(' ').collect::<Vec<_>>());
        let rows: Vec<_> = rows.filter(|row| row[0] == tool).collect();
        for (_, _, platform, _) in MACHINES {
            let row = rows.iter().find(|row| row[2] == platform).unwrap();
            assert_eq!(
                (row[1], hex::decode(row[3]).unwrap().len()),
                (rows[0][1], 32)
            );
        }
    }
}

#[test]
#[ignore = "needs curl"]
fn pinning_a_tool_rewrites_all_of_its_rows_or_none() {
    let runner = runner();
    let before = runner.sandbox.read(&runner.pins());
    let hash = |platform: &str| sha256(platform.as_bytes())[7..].to_owned();
    let list =
        MACHINES.map(|(_, _, platform, _)| format!("{}  cosign-{platform}\n", hash(platform)));

    runner.answer(
        "/cosign/cosign_checksums.txt",
        reply(200, list[1..].concat()),
    );
    runner.script("pin-tool.sh cosign v3.9.0").exits(1);
    assert_eq!(runner.sandbox.read(&runner.pins()), before);

    runner.answer("/cosign/cosign_checksums.txt", reply(200, list.concat()));
    runner.script("pin-tool.sh cosign v3.9.0").exits(0);
    let renew = |row: &str| match row.split(' ').collect::<Vec<_>>()[..] {
        ["cosign", _, platform, _] => format!("cosign v3.9.0 {platform} {}\n", hash(platform)),
        _ => format!("{row}\n"),
    };
    let expected: String = before.lines().map(renew).collect();
    assert_eq!(runner.sandbox.read(&runner.pins()), expected);
}

#[test]
fn inputs_reach_relproof_as_words_and_its_exit_status_is_kept() {
    let arguments = "--expect-version '1.4.0'\n--as example.com/app:1.4.0 --previous none \
        --git-repo $(touch${IFS}ran)";
    let sandbox = sandbox()
        .setting("GITHUB_ACTIONS", "true")
        .setting("GITHUB_OUTPUT", "outputs")
        .setting("INPUT_COMMAND", "verify")
        .setting("INPUT_REF", "oci:my image")
        .setting("INPUT_ARGS", arguments);
    incident().write(&sandbox.path("my image"));
    let ran = sandbox
        .write("outputs", "")
        .script("bin/relproof", &format!("exec {RELPROOF} \"$@\""))
        .attempt(&format!("bash {}", project("action/run.sh")));
    let annotation = "::error title=binary.architecture failed linux/arm64::/manager is x86-64";
    assert!(
        ran.exits(1).stdout.starts_with(annotation),
        "{}",
        ran.stdout
    );
    assert!(
        sandbox.read("outputs").contains("verdict=rejected\n") && !sandbox.path("ran").exists()
    );
    assert!(
        sandbox
            .read("relproof-report.json")
            .contains("relproof.report/v1")
    );
}
