//! Asking cosign about a signature, and telling its "no" from its "cannot tell".

use std::path::Path;

use super::process::{Finished, Run};
use super::programs::COSIGN;
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::oci::Reference;
use crate::policy::{Credential, Signer};

/// Signs that cosign never got as far as judging. They outweigh [`REFUSED`], since it wraps them
/// in its refusals.
const COULD_NOT_TELL: [&str; 16] = [
    "dial tcp",
    "connection re",
    "timeout",
    "deadline exceeded",
    ": eof",
    "unexpected eof",
    "unexpected status code",
    "unauthorized",
    "denied",
    "toomanyrequests",
    "unavailable",
    "tls:",
    "loading public key",
    "loading verifier",
    "trusted root",
    "tuf",
];
const REFUSED: [&str; 10] = [
    "no signatures found",
    "no matching signatures",
    "no matching attestations",
    "no valid bundles",
    "none of the attestations matched",
    "none of the expected identities matched",
    "no certificate found",
    "invalid signature",
    "failed to verify signature",
    "could not verify envelope",
];

/// Checks a signature on `subject`, or else an attestation of the given predicate type. The fault
/// is broken if cosign says no, and unknown if it cannot tell.
pub async fn verify(
    subject: &Reference,
    signer: &Signer,
    attestation: Option<&str>,
    context: &Context,
) -> Result<()> {
    let run = match attestation {
        Some(predicate) => COSIGN.run(["verify-attestation", &format!("--type={predicate}")]),
        None => COSIGN.run(["verify"]),
    };
    let run = run
        .args(signer_options(signer))
        .args(registry_options(subject, context))
        .arg(subject.to_string());
    ask(run, &subject.name.repository, context).await
}

/// As [`verify`], for a file and the bundle that holds its signature.
pub async fn verify_file(
    file: &Path,
    bundle: &Path,
    signer: &Signer,
    context: &Context,
) -> Result<()> {
    let run = COSIGN
        .run(["verify-blob", "--bundle"])
        .arg(bundle)
        .args(signer_options(signer))
        .arg("--")
        .arg(file);
    ask(run, &file.display().to_string(), context).await
}

fn signer_options(signer: &Signer) -> Vec<String> {
    let mut options = Vec::new();
    if !signer.uses_transparency_log {
        options.push("--insecure-ignore-tlog".into());
    }
    match &signer.credential {
        Credential::Key(key) => options.push(format!("--key={key}")),
        Credential::Keyless { identity, issuer } => {
            let pattern = regex_lite::escape(identity).replace(r"\*", ".*");
            options.push(format!("--certificate-identity-regexp=^{pattern}$"));
            options.push(format!("--certificate-oidc-issuer={issuer}"));
        }
    }
    options
}

/// Has cosign reach the registry as relproof does.
fn registry_options(subject: &Reference, context: &Context) -> Vec<String> {
    let mut options = Vec::new();
    if context.network.is_plain(&subject.name.registry) {
        options.push("--allow-http-registry".into());
    }
    for file in context.network.http.ca_files() {
        options.push(format!("--registry-cacert={}", file.display()));
    }
    options
}

async fn ask(run: Run, subject_name: &str, context: &Context) -> Result<()> {
    interpret(run.finish(&context.stop).await?, subject_name)
}

fn interpret(mut finished: Finished, subject_name: &str) -> Result<()> {
    if finished.succeeded() {
        return Ok(());
    }
    finished.stderr = error_lines(&finished.stderr);
    // The subject's name may itself hold one of the signs.
    let said = finished.stderr.replace(subject_name, "").to_lowercase();
    let says_any = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
    if says_any(&REFUSED) && !says_any(&COULD_NOT_TELL) {
        Err(Fault::broken(finished.complaint()))
    } else {
        Err(Fault::unknown(finished.complaint()).about("cosign could not tell"))
    }
}

/// Leaves out the warnings, which mention the same words as errors do, and the error's repeat.
fn error_lines(stderr: &str) -> String {
    let lines: Vec<&str> = stderr
        .lines()
        .skip_while(|line| !line.starts_with("Error"))
        .take_while(|line| !line.starts_with("error during"))
        .collect();
    lines.join("\n")
}
