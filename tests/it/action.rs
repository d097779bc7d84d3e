//! The GitHub action and the release that it downloads, against a server on loopback.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::support::*;

const TOOLS: [&str; 4] = ["helm", "kind", "cosign", "kubectl"];
/// `uname -s` and `uname -m`, the tools' name for the platform, and Rust's.
type Machine = (&'static str, &'static str, &'static str, &'static str);
const MACHINES: [Machine; 4] = [
    (
        "Linux",
        "x86_64",
        "linux-amd64",
        "x86_64-unknown-linux-musl",
    ),
    (
        "Linux",
        "aarch64",
        "linux-arm64",
        "aarch64-unknown-linux-musl",
    ),
    ("Darwin", "x86_64", "darwin-amd64", "x86_64-apple-darwin"),
    ("Darwin", "arm64", "darwin-arm64", "aarch64-apple-darwin"),
];
const RELEASE: &str = "/acme/relproof/releases/download/v1.4.0";
const ARCHIVE: &str = "relproof-x86_64-unknown-linux-musl.tar.gz";
/// All that a job finds of this machine, so that its helm or cargo cannot answer for a stand-in.
const UTILITIES: &str = "awk bash cat chmod curl cut dirname find grep gzip install mkdir mktemp \
    mv printf rm sort tar tr xargs";

/// Records how it was run. What it builds says where it was built, and from what.
const CARGO: &str = r#"echo "$PWD $* $RUSTFLAGS" >>"$HOME/cargo.log"
case "$*" in *"--target "*) for target; do :; done; place="released for $target" ;; esac
mkdir -p "target/$target/release"
cat >"target/$target/release/relproof" <<END
#!/bin/sh
if [ "\$1" = --version ]; then echo relproof 1.4.0; else echo "$(cat src/main.rs), ${place:-compiled here}"; fi
END"#;

/// A runner, and a server that stands in for GitHub and for the tools' makers.
struct Runner {
    sandbox: Sandbox,
    server: Server,
    answers: Arc<Mutex<HashMap<String, Response>>>,
    /// The action's folder, within the sandbox.
    action: String,
    inputs: HashMap<&'static str, &'static str>,
    /// The context's `github.action_repository`.
    repository: &'static str,
}

fn runner() -> Runner {
    runner_on(MACHINES[0])
}

fn runner_on((system, processor, ..): Machine) -> Runner {
    let answers = Arc::new(Mutex::new(HashMap::<String, Response>::new()));
    let served = answers.clone();
    let server = serve(move |request| {
        let answer = served.lock().unwrap().get(&request.path).cloned();
        answer.unwrap_or_else(|| reply(404, "Not Found"))
    });
    let sandbox = sandbox();
    let uname = format!("if [ $1 = -s ]; then echo {system}; else echo {processor}; fi");
    sandbox
        .script("runner/uname", &uname)
        .script("runner/cargo", CARGO)
        .script("runner/rustup", "")
        .write("cargo.log", "")
        .write("checkout/rust-toolchain.toml", "");
    let hasher = if system == "Darwin" {
        "shasum"
    } else {
        "sha256sum"
    };
    sandbox.tool(&format!(
        "sh -c 'for name in {UTILITIES} {hasher}; do ln -s $(which $name) runner/$name; done'"
    ));
    let mut runner = Runner {
        sandbox,
        server,
        answers,
        action: String::new(),
        inputs: HashMap::from([("tools", "")]),
        repository: "acme/relproof",
    };
    runner.use_action("_actions/acme/relproof/v1.4.0", "first source");
    runner.start_job();
    runner
}

impl Runner {
    /// Unpacks the real action beside a small package.
    fn use_action(&mut self, folder: &str, source: &str) {
        self.action = folder.into();
        let manifest = "[package]\nversion = \"1.4.0\"\nrust-version = \"1.95\"\n";
        self.sandbox
            .write(&format!("{folder}/Cargo.toml"), manifest)
            .write(&format!("{folder}/LICENSE"), "")
            .write(&format!("{folder}/src/main.rs"), source)
            .tool(&format!("cp -r {} {folder}", project("action")));
    }

    /// Nothing but the cache outlives a job.
    fn start_job(&self) {
        self.sandbox.tool("sh -c 'rm -rf temp; mkdir temp'");
        self.sandbox.write("path", "");
    }

    fn set(&mut self, name: &str, value: &str) {
        self.sandbox.env.push((name.into(), value.into()));
    }

    fn answer(&self, path: &str, response: Response) {
        self.answers.lock().unwrap().insert(path.into(), response);
    }

    /// Makes a release of the action's source as the release workflow does, and serves it.
    fn publish(&self) {
        let dist = self.sandbox.path("dist");
        for part in ["archive", "lists"] {
            self.script(&format!("release.sh {part} {}", dist.display()))
                .exits(0);
        }
        for entry in std::fs::read_dir(dist).unwrap().flatten() {
            let path = format!("{RELEASE}/{}", entry.file_name().display());
            self.answer(&path, reply(200, std::fs::read(entry.path()).unwrap()));
        }
        self.sandbox.write("cargo.log", "");
    }

    /// Serves the four tools, and commits their hashes in the action.
    fn publish_tools(&self, platform: &str) {
        let mut rows = String::new();
        for tool in TOOLS {
            let program = format!("#!/bin/sh\necho downloaded {tool}\n").into_bytes();
            let (path, bytes) = match tool {
                "helm" => (
                    format!("/helm/helm-v4.2.0-{platform}.tar.gz"),
                    gzip(&tar(&[file(&format!("{platform}/helm"), program)])),
                ),
                "kubectl" => {
                    let architecture = platform.split_once('-').unwrap().1;
                    (format!("/kubectl/{architecture}/kubectl"), program)
                }
                _ => (format!("/{tool}/{tool}-{platform}"), program),
            };
            rows += &format!("{tool} v4.2.0 {platform} {}\n", &sha256(&bytes)[7..]);
            self.answer(&path, reply(200, bytes));
        }
        self.sandbox.write(&self.pins(), rows);
    }

    fn pins(&self) -> String {
        format!("{}/action/tools.txt", self.action)
    }

    fn script(&self, line: &str) -> Ran {
        self.shell(&format!("bash \"$GITHUB_ACTION_PATH\"/action/{line}"), &[])
    }

    /// Runs a step in the user's checkout. Every address that it can ask is the server's.
    fn shell(&self, script: &str, variables: &[(String, String)]) -> Ran {
        let sandbox = &self.sandbox;
        let mut path: Vec<PathBuf> = sandbox.read("path").lines().rev().map(Into::into).collect();
        path.push(sandbox.path("runner"));
        let url = format!("http://{}", self.server.host);
        let mirror = |tool: &str| {
            (
                format!("{}_URL", tool.to_uppercase()),
                format!("{url}/{tool}"),
            )
        };
        let mut command = sandbox.write("outputs", "").command("bash -eo pipefail -c");
        command
            .arg(script)
            .current_dir(sandbox.path("checkout"))
            .env("PATH", std::env::join_paths(path).unwrap())
            .env("GITHUB_ACTION_PATH", sandbox.path(&self.action))
            .env("GITHUB_OUTPUT", sandbox.path("outputs"))
            .env("GITHUB_PATH", sandbox.path("path"))
            .env("GITHUB_SERVER_URL", &url)
            .env("RUNNER_TEMP", sandbox.path("temp"))
            .envs(TOOLS.map(mirror))
            .envs(variables.iter().cloned());
        Ran::of(command.output().unwrap())
    }

    /// Runs the steps of action.yml up to the first that fails, and gives the last that ran.
    fn run_action(&self) -> Ran {
        let text = std::fs::read_to_string(project("action.yml")).unwrap();
        let action: Value = serde_saphyr::from_str(&text).unwrap();
        let mut context = self.context(&action["inputs"]);
        let mut last = None;
        for step in action["runs"]["steps"].as_array().unwrap() {
            if !context.allows(step) {
                continue;
            }
            let Some(script) = step["run"].as_str() else {
                self.use_cache(step, &context);
                continue;
            };
            let variables = step["env"].as_object().unwrap().iter();
            let variables = variables.map(|(name, value)| (name.clone(), context.fill(value)));
            let ran = self.shell(script, &variables.collect::<Vec<_>>());
            if ran.status != 0 {
                return ran;
            }
            context.add_outputs(step, &self.sandbox.read("outputs"));
            last = Some(ran);
        }
        last.unwrap()
    }

    fn context(&self, declared_inputs: &Value) -> Context {
        let mut values = HashMap::new();
        for (name, input) in declared_inputs.as_object().unwrap() {
            let given = self.inputs.get(name.as_str()).copied();
            let value = given.or(input["default"].as_str()).unwrap();
            values.insert(format!("inputs.{name}"), value.into());
        }
        values.insert("github.action_repository".into(), self.repository.into());
        Context(values)
    }

    fn use_cache(&self, step: &Value, context: &Context) {
        let folder = context.fill(&step["with"]["path"]);
        let entry = format!("cache/{}", context.fill(&step["with"]["key"]));
        let script = match step["uses"].as_str().unwrap().split_once('@').unwrap().0 {
            "actions/cache/restore" => format!("[ ! -d {entry} ] || cp -a {entry}/. {folder}"),
            "actions/cache/save" => format!("mkdir -p {entry}; cp -an {folder}/. {entry}"),
            other => panic!("there is no stand-in for {other}"),
        };
        self.sandbox.tool(&format!("sh -c '{script}'"));
    }

    /// What the relproof that the action ran says of itself.
    #[track_caller]
    fn relproof_used(&self) -> String {
        self.run_action().exits(0).stdout.trim().into()
    }

    fn builds(&self) -> usize {
        self.sandbox.read("cargo.log").lines().count()
    }

    /// The action stops with these words, and neither installs nor compiles a relproof.
    #[track_caller]
    fn refuses_relproof(&self, words: &str) {
        let ran = self.run_action();
        assert!(ran.exits(1).stderr.contains(words), "{}", ran.summary());
        self.shell("command -v relproof", &[]).exits(1);
        assert_eq!(self.builds(), 0);
    }

    fn is_downloaded(&self, tool: &str) -> bool {
        self.shell(tool, &[]).stdout == format!("downloaded {tool}\n")
    }
}

/// The values of the expressions in action.yml.
struct Context(HashMap<String, String>);

impl Context {
    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    fn fill(&self, expression: &Value) -> String {
        let expression = expression.as_str().unwrap();
        self.get(expression.trim_matches(['$', '{', '}', ' ']))
            .into()
    }

    fn allows(&self, step: &Value) -> bool {
        step["if"].as_str().is_none_or(|condition| {
            self.get(condition.strip_suffix(" == 'true'").unwrap()) == "true"
        })
    }

    fn add_outputs(&mut self, step: &Value, outputs: &str) {
        let id = step["id"].as_str().unwrap();
        for (name, value) in outputs.lines().filter_map(|line| line.split_once('=')) {
            self.0
                .insert(format!("steps.{id}.outputs.{name}"), value.into());
        }
    }
}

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
