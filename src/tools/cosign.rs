//! Asking cosign about a signature, and telling its "no" from its "cannot tell".

use std::path::Path;

use super::{COSIGN, Run};
use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::oci::Reference;
use crate::policy::Template;
use crate::policy::format::Signer;

/// Signs that cosign never got as far as judging. They are looked for first, since it wraps them in its refusals.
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

fn with_signer(run: Run, signer: &Signer, template: Template) -> Result<Run> {
    let run = if signer.transparency_log == Some(false) {
        run.arg("--insecure-ignore-tlog")
    } else {
        run
    };
    Ok(match (&signer.key, &signer.identity, &signer.issuer) {
        (Some(key), ..) => run.arg(format!("--key={key}")),
        (None, identity, issuer) => {
            let pattern =
                regex_lite::escape(&template.fill(identity.as_deref().unwrap_or_default())?)
                    .replace(r"\*", ".*");
            run.arg(format!("--certificate-identity-regexp=^{pattern}$"))
                .arg(format!(
                    "--certificate-oidc-issuer={}",
                    issuer.as_deref().unwrap_or_default()
                ))
        }
    })
}

async fn ask(run: Run, ignoring: &str, context: &Context) -> Result<()> {
    let mut finished = run.finish(&context.stop).await?;
    // Its warnings mention the same words as its errors.
    finished.stderr = finished
        .stderr
        .lines()
        .skip_while(|line| !line.starts_with("Error"))
        .take_while(|line| !line.starts_with("error during"))
        .collect::<Vec<_>>()
        .join("\n");
    let said = finished.stderr.replace(ignoring, "").to_lowercase();
    let says = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
    match () {
        () if finished.succeeded() => Ok(()),
        () if says(&REFUSED) && !says(&COULD_NOT_TELL) => Err(Fault::broken(finished.complaint())),
        () => Err(Fault::unknown(format!(
            "cosign could not tell: {}",
            finished.complaint()
        ))),
    }
}

pub async fn verify(
    subject: &Reference,
    signer: &Signer,
    attestation: Option<&str>,
    template: Template<'_>,
    context: &Context,
) -> Result<()> {
    let run = match attestation {
        Some(predicate) => COSIGN.run(["verify-attestation", &format!("--type={predicate}")]),
        None => COSIGN.run(["verify"]),
    };
    let plain = context
        .network
        .is_plain(&subject.name.registry)
        .then_some("--allow-http-registry");
    let authorities = context
        .network
        .http
        .ca_files()
        .iter()
        .map(|file| format!("--registry-cacert={}", file.display()));
    let run = with_signer(run, signer, template)?
        .args(plain)
        .args(authorities)
        .arg(subject.to_string());
    ask(run, &subject.name.repository, context).await
}

pub async fn verify_file(
    file: &Path,
    bundle: &Path,
    signer: &Signer,
    template: Template<'_>,
    context: &Context,
) -> Result<()> {
    let run = with_signer(
        COSIGN.run(["verify-blob", "--bundle"]).arg(bundle),
        signer,
        template,
    )?;
    ask(
        run.arg("--").arg(file),
        &file.display().to_string(),
        context,
    )
    .await
}
