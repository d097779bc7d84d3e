//! Every format, its schema, and a stranger's text inside it.

use crate::project::assert_valid;
use crate::support::*;

const HOSTILE: &str = "\x1b[2J\n\
    ::error::x ##[error]y `|</td><img src=x> [a](https://evil.example) @team \u{9b}\u{202e}]]>&";
const FORMATS: [&str; 8] = [
    "text", "json", "markdown", "junit", "sarif", "github", "intoto", "html",
];

/// Writes each format to a file of its name.
fn hostile_reports() -> Sandbox {
    let images = [
        sound("amd64")
            .label(VERSION_LABEL, HOSTILE)
            .with(&[file(&format!("opt/{HOSTILE}"), elf("arm64"))]),
        holding("arm64", "").command(&[&format!("::error::{HOSTILE}")]),
    ];
    let denial = json!({"errors": [{"code": "DENIED", "message": HOSTILE}]}).to_string();
    let server = registry(release(&images), move |request, answer| {
        if request.path.contains("chart") {
            reply(403, &denial)
        } else {
            answer
        }
    });
    let (sandbox, outputs) = (
        sandbox(),
        FORMATS
            .map(|format| format!("--output {format}={format}"))
            .join(" "),
    );
    sandbox.policy(
        &format!("{}/app", server.host),
        "waivers: [{check: labels.agree, reason: known}]",
    );
    sandbox
        .run(&format!(
            "verify {0}/app:{VERSION} --chart oci://{0}/chart:1.0.0 {outputs}",
            server.host
        ))
        .fails("labels.version", &["evil.example"]);
    sandbox
}

#[test]
fn a_strangers_text_stays_inert_in_every_format() {
    let sandbox = hostile_reports();
    for format in FORMATS {
        let text = sandbox.read(format);
        assert!(
            text.contains("evil.example") && !text.contains("##["),
            "{format}: {text}"
        );
        assert!(
            !text.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'),
            "{format}: {text}"
        );
        assert!(
            text.lines().all(|line| !line.trim_start().starts_with("::")
                || (format == "github" && line.matches("::").count() == 2)),
            "{format}: {text}"
        );
    }
    let markdown = sandbox.read("markdown");
    assert!(
        ["<img", "</td", "[a](", "://evil", "@team", " `|"]
            .iter()
            .all(|active| !markdown.contains(active)),
        "{markdown}"
    );
    assert!(!sandbox.read("junit").contains("<img"));
    assert!(!sandbox.read("html").contains("<img"));
    let report: Value = serde_json::from_str(&sandbox.read("json")).unwrap();
    assert_eq!(report["subject"]["platforms"][0]["versionLabel"], HOSTILE);
    assert_valid("schemas/report.json", &report);
}

#[test]
#[ignore = "needs cargo's registry, and Python with junitparser and in-toto-attestation"]
fn the_formats_of_others_fit_their_published_schemas() {
    let sandbox = hostile_reports();
    let metadata = std::process::Command::new(env!("CARGO"))
        .args(["metadata", "--format-version=1"])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&metadata.stdout).unwrap();
    let carrier = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|package| package["name"] == "serde-sarif")
        .unwrap();
    assert_valid(
        &carrier["manifest_path"]
            .as_str()
            .unwrap()
            .replace("Cargo.toml", "src/schema.json"),
        &serde_json::from_str(&sandbox.read("sarif")).unwrap(),
    );
    let script = "
import json, junitparser
from google.protobuf.json_format import ParseDict
from in_toto_attestation.v1 import statement, statement_pb2
from in_toto_attestation.predicates.test_result.v0.test_result_pb2 import TestResult
whole = json.load(open('intoto'))
statement.Statement.copy_from_pb(ParseDict(whole, statement_pb2.Statement())).validate()
print(ParseDict(whole['predicate'], TestResult(), ignore_unknown_fields=True).result)
suites = junitparser.JUnitXml.fromfile('junit')
results = [result for suite in suites for case in suite for result in case.result]
print(suites.failures, sum(isinstance(result, junitparser.Failure) for result in results))";
    assert_eq!(
        sandbox.write("check.py", script).tool("python3 check.py"),
        "FAILED\n2 2"
    );
}

#[test]
fn a_passing_release_fits_on_one_screen_and_colour_follows_the_environment() {
    let show = |sandbox: Sandbox| {
        release(&[sound("amd64"), sound("arm64")]).write(&sandbox.path("image"));
        sandbox.tool(&format!(
            "relproof verify oci:image:{VERSION} --revision {COMMIT}"
        ))
    };
    let plain = show(sandbox());
    assert!(
        plain.lines().count() <= 24
            && !plain.contains('\x1b')
            && plain.lines().last().unwrap().starts_with("accepted"),
        "{plain}"
    );
    assert!(show(sandbox().setting("CLICOLOR_FORCE", "1")).contains("\x1b[32m"));
    assert_eq!(
        show(
            sandbox()
                .setting("CLICOLOR_FORCE", "1")
                .setting("NO_COLOR", "1")
        ),
        plain
    );
}

#[test]
fn the_read_back_holds_every_digest_and_what_was_not_verified() {
    let sandbox = sandbox();
    sandbox
        .policy(
            "example.com/app",
            "checks: {workload.*: off}\nchart: {reference: app.tgz}",
        )
        .write("app.tgz", chart_of("example.com/app").archive());
    let report = sandbox
        .verify(
            &incident(),
            &format!("--policy relproof.yaml --revision {COMMIT} --output markdown=report.md"),
        )
        .report;
    let digests = [
        "/digest",
        "/platforms/0/digest",
        "/platforms/1/digest",
        "/chart/contentDigest",
    ]
    .map(|pointer| {
        report["subject"]
            .pointer(pointer)
            .unwrap()
            .as_str()
            .unwrap()
    });
    let words = [
        COMMIT,
        "version `1.4.0`, appVersion `1.4.0`",
        "`/manager` is an ELF x86-64 program",
        "### Not verified",
        "- running on linux/amd64, linux/arm64",
    ];
    let markdown = sandbox.read("report.md");
    assert!(
        digests
            .iter()
            .chain(&words)
            .all(|wanted| markdown.contains(wanted)),
        "{markdown}"
    );
}

fn job() -> Sandbox {
    let sandbox = sandbox()
        .setting("GITHUB_ACTIONS", "true")
        .setting("GITHUB_STEP_SUMMARY", "summary")
        .setting("GITHUB_OUTPUT", "outputs");
    sandbox.write("outputs", "earlier=step\n");
    sandbox
}

#[test]
fn under_github_actions_the_job_gets_a_summary_and_outputs() {
    let sandbox = job();
    let digest = sandbox.verify(&incident(), "").report["subject"]["digest"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(
        sandbox.read("outputs"),
        format!("earlier=step\nverdict=rejected\ndigest={digest}\n")
    );
    assert!(
        sandbox
            .read("summary")
            .starts_with("## `oci:image:1.4.0`: rejected")
    );
}

#[test]
fn checks_are_listed_and_explained_and_shells_get_completions() {
    let sandbox = sandbox();
    assert!(
        sandbox
            .tool("relproof checks start.libraries")
            .contains("Cannot see: Libraries opened with `dlopen`")
    );
    sandbox
        .attempt("relproof checks start.libs")
        .refuses(&["did you mean `start.libraries`"]);
    assert!(
        sandbox
            .tool("relproof completions bash")
            .contains("--require-platform")
    );
}

#[test]
fn code_scanning_is_given_an_incomplete_run_as_errors() {
    let ran = sandbox().attempt("relproof verify oci:absent --format sarif");
    let run = &ran.exits(2).report["runs"][0];
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
    assert_eq!(run["results"][0]["level"], "error");
}
