//! Asking cosign about a signature, and telling its "no" from its "cannot tell".

use std::path::Path;

use serde::Deserialize;

use super::process::Run;
use super::programs::COSIGN;
use super::scratch::{scratch_folder, write_within};
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::oci::{Digest, Reference};
use crate::policy::{Credential, Signer};

/// The predicate of the statement that cosign 3 signs an image with.
const SIGNATURE_PREDICATE: &str = "https://sigstore.dev/cosign/sign/v1";
/// What `cosign verify` calls a signature that is kept under a tag.
const TAGGED_SIGNATURE: &str = "cosign container image signature";
/// The short names that cosign's `--type` takes.
const PREDICATES: [(&str, &str); 10] = [
    ("custom", "https://cosign.sigstore.dev/attestation/v1"),
    ("cyclonedx", "https://cyclonedx.org/bom"),
    ("link", "https://in-toto.io/Link/v1"),
    ("openvex", "https://openvex.dev/ns"),
    ("slsaprovenance", "https://slsa.dev/provenance/v0.2"),
    ("slsaprovenance02", "https://slsa.dev/provenance/v0.2"),
    ("slsaprovenance1", "https://slsa.dev/provenance/v1"),
    ("spdx", "https://spdx.dev/Document"),
    ("spdxjson", "https://spdx.dev/Document"),
    ("vuln", "https://cosign.sigstore.dev/attestation/vuln/v1"),
];

/// Signs that cosign never got as far as judging. They outweigh [`REFUSED`], since it wraps them
/// in its refusals.
const COULD_NOT_TELL: [&str; 18] = [
    "get http",
    "head http",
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

/// Where in a registry cosign is to look.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// cosign 3 goes by the bundles alone if it can read any, and otherwise by the tags.
    Usual,
    /// Where cosign 2 keeps them. Only cosign 3 can be told so.
    Tags,
}

/// What is required on one subject. In each answer, the fault is broken if cosign says no, and
/// unknown if it cannot tell.
pub struct Question<'a> {
    pub subject: &'a Reference,
    pub signer: &'a Signer,
    /// Its predicate type. `None` for a signature.
    pub attestation: Option<&'a str>,
}

impl Question<'_> {
    /// That of a bundle which would answer it.
    pub fn predicate(&self) -> &str {
        let Some(given) = self.attestation else {
            return SIGNATURE_PREDICATE;
        };
        let known = PREDICATES.iter().find(|(name, _)| *name == given);
        known.map_or(given, |(_, predicate)| predicate)
    }

    pub async fn ask_of_registry(&self, storage: Storage, context: &Context) -> Result<()> {
        let mut run = match self.attestation {
            Some(predicate) => COSIGN.run(["verify-attestation", &format!("--type={predicate}")]),
            None => COSIGN.run(["verify"]),
        };
        run = run.args(signer_options(self.signer));
        if storage == Storage::Tags {
            run = run.arg("--new-bundle-format=false");
        }
        let folder = scratch_folder()?;
        let registry = &self.subject.name.registry;
        if context.network.is_plain(registry) {
            run = run.arg("--allow-http-registry");
        }
        if !context.network.may_carry_secrets(registry) {
            // With an empty file there, it looks for a login nowhere else.
            write_within(folder.path(), "config.json", b"{}")?;
            run = run.env("DOCKER_CONFIG", folder.path());
        }
        // cosign takes one file, and then trusts nothing else.
        if let Some(trusted) = context.network.http.trusted_pem() {
            let file = folder.path().join("trusted.pem");
            std::fs::write(&file, trusted).map_err(Fault::scratch)?;
            run = run.arg("--registry-cacert").arg(file);
        }
        let run = run.arg(self.subject.to_string());
        let printed = ask(run, &self.subject.name.repository, context).await?;
        if self.attestation.is_none() && !lists_signature(&printed)? {
            return Err(Fault::broken(
                "the signer has attested it, and not signed it",
            ));
        }
        Ok(())
    }

    /// The caller has to check the bundle's predicate, which cosign 3.0 does not.
    pub async fn ask_of_bundle(
        &self,
        bundle: &[u8],
        digest: &Digest,
        context: &Context,
    ) -> Result<()> {
        let folder = scratch_folder()?;
        let file = folder.path().join("bundle.json");
        std::fs::write(&file, bundle).map_err(Fault::scratch)?;
        let run = COSIGN
            .run(["verify-blob-attestation", "--bundle"])
            .arg(&file)
            .arg(format!("--type={}", self.predicate()))
            .arg(format!("--digestAlg={}", digest.algorithm()))
            .arg(format!("--digest={}", digest.hex()))
            .args(signer_options(self.signer));
        ask(run, &file.display().to_string(), context)
            .await
            .map(drop)
    }
}

/// `cosign verify` succeeds on any bundle of the signer's, and only its output tells which kind.
fn lists_signature(printed: &str) -> Result<bool> {
    #[derive(Deserialize)]
    struct Verified {
        critical: Critical,
    }
    #[derive(Deserialize)]
    struct Critical {
        r#type: String,
    }

    let verified: Vec<Verified> = serde_json::from_str(printed)
        .map_err(|_| Fault::unknown("cosign did not say what it verified"))?;
    let mut kinds = verified.iter().map(|it| it.critical.r#type.as_str());
    Ok(kinds.any(|kind| matches!(kind, SIGNATURE_PREDICATE | TAGGED_SIGNATURE)))
}

/// Whether it is cosign 3 or later. A build that states no version is taken to be.
pub async fn reads_bundles(context: &Context) -> Result<bool> {
    let printed = COSIGN
        .run(["version", "--json"])
        .output(&context.stop)
        .await?;
    let about: serde_json::Value = serde_json::from_str(&printed).unwrap_or_default();
    let version = about["gitVersion"].as_str().unwrap_or_default();
    let major = version.trim_start_matches('v').split('.').next();
    Ok(!matches!(major, Some("1" | "2")))
}

/// Checks a file against the bundle that holds its signature.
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
    ask(run, &file.display().to_string(), context)
        .await
        .map(drop)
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

/// What cosign prints, if it succeeds.
async fn ask(run: Run, subject_name: &str, context: &Context) -> Result<String> {
    let mut finished = run.finish(&context.stop).await?;
    if finished.succeeded() {
        return Ok(finished.stdout);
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
