//! What each command prints as text, Markdown and JSON, pinned whole.
//!
//! After a change that is meant, `INSTA_UPDATE=always cargo test` rewrites the files in
//! `snapshots/`.

use regex_lite::Regex;

use crate::support::*;

const NAME: &str = "example.com/app";

/// Runs relproof, and pins its exit status and each format under `name`.
#[track_caller]
fn pin(name: &str, sandbox: &Sandbox, arguments: &str) {
    let outputs = "--output markdown=out.md --output json=out.json";
    let ran = sandbox.attempt(&format!("relproof {arguments} {outputs}"));
    let text = format!("{}exit status {}\n", ran.stdout, ran.status);
    for (format, output) in [
        ("text", text),
        ("markdown", sandbox.read("out.md")),
        ("json", sandbox.read("out.json")),
    ] {
        insta::assert_snapshot!(
            format!("{name}-{format}"),
            steady(&output),
            arguments.split(' ').next().unwrap()
        );
    }
}

/// Takes out what differs from run to run: ports, times, and the digest of a policy that names a
/// port.
fn steady(output: &str) -> String {
    let changes = [
        (r"127\.0\.0\.1:\d+", "HOST"),
        (r"\d{4}-\d\d-\d\dT[\d:]+Z", "TIME"),
        (r#""total": [\d.]+"#, r#""total": SECONDS"#),
        (
            r#"(relproof\.yaml(?:, `|",\s+"digest": "))sha256:\w+"#,
            "${1}DIGEST",
        ),
    ];
    let mut output = output.replace(env!("CARGO_PKG_VERSION"), "VERSION");
    for (pattern, replacement) in changes {
        output = Regex::new(pattern)
            .unwrap()
            .replace_all(&output, replacement)
            .into_owned();
    }
    output
}

fn on_disk(repository: &Repository) -> Sandbox {
    let sandbox = sandbox();
    repository.write(&sandbox.path("image"));
    sandbox.write("app.tgz", chart_of(NAME).archive());
    sandbox
}

fn two_platforms(version: &str) -> Repository {
    release(
        &["amd64", "arm64"].map(|architecture| sound(architecture).label(VERSION_LABEL, version)),
    )
}

#[test]
fn a_sound_release() {
    let sandbox = on_disk(&two_platforms(VERSION));
    sandbox.policy(
        NAME,
        "platforms: [linux/arm64]\nchecks: {workload.*: off}\nchart: {reference: app.tgz}",
    );
    pin(
        "accepted",
        &sandbox,
        &format!("verify oci:image --as {NAME}:{VERSION} --previous none --revision {COMMIT}"),
    );
}

#[test]
fn the_wrong_architecture() {
    let sandbox = on_disk(&incident());
    sandbox.write("Dockerfile", "FROM scratch\nARG TARGETARCH=amd64\n");
    pin(
        "rejected",
        &sandbox,
        "verify oci:image:1.4.0 --dockerfile Dockerfile",
    );
}

#[test]
fn waivers_warnings_and_what_cannot_be_checked() {
    let sandbox = on_disk(&incident()).setting("PATH", "/nowhere");
    let waivers =
        "[{check: binary.architecture, reason: Known.}, {check: start.user, reason: Old.}]";
    sandbox.policy(
        NAME,
        &format!("waivers: {waivers}\ngit: {{branch: main}}\nchart: {{reference: app.tgz}}"),
    );
    pin(
        "incomplete",
        &sandbox,
        &format!("verify oci:image --as {NAME}:{VERSION} --previous none"),
    );
}

#[test]
fn a_policy_that_cannot_be_used() {
    pin(
        "unusable",
        on_disk(&incident()).policy(NAME, "platfroms: []"),
        "verify oci:image",
    );
}

#[test]
fn a_proof_with_no_docker() {
    let sandbox = on_disk(&two_platforms(VERSION)).setting("PATH", "/nowhere");
    sandbox.write("pod.yaml", pod_of(&format!("{NAME}:{VERSION}")));
    pin(
        "unproved",
        &sandbox,
        &format!("prove oci:image --as {NAME}:{VERSION} --previous none --manifests pod.yaml"),
    );
}

#[test]
fn promotions() {
    let (registry, sandbox) = (writable(), on_disk(&two_platforms(VERSION)));
    let (host, name) = (&registry.host, format!("{}/app", registry.host));
    registry
        .storage
        .push("app", "latest", &two_platforms("1.3.0"));
    sandbox.policy(&name, "checks: {workload.*: off}");
    // The chart's manifest holds the date of its archive.
    sandbox.tool("touch -d 2026-01-01T00:00:00Z app.tgz");
    let chart = format!("--chart app.tgz --chart-to oci://{host}/charts/app");
    pin(
        "planned",
        &sandbox,
        &format!("promote oci:image --to {name}:{VERSION} --dry-run"),
    );
    pin(
        "promoted",
        &sandbox,
        &format!("promote oci:image --to {name}:{VERSION} {name}:latest {chart}"),
    );
    registry.storage.push("app", VERSION, &incident());
    pin(
        "refused",
        &sandbox,
        &format!("promote oci:image --to {name}:{VERSION}"),
    );
}

#[test]
fn an_audit() {
    let registry = writable();
    registry
        .storage
        .push("app", "1.3.0", &two_platforms("1.3.0"));
    registry.storage.push("app", "1.4.0", &incident());
    registry
        .storage
        .push("app", "1.10.0", &two_platforms("1.10.0"));
    registry
        .storage
        .push("app", "latest", &two_platforms("1.10.0"));
    pin("audit", &sandbox(), &format!("audit {}/app", registry.host));
}
