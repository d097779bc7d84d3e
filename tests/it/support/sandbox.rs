//! Running relproof and other programs in an empty folder, with none of this user's settings.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

use super::{Image, Repository, VERSION, release};

pub const RELPROOF: &str = env!("CARGO_BIN_EXE_relproof");
const KEPT_VARIABLES: [&str; 2] = ["DOCKER_HOST", "RELPROOF_NODE_IMAGE"];

pub fn project(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub struct Sandbox {
    folder: tempfile::TempDir,
    pub env: Vec<(String, String)>,
}

pub fn sandbox() -> Sandbox {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("tmp")).unwrap();
    Sandbox {
        folder,
        env: Vec::new(),
    }
}

/// Verifies these images as one release on disk.
pub fn verify(images: &[Image], options: &str) -> Ran {
    sandbox().verify(&release(images), options)
}

impl Sandbox {
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn script(&self, name: &str, text: &str) -> &Self {
        self.write("script.txt", format!("#!/bin/sh\n{text}\n"));
        // Copied by a child, since a file that any thread here holds open for writing cannot be
        // executed.
        let install = format!("mkdir -p $(dirname {name}); cp script.txt {name}; chmod +x {name}");
        self.tool(&format!("sh -c '{install}'"));
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes `relproof.yaml` for this image.
    pub fn policy(&self, image: &str, rules: &str) -> &Self {
        self.write(
            "relproof.yaml",
            format!("schema: relproof.policy/v1\nimage: {image}\n{rules}\n"),
        )
    }

    pub fn setting(mut self, name: &str, value: impl AsRef<Path>) -> Self {
        self.env
            .push((name.into(), value.as_ref().display().to_string()));
        self
    }

    /// `line` is split as a shell would split it. The sandbox's `bin` comes first on PATH.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        assert!(
            !would_ask_a_public_host(&words),
            "`{line}` needs `--previous none`"
        );
        let program = match words[0].as_str() {
            "relproof" => RELPROOF,
            other => other,
        };
        let kept = std::env::vars().filter(|(name, _)| KEPT_VARIABLES.contains(&name.as_str()));
        let inherited_path = std::env::var("PATH").unwrap();
        let path = format!("{}:{inherited_path}", self.path("bin").display());
        let mut command = Command::new(program);
        command
            .args(&words[1..])
            .current_dir(self.folder.path())
            .env_clear()
            .envs(kept)
            .env("PATH", path)
            .env("HOME", self.folder.path())
            .env("TMPDIR", self.path("tmp"))
            .env("COSIGN_PASSWORD", "");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command.envs(self.env.iter().cloned());
        command
    }

    pub fn attempt(&self, line: &str) -> Ran {
        Ran::of(
            self.command(line)
                .output()
                .unwrap_or_else(|error| panic!("this test needs the program in `{line}`: {error}")),
        )
    }

    /// Runs a program that has to succeed, and gives its output.
    #[track_caller]
    pub fn tool(&self, line: &str) -> String {
        let ran = self.attempt(line);
        assert_eq!(ran.status, 0, "{line}: {}{}", ran.stdout, ran.stderr);
        ran.stdout.trim().into()
    }

    /// Runs relproof for a JSON report.
    pub fn run(&self, arguments: &str) -> Ran {
        self.attempt(&format!("relproof {arguments} --format json"))
    }

    pub fn verify(&self, repository: &Repository, options: &str) -> Ran {
        let _ = std::fs::remove_dir_all(self.path("image"));
        repository.write(&self.path("image"));
        self.run(&format!("verify oci:image:{VERSION} {options}"))
    }

    pub fn leftovers(&self) -> Vec<PathBuf> {
        std::fs::read_dir(self.path("tmp"))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect()
    }
}

/// The previous release is looked for under a candidate's final name.
fn would_ask_a_public_host(words: &[String]) -> bool {
    let names_one = |pair: &[String]| {
        let is_on_loopback = ["127.0.0.1", "localhost"]
            .iter()
            .any(|host| pair[1].starts_with(host));
        matches!(pair[0].as_str(), "--as" | "--to") && !is_on_loopback
    };
    words.windows(2).any(names_one) && !words.iter().any(|word| word == "--previous")
}

/// The fields of a result that hold its own words. Its keys, its check and its outcome are left
/// out, since every such result has those.
const WORDED_FIELDS: [&str; 11] = [
    "image", "message", "expected", "found", "platform", "path", "layer", "digest", "cause",
    "remedy", "waiver",
];

fn says(result: &Value, word: &str) -> bool {
    let fields = WORDED_FIELDS.iter().map(|field| &result[field]);
    let values = fields.chain(items(&result["targets"]));
    let mut texts = values.filter_map(Value::as_str);
    texts.any(|text| text.contains(word))
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    pub report: Value,
}

impl Ran {
    pub fn of(output: Output) -> Self {
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Self {
            status: output.status.code().unwrap_or(-1),
            report: serde_json::from_str(&stdout).unwrap_or_default(),
            stdout,
            stderr,
        }
    }

    fn results(&self) -> &[Value] {
        items(&self.report["results"])
    }

    /// The results that failed, warned or are unknown.
    pub fn notable(&self) -> Vec<&Value> {
        let is_notable = |result: &&Value| {
            ["failed", "warned", "unknown"].contains(&result["outcome"].as_str().unwrap())
        };
        self.results().iter().filter(is_notable).collect()
    }

    /// Each gap, and how to close it.
    pub fn not_verified(&self) -> String {
        self.report["gaps"].to_string()
    }

    pub fn summary(&self) -> String {
        let notable: Vec<String> = self.notable().iter().map(ToString::to_string).collect();
        format!(
            "exit status {}\n{}\n{}",
            self.status,
            notable.join("\n"),
            self.stderr
        )
    }

    /// Read and accepted, with no warning.
    #[track_caller]
    pub fn clean(&self) -> &Self {
        assert!(
            self.status == 0 && self.report["verdict"] == "accepted" && self.notable().is_empty(),
            "{}",
            self.summary()
        );
        self.has("passed", "index.read", &[])
    }

    /// One result of this check has this outcome, and says all these words.
    #[track_caller]
    pub fn has(&self, outcome: &str, check: &str, words: &[&str]) -> &Self {
        let mut of_check: Vec<&Value> = self.results().iter().collect();
        of_check.retain(|result| result["check"] == check);
        let is_expected = |result: &&Value| {
            result["outcome"] == outcome && words.iter().all(|word| says(result, word))
        };
        assert!(
            of_check.iter().any(is_expected),
            "no {outcome} {check} with {words:?} in {of_check:?}\n{}",
            self.summary()
        );
        self
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, status, "{}", self.summary());
        self
    }

    #[track_caller]
    pub fn fails(&self, check: &str, words: &[&str]) -> &Self {
        self.has("failed", check, words).exits(1)
    }

    #[track_caller]
    pub fn warns(&self, check: &str, words: &[&str]) -> &Self {
        self.has("warned", check, words).exits(0)
    }

    #[track_caller]
    pub fn doubts(&self, check: &str, words: &[&str]) -> &Self {
        self.has("unknown", check, words).exits(2)
    }

    /// It would not begin, and said this.
    #[track_caller]
    pub fn refuses(&self, words: &[&str]) -> &Self {
        assert!(
            words.iter().all(|word| self.stderr.contains(word)),
            "{words:?} not in {}",
            self.summary()
        );
        self.exits(2)
    }
}
