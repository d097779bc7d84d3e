//! Which reports of `prove` count for a promotion.

use super::versioned;
use crate::support::*;

/// A policy that demands proofs on both platforms, the command for a dry run, and a report that
/// counts for amd64.
fn gate(more_rules: &str) -> (Sandbox, String, Value) {
    let (sandbox, name) = (
        sandbox().setting("DOCKER_HOST", "unix:///nowhere"),
        format!("{}/app", serve(|_| refusal(404, "MANIFEST_UNKNOWN")).host),
    );
    versioned(VERSION).write(&sandbox.path("image"));
    sandbox
        .write("app.tgz", chart_of(&name).archive())
        .write("values.yaml", "a: 1")
        .write(
            "crds.yaml",
            "{apiVersion: v1, kind: A, metadata: {name: a}}",
        );
    sandbox.write(
        "scenario.yaml",
        "schema: relproof.scenario/v1\nname: test\nsetup: [file: crds.yaml]",
    );
    let proofs = "values: {files: [values.yaml]}, require: [{scenario: scenario.yaml, \
                  platforms: [linux/amd64, linux/arm64]}]";
    sandbox.policy(
        &name,
        &format!(
            "checks: {{workload.*: off}}\nchart: {{reference: app.tgz}}\nproofs: \
                  {{{proofs}{more_rules}}}"
        ),
    );
    // With no Docker the proof does not run, but its report has the hashes. The rest is what a
    // passing one would add.
    let mut report = sandbox
        .run(&format!("prove oci:image --as {name}:{VERSION}"))
        .report;
    let ran = json!({"verdict": "accepted", "authoritative": true, "platform": "linux/amd64", "manifest": report["subject"]["platforms"][0]["digest"], "cluster": {"own": true}});
    report["proofs"][0]
        .as_object_mut()
        .unwrap()
        .extend(ran.as_object().unwrap().clone());
    let mut other = report.clone();
    (
        other["proofs"][0]["platform"],
        other["proofs"][0]["manifest"],
    ) = (
        "linux/arm64".into(),
        report["subject"]["platforms"][1]["digest"].clone(),
    );
    sandbox
        .write("arm64.json", other.to_string())
        .write("amd64.json", report.to_string());
    (
        sandbox,
        format!("promote oci:image --to {name}:{VERSION} --dry-run --evidence arm64.json"),
        report,
    )
}

#[test]
fn evidence_counts_only_for_these_digests_under_this_policy_with_these_files() {
    let (sandbox, promote, report) = gate("");
    let both = format!("{promote} --evidence amd64.json");
    sandbox
        .run(&promote)
        .doubts("promote.evidence", &["linux/amd64"])
        .has("passed", "promote.evidence", &["linux/arm64"]);
    sandbox.run(&both).clean();
    for (file, why) in [
        ("values.yaml", "other values"),
        ("crds.yaml", "other files"),
        ("scenario.yaml", "another scenario"),
        ("relproof.yaml", "another policy"),
    ] {
        let original = sandbox.read(file);
        sandbox
            .write(file, original.replace("a: 1", "a: 2") + "\n")
            .run(&both)
            .doubts("promote.evidence", &[why]);
        sandbox.write(file, original);
    }
    sandbox
        .run(&format!("{both} --manifests crds.yaml"))
        .doubts("promote.evidence", &["other manifests"]);
    let altered = |pointer: &str, value: Value| {
        let mut report = report.clone();
        *report.pointer_mut(pointer).unwrap() = value;
        sandbox.write("amd64.json", report.to_string()).run(&both)
    };
    altered("/subject/digest", json!(sha256(b""))).doubts("promote.evidence", &["another image"]);
    altered("/subject/chart/contentDigest", json!(sha256(b"")))
        .doubts("promote.evidence", &["another chart"]);
    altered("/proofs/0/authoritative", json!(false))
        .doubts("promote.evidence", &["not authoritative"]);
    altered("/proofs/0/cluster/own", json!(false))
        .doubts("promote.evidence", &["not authoritative"]);
    altered("/proofs/0/verdict", json!("incomplete"))
        .doubts("promote.evidence", &["did not finish"]);
    altered("/proofs/0/verdict", json!("rejected")).fails("promote.evidence", &["failed"]);
    altered("/schema", json!("other")).refuses(&["amd64.json is not"]);
}

#[test]
fn an_upgrade_and_a_first_installation_are_no_evidence_of_each_other() {
    let project = new_project();
    project
        .push("app:1.3.0", &part_of("old", "1.3.0"))
        .push("app:rc", &part("new"));
    project.sandbox.script("bin/docker", "exit 1");
    let previous = project.tags()["app:1.3.0"].clone();
    let promote_on = |required: &str, upgraded_from: Value| {
        project.policy(&format!("proofs: {{require: [{required}]}}"));
        project.manifests(&[pod_of("HOST/app:1.4.0")]);
        let mut report = project
            .run("prove HOST/app:rc --as HOST/app:1.4.0 --manifests install.yaml")
            .report;
        let ran = json!({"verdict": "accepted", "authoritative": true, "platform": "linux/amd64", "manifest": report["subject"]["platforms"][0]["digest"], "cluster": {"own": true}});
        let proof = report["proofs"][0].as_object_mut().unwrap();
        proof.extend(ran.as_object().unwrap().clone());
        // The released version wrote no such field.
        proof.remove("upgradedFrom");
        if !upgraded_from.is_null() {
            proof.insert("upgradedFrom".into(), upgraded_from);
        }
        project.sandbox.write("proof.json", report.to_string());
        project.run("promote HOST/app:rc --to HOST/app:1.4.0 --manifests install.yaml --evidence proof.json --dry-run")
    };
    let from = |digest: &str| json!({"release": "1.3.0", "digest": digest});
    promote_on("{}", Value::Null).clean();
    promote_on("upgrade: true", from(&previous)).clean();
    promote_on("upgrade: true", Value::Null).doubts("promote.evidence", &["covers no upgrade"]);
    promote_on("{}", from(&previous)).doubts("promote.evidence", &["no first installation"]);
    promote_on("upgrade: true", from(&sha256(b"")))
        .doubts("promote.evidence", &["from another release"]);
}

#[test]
#[ignore = "needs cosign"]
fn evidence_must_be_signed_where_the_policy_says_so() {
    let (sandbox, promote, report) = gate(", signer: {key: cosign.pub, transparencyLog: false}");
    let both = format!("{promote} --evidence amd64.json");
    sandbox.tool("cosign generate-key-pair");
    sandbox.run(&both).fails(
        "promote.evidence",
        &["there is no amd64.json.sigstore.json"],
    );
    for file in ["amd64.json", "arm64.json"] {
        sandbox.tool(&format!(
            "cosign sign-blob {OFFLINE} --key cosign.key --bundle {file}.sigstore.json {file}"
        ));
    }
    sandbox.run(&both).clean();
    sandbox
        .write("amd64.json", format!("{report:#}"))
        .run(&both)
        .fails("promote.evidence", &["the signature of amd64.json"]);
}

#[test]
fn a_reports_signature_is_checked_once_for_all_the_targets() {
    let (sandbox, promote, _) = gate(", signer: {key: cosign.pub}");
    sandbox
        .script("bin/cosign", "echo $1 >>calls")
        .write("cosign.pub", "")
        .write("arm64.json.sigstore.json", "");
    let version = promote.split(' ').nth(3).unwrap();
    let latest = version.replace(&format!(":{VERSION}"), ":latest");
    sandbox.run(&format!("{promote} --to {latest}")).has(
        "passed",
        "promote.evidence",
        &["linux/arm64"],
    );
    assert_eq!(sandbox.read("calls"), "verify-blob\n");
}

#[test]
fn evidence_is_bound_to_the_digest_of_every_image() {
    let (sandbox, promote, mut report) = gate("");
    let name = promote
        .split(' ')
        .nth(3)
        .unwrap()
        .replace("app:1.4.0", "webhook");
    let mut digests = Vec::new();
    for build in ["first", "second"] {
        let repository = release(&part(build));
        repository.write(&sandbox.path(build));
        digests.push(digest(&repository.tags[VERSION]));
    }
    let on_amd64 =
        |options: &str| sandbox.run(&format!("{promote} --evidence amd64.json {options}"));
    let with = |build: &str| on_amd64(&format!("--with {name}=oci:{build}"));
    let not_of_it = ["linux/amd64", "not of this release's", "/webhook"];
    with("first").doubts("promote.evidence", &not_of_it);

    report["subject"]["companions"] = json!([{"image": name, "digest": digests[0]}]);
    sandbox.write("amd64.json", report.to_string());
    with("first").has("passed", "promote.evidence", &["linux/amd64"]);
    with("second").doubts("promote.evidence", &not_of_it);
    on_amd64("").doubts("promote.evidence", &not_of_it);

    report["proofs"][0]["verdict"] = "rejected".into();
    sandbox.write("amd64.json", report.to_string());
    with("first").fails("promote.evidence", &["failed"]);
    with("second").exits(2);
}
