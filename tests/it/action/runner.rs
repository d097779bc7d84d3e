//! A stand-in for a GitHub runner, which goes through the steps of `action.yml`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::support::*;

pub const TOOLS: [&str; 4] = ["helm", "kind", "cosign", "kubectl"];
/// `uname -s` and `uname -m`, the tools' name for the platform, and Rust's.
pub type Machine = (&'static str, &'static str, &'static str, &'static str);
pub const MACHINES: [Machine; 4] = [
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
pub const RELEASE: &str = "/acme/relproof/releases/download/v1.4.0";
pub const ARCHIVE: &str = "relproof-x86_64-unknown-linux-musl.tar.gz";
/// All that a job finds of this machine, so that its helm or cargo cannot answer for a stand-in.
const UTILITIES: &str = "awk bash cat chmod curl cut dirname find grep gzip install mkdir mktemp \
    mv printf rm sort tar tr xargs";

/// Records how it was run. What it builds says where it was built, and from what.
pub const CARGO: &str = r#"echo "$PWD $* $RUSTFLAGS" >>"$HOME/cargo.log"
case "$*" in *"--target "*) for target; do :; done; place="released for $target" ;; esac
# A release has ISA-L, which a runner may lack the tools to build.
case "$*" in *"--features isal"*) test -n "$target" ;; *) test -z "$target" ;; esac || exit
mkdir -p "target/$target/release"
cat >"target/$target/release/relproof" <<END
#!/bin/sh
if [ "\$1" = --version ]; then echo relproof 1.4.0; else echo "$(cat src/main.rs), ${place:-compiled here}"; fi
END"#;

/// A runner, and a server that stands in for GitHub and for the tools' makers.
pub struct Runner {
    pub sandbox: Sandbox,
    pub server: Server,
    pub answers: Arc<Mutex<HashMap<String, Response>>>,
    /// The action's folder, within the sandbox.
    pub action: String,
    pub inputs: HashMap<&'static str, &'static str>,
    /// The context's `github.action_repository`.
    pub repository: &'static str,
}

pub fn runner() -> Runner {
    runner_on(MACHINES[0])
}

pub fn runner_on((system, processor, ..): Machine) -> Runner {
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
    pub fn use_action(&mut self, folder: &str, source: &str) {
        self.action = folder.into();
        let manifest = "[package]\nversion = \"1.4.0\"\nrust-version = \"1.95\"\n";
        self.sandbox
            .write(&format!("{folder}/Cargo.toml"), manifest)
            .write(&format!("{folder}/LICENSE"), "")
            .write(&format!("{folder}/src/main.rs"), source)
            .write(&format!("{folder}/templates/page.css"), "")
            .tool(&format!("cp -r {} {folder}", project("action")));
    }

    /// Nothing but the cache outlives a job.
    pub fn start_job(&self) {
        self.sandbox.tool("sh -c 'rm -rf temp; mkdir temp'");
        self.sandbox.write("path", "");
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.sandbox.env.push((name.into(), value.into()));
    }

    pub fn answer(&self, path: &str, response: Response) {
        self.answers.lock().unwrap().insert(path.into(), response);
    }

    /// Makes a release of the action's source as the release workflow does, and serves it.
    pub fn publish(&self) {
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
    pub fn publish_tools(&self, platform: &str) {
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

    pub fn pins(&self) -> String {
        format!("{}/action/tools.txt", self.action)
    }

    pub fn script(&self, line: &str) -> Ran {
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
    pub fn run_action(&self) -> Ran {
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
    pub fn relproof_used(&self) -> String {
        self.run_action().exits(0).stdout.trim().into()
    }

    pub fn builds(&self) -> usize {
        self.sandbox.read("cargo.log").lines().count()
    }

    /// The action stops with these words, and neither installs nor compiles a relproof.
    #[track_caller]
    pub fn refuses_relproof(&self, words: &str) {
        let ran = self.run_action();
        assert!(ran.exits(1).stderr.contains(words), "{}", ran.summary());
        self.shell("command -v relproof", &[]).exits(1);
        assert_eq!(self.builds(), 0);
    }

    pub fn is_downloaded(&self, tool: &str) -> bool {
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
