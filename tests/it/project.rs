//! What the repository itself promises: generated files, check ids and the README's output.
//!
//! `RELPROOF_UPDATE=1 cargo test` rewrites the generated files.

use std::path::{Path, PathBuf};

use crate::support::*;

#[track_caller]
fn assert_current(path: &str, content: impl AsRef<[u8]>) {
    let whole = PathBuf::from(project(path));
    if std::env::var_os("RELPROOF_UPDATE").is_some() {
        std::fs::create_dir_all(whole.parent().unwrap()).unwrap();
        std::fs::write(&whole, &content).unwrap();
    }
    assert!(
        std::fs::read(whole).is_ok_and(|stored| stored == content.as_ref()),
        "{path} is stale: run `RELPROOF_UPDATE=1 cargo test`"
    );
}

#[track_caller]
pub fn assert_valid(schema: &str, instance: &Value) {
    // One pattern in SARIF's published schema has a stray bracket.
    let text = std::fs::read_to_string(Path::new(&project("")).join(schema))
        .unwrap()
        .replace("{2}]?$", "{2}$");
    let schema: Value = serde_json::from_str(&text).unwrap();
    let validator = jsonschema::validator_for(&schema).unwrap();
    assert_eq!(
        validator
            .iter_errors(instance)
            .map(|error| format!("{}: {error}", error.instance_path()))
            .collect::<Vec<_>>(),
        [""; 0]
    );
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

#[test]
fn the_schemas_and_the_page_of_checks_are_current() {
    assert_current(
        "docs/checks.md",
        sandbox().tool("relproof checks --markdown") + "\n",
    );
    for format in ["policy", "scenario", "report", "audit"] {
        assert_current(
            &format!("schemas/{format}.json"),
            sandbox().tool(&format!("relproof schema {format}")) + "\n",
        );
    }
}

#[test]
fn the_examples_are_current() {
    let built = |architecture| program(architecture).bytes();
    for (name, arm64) in [("sound", "arm64"), ("incident", "amd64")] {
        let mut repository = Repository::default();
        repository.publish(
            "0.2.8",
            &[
                holding("amd64", built("amd64")),
                holding("arm64", built(arm64)),
            ]
            .map(|image| image.label(VERSION_LABEL, "0.2.8")),
        );
        let files = repository.layout_files();
        assert_current(
            &format!("examples/{name}/image.tar"),
            gzip(&tar(&files
                .iter()
                .map(|(name, bytes)| file(name, bytes).mode(0o644))
                .collect::<Vec<_>>())),
        );
    }
    assert_current("examples/programs/amd64", built("amd64"));
    assert_current("examples/programs/arm64", built("arm64"));
}

#[test]
#[ignore = "needs qemu-user-static"]
fn the_examples_programs_really_run() {
    for (architecture, emulator) in [
        ("amd64", "qemu-x86_64-static"),
        ("arm64", "qemu-aarch64-static"),
    ] {
        assert_eq!(
            sandbox()
                .script("program", "")
                .write("program", elf(architecture))
                .tool(&format!("{emulator} program")),
            "started"
        );
    }
}

#[test]
fn the_readme_shows_what_its_commands_really_print() {
    let readme = std::fs::read_to_string(project("README.md")).unwrap();
    let commands: Vec<&str> = readme
        .lines()
        .filter_map(|line| {
            line.trim_start_matches("$ ")
                .strip_prefix("cargo run -q -- ")
        })
        .collect();
    let run = |arguments: &str| {
        Ran::of(
            sandbox()
                .setting("PATH", "/nowhere")
                .command(&format!("relproof {arguments}"))
                .current_dir(project(""))
                .output()
                .unwrap(),
        )
    };
    run(commands[0]).exits(0);
    let incident = run(commands[1]);
    let shown = readme
        .split_once(commands[1])
        .unwrap()
        .1
        .split("```")
        .next()
        .unwrap();
    assert!(
        shown
            .lines()
            .filter(|line| *line != "…")
            .all(|line| incident.exits(1).stdout.lines().any(|real| real == line)),
        "{}",
        incident.stdout
    );
}

#[test]
fn every_shipped_policy_and_scenario_fits_its_schema_and_opens() {
    for path in ["policies", "examples", "tests/formats"]
        .iter()
        .flat_map(|folder| files_under(Path::new(&project(folder))))
    {
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        let Some(format) = ["policy", "scenario"]
            .into_iter()
            .find(|format| text.contains(&format!("schema: relproof.{format}/")))
        else {
            continue;
        };
        assert_valid(
            &format!("schemas/{format}.json"),
            &serde_saphyr::from_str(&text).unwrap(),
        );
        // With nothing on PATH and no network asked for, opening the file is all that can succeed.
        let arguments = if format == "policy" {
            "promote oci:absent --to example.com/unnamed:1 --previous none --policy"
        } else {
            "prove oci:absent --chart absent --scenario"
        };
        let ran = sandbox()
            .setting("PATH", "/nowhere")
            .run(&format!("{arguments} {}", path.display()));
        assert!(
            ran.stderr.contains("no policy names") || ran.stdout.contains("docker is not on PATH"),
            "{}: {}",
            path.display(),
            ran.summary()
        );
    }
}

#[test]
fn a_report_of_the_first_version_still_opens() {
    let report = project("tests/formats/v1/report.json");
    assert_valid(
        "schemas/report.json",
        &serde_json::from_slice(&std::fs::read(&report).unwrap()).unwrap(),
    );
    let sandbox = sandbox();
    sandbox
        .policy("example.com/app", "proofs: {require: [{}]}")
        .run(&format!(
            "promote oci:absent --to example.com/app:1 --previous none --evidence {report}"
        ))
        .doubts("promote.evidence", &["of another image"]);
}

#[test]
fn no_released_check_id_has_gone() {
    let listed = sandbox().tool("relproof checks");
    let ids: Vec<&str> = listed
        .lines()
        .map(|line| line.split(' ').next().unwrap())
        .collect();
    let released = std::fs::read_to_string(project("tests/formats/check-ids.txt")).unwrap();
    assert_eq!(
        ids,
        released.lines().collect::<Vec<_>>(),
        "add a new id to that file; never change or remove one"
    );
}
