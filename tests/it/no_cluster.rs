//! Proofs whose cluster does not come up, with a stand-in for kind.

use std::io::Read;
use std::process::Stdio;

use crate::support::*;

const PROVE: &str =
    "prove oci:image --as example.com/app:1.4.0 --previous none --manifests pod.yaml";

fn with_release(sandbox: Sandbox) -> Sandbox {
    release(&[sound("amd64")]).write(&sandbox.path("image"));
    sandbox.write(
        "pod.yaml",
        "{apiVersion: v1, kind: Pod, metadata: {name: a}}",
    );
    sandbox
}

/// `creation` is what `kind create cluster` does.
fn with_kind(sandbox: Sandbox, creation: &str) -> Sandbox {
    sandbox
        .script("bin/docker", "test $1 != version || echo amd64")
        .script(
            "bin/kind",
            &format!("test $1 != create || {{ {creation}; }}"),
        );
    with_release(sandbox)
}

#[test]
fn a_proof_that_cannot_get_a_cluster_is_incomplete_with_the_remedy() {
    let prove = |sandbox: Sandbox| {
        let ran = sandbox.run(PROVE);
        assert!(sandbox.leftovers().is_empty());
        ran
    };
    prove(with_release(sandbox().setting("PATH", "/nowhere")))
        .doubts("proof.cluster", &["Install Docker"])
        .has("passed", "binary.architecture", &[]);
    let failing = sandbox()
        .setting("KUBECONFIG", "users-own")
        .setting("AWS_SECRET_ACCESS_KEY", "users-own");
    let creation = "echo \"ERROR: no node; leaked: $(env | grep -c users-own)\" >&2; exit 1";
    prove(with_kind(failing, creation))
        .doubts(
            "proof.cluster",
            &["did not come up", "leaked: 0", "--node-image"],
        )
        .has("passed", "proof.cleanup", &[]);
}

#[test]
fn a_node_that_does_not_boot_is_tried_once_more() {
    let sandbox = with_kind(sandbox(), "echo try >>tries; exit 1");
    sandbox
        .run(PROVE)
        .doubts("proof.cluster", &["did not come up"]);
    assert_eq!(sandbox.read("tries"), "try\ntry\n");
}

#[test]
fn no_child_outlives_a_killed_relproof() {
    // The pipe ends once the child and its own child are both gone, and is silent if that is soon.
    let sandbox = with_kind(sandbox(), "exec >held; sh -c 'sleep 60; echo survived'");
    sandbox.tool("mkfifo held");
    let mut command = sandbox.command(&format!("relproof {PROVE}"));
    let mut relproof = command.stderr(Stdio::null()).spawn().unwrap();
    let mut held = std::fs::File::open(sandbox.path("held")).unwrap();
    relproof.kill().unwrap();
    relproof.wait().unwrap();

    let mut said = String::new();
    held.read_to_string(&mut said).unwrap();
    assert_eq!(said, "");
}
